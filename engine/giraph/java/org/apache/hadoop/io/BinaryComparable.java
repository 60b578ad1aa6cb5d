package org.apache.hadoop.io;

import java.util.Arrays;

public abstract class BinaryComparable implements Comparable<BinaryComparable> {
  public abstract byte[] getBytes();

  public abstract int getLength();

  @Override public int compareTo(BinaryComparable other) {
    return Arrays.compareUnsigned(
        getBytes(), 0, getLength(), other.getBytes(), 0, other.getLength());
  }
}
