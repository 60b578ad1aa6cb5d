package org.apache.giraph.master;

import org.apache.giraph.aggregators.Aggregator;
import org.apache.giraph.aggregators.AggregatorUsage;
import org.apache.giraph.combiner.MessageCombiner;
import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.giraph.graph.Computation;
import org.apache.giraph.reducers.ReduceOperation;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Mapper;
import rhaisin.giraph.Options;
import rhaisin.giraph.Run;

@SuppressWarnings("rawtypes")
public abstract class MasterCompute extends DefaultImmutableClassesGiraphConfigurable
    implements AggregatorUsage, MasterGlobalCommUsage, Writable {
  private boolean isHalted;

  public abstract void initialize() throws InstantiationException, IllegalAccessException;

  public abstract void compute();

  public final long getSuperstep() { return Run.current().superstep(); }

  public final long getTotalNumVertices() { return Run.current().vertices(); }

  public final long getTotalNumEdges() { return Run.current().edges(); }

  public final Mapper.Context getContext() { return Options.CONTEXT; }

  public void logToCommandLine(String line) { System.err.println(line); }

  public final void haltComputation() { isHalted = true; }

  public final boolean isHalted() { return isHalted; }

  public final Class<? extends Computation> getComputation() { return Run.current().computation; }

  public final void setComputation(Class<? extends Computation> type) {
    Run.current().computation = type;
  }

  public final Class<? extends MessageCombiner> getMessageCombiner() {
    return Run.current().combiner;
  }

  public final void setMessageCombiner(Class<? extends MessageCombiner> type) {
    Run.current().combiner = type;
  }

  /** Each message travels with its class, so there is nothing to set. */
  public final void setOutgoingMessage(Class<? extends Writable> type) {}

  public final <A extends Writable> boolean registerAggregator(
      String name, Class<? extends Aggregator<A>> type)
      throws InstantiationException, IllegalAccessException {
    return Run.current().aggregators.register(name, type, false);
  }

  public final <A extends Writable> boolean registerPersistentAggregator(
      String name, Class<? extends Aggregator<A>> type)
      throws InstantiationException, IllegalAccessException {
    return Run.current().aggregators.register(name, type, true);
  }

  @Override public final <A extends Writable> A getAggregatedValue(String name) {
    return Run.current().aggregators.get(name);
  }

  public final <A extends Writable> void setAggregatedValue(String name, A value) {
    Run.current().aggregators.set(name, value);
  }

  @Override public final <S, R extends Writable> void registerReducer(
      String name, ReduceOperation<S, R> operation) {
    registerReducer(name, operation, operation.createInitialValue());
  }

  @Override public final <S, R extends Writable> void registerReducer(
      String name, ReduceOperation<S, R> operation, R initial) {
    Run.current().reducers.register(name, operation, initial);
  }

  @Override public final <R extends Writable> R getReduced(String name) {
    return Run.current().reducers.reduced(name);
  }

  @Override public final void broadcast(String name, Writable value) {
    Run.current().reducers.broadcast(name, value);
  }
}
