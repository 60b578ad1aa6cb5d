package org.apache.giraph.reducers.impl;

import org.apache.hadoop.io.LongWritable;
import rhaisin.giraph.StockReducer;

public class LongXorReduce extends StockReducer<LongWritable> {
  public static final LongXorReduce INSTANCE = new LongXorReduce();

  public LongXorReduce() {
    super(() -> new LongWritable(0), (a, b) -> a.set(a.get() ^ b.get()));
  }
}
