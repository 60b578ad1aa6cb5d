package org.apache.giraph.aggregators;

import org.apache.hadoop.io.FloatWritable;

public class FloatSumAggregator extends BasicAggregator<FloatWritable> {
  @Override public FloatWritable createInitialValue() {
    return new FloatWritable(0);
  }

  @Override public void aggregate(FloatWritable value) {
    FloatWritable total = getAggregatedValue();
    total.set(total.get() + value.get());
  }
}
