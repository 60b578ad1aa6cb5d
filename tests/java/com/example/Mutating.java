package com.example;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.LongWritable;

/** Changes the graph in the way that the option `way` names. Its value counts its messages. */
public class Mutating
    extends BasicComputation<LongWritable, LongWritable, LongWritable, LongWritable> {
  @Override public void compute(
      Vertex<LongWritable, LongWritable, LongWritable> vertex, Iterable<LongWritable> messages)
      throws IOException {
    messages.forEach(message -> vertex.getValue().set(vertex.getValue().get() + 1));
    vertex.voteToHalt();
    if (getSuperstep() > 0) {
      return;
    }
    LongWritable id = vertex.getId();
    Iterable<Edge<LongWritable, LongWritable>> edges = vertex.getEdges();
    switch (getConf().get("way")) {
      case "turn":
        for (Edge<LongWritable, LongWritable> edge : edges) {
          addEdgeRequest(edge.getTargetVertexId(), EdgeFactory.create(id, edge.getValue()));
          removeEdgesRequest(id, edge.getTargetVertexId());
        }
        break;
      case "odd":
        if (id.get() % 2 == 1) {
          removeVertexRequest(id);
          addVertexRequest(new LongWritable(-id.get()), new LongWritable(100));
        }
        break;
      case "mail":
        sendMessage(new LongWritable(-1 - id.get() % 2), id);
        break;
      case "own":
        edges.forEach(edge -> edge.getValue().set(2 * edge.getValue().get()));
        break;
      case "twice":
        for (Edge<LongWritable, LongWritable> edge : edges) {
          vertex.addEdge(EdgeFactory.create(edge.getTargetVertexId(), new LongWritable(0)));
        }
        for (Edge<LongWritable, LongWritable> edge : edges) {
          vertex.setEdgeValue(edge.getTargetVertexId(), new LongWritable(7));
        }
        break;
      default:
        for (Edge<LongWritable, LongWritable> edge : edges) {
          if (edge.getTargetVertexId().get() < id.get()) {
            vertex.removeEdges(edge.getTargetVertexId());
          }
        }
    }
  }
}
