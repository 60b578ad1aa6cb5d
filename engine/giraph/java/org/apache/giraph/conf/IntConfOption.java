package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class IntConfOption extends AbstractConfOption {
  private final int usual;

  public IntConfOption(String key, int usual, String description) {
    super(key, description);
    this.usual = usual;
  }

  public int getDefaultValue() { return usual; }

  public int get(Configuration conf) { return conf.getInt(getKey(), usual); }

  public void set(Configuration conf, int value) { conf.setInt(getKey(), value); }
}
