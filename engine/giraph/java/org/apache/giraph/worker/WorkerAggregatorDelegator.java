package org.apache.giraph.worker;

import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import rhaisin.giraph.Run;
import rhaisin.giraph.Turn;

@SuppressWarnings("rawtypes")
public abstract class WorkerAggregatorDelegator<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends DefaultImmutableClassesGiraphConfigurable<I, V, E>
    implements WorkerAggregatorUsage, WorkerGlobalCommUsage {
  @Override public final <A extends Writable> void aggregate(String name, A value) {
    Turn.current().aggregate(name, value);
  }

  @Override public <A extends Writable> A getAggregatedValue(String name) {
    return Run.current().aggregators.get(name);
  }

  @Override public final void reduce(String name, Object value) {
    Turn.current().reduce(name, value);
  }

  @Override public void reduceMerge(String name, Writable value) {
    Turn.current().reduceMerge(name, value);
  }

  @Override public final <B extends Writable> B getBroadcast(String name) {
    return Run.current().reducers.received(name);
  }
}
