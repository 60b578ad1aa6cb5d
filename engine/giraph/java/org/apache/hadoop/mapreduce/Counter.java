package org.apache.hadoop.mapreduce;

public interface Counter {
  String getName();

  String getDisplayName();

  long getValue();

  void setValue(long value);

  void increment(long amount);
}
