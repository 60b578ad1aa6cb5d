package org.apache.giraph.aggregators;

import org.apache.hadoop.io.DoubleWritable;

public class DoubleMinAggregator extends BasicAggregator<DoubleWritable> {
  @Override public DoubleWritable createInitialValue() {
    return new DoubleWritable(Double.MAX_VALUE);
  }

  @Override public void aggregate(DoubleWritable value) {
    DoubleWritable total = getAggregatedValue();
    total.set(Math.min(total.get(), value.get()));
  }
}
