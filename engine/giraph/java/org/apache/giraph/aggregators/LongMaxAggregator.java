package org.apache.giraph.aggregators;

import org.apache.hadoop.io.LongWritable;

public class LongMaxAggregator extends BasicAggregator<LongWritable> {
  @Override public LongWritable createInitialValue() {
    return new LongWritable(Long.MIN_VALUE);
  }

  @Override public void aggregate(LongWritable value) {
    LongWritable total = getAggregatedValue();
    total.set(Math.max(total.get(), value.get()));
  }
}
