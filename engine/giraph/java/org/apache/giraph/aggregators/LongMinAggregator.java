package org.apache.giraph.aggregators;

import org.apache.hadoop.io.LongWritable;

public class LongMinAggregator extends BasicAggregator<LongWritable> {
  @Override public LongWritable createInitialValue() {
    return new LongWritable(Long.MAX_VALUE);
  }

  @Override public void aggregate(LongWritable value) {
    LongWritable total = getAggregatedValue();
    total.set(Math.min(total.get(), value.get()));
  }
}
