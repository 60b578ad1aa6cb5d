package org.apache.giraph.io.formats;

import org.apache.giraph.io.VertexInputFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import rhaisin.giraph.Problem;

/** Many apps nest a format of this kind, and would not compile without it. */
@SuppressWarnings("rawtypes")
public abstract class GeneratedVertexInputFormat<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends VertexInputFormat<I, V, E> {
  @Override public void checkInputSpecs(Configuration conf) {
    throw Problem.lacking("formats that generate their vertices");
  }
}
