package org.apache.giraph.reducers.impl;

import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Writable;
import rhaisin.giraph.StockReducer;

public class MinReduce<T extends Writable> extends StockReducer<T> {
  public static final MinReduce<DoubleWritable> DOUBLE = new MinReduce<>(
      () -> new DoubleWritable(Double.POSITIVE_INFINITY),
      (a, b) -> a.set(Math.min(a.get(), b.get())));
  public static final MinReduce<LongWritable> LONG = new MinReduce<>(
      () -> new LongWritable(Long.MAX_VALUE),
      (a, b) -> a.set(Math.min(a.get(), b.get())));
  public static final MinReduce<IntWritable> INT = new MinReduce<>(
      () -> new IntWritable(Integer.MAX_VALUE),
      (a, b) -> a.set(Math.min(a.get(), b.get())));

  private MinReduce(Supplier<T> initial, BiConsumer<T, T> addTo) { super(initial, addTo); }
}
