package org.apache.giraph.combiner;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface MessageCombiner<I extends WritableComparable, M extends Writable> {
  void combine(I id, M total, M message);

  M createInitialMessage();
}
