package rhaisin.giraph;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.giraph.aggregators.Aggregator;
import org.apache.hadoop.io.Writable;

/** What the master has registered, with the values that this superstep sees. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Aggregators {
  static final String HELP = "the option `master` names the class that registers aggregators";

  private final Map<String, Registered> all = new LinkedHashMap<>();

  /** Whether the app has asked for one that is not registered. */
  volatile boolean hasMissed;

  private static final class Registered {
    Class<? extends Aggregator> type;
    boolean isPersistent;
    Writable value;
  }

  Aggregators() {}

  public boolean register(String name, Class<? extends Aggregator> type, boolean isPersistent) {
    Registered registered = new Registered();
    registered.type = type;
    registered.isPersistent = isPersistent;
    registered.value = Classes.create(type).createInitialValue();
    return all.putIfAbsent(name, registered) == null;
  }

  /** As in Giraph, one that is not registered has the value null. */
  public <A extends Writable> A get(String name) {
    if (!all.containsKey(name)) {
      hasMissed = true;
      return null;
    }
    return (A) all.get(name).value;
  }

  public void set(String name, Writable value) { find(name).value = value; }

  Aggregator fresh(String name) {
    Aggregator aggregator = Classes.create(find(name).type);
    aggregator.setAggregatedValue(aggregator.createInitialValue());
    return aggregator;
  }

  /** Ends a superstep. The shares come in a fixed order, as a sum of floats depends on that. */
  void merge(List<Map<String, Aggregator>> shares) {
    for (Map.Entry<String, Registered> entry : all.entrySet()) {
      Aggregator total = fresh(entry.getKey());
      if (entry.getValue().isPersistent) {
        total.setAggregatedValue(Values.copy(entry.getValue().value));
      }
      shares.stream()
          .flatMap(share -> Stream.ofNullable(share.get(entry.getKey())))
          .forEach(part -> total.aggregate(part.getAggregatedValue()));
      entry.getValue().value = total.getAggregatedValue();
    }
  }

  void report(Column names, Values values) throws IOException {
    for (Map.Entry<String, Registered> entry : all.entrySet()) {
      names.add(entry.getKey());
      values.add(entry.getValue().value);
    }
  }

  private Registered find(String name) {
    Registered registered = all.get(name);
    if (registered == null) {
      throw new Problem("the aggregator \"" + name + "\" is not registered", HELP);
    }
    return registered;
  }
}
