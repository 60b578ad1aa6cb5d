package org.apache.giraph.io;

import java.io.IOException;
import java.util.List;
import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.JobContext;
import rhaisin.giraph.Problem;

@SuppressWarnings("rawtypes")
public abstract class GiraphInputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends DefaultImmutableClassesGiraphConfigurable<I, V, E> {
  public abstract void checkInputSpecs(Configuration conf);

  /** The host cuts the files itself, so it never calls this. */
  public List<InputSplit> getSplits(JobContext context, int count)
      throws IOException, InterruptedException {
    throw Problem.lacking("a format's own splits");
  }
}
