package org.apache.giraph.io;

import java.io.IOException;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

@SuppressWarnings("rawtypes")
public abstract class VertexInputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends GiraphInputFormat<I, V, E> {
  public abstract VertexReader<I, V, E> createVertexReader(
      InputSplit split, TaskAttemptContext context) throws IOException;
}
