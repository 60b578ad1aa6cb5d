package org.apache.giraph.aggregators;

import org.apache.hadoop.io.Writable;

public abstract class BasicAggregator<A extends Writable> implements Aggregator<A> {
  private A total;

  public BasicAggregator() {}

  public BasicAggregator(A total) { this.total = total; }

  @Override public A getAggregatedValue() {
    if (total == null) {
      reset();
    }
    return total;
  }

  @Override public void setAggregatedValue(A total) { this.total = total; }

  @Override public void reset() { total = createInitialValue(); }
}
