package org.apache.giraph.io;

import java.io.IOException;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.worker.WorkerAggregatorDelegator;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class VertexReader<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends WorkerAggregatorDelegator<I, V, E> {
  public abstract void initialize(InputSplit split, TaskAttemptContext context)
      throws IOException, InterruptedException;

  public abstract boolean nextVertex() throws IOException, InterruptedException;

  public abstract Vertex<I, V, E> getCurrentVertex() throws IOException, InterruptedException;

  public abstract float getProgress() throws IOException, InterruptedException;

  public abstract void close() throws IOException;
}
