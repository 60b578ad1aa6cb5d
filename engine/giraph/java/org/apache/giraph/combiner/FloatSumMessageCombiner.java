package org.apache.giraph.combiner;

import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class FloatSumMessageCombiner
    implements MessageCombiner<WritableComparable, FloatWritable> {
  @Override public FloatWritable createInitialMessage() {
    return new FloatWritable(0);
  }

  @Override public void combine(WritableComparable id, FloatWritable total, FloatWritable message) {
    total.set(total.get() + message.get());
  }
}
