package org.apache.giraph.io;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.worker.WorkerAggregatorDelegator;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class EdgeReader<I extends WritableComparable, E extends Writable>
    extends WorkerAggregatorDelegator<I, Writable, E> {
  public abstract void initialize(InputSplit split, TaskAttemptContext context)
      throws IOException, InterruptedException;

  public abstract boolean nextEdge() throws IOException, InterruptedException;

  public abstract I getCurrentSourceId() throws IOException, InterruptedException;

  public abstract Edge<I, E> getCurrentEdge() throws IOException, InterruptedException;

  public abstract float getProgress() throws IOException, InterruptedException;

  public abstract void close() throws IOException;
}
