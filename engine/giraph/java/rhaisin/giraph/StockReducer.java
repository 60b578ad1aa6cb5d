package rhaisin.giraph;

import java.io.DataInput;
import java.io.DataOutput;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.giraph.reducers.ReduceSameTypeOperation;
import org.apache.hadoop.io.Writable;

/** What Giraph's own reducers have in common. They never leave the JVM, so they write nothing. */
public class StockReducer<T extends Writable> extends ReduceSameTypeOperation<T> {
  private final Supplier<T> initial;
  private final BiConsumer<T, T> addTo;

  protected StockReducer(Supplier<T> initial, BiConsumer<T, T> addTo) {
    this.initial = initial;
    this.addTo = addTo;
  }

  @Override public T createInitialValue() { return initial.get(); }

  @Override public T reduce(T total, T value) {
    addTo.accept(total, value);
    return total;
  }

  @Override public void write(DataOutput out) {}

  @Override public void readFields(DataInput in) {}
}
