package rhaisin.giraph;

import java.io.IOException;
import org.apache.giraph.graph.Computation;
import org.apache.hadoop.io.Text;

/** Does one request of Rhaisin's and ends. {@code engine/giraph/src} has the other side. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws IOException {
    Wire.takeOverStandardStreams();
    try {
      String request = Text.readString(Wire.IN);
      Classes.load(Wire.readTexts());
      Options.read();
      Class<?> type = Classes.find(Text.readString(Wire.IN));
      switch (request) {
        case "check": Classes.expect(type, Computation.class, "a computation"); break;
        case "run": Run.serve(type); break;
        case "read": Reading.serve(type); break;
        default: Writing.serve(type);
      }
      Options.tellOfUnread();
      Wire.send('.', out -> {});
    } catch (Throwable failure) {
      Problem problem = Problem.of(failure);
      Wire.send('!', out -> {
        Text.writeString(out, problem.getMessage());
        Text.writeString(out, problem.help);
      });
    }
    // An app's own threads must not keep the process alive.
    Runtime.getRuntime().halt(0);
  }
}
