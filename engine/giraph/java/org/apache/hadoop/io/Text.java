package org.apache.hadoop.io;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Holds a string, where Hadoop's holds bytes. */
public class Text extends BinaryComparable implements WritableComparable<BinaryComparable> {
  private String text = "";

  public Text() {}

  public Text(String text) { this.text = text; }

  public Text(Text other) { text = other.text; }

  public Text(byte[] utf8) { text = new String(utf8, StandardCharsets.UTF_8); }

  public static int writeString(DataOutput out, String text) throws IOException {
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    out.writeInt(utf8.length);
    out.write(utf8);
    return utf8.length;
  }

  public static String readString(DataInput in) throws IOException {
    byte[] utf8 = new byte[in.readInt()];
    in.readFully(utf8);
    return new String(utf8, StandardCharsets.UTF_8);
  }

  public void set(String text) { this.text = text; }

  public void set(Text other) { text = other.text; }

  public void set(byte[] utf8) { text = new String(utf8, StandardCharsets.UTF_8); }

  public void append(byte[] utf8, int start, int length) {
    text += new String(utf8, start, length, StandardCharsets.UTF_8);
  }

  public void clear() { text = ""; }

  @Override public byte[] getBytes() { return text.getBytes(StandardCharsets.UTF_8); }

  @Override public int getLength() { return getBytes().length; }

  @Override public void write(DataOutput out) throws IOException { writeString(out, text); }

  @Override public void readFields(DataInput in) throws IOException { text = readString(in); }

  @Override public boolean equals(Object other) {
    return other instanceof Text && ((Text) other).text.equals(text);
  }

  @Override public int hashCode() { return text.hashCode(); }

  @Override public String toString() { return text; }
}
