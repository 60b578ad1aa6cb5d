package com.example;

import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.master.DefaultMasterCompute;
import org.apache.giraph.reducers.impl.MaxReduce;
import org.apache.giraph.reducers.impl.SumReduce;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;

/** Takes the mean off each value, by a reducer and a broadcast, and counts those above it. */
public class Centring
    extends BasicComputation<LongWritable, DoubleWritable, NullWritable, NullWritable> {
  enum Side { ABOVE }

  @Override public void compute(
      Vertex<LongWritable, DoubleWritable, NullWritable> vertex, Iterable<NullWritable> messages) {
    if (getSuperstep() == 0) {
      reduce("sum", vertex.getValue());
      return;
    }
    DoubleWritable mean = getBroadcast("mean");
    vertex.getValue().set(vertex.getValue().get() - mean.get());
    reduce("greatest", vertex.getValue());
    getContext().getCounter(Side.ABOVE).increment(vertex.getValue().get() > 0 ? 1 : 0);
    getContext().getCounter("seen", "vertices").increment(1);
    vertex.voteToHalt();
  }

  public static class Master extends DefaultMasterCompute {
    @Override public void compute() {
      if (getSuperstep() == 0) {
        registerReducer("sum", SumReduce.DOUBLE);
      } else if (getSuperstep() == 1) {
        DoubleWritable sum = getReduced("sum");
        broadcast("mean", new DoubleWritable(sum.get() / getTotalNumVertices()));
        registerReducer("greatest", MaxReduce.DOUBLE);
      }
    }
  }
}
