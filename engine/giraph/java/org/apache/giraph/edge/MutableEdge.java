package org.apache.giraph.edge;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface MutableEdge<I extends WritableComparable, E extends Writable> extends Edge<I, E> {
  void setValue(E value);
}
