package org.apache.giraph.edge;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class DefaultEdge<I extends WritableComparable, E extends Writable>
    implements MutableEdge<I, E> {
  private I target;
  private E value;

  @Override public I getTargetVertexId() { return target; }

  public void setTargetVertexId(I target) { this.target = target; }

  @Override public E getValue() { return value; }

  @Override public void setValue(E value) { this.value = value; }
}
