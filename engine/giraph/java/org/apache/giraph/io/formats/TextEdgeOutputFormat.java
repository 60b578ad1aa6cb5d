package org.apache.giraph.io.formats;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.io.EdgeOutputFormat;
import org.apache.giraph.io.EdgeWriter;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import rhaisin.giraph.LineWriter;
import rhaisin.giraph.Options;

@SuppressWarnings("rawtypes")
public abstract class TextEdgeOutputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends EdgeOutputFormat<I, V, E> {
  @Override public abstract TextEdgeWriter<I, V, E> createEdgeWriter(TaskAttemptContext context)
      throws IOException, InterruptedException;

  protected abstract class TextEdgeWriter<
          I extends WritableComparable, V extends Writable, E extends Writable>
      extends EdgeWriter<I, V, E> {
    private final RecordWriter<Text, Text> lines = new LineWriter();

    @Override public void initialize(TaskAttemptContext context)
        throws IOException, InterruptedException {}

    public RecordWriter<Text, Text> getRecordWriter() { return lines; }

    public TaskAttemptContext getContext() { return Options.CONTEXT; }

    @Override public void close(TaskAttemptContext context)
        throws IOException, InterruptedException {}
  }

  protected abstract class TextEdgeWriterToEachLine<
          I extends WritableComparable, V extends Writable, E extends Writable>
      extends TextEdgeWriter<I, V, E> {
    protected abstract Text convertEdgeToLine(I source, V value, Edge<I, E> edge)
        throws IOException;

    @Override public final void writeEdge(I source, V value, Edge<I, E> edge)
        throws IOException, InterruptedException {
      getRecordWriter().write(convertEdgeToLine(source, value, edge), null);
    }
  }
}
