package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class StrConfOption extends AbstractConfOption {
  private final String usual;

  public StrConfOption(String key, String usual, String description) {
    super(key, description);
    this.usual = usual;
  }

  public String getDefaultValue() { return usual; }

  public String get(Configuration conf) { return conf.get(getKey(), usual); }

  public void set(Configuration conf, String value) { conf.set(getKey(), value); }

  public String getWithDefault(Configuration conf, String otherwise) {
    return conf.get(getKey(), otherwise);
  }
}
