package org.apache.giraph.combiner;

import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class SimpleSumMessageCombiner
    implements MessageCombiner<WritableComparable, IntWritable> {
  @Override public IntWritable createInitialMessage() {
    return new IntWritable(0);
  }

  @Override public void combine(WritableComparable id, IntWritable total, IntWritable message) {
    total.set(total.get() + message.get());
  }
}
