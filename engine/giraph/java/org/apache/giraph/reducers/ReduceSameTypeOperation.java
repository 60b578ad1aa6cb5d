package org.apache.giraph.reducers;

import org.apache.hadoop.io.Writable;

public abstract class ReduceSameTypeOperation<R extends Writable> implements ReduceOperation<R, R> {
  @Override public final R reduceMerge(R total, R other) { return reduce(total, other); }
}
