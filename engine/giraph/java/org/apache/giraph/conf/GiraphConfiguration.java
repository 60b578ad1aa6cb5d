package org.apache.giraph.conf;

import org.apache.hadoop.conf.Configuration;

public class GiraphConfiguration extends Configuration {
  public GiraphConfiguration() {}

  public GiraphConfiguration(Configuration other) { super(other); }
}
