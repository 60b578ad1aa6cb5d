package org.apache.giraph.master;

import org.apache.giraph.reducers.ReduceOperation;
import org.apache.hadoop.io.Writable;

public interface MasterGlobalCommUsageAggregators {
  <S, R extends Writable> void registerReducer(String name, ReduceOperation<S, R> operation);

  <S, R extends Writable> void registerReducer(
      String name, ReduceOperation<S, R> operation, R initial);

  <R extends Writable> R getReduced(String name);

  void broadcast(String name, Writable value);
}
