package org.apache.giraph.io;

import java.io.IOException;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public abstract class VertexValueReader<I extends WritableComparable, V extends Writable>
    extends VertexReader<I, V, Writable> {
  public abstract I getCurrentVertexId() throws IOException, InterruptedException;

  public abstract V getCurrentVertexValue() throws IOException, InterruptedException;

  @Override public final Vertex<I, V, Writable> getCurrentVertex()
      throws IOException, InterruptedException {
    Vertex<I, V, Writable> vertex = getConf().createVertex();
    vertex.initialize(getCurrentVertexId(), getCurrentVertexValue());
    return vertex;
  }
}
