package org.apache.giraph.combiner;

import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class MinimumDoubleMessageCombiner
    implements MessageCombiner<WritableComparable, DoubleWritable> {
  @Override public DoubleWritable createInitialMessage() {
    return new DoubleWritable(Double.MAX_VALUE);
  }

  @Override
  public void combine(WritableComparable id, DoubleWritable total, DoubleWritable message) {
    total.set(Math.min(total.get(), message.get()));
  }
}
