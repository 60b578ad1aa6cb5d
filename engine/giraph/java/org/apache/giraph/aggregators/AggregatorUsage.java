package org.apache.giraph.aggregators;

import org.apache.hadoop.io.Writable;

public interface AggregatorUsage {
  <A extends Writable> A getAggregatedValue(String name);
}
