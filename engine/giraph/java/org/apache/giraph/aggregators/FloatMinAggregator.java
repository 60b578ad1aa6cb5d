package org.apache.giraph.aggregators;

import org.apache.hadoop.io.FloatWritable;

public class FloatMinAggregator extends BasicAggregator<FloatWritable> {
  @Override public FloatWritable createInitialValue() {
    return new FloatWritable(Float.MAX_VALUE);
  }

  @Override public void aggregate(FloatWritable value) {
    FloatWritable total = getAggregatedValue();
    total.set(Math.min(total.get(), value.get()));
  }
}
