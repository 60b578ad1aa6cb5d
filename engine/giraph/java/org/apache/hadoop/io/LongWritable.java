package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class LongWritable implements WritableComparable<LongWritable> {
  private long value;

  public LongWritable() {}

  public LongWritable(long value) { this.value = value; }

  public long get() { return value; }

  public void set(long value) { this.value = value; }

  @Override public void write(DataOutput out) throws IOException { out.writeLong(value); }

  @Override public void readFields(DataInput in) throws IOException { value = in.readLong(); }

  @Override public int compareTo(LongWritable other) { return Long.compare(value, other.value); }

  @Override public boolean equals(Object other) {
    return other instanceof LongWritable && ((LongWritable) other).value == value;
  }

  @Override public int hashCode() { return (int) value; }

  @Override public String toString() { return String.valueOf(value); }
}
