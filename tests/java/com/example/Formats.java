package com.example;

import org.apache.giraph.edge.Edge;
import org.apache.giraph.io.EdgeReader;
import org.apache.giraph.io.formats.TextEdgeInputFormat;
import org.apache.giraph.io.formats.TextEdgeOutputFormat;
import org.apache.giraph.io.formats.TextVertexValueInputFormat;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

public class Formats {
  public static class Vertices
      extends TextVertexValueInputFormat<LongWritable, LongWritable, NullWritable> {
    @Override
    public TextVertexValueReader createVertexValueReader(
        InputSplit split, TaskAttemptContext context) {
      return new TextVertexValueReaderFromEachLine() {
        @Override
        protected LongWritable getId(Text line) { return number(line, 0); }

        @Override
        protected LongWritable getValue(Text line) { return number(line, 1); }
      };
    }
  }

  public static class Edges extends TextEdgeInputFormat<LongWritable, LongWritable> {
    @Override
    public EdgeReader<LongWritable, LongWritable> createEdgeReader(
        InputSplit split, TaskAttemptContext context) {
      return new TextEdgeReaderFromEachLine() {
        @Override
        protected LongWritable getSourceVertexId(Text line) { return number(line, 0); }

        @Override
        protected LongWritable getTargetVertexId(Text line) { return number(line, 1); }

        @Override
        protected LongWritable getValue(Text line) { return number(line, 2); }
      };
    }
  }

  /** Takes a graph of any types. */
  public static class Arrows<
          I extends WritableComparable<I>, V extends Writable, E extends Writable>
      extends TextEdgeOutputFormat<I, V, E> {
    @Override
    public TextEdgeWriter<I, V, E> createEdgeWriter(TaskAttemptContext context) {
      return new TextEdgeWriterToEachLine<I, V, E>() {
        @Override
        protected Text convertEdgeToLine(I source, V value, Edge<I, E> edge) {
          return new Text(source + " -" + edge.getValue() + "-> " + edge.getTargetVertexId());
        }
      };
    }
  }

  static LongWritable number(Text line, int place) {
    return new LongWritable(Long.parseLong(line.toString().split(" ")[place]));
  }
}
