package rhaisin.giraph;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.io.Text;

/** The socket to Rhaisin. It is standard input, as the JVM itself may write to standard output. */
final class Wire {
  static final DataInputStream IN =
      new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in), 1 << 16));
  private static final DataOutputStream OUT = new DataOutputStream(
      new BufferedOutputStream(new FileOutputStream(FileDescriptor.in), 1 << 16));

  interface Content {
    void write(DataOutput out) throws IOException;
  }

  private Wire() {}

  static synchronized void send(char kind, Content content) throws IOException {
    OUT.writeByte(kind);
    content.write(OUT);
    OUT.flush();
  }

  static List<String> readTexts() throws IOException {
    List<String> texts = new ArrayList<>();
    for (int left = IN.readInt(); left > 0; left--) {
      texts.add(Text.readString(IN));
    }
    return texts;
  }

  /** Comes after the whole request has been read. The socket closes however Rhaisin ends. */
  static void endWithRhaisin() {
    new Thread(() -> {
      try {
        IN.read();
      } catch (IOException closed) {
        // That is what it waits for.
      }
      Runtime.getRuntime().halt(1);
    }).start();
  }

  static void takeOverStandardStreams() {
    System.setIn(InputStream.nullInputStream());
    System.setOut(printer('o'));
    System.setErr(printer('e'));
  }

  private static PrintStream printer(char kind) {
    OutputStream pending = new ByteArrayOutputStream() {
      @Override public synchronized void flush() throws IOException {
        String text = toString(StandardCharsets.UTF_8);
        reset();
        send(kind, out -> Text.writeString(out, text));
      }
    };
    return new PrintStream(pending, true, StandardCharsets.UTF_8);
  }
}
