package org.apache.giraph.io.formats;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.io.EdgeInputFormat;
import org.apache.giraph.io.EdgeReader;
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
public abstract class TextEdgeInputFormat<I extends WritableComparable, E extends Writable>
    extends EdgeInputFormat<I, E> {
  @Override public void checkInputSpecs(Configuration conf) {}

  protected abstract class TextEdgeReader extends EdgeReader<I, E> {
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

  protected abstract class TextEdgeReaderFromEachLine
      extends TextEdgeReader {
    protected abstract I getSourceVertexId(Text line) throws IOException;

    protected abstract I getTargetVertexId(Text line) throws IOException;

    protected abstract E getValue(Text line) throws IOException;

    @Override public final boolean nextEdge() throws IOException, InterruptedException {
      return getRecordReader().nextKeyValue();
    }

    @Override public I getCurrentSourceId()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      return getSourceVertexId(line);
    }

    @Override public Edge<I, E> getCurrentEdge()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      return EdgeFactory.create(getTargetVertexId(line), getValue(line));
    }
  }

  protected abstract class TextEdgeReaderFromEachLineProcessed<T>
      extends TextEdgeReader {
    private T processed;

    protected abstract T preprocessLine(Text line) throws IOException;

    protected abstract I getSourceVertexId(T line) throws IOException;

    protected abstract I getTargetVertexId(T line) throws IOException;

    protected abstract E getValue(T line) throws IOException;

    @Override public final boolean nextEdge() throws IOException, InterruptedException {
      boolean hasLine = getRecordReader().nextKeyValue();
      processed = hasLine ? preprocessLine(getRecordReader().getCurrentValue()) : null;
      return hasLine;
    }

    @Override public I getCurrentSourceId()
        throws IOException, InterruptedException {
      return getSourceVertexId(processed);
    }

    @Override public Edge<I, E> getCurrentEdge()
        throws IOException, InterruptedException {
      return EdgeFactory.create(getTargetVertexId(processed), getValue(processed));
    }
  }
}
