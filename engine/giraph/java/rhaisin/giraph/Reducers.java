package rhaisin.giraph;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.giraph.reducers.ReduceOperation;
import org.apache.hadoop.io.Writable;

/** The master's reducers and broadcasts. As in Giraph, each lasts for one superstep. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Reducers {
  private final Map<String, ReduceOperation> operations = new HashMap<>();
  private final Map<String, Writable> broadcasts = new HashMap<>();
  private Map<String, Writable> initial = new LinkedHashMap<>();
  /** What the last superstep has made of them. */
  private Map<String, Writable> reduced = Map.of();

  Reducers() {}

  public void register(String name, ReduceOperation operation, Writable value) {
    if (operations.putIfAbsent(name, operation) != null) {
      throw new Problem("the reducer \"" + name + "\" is registered twice in a superstep", null);
    }
    initial.put(name, Values.copy(value));
  }

  public <R extends Writable> R reduced(String name) { return (R) reduced.get(name); }

  public void broadcast(String name, Writable value) {
    if (broadcasts.putIfAbsent(name, Values.copy(value)) != null) {
      throw new Problem("\"" + name + "\" is broadcast twice in a superstep", null);
    }
  }

  /** As in Giraph, one that has not been broadcast is null. */
  public <B extends Writable> B received(String name) { return (B) broadcasts.get(name); }

  ReduceOperation operation(String name) {
    ReduceOperation operation = operations.get(name);
    if (operation == null) {
      throw new Problem(
          "the reducer \"" + name + "\" is not registered",
          "the class in the option `master` must register it before each superstep");
    }
    return operation;
  }

  /** Ends a superstep. The shares come in a fixed order, as a sum of floats depends on that. */
  void merge(List<Turn> turns) {
    reduced = initial;
    for (Turn turn : turns) {
      turn.reduced.forEach((name, share) -> reduced.merge(
          name, share, (total, other) -> operation(name).reduceMerge(total, other)));
    }
    initial = new LinkedHashMap<>();
    operations.clear();
    broadcasts.clear();
  }

  void report(Column names, Values values) throws IOException {
    for (Map.Entry<String, Writable> entry : reduced.entrySet()) {
      names.add(entry.getKey());
      values.add(entry.getValue());
    }
  }
}
