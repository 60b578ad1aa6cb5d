package org.apache.giraph.worker;

import org.apache.hadoop.io.Writable;

public interface WorkerBroadcastUsage {
  <B extends Writable> B getBroadcast(String name);
}
