package org.apache.giraph.worker;

import org.apache.hadoop.io.Writable;

public interface WorkerReduceUsage {
  void reduce(String name, Object value);

  void reduceMerge(String name, Writable value);
}
