package org.apache.giraph.aggregators;

import org.apache.hadoop.io.IntWritable;

public class IntSumAggregator extends BasicAggregator<IntWritable> {
  @Override public IntWritable createInitialValue() {
    return new IntWritable(0);
  }

  @Override public void aggregate(IntWritable value) {
    IntWritable total = getAggregatedValue();
    total.set(total.get() + value.get());
  }
}
