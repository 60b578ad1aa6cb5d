package rhaisin.giraph;

import java.io.IOException;
import java.util.Iterator;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.giraph.conf.ImmutableClassesGiraphConfiguration;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Mapper;

/** The options of the request, as Giraph's configuration. */
@SuppressWarnings("rawtypes")
public final class Options {
  static final ImmutableClassesGiraphConfiguration CONF =
      new ImmutableClassesGiraphConfiguration(new Configuration());

  public static final Mapper.Context CONTEXT =
      new Mapper<Void, Void, Void, Void>().new Context() {
        @Override public Configuration getConfiguration() { return CONF; }

        @Override public void progress() {}

        @Override public void setStatus(String status) {}

        @Override public Counter getCounter(Enum<?> name) {
          return getCounter(name.getDeclaringClass().getSimpleName(), name.name());
        }

        @Override public Counter getCounter(String group, String name) {
          return Counters.find(group, name);
        }
      };

  private static final Set<String> READ = ConcurrentHashMap.newKeySet();
  private static final Set<String> GIVEN = new TreeSet<>();
  private static int threads;

  private Options() {}

  public static void noteRead(String key) {
    // An app may read an option for each vertex, and asking takes no lock.
    if (!READ.contains(key)) {
      READ.add(key);
    }
  }

  static void read() throws IOException {
    threads = Wire.IN.readInt();
    for (Iterator<String> texts = Wire.readTexts().iterator(); texts.hasNext(); ) {
      String key = texts.next();
      GIVEN.add(key);
      CONF.set(key, texts.next());
    }
  }

  static ExecutorService newPool() {
    int count = CONF.getInt("giraph.numComputeThreads", threads);
    return Executors.newFixedThreadPool(Math.max(1, count));
  }

  /** The class that an option names, if it is given. */
  static <T> Class<? extends T> type(String key, Class<T> base, String role) {
    String name = CONF.get(key);
    return name == null ? null : Classes.expect(Classes.find(name), base, role);
  }

  /** An app takes its default for a misspelt option, and says nothing. */
  static void tellOfUnread() throws IOException {
    GIVEN.removeIf(key -> READ.contains(key) || key.equals(Log.OPTION));
    Set<String> own = new TreeSet<>(READ);
    own.removeIf(key -> key.startsWith("giraph.") || key.equals("keep_changes"));
    String read = own.isEmpty() ? "" : "; it read `" + String.join("`, `", own) + "`";
    for (String key : GIVEN) {
      String notice = "the Java code never read the option `" + key + "`" + read;
      Wire.send('n', out -> Text.writeString(out, notice));
    }
  }
}
