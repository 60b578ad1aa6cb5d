package org.apache.giraph.aggregators;

import org.apache.hadoop.io.BooleanWritable;

public class BooleanOverwriteAggregator extends BasicAggregator<BooleanWritable> {
  @Override public BooleanWritable createInitialValue() {
    return new BooleanWritable(false);
  }

  @Override public void aggregate(BooleanWritable value) {
    BooleanWritable total = getAggregatedValue();
    total.set(value.get());
  }
}
