package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class IntWritable implements WritableComparable<IntWritable> {
  private int value;

  public IntWritable() {}

  public IntWritable(int value) { this.value = value; }

  public int get() { return value; }

  public void set(int value) { this.value = value; }

  @Override public void write(DataOutput out) throws IOException { out.writeInt(value); }

  @Override public void readFields(DataInput in) throws IOException { value = in.readInt(); }

  @Override public int compareTo(IntWritable other) { return Integer.compare(value, other.value); }

  @Override public boolean equals(Object other) {
    return other instanceof IntWritable && ((IntWritable) other).value == value;
  }

  @Override public int hashCode() { return value; }

  @Override public String toString() { return String.valueOf(value); }
}
