package org.apache.giraph.worker;

public class DefaultWorkerContext extends WorkerContext {
  @Override public void preApplication() throws InstantiationException, IllegalAccessException {}

  @Override public void postApplication() {}

  @Override public void preSuperstep() {}

  @Override public void postSuperstep() {}
}
