package org.apache.giraph.aggregators;

import org.apache.hadoop.io.DoubleWritable;

public class DoubleSumAggregator extends BasicAggregator<DoubleWritable> {
  @Override public DoubleWritable createInitialValue() {
    return new DoubleWritable(0);
  }

  @Override public void aggregate(DoubleWritable value) {
    DoubleWritable total = getAggregatedValue();
    total.set(total.get() + value.get());
  }
}
