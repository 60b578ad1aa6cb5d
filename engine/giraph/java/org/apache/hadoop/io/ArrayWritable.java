package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import rhaisin.giraph.Classes;

public class ArrayWritable implements Writable {
  private final Class<? extends Writable> type;
  private Writable[] items = new Writable[0];

  public ArrayWritable(Class<? extends Writable> type) { this.type = type; }

  public ArrayWritable(Class<? extends Writable> type, Writable[] items) {
    this.type = type;
    this.items = items;
  }

  public Writable[] get() { return items; }

  public void set(Writable[] items) { this.items = items; }

  @Override public void write(DataOutput out) throws IOException {
    out.writeInt(items.length);
    for (Writable item : items) {
      item.write(out);
    }
  }

  @Override public void readFields(DataInput in) throws IOException {
    items = new Writable[in.readInt()];
    for (int index = 0; index < items.length; index++) {
      items[index] = Classes.create(type);
      items[index].readFields(in);
    }
  }

  @Override public String toString() { return Arrays.toString(items); }
}
