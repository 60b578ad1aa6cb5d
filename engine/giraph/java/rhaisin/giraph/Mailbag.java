package rhaisin.giraph;

import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.io.Writable;

/**
 * The messages from one shard to another. They are held as bytes, as an app may send one object
 * again and again, and change it in between.
 */
final class Mailbag extends OutputStream {
  private final DataOutputStream out = new DataOutputStream(this);
  private final List<Class<? extends Writable>> types = new ArrayList<>();
  private byte[] bytes = new byte[64];
  private int length;

  interface Receiver {
    void receive(int vertex, Writable message);
  }

  void add(int vertex, Writable message) throws IOException {
    if (!types.contains(message.getClass())) {
      types.add(message.getClass());
    }
    out.writeInt(vertex);
    out.writeByte(types.indexOf(message.getClass()));
    message.write(out);
  }

  void deliver(Receiver receiver) throws IOException {
    ByteBuffer rest = ByteBuffer.wrap(bytes, 0, length);
    // The streams of the library take a lock for each byte.
    DataInput in = new DataInputStream(new InputStream() {
      @Override public int read() { return rest.hasRemaining() ? rest.get() & 0xff : -1; }
    });
    while (rest.hasRemaining()) {
      int vertex = rest.getInt();
      Writable message = Classes.create(types.get(in.readUnsignedByte()));
      message.readFields(in);
      receiver.receive(vertex, message);
    }
  }

  @Override public void write(int value) {
    if (length == bytes.length) {
      bytes = Arrays.copyOf(bytes, (int) Math.min(2L * length, Integer.MAX_VALUE - 8));
    }
    bytes[length++] = (byte) value;
  }
}
