package org.apache.giraph.io;

import java.io.IOException;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class VertexValueInputFormat<I extends WritableComparable, V extends Writable>
    extends VertexInputFormat<I, V, Writable> {
  public abstract VertexValueReader<I, V> createVertexValueReader(
      InputSplit split, TaskAttemptContext context) throws IOException;

  @Override public final VertexReader<I, V, Writable> createVertexReader(
      InputSplit split, TaskAttemptContext context) throws IOException {
    return createVertexValueReader(split, context);
  }
}
