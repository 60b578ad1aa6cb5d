package org.apache.giraph.aggregators;

import org.apache.hadoop.io.IntWritable;

public class IntOverwriteAggregator extends BasicAggregator<IntWritable> {
  @Override public IntWritable createInitialValue() {
    return new IntWritable(0);
  }

  @Override public void aggregate(IntWritable value) {
    IntWritable total = getAggregatedValue();
    total.set(value.get());
  }
}
