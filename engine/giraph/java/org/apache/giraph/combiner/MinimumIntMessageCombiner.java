package org.apache.giraph.combiner;

import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class MinimumIntMessageCombiner
    implements MessageCombiner<WritableComparable, IntWritable> {
  @Override public IntWritable createInitialMessage() {
    return new IntWritable(Integer.MAX_VALUE);
  }

  @Override public void combine(WritableComparable id, IntWritable total, IntWritable message) {
    total.set(Math.min(total.get(), message.get()));
  }
}
