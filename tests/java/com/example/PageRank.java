package com.example;

import org.apache.giraph.aggregators.DoubleSumAggregator;
import org.apache.giraph.aggregators.LongSumAggregator;
import org.apache.giraph.combiner.DoubleSumMessageCombiner;
import org.apache.giraph.graph.BasicComputation;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.master.DefaultMasterCompute;
import org.apache.giraph.worker.DefaultWorkerContext;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.log4j.Logger;

/** As LDBC defines it: the rank of a vertex without edges is shared among all. */
public class PageRank
    extends BasicComputation<IntWritable, DoubleWritable, NullWritable, DoubleWritable> {
  @Override
  public void compute(
      Vertex<IntWritable, DoubleWritable, NullWritable> vertex, Iterable<DoubleWritable> shares) {
    double damping = this.<Context>getWorkerContext().damping;
    double count = getTotalNumVertices();
    double received = this.<DoubleWritable>getAggregatedValue("dangling").get() / count;
    for (DoubleWritable share : shares) {
      received += share.get();
    }
    double rank = getSuperstep() == 0 ? 1 / count : (1 - damping) / count + damping * received;
    vertex.setValue(new DoubleWritable(rank));
    aggregate("calls", new LongWritable(1));
    if (vertex.getNumEdges() == 0) {
      aggregate("dangling", vertex.getValue());
    }
    sendMessageToAllEdges(vertex, new DoubleWritable(rank / vertex.getNumEdges()));
  }

  public static class Master extends DefaultMasterCompute {
    @Override
    public void initialize() throws InstantiationException, IllegalAccessException {
      registerAggregator("dangling", DoubleSumAggregator.class);
      registerPersistentAggregator("calls", LongSumAggregator.class);
      setMessageCombiner(DoubleSumMessageCombiner.class);
    }

    @Override
    public void compute() {
      if (getSuperstep() > getConf().getInt("rounds", 10)) {
        haltComputation();
      }
    }
  }

  public static class Context extends DefaultWorkerContext {
    private static final Logger LOG = Logger.getLogger(Context.class);
    double damping;

    @Override
    public void preApplication() {
      damping = getContext().getConfiguration().getDouble("damping", 0.85);
    }

    @Override
    public void postApplication() {
      System.out.println("ranked in " + getSuperstep() + " supersteps");
      LOG.info("with " + damping);
    }
  }
}
