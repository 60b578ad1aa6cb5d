package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class BooleanConfOption extends AbstractConfOption {
  private final boolean usual;

  public BooleanConfOption(String key, boolean usual, String description) {
    super(key, description);
    this.usual = usual;
  }

  public boolean getDefaultValue() { return usual; }

  public boolean get(Configuration conf) { return conf.getBoolean(getKey(), usual); }

  public void set(Configuration conf, boolean value) { conf.setBoolean(getKey(), value); }

  public boolean isTrue(Configuration conf) { return get(conf); }

  public boolean isFalse(Configuration conf) { return !get(conf); }
}
