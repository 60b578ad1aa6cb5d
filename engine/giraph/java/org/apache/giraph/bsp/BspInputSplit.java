package org.apache.giraph.bsp;

import org.apache.hadoop.mapreduce.InputSplit;

/** What a generated format is given in place of a file. */
public class BspInputSplit extends InputSplit {
  private final int index;
  private final int count;

  public BspInputSplit(int index, int count) {
    this.index = index;
    this.count = count;
  }

  public int getSplitIndex() { return index; }

  public int getNumSplits() { return count; }

  @Override public long getLength() { return 0; }
}
