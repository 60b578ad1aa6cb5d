package org.apache.giraph.aggregators;

import org.apache.hadoop.io.Writable;

public interface Aggregator<A extends Writable> {
  void aggregate(A value);

  A createInitialValue();

  A getAggregatedValue();

  void setAggregatedValue(A value);

  void reset();
}
