package org.apache.giraph.utils;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import org.apache.hadoop.io.Writable;
import rhaisin.giraph.Classes;

@SuppressWarnings("serial")
public abstract class ArrayListWritable<M extends Writable> extends ArrayList<M>
    implements Writable {
  private Class<M> type;

  public ArrayListWritable() {}

  public ArrayListWritable(ArrayListWritable<M> other) { super(other); }

  public ArrayListWritable(Class<M> type) { this.type = type; }

  /** Must call {@link #setClass(Class)}. */
  public abstract void setClass();

  public void setClass(Class<M> type) { this.type = type; }

  @Override public void write(DataOutput out) throws IOException {
    out.writeInt(size());
    for (M item : this) {
      item.write(out);
    }
  }

  @Override public void readFields(DataInput in) throws IOException {
    if (type == null) {
      setClass();
    }
    clear();
    for (int left = in.readInt(); left > 0; left--) {
      M item = Classes.create(type);
      item.readFields(in);
      add(item);
    }
  }
}
