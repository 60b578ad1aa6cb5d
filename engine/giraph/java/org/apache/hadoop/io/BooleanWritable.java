package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class BooleanWritable implements WritableComparable<BooleanWritable> {
  private boolean value;

  public BooleanWritable() {}

  public BooleanWritable(boolean value) { this.value = value; }

  public boolean get() { return value; }

  public void set(boolean value) { this.value = value; }

  @Override public void write(DataOutput out) throws IOException { out.writeBoolean(value); }

  @Override public void readFields(DataInput in) throws IOException { value = in.readBoolean(); }

  @Override
  public int compareTo(BooleanWritable other) { return Boolean.compare(value, other.value); }

  @Override public boolean equals(Object other) {
    return other instanceof BooleanWritable && ((BooleanWritable) other).value == value;
  }

  @Override public int hashCode() { return value ? 0 : 1; }

  @Override public String toString() { return String.valueOf(value); }
}
