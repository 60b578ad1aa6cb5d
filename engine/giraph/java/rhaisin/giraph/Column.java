package rhaisin.giraph;

import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.io.Text;

/** Plain values as they cross the socket: all their kinds, all their words, and then the texts. */
final class Column {
  static final byte NOTHING = 0;
  static final byte BOOLEAN = 1;
  static final byte INTEGER = 2;
  static final byte FLOAT = 3;
  static final byte TEXT = 4;
  /** A value that no Writable stands for, spelt out for an error. */
  static final byte OTHER = 5;

  private byte[] kinds = new byte[16];
  /** A number's bits, or a text's place among the texts. */
  private long[] words = new long[16];
  private List<String> texts = new ArrayList<>();
  private int size;

  static Column read() throws IOException {
    Column column = new Column();
    column.size = Wire.IN.readInt();
    column.kinds = new byte[column.size];
    column.words = new long[column.size];
    Wire.IN.readFully(column.kinds);
    for (int row = 0; row < column.size; row++) {
      column.words[row] = Wire.IN.readLong();
    }
    column.texts = Wire.readTexts();
    return column;
  }

  void write(DataOutput out) throws IOException {
    out.writeInt(size);
    out.write(kinds, 0, size);
    for (int row = 0; row < size; row++) {
      out.writeLong(words[row]);
    }
    out.writeInt(texts.size());
    for (String text : texts) {
      Text.writeString(out, text);
    }
  }

  int size() { return size; }

  /** A column that is too short has nothing there. */
  byte kind(int row) { return row < size ? kinds[row] : NOTHING; }

  long word(int row) { return words[row]; }

  double number(int row) {
    return kinds[row] == FLOAT ? Double.longBitsToDouble(words[row]) : words[row];
  }

  String text(int row) {
    switch (kinds[row]) {
      case BOOLEAN: return String.valueOf(words[row] != 0);
      case INTEGER: return String.valueOf(words[row]);
      case FLOAT: return String.valueOf(number(row));
      default: return texts.get((int) words[row]);
    }
  }

  void add(byte kind, long word) {
    if (size == kinds.length) {
      kinds = Arrays.copyOf(kinds, 2 * size);
      words = Arrays.copyOf(words, 2 * size);
    }
    kinds[size] = kind;
    words[size++] = word;
  }

  void add(double number) { add(FLOAT, Double.doubleToRawLongBits(number)); }

  void add(String text) {
    add(TEXT, texts.size());
    texts.add(text);
  }
}
