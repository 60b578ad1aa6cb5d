package rhaisin.giraph;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** Some whole lines of a file, which Rhaisin has decoded. */
public final class TextSplit extends InputSplit {
  private final String path;
  private final long start;
  private final byte[] bytes;
  private long line;
  private int position;

  TextSplit() throws IOException {
    path = Text.readString(Wire.IN);
    start = Wire.IN.readLong();
    line = Wire.IN.readLong();
    bytes = new byte[Wire.IN.readInt()];
    Wire.IN.readFully(bytes);
  }

  @Override public long getLength() { return bytes.length; }

  /** Names the line that was read last. */
  String place() { return path + ": line " + line; }

  /** Each line that is not blank, by its offset in the file. */
  public RecordReader<LongWritable, Text> lines() {
    return new RecordReader<>() {
      private final LongWritable offset = new LongWritable();
      private final Text text = new Text();

      @Override public boolean nextKeyValue() {
        while (position < bytes.length) {
          offset.set(start + position);
          text.set(nextLine());
          if (!text.toString().isBlank()) {
            return true;
          }
        }
        return false;
      }

      @Override public LongWritable getCurrentKey() { return offset; }

      @Override public Text getCurrentValue() { return text; }

      @Override public float getProgress() { return (float) position / bytes.length; }

      @Override public void initialize(InputSplit split, TaskAttemptContext context) {}

      @Override public void close() {}
    };
  }

  private String nextLine() {
    int end = position;
    while (end < bytes.length && bytes[end] != '\n' && bytes[end] != '\r') {
      end++;
    }
    String text = new String(bytes, position, end - position, StandardCharsets.UTF_8);
    boolean hasTwoBytes = end + 1 < bytes.length && bytes[end] == '\r' && bytes[end + 1] == '\n';
    position = end + (hasTwoBytes ? 2 : 1);
    line++;
    return text;
  }
}
