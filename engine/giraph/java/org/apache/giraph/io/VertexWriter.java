package org.apache.giraph.io;

import java.io.IOException;
import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class VertexWriter<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends DefaultImmutableClassesGiraphConfigurable<I, V, E> {
  public abstract void initialize(TaskAttemptContext context)
      throws IOException, InterruptedException;

  public abstract void writeVertex(Vertex<I, V, E> vertex)
      throws IOException, InterruptedException;

  public abstract void close(TaskAttemptContext context) throws IOException, InterruptedException;
}
