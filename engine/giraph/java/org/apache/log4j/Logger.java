package org.apache.log4j;

import rhaisin.giraph.Log;

public class Logger {
  private final String name;

  protected Logger(String name) { this.name = name; }

  public static Logger getLogger(String name) { return new Logger(name); }

  public static Logger getLogger(Class<?> owner) { return new Logger(owner.getName()); }

  public boolean isTraceEnabled() { return Log.TRACE.isOn(); }

  public void trace(Object message) { trace(message, null); }

  public void trace(Object message, Throwable cause) { Log.TRACE.write(name, message, cause); }

  public boolean isDebugEnabled() { return Log.DEBUG.isOn(); }

  public void debug(Object message) { debug(message, null); }

  public void debug(Object message, Throwable cause) { Log.DEBUG.write(name, message, cause); }

  public boolean isInfoEnabled() { return Log.INFO.isOn(); }

  public void info(Object message) { info(message, null); }

  public void info(Object message, Throwable cause) { Log.INFO.write(name, message, cause); }

  public void warn(Object message) { warn(message, null); }

  public void warn(Object message, Throwable cause) { Log.WARN.write(name, message, cause); }

  public void error(Object message) { error(message, null); }

  public void error(Object message, Throwable cause) { Log.ERROR.write(name, message, cause); }

  public void fatal(Object message) { fatal(message, null); }

  public void fatal(Object message, Throwable cause) { Log.FATAL.write(name, message, cause); }
}
