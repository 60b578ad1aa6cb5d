package org.apache.giraph.aggregators;

import org.apache.hadoop.io.IntWritable;

public class IntMaxAggregator extends BasicAggregator<IntWritable> {
  @Override public IntWritable createInitialValue() {
    return new IntWritable(Integer.MIN_VALUE);
  }

  @Override public void aggregate(IntWritable value) {
    IntWritable total = getAggregatedValue();
    total.set(Math.max(total.get(), value.get()));
  }
}
