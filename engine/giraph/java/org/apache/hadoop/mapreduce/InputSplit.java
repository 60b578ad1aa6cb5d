package org.apache.hadoop.mapreduce;

import java.io.IOException;

public abstract class InputSplit {
  public abstract long getLength() throws IOException, InterruptedException;
}
