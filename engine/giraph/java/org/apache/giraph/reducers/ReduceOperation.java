package org.apache.giraph.reducers;

import org.apache.hadoop.io.Writable;

public interface ReduceOperation<S, R extends Writable> extends Writable {
  R createInitialValue();

  R reduce(R total, S value);

  R reduceMerge(R total, R other);
}
