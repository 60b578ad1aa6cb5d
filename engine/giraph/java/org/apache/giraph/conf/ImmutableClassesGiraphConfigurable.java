package org.apache.giraph.conf;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface ImmutableClassesGiraphConfigurable<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends GiraphConfigurationSettable<I, V, E> {
  ImmutableClassesGiraphConfiguration<I, V, E> getConf();
}
