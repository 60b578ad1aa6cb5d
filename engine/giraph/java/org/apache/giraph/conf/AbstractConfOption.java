package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public abstract class AbstractConfOption {
  private final String key;
  private final String description;

  public AbstractConfOption(String key, String description) {
    this.key = key;
    this.description = description;
  }

  public String getKey() { return key; }

  public String getDescription() { return description; }

  public boolean contains(Configuration conf) { return conf.get(key) != null; }
}
