package rhaisin.giraph;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.mapreduce.Counter;

/** Hadoop's counters, by group and name. */
final class Counters {
  private static final Map<String, Map<String, Counter>> ALL = new ConcurrentSkipListMap<>();

  private Counters() {}

  static Counter find(String group, String name) {
    return ALL.computeIfAbsent(group, unused -> new ConcurrentSkipListMap<>())
        .computeIfAbsent(name, Counters::create);
  }

  /** The groups, the names and the values. */
  static Column[] report() {
    Column[] columns = {new Column(), new Column(), new Column()};
    ALL.forEach((group, counters) -> counters.forEach((name, counter) -> {
      columns[0].add(group);
      columns[1].add(name);
      columns[2].add(Column.INTEGER, counter.getValue());
    }));
    return columns;
  }

  private static Counter create(String name) {
    AtomicLong count = new AtomicLong();
    return new Counter() {
      @Override public String getName() { return name; }

      @Override public String getDisplayName() { return name; }

      @Override public long getValue() { return count.get(); }

      @Override public void setValue(long value) { count.set(value); }

      @Override public void increment(long amount) { count.addAndGet(amount); }
    };
  }
}
