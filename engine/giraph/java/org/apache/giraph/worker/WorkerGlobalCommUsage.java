package org.apache.giraph.worker;

public interface WorkerGlobalCommUsage extends WorkerBroadcastUsage, WorkerReduceUsage {}
