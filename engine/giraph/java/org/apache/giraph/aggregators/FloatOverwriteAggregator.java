package org.apache.giraph.aggregators;

import org.apache.hadoop.io.FloatWritable;

public class FloatOverwriteAggregator extends BasicAggregator<FloatWritable> {
  @Override public FloatWritable createInitialValue() {
    return new FloatWritable(0);
  }

  @Override public void aggregate(FloatWritable value) {
    FloatWritable total = getAggregatedValue();
    total.set(value.get());
  }
}
