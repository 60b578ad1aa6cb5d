package org.apache.giraph.io;

import java.io.IOException;
import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.giraph.edge.Edge;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class EdgeWriter<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends DefaultImmutableClassesGiraphConfigurable<I, V, E> {
  public abstract void initialize(TaskAttemptContext context)
      throws IOException, InterruptedException;

  public abstract void writeEdge(I source, V value, Edge<I, E> edge)
      throws IOException, InterruptedException;

  public abstract void close(TaskAttemptContext context) throws IOException, InterruptedException;
}
