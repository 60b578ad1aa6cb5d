package org.apache.giraph.conf;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class DefaultImmutableClassesGiraphConfigurable<
        I extends WritableComparable, V extends Writable, E extends Writable>
    implements ImmutableClassesGiraphConfigurable<I, V, E> {
  private ImmutableClassesGiraphConfiguration<I, V, E> conf;

  @Override public void setConf(ImmutableClassesGiraphConfiguration<I, V, E> conf) {
    this.conf = conf;
  }

  @Override public ImmutableClassesGiraphConfiguration<I, V, E> getConf() { return conf; }
}
