package rhaisin.giraph;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/**
 * Writables as columns. One of a user's own class is shown by its text, and has its class and its
 * bytes in a second column, from which it is made again.
 */
final class Values {
  final Column shown;
  /** Ends after the last row that has anything here. */
  final Column own;

  Values() { this(new Column(), new Column()); }

  private Values(Column shown, Column own) {
    this.shown = shown;
    this.own = own;
  }

  static Values read() throws IOException { return new Values(Column.read(), Column.read()); }

  void write(DataOutput out) throws IOException {
    shown.write(out);
    own.write(out);
  }

  void add(Writable value) throws IOException {
    if (value == null || value instanceof NullWritable) {
      shown.add(Column.NOTHING, 0);
    } else if (value instanceof LongWritable) {
      shown.add(Column.INTEGER, ((LongWritable) value).get());
    } else if (value instanceof IntWritable) {
      shown.add(Column.INTEGER, ((IntWritable) value).get());
    } else if (value instanceof DoubleWritable) {
      shown.add(((DoubleWritable) value).get());
    } else if (value instanceof FloatWritable) {
      // By way of its digits, 0.1 stays 0.1.
      float number = ((FloatWritable) value).get();
      shown.add(number == Math.rint(number) ? number : Double.parseDouble(value.toString()));
    } else if (value instanceof BooleanWritable) {
      shown.add(Column.BOOLEAN, ((BooleanWritable) value).get() ? 1 : 0);
    } else {
      if (value.getClass() != Text.class) {
        while (own.size() < shown.size()) {
          own.add(Column.NOTHING, 0);
        }
        String encoded = Base64.getEncoder().encodeToString(bytes(value));
        own.add(value.getClass().getName() + ":" + encoded);
      }
      shown.add(value.toString());
    }
  }

  /** The class that stands for the first value that there is. */
  Class<? extends Writable> naturalType() {
    for (int row = 0; row < shown.size(); row++) {
      switch (shown.kind(row)) {
        case Column.NOTHING: continue;
        case Column.BOOLEAN: return BooleanWritable.class;
        case Column.INTEGER: return LongWritable.class;
        case Column.FLOAT: return DoubleWritable.class;
        default: return own.kind(row) == Column.TEXT ? ownType(row) : Text.class;
      }
    }
    return NullWritable.class;
  }

  /** Gives null if the value does not fit. */
  Writable get(int row, Class<? extends Writable> type) throws IOException {
    byte kind = shown.kind(row);
    boolean isNumber = kind == Column.INTEGER || kind == Column.FLOAT;
    if (kind == Column.NOTHING || type == NullWritable.class) {
      return Classes.create(type);
    } else if (type == DoubleWritable.class) {
      return isNumber ? new DoubleWritable(shown.number(row)) : null;
    } else if (type == FloatWritable.class) {
      return isNumber ? new FloatWritable((float) shown.number(row)) : null;
    } else if (type == LongWritable.class || type == IntWritable.class) {
      return isNumber ? whole(row, type) : null;
    } else if (type == BooleanWritable.class) {
      return kind == Column.BOOLEAN ? new BooleanWritable(shown.word(row) != 0) : null;
    } else if (type == Text.class) {
      return kind == Column.OTHER ? null : new Text(shown.text(row));
    } else if (own.kind(row) != Column.TEXT || !type.isAssignableFrom(ownType(row))) {
      return null;
    }
    return revive(ownType(row), Base64.getDecoder().decode(own.text(row).split(":", 2)[1]));
  }

  /** An app may change an object after it has handed it over. */
  static <W extends Writable> W copy(W value) {
    try {
      @SuppressWarnings("unchecked")
      W copy = value == null ? null : (W) revive(value.getClass(), bytes(value));
      return copy;
    } catch (IOException failure) {
      throw Problem.of(failure);
    }
  }

  static boolean areEqual(Writable a, Writable b) throws IOException {
    return Objects.equals(a, b) || (a != null && b != null && Arrays.equals(bytes(a), bytes(b)));
  }

  private Writable whole(int row, Class<?> type) {
    long whole = shown.kind(row) == Column.INTEGER ? shown.word(row) : (long) shown.number(row);
    if (whole != shown.number(row)) {
      return null;
    } else if (type == LongWritable.class) {
      return new LongWritable(whole);
    }
    return whole == (int) whole ? new IntWritable((int) whole) : null;
  }

  private Class<? extends Writable> ownType(int row) {
    return Classes.expect(Classes.find(own.text(row).split(":")[0]), Writable.class, "a Writable");
  }

  private static byte[] bytes(Writable value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    value.write(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  private static Writable revive(Class<? extends Writable> type, byte[] bytes) throws IOException {
    Writable value = Classes.create(type);
    value.readFields(new DataInputStream(new ByteArrayInputStream(bytes)));
    return value;
  }
}
