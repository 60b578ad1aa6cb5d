package org.apache.giraph.io.formats;

import java.io.IOException;
import org.apache.giraph.io.VertexValueInputFormat;
import org.apache.giraph.io.VertexValueReader;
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
public abstract class TextVertexValueInputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends VertexValueInputFormat<I, V> {
  @Override public abstract TextVertexValueReader createVertexValueReader(
      InputSplit split, TaskAttemptContext context) throws IOException;

  @Override public void checkInputSpecs(Configuration conf) {}

  protected abstract class TextVertexValueReader extends VertexValueReader<I, V> {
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

  protected abstract class TextVertexValueReaderFromEachLine
      extends TextVertexValueReader {
    protected abstract I getId(Text line) throws IOException;

    protected abstract V getValue(Text line) throws IOException;

    @Override public final boolean nextVertex() throws IOException, InterruptedException {
      return getRecordReader().nextKeyValue();
    }

    @Override public I getCurrentVertexId()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      return getId(line);
    }

    @Override public V getCurrentVertexValue()
        throws IOException, InterruptedException {
      Text line = getRecordReader().getCurrentValue();
      return getValue(line);
    }
  }

  protected abstract class TextVertexValueReaderFromEachLineProcessed<T>
      extends TextVertexValueReader {
    private T processed;

    protected abstract T preprocessLine(Text line) throws IOException;

    protected abstract I getId(T line) throws IOException;

    protected abstract V getValue(T line) throws IOException;

    @Override public final boolean nextVertex() throws IOException, InterruptedException {
      boolean hasLine = getRecordReader().nextKeyValue();
      processed = hasLine ? preprocessLine(getRecordReader().getCurrentValue()) : null;
      return hasLine;
    }

    @Override public I getCurrentVertexId()
        throws IOException, InterruptedException {
      return getId(processed);
    }

    @Override public V getCurrentVertexValue()
        throws IOException, InterruptedException {
      return getValue(processed);
    }
  }
}
