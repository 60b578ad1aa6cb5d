package org.apache.giraph.reducers.impl;

import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Writable;
import rhaisin.giraph.StockReducer;

public class SumReduce<T extends Writable> extends StockReducer<T> {
  public static final SumReduce<DoubleWritable> DOUBLE = new SumReduce<>(
      () -> new DoubleWritable(0),
      (a, b) -> a.set(a.get() + b.get()));
  public static final SumReduce<LongWritable> LONG = new SumReduce<>(
      () -> new LongWritable(0),
      (a, b) -> a.set(a.get() + b.get()));
  public static final SumReduce<IntWritable> INT = new SumReduce<>(
      () -> new IntWritable(0),
      (a, b) -> a.set(a.get() + b.get()));

  private SumReduce(Supplier<T> initial, BiConsumer<T, T> addTo) { super(initial, addTo); }
}
