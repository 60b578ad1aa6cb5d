package org.apache.giraph.worker;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.Mapper;
import rhaisin.giraph.Options;
import rhaisin.giraph.Run;

@SuppressWarnings("rawtypes")
public abstract class WorkerContext
    extends WorkerAggregatorDelegator<WritableComparable, Writable, Writable> implements Writable {
  public abstract void preApplication() throws InstantiationException, IllegalAccessException;

  public abstract void postApplication();

  public abstract void preSuperstep();

  public abstract void postSuperstep();

  public final long getSuperstep() { return Run.current().superstep(); }

  public final long getTotalNumVertices() { return Run.current().vertices(); }

  public final long getTotalNumEdges() { return Run.current().edges(); }

  public final Mapper.Context getContext() { return Options.CONTEXT; }

  public void logToCommandLine(String line) { System.err.println(line); }

  public final int getWorkerCount() { return 1; }

  public final int getMyWorkerIndex() { return 0; }

  @Override public void write(DataOutput out) throws IOException {}

  @Override public void readFields(DataInput in) throws IOException {}
}
