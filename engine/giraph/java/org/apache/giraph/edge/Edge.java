package org.apache.giraph.edge;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface Edge<I extends WritableComparable, E extends Writable> {
  I getTargetVertexId();

  E getValue();
}
