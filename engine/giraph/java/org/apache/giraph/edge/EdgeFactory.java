package org.apache.giraph.edge;

import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class EdgeFactory {
  private EdgeFactory() {}

  public static <I extends WritableComparable, E extends Writable> Edge<I, E> create(
      I id, E value) {
    DefaultEdge<I, E> edge = new DefaultEdge<>();
    edge.setTargetVertexId(id);
    edge.setValue(value);
    return edge;
  }

  public static <I extends WritableComparable> Edge<I, NullWritable> create(I id) {
    return create(id, NullWritable.get());
  }
}
