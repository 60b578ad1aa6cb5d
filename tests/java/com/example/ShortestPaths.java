package com.example;

import org.apache.giraph.conf.LongConfOption;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.LongWritable;

public class ShortestPaths
    extends BasicComputation<LongWritable, DoubleWritable, FloatWritable, DoubleWritable> {
  private static final LongConfOption SOURCE = new LongConfOption("sourceId", 0, "The start");

  @Override
  public void compute(
      Vertex<LongWritable, DoubleWritable, FloatWritable> vertex, Iterable<DoubleWritable> offers) {
    double best = Double.POSITIVE_INFINITY;
    if (getSuperstep() == 0) {
      vertex.getValue().set(best);
      best = vertex.getId().get() == SOURCE.get(getConf()) ? 0 : best;
    }
    for (DoubleWritable offer : offers) {
      best = Math.min(best, offer.get());
    }
    if (best < vertex.getValue().get()) {
      vertex.getValue().set(best);
      // Giraph lets an app use one message again.
      DoubleWritable offer = new DoubleWritable();
      for (Edge<LongWritable, FloatWritable> edge : vertex.getEdges()) {
        offer.set(best + edge.getValue().get());
        sendMessage(edge.getTargetVertexId(), offer);
      }
    }
    vertex.voteToHalt();
  }
}
