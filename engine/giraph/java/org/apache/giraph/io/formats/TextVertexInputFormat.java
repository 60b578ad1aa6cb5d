package org.apache.giraph.io.formats;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.io.VertexInputFormat;
import org.apache.giraph.io.VertexReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import rhaisin.giraph.Options;
import rhaisin.giraph.TextSplit;

@SuppressWarnings("rawtypes")
public abstract class TextVertexInputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends VertexInputFormat<I, V, E> {
  @Override public abstract TextVertexReader createVertexReader(
      InputSplit split, TaskAttemptContext context) throws IOException;

  @Override public void checkInputSpecs(Configuration conf) {}

  protected abstract class TextVertexReader extends VertexReader<I, V, E> {
    private RecordReader<LongWritable, Text> lines;

    @Override public void initialize(InputSplit split, TaskAttemptContext context)
        throws IOException, InterruptedException {
      lines = ((TextSplit) split).lines();
    }

    protected RecordReader<LongWritable, Text> getRecordReader() { return lines; }

    protected TaskAttemptContext getContext() { return Options.CONTEXT; }

    @Override public float getProgress() throws IOException, InterruptedException {
      return lines.getProgress();
    }

    @Override public void close() throws IOException {}
  }

  protected abstract class TextVertexReaderFromEachLine
      extends TextVertexReader {
    protected abstract I getId(Text line) throws IOException;

    protected abstract V getValue(Text line) throws IOException;

    protected abstract Iterable<Edge<I, E>> getEdges(Text line) throws IOException;

    @Override public final boolean nextVertex() throws IOException, InterruptedException {
      return getRecordReader().nextKeyValue();
    }

    @Override public Vertex<I, V, E> getCurrentVertex()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      return vertex(getId(line), getValue(line), getEdges(line));
    }
  }

  protected abstract class TextVertexReaderFromEachLineProcessed<T>
      extends TextVertexReader {
    private T processed;

    protected abstract T preprocessLine(Text line) throws IOException;

    protected abstract I getId(T line) throws IOException;

    protected abstract V getValue(T line) throws IOException;

    protected abstract Iterable<Edge<I, E>> getEdges(T line) throws IOException;

    @Override public final boolean nextVertex() throws IOException, InterruptedException {
      boolean hasLine = getRecordReader().nextKeyValue();
      processed = hasLine ? preprocessLine(getRecordReader().getCurrentValue()) : null;
      return hasLine;
    }

    @Override public Vertex<I, V, E> getCurrentVertex()
        throws IOException, InterruptedException {
      return vertex(getId(processed), getValue(processed), getEdges(processed));
    }
  }

  protected abstract class TextVertexReaderFromEachLineProcessedHandlingExceptions<
          T, X extends Throwable>
      extends TextVertexReader {
    protected abstract T preprocessLine(Text line) throws X, IOException;

    protected abstract I getId(T line) throws X, IOException;

    protected abstract V getValue(T line) throws X, IOException;

    protected abstract Iterable<Edge<I, E>> getEdges(T line) throws X, IOException;

    @Override public final boolean nextVertex() throws IOException, InterruptedException {
      return getRecordReader().nextKeyValue();
    }

    @Override public Vertex<I, V, E> getCurrentVertex()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      T processed = null;
      try {
        processed = preprocessLine(line);
        return vertex(getId(processed), getValue(processed), getEdges(processed));
      } catch (IOException failure) {
        throw failure;
      } catch (Throwable failure) {
        @SuppressWarnings("unchecked")
        X expected = (X) failure;
        return handleException(line, processed, expected);
      }
    }

    protected Vertex<I, V, E> handleException(Text line, T processed, X failure) {
      throw new IllegalArgumentException(failure);
    }
  }

  private Vertex<I, V, E> vertex(I id, V value, Iterable<Edge<I, E>> edges) {
    Vertex<I, V, E> vertex = getConf().createVertex();
    vertex.initialize(id, value, edges);
    return vertex;
  }
}
