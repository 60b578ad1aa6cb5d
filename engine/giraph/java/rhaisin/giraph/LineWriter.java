package rhaisin.giraph;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/** Sends lines to the file that Rhaisin is writing. */
public final class LineWriter extends RecordWriter<Text, Text> {
  private static final int SENT_CHARACTERS = 1 << 16;
  private static final StringBuilder PENDING = new StringBuilder();

  public LineWriter() {}

  @Override public void write(Text key, Text value) throws IOException {
    if (key != null && value != null) {
      PENDING.append(key).append('\t').append(value).append('\n');
    } else if (key != null || value != null) {
      PENDING.append(key == null ? value : key).append('\n');
    }
    if (PENDING.length() > SENT_CHARACTERS) {
      flush();
    }
  }

  @Override public void close(TaskAttemptContext context) {}

  static void flush() throws IOException {
    Wire.send('t', out -> Text.writeString(out, PENDING.toString()));
    PENDING.setLength(0);
  }
}
