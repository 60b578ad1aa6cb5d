package org.slf4j;

public final class LoggerFactory {
  private LoggerFactory() {}

  public static Logger getLogger(String name) { return () -> name; }

  public static Logger getLogger(Class<?> owner) { return owner::getName; }
}
