package org.apache.giraph.conf;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface GiraphConfigurationSettable<
        I extends WritableComparable, V extends Writable, E extends Writable> {
  void setConf(ImmutableClassesGiraphConfiguration<I, V, E> conf);
}
