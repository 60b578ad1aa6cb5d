package org.apache.giraph.aggregators;

import org.apache.hadoop.io.FloatWritable;

public class FloatMaxAggregator extends BasicAggregator<FloatWritable> {
  @Override public FloatWritable createInitialValue() {
    return new FloatWritable(Float.NEGATIVE_INFINITY);
  }

  @Override public void aggregate(FloatWritable value) {
    FloatWritable total = getAggregatedValue();
    total.set(Math.max(total.get(), value.get()));
  }
}
