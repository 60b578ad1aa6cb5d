package com.example;

import com.google.common.collect.Lists;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.io.formats.TextVertexInputFormat;
import org.apache.giraph.io.formats.TextVertexOutputFormat;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** The names of the vertices along a path. */
public class Route implements Writable {
  final List<String> stops = Lists.newArrayList();

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeInt(stops.size());
    for (String stop : stops) {
      out.writeUTF(stop);
    }
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    stops.clear();
    for (int left = in.readInt(); left > 0; left--) {
      stops.add(in.readUTF());
    }
  }

  @Override
  public String toString() { return stops.size() + " stops"; }

  /** Goes on from the vertices that have a route, to those that have none. */
  public static class Extend extends BasicComputation<Text, Route, NullWritable, Route> {
    @Override
    public void compute(Vertex<Text, Route, NullWritable> vertex, Iterable<Route> routes) {
      Route own = vertex.getValue();
      boolean isNew = own.stops.isEmpty() && routes.iterator().hasNext();
      if (isNew) {
        own.stops.addAll(routes.iterator().next().stops);
        own.stops.add(vertex.getId().toString());
      }
      if (isNew || (getSuperstep() == 0 && !own.stops.isEmpty())) {
        sendMessageToAllEdges(vertex, own);
      }
      vertex.voteToHalt();
    }
  }

  /** A line is a name and its neighbours. A star before the name starts a route. */
  public static class Input extends TextVertexInputFormat<Text, Route, NullWritable> {
    @Override
    public TextVertexReader createVertexReader(InputSplit split, TaskAttemptContext context) {
      return new TextVertexReaderFromEachLineProcessed<String[]>() {
        @Override
        protected String[] preprocessLine(Text line) { return line.toString().split(" "); }

        @Override
        protected Text getId(String[] words) { return new Text(words[0].replace("*", "")); }

        @Override
        protected Route getValue(String[] words) {
          Route route = getConf().createVertexValue();
          if (words[0].startsWith("*")) {
            route.stops.add(words[0].substring(1));
          }
          return route;
        }

        @Override
        protected Iterable<Edge<Text, NullWritable>> getEdges(String[] words) {
          return Stream.of(words).skip(1).map(to -> EdgeFactory.create(new Text(to)))::iterator;
        }
      };
    }
  }

  public static class Output extends TextVertexOutputFormat<Text, Route, NullWritable> {
    @Override
    public TextVertexWriter createVertexWriter(TaskAttemptContext context) {
      return new TextVertexWriterToEachLine() {
        @Override
        protected Text convertVertexToLine(Vertex<Text, Route, NullWritable> vertex) {
          return new Text(String.join(getConf().get("arrow", ">"), vertex.getValue().stops));
        }
      };
    }
  }
}
