package org.apache.giraph.aggregators;

import org.apache.hadoop.io.BooleanWritable;

public class BooleanAndAggregator extends BasicAggregator<BooleanWritable> {
  @Override public BooleanWritable createInitialValue() {
    return new BooleanWritable(true);
  }

  @Override public void aggregate(BooleanWritable value) {
    BooleanWritable total = getAggregatedValue();
    total.set(total.get() && value.get());
  }
}
