package org.apache.giraph.reducers.impl;

import org.apache.hadoop.io.BooleanWritable;
import rhaisin.giraph.StockReducer;

public class AndReduce extends StockReducer<BooleanWritable> {
  public static final AndReduce INSTANCE = new AndReduce();

  public AndReduce() {
    super(() -> new BooleanWritable(true), (a, b) -> a.set(a.get() && b.get()));
  }
}
