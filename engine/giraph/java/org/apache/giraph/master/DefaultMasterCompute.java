package org.apache.giraph.master;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class DefaultMasterCompute extends MasterCompute {
  @Override public void initialize() throws InstantiationException, IllegalAccessException {}

  @Override public void compute() {}

  @Override public void write(DataOutput out) throws IOException {}

  @Override public void readFields(DataInput in) throws IOException {}
}
