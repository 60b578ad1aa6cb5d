package org.apache.giraph.aggregators;

import org.apache.hadoop.io.LongWritable;

public class LongSumAggregator extends BasicAggregator<LongWritable> {
  @Override public LongWritable createInitialValue() {
    return new LongWritable(0);
  }

  @Override public void aggregate(LongWritable value) {
    LongWritable total = getAggregatedValue();
    total.set(total.get() + value.get());
  }
}
