package org.apache.giraph.worker;

import org.apache.giraph.aggregators.AggregatorUsage;
import org.apache.hadoop.io.Writable;

public interface WorkerAggregatorUsage extends AggregatorUsage {
  <A extends Writable> void aggregate(String name, A value);
}
