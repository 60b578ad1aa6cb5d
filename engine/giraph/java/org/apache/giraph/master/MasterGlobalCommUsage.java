package org.apache.giraph.master;

public interface MasterGlobalCommUsage extends MasterGlobalCommUsageAggregators {}
