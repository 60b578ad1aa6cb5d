package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

public class FloatWritable implements WritableComparable<FloatWritable> {
  private float value;

  public FloatWritable() {}

  public FloatWritable(float value) { this.value = value; }

  public float get() { return value; }

  public void set(float value) { this.value = value; }

  @Override public void write(DataOutput out) throws IOException { out.writeFloat(value); }

  @Override public void readFields(DataInput in) throws IOException { value = in.readFloat(); }

  @Override public int compareTo(FloatWritable other) { return Float.compare(value, other.value); }

  @Override public boolean equals(Object other) {
    return other instanceof FloatWritable && ((FloatWritable) other).value == value;
  }

  @Override public int hashCode() { return Float.floatToIntBits(value); }

  @Override public String toString() { return String.valueOf(value); }
}
