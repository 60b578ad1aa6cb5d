package org.apache.giraph.combiner;

import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class DoubleSumMessageCombiner
    implements MessageCombiner<WritableComparable, DoubleWritable> {
  @Override public DoubleWritable createInitialMessage() {
    return new DoubleWritable(0);
  }

  @Override
  public void combine(WritableComparable id, DoubleWritable total, DoubleWritable message) {
    total.set(total.get() + message.get());
  }
}
