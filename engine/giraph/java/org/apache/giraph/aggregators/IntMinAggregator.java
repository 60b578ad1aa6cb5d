package org.apache.giraph.aggregators;

import org.apache.hadoop.io.IntWritable;

public class IntMinAggregator extends BasicAggregator<IntWritable> {
  @Override public IntWritable createInitialValue() {
    return new IntWritable(Integer.MAX_VALUE);
  }

  @Override public void aggregate(IntWritable value) {
    IntWritable total = getAggregatedValue();
    total.set(Math.min(total.get(), value.get()));
  }
}
