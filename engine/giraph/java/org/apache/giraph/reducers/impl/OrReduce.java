package org.apache.giraph.reducers.impl;

import org.apache.hadoop.io.BooleanWritable;
import rhaisin.giraph.StockReducer;

public class OrReduce extends StockReducer<BooleanWritable> {
  public static final OrReduce INSTANCE = new OrReduce();

  public OrReduce() {
    super(() -> new BooleanWritable(false), (a, b) -> a.set(a.get() || b.get()));
  }
}
