package org.apache.giraph.io.formats;

import java.io.IOException;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.io.VertexOutputFormat;
import org.apache.giraph.io.VertexWriter;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import rhaisin.giraph.LineWriter;
import rhaisin.giraph.Options;

@SuppressWarnings("rawtypes")
public abstract class TextVertexOutputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends VertexOutputFormat<I, V, E> {
  @Override public abstract TextVertexWriter createVertexWriter(TaskAttemptContext context)
      throws IOException, InterruptedException;

  protected abstract class TextVertexWriter extends VertexWriter<I, V, E> {
    private final RecordWriter<Text, Text> lines = new LineWriter();

    @Override public void initialize(TaskAttemptContext context)
        throws IOException, InterruptedException {}

    public RecordWriter<Text, Text> getRecordWriter() { return lines; }

    public TaskAttemptContext getContext() { return Options.CONTEXT; }

    @Override public void close(TaskAttemptContext context)
        throws IOException, InterruptedException {}
  }

  protected abstract class TextVertexWriterToEachLine extends TextVertexWriter {
    protected abstract Text convertVertexToLine(Vertex<I, V, E> vertex) throws IOException;

    @Override public final void writeVertex(Vertex<I, V, E> vertex)
        throws IOException, InterruptedException {
      getRecordWriter().write(convertVertexToLine(vertex), null);
    }
  }
}
