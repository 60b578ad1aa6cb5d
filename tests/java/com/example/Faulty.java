package com.example;

import java.io.IOException;
import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.NullWritable;

/** Goes wrong in the way that the option {@code fault} names. */
public class Faulty extends BasicComputation<IntWritable, IntWritable, NullWritable, IntWritable> {
  @Override
  public void compute(
      Vertex<IntWritable, IntWritable, NullWritable> vertex, Iterable<IntWritable> messages)
      throws IOException {
    switch (getConf().get("fault", "none")) {
      case "throw": divide(1, vertex.getId().get() - 2); break;
      case "aggregate": aggregate("total", vertex.getId()); break;
      case "exit": System.exit(3); break;
      case "loop": return;
      default: break;
    }
    vertex.voteToHalt();
  }

  private static int divide(int a, int b) { return a / b; }
}
