package org.apache.giraph.aggregators;

import org.apache.hadoop.io.DoubleWritable;

public class DoubleMaxAggregator extends BasicAggregator<DoubleWritable> {
  @Override public DoubleWritable createInitialValue() {
    return new DoubleWritable(Double.NEGATIVE_INFINITY);
  }

  @Override public void aggregate(DoubleWritable value) {
    DoubleWritable total = getAggregatedValue();
    total.set(Math.max(total.get(), value.get()));
  }
}
