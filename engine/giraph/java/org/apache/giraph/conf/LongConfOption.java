package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class LongConfOption extends AbstractConfOption {
  private final long usual;

  public LongConfOption(String key, long usual, String description) {
    super(key, description);
    this.usual = usual;
  }

  public long getDefaultValue() { return usual; }

  public long get(Configuration conf) { return conf.getLong(getKey(), usual); }

  public void set(Configuration conf, long value) { conf.setLong(getKey(), value); }

  public long getWithDefault(Configuration conf, long otherwise) {
    return conf.getLong(getKey(), otherwise);
  }
}
