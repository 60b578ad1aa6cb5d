package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class FloatConfOption extends AbstractConfOption {
  private final float usual;

  public FloatConfOption(String key, float usual, String description) {
    super(key, description);
    this.usual = usual;
  }

  public float getDefaultValue() { return usual; }

  public float get(Configuration conf) { return conf.getFloat(getKey(), usual); }

  public void set(Configuration conf, float value) { conf.setFloat(getKey(), value); }
}
