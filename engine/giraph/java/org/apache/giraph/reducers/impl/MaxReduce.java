package org.apache.giraph.reducers.impl;

import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Writable;
import rhaisin.giraph.StockReducer;

public class MaxReduce<T extends Writable> extends StockReducer<T> {
  public static final MaxReduce<DoubleWritable> DOUBLE = new MaxReduce<>(
      () -> new DoubleWritable(Double.NEGATIVE_INFINITY),
      (a, b) -> a.set(Math.max(a.get(), b.get())));
  public static final MaxReduce<LongWritable> LONG = new MaxReduce<>(
      () -> new LongWritable(Long.MIN_VALUE),
      (a, b) -> a.set(Math.max(a.get(), b.get())));
  public static final MaxReduce<IntWritable> INT = new MaxReduce<>(
      () -> new IntWritable(Integer.MIN_VALUE),
      (a, b) -> a.set(Math.max(a.get(), b.get())));

  private MaxReduce(Supplier<T> initial, BiConsumer<T, T> addTo) { super(initial, addTo); }
}
