package org.apache.hadoop.conf;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import rhaisin.giraph.Options;
import rhaisin.giraph.Problem;

public class Configuration {
  private final Map<String, String> values = new ConcurrentHashMap<>();

  public Configuration() {}

  public Configuration(Configuration other) { values.putAll(other.values); }

  public String get(String key) { return get(key, null); }

  public String get(String key, String otherwise) {
    Options.noteRead(key);
    return values.getOrDefault(key, otherwise);
  }

  public void set(String key, String value) { values.put(key, value); }

  public void setIfUnset(String key, String value) { values.putIfAbsent(key, value); }

  public String[] getStrings(String key) {
    return get(key, "").isEmpty() ? null : get(key).split(",");
  }

  public int getInt(String key, int otherwise) {
    return parse(key, otherwise, Integer::valueOf, "an int");
  }

  public void setInt(String key, int value) { set(key, String.valueOf(value)); }

  public long getLong(String key, long otherwise) {
    return parse(key, otherwise, Long::valueOf, "a long");
  }

  public void setLong(String key, long value) { set(key, String.valueOf(value)); }

  public float getFloat(String key, float otherwise) {
    return parse(key, otherwise, Float::valueOf, "a number");
  }

  public void setFloat(String key, float value) { set(key, String.valueOf(value)); }

  public double getDouble(String key, double otherwise) {
    return parse(key, otherwise, Double::valueOf, "a number");
  }

  public void setDouble(String key, double value) { set(key, String.valueOf(value)); }

  public boolean getBoolean(String key, boolean otherwise) {
    return parse(key, otherwise, Configuration::truth, "true or false");
  }

  public void setBoolean(String key, boolean value) { set(key, String.valueOf(value)); }

  private static Boolean truth(String text) {
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw new IllegalArgumentException();
    }
    return Boolean.valueOf(text);
  }

  private <T> T parse(String key, T otherwise, Function<String, T> parser, String expected) {
    String text = get(key);
    try {
      return text == null ? otherwise : parser.apply(text.trim());
    } catch (IllegalArgumentException unreadable) {
      throw new Problem("the option `" + key + "` must be " + expected + ", but is " + text, null);
    }
  }
}
