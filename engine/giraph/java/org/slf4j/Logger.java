package org.slf4j;

import rhaisin.giraph.Log;

public interface Logger {
  String getName();

  default boolean isTraceEnabled() { return Log.TRACE.isOn(); }

  default void trace(String text, Object... all) { Log.TRACE.format(getName(), text, all); }

  default void trace(String text) { trace(text, new Object[0]); }

  default void trace(String text, Object a) { trace(text, new Object[] {a}); }

  default void trace(String text, Object a, Object b) { trace(text, new Object[] {a, b}); }

  default void trace(String text, Throwable cause) { trace(text, new Object[] {cause}); }

  default boolean isDebugEnabled() { return Log.DEBUG.isOn(); }

  default void debug(String text, Object... all) { Log.DEBUG.format(getName(), text, all); }

  default void debug(String text) { debug(text, new Object[0]); }

  default void debug(String text, Object a) { debug(text, new Object[] {a}); }

  default void debug(String text, Object a, Object b) { debug(text, new Object[] {a, b}); }

  default void debug(String text, Throwable cause) { debug(text, new Object[] {cause}); }

  default boolean isInfoEnabled() { return Log.INFO.isOn(); }

  default void info(String text, Object... all) { Log.INFO.format(getName(), text, all); }

  default void info(String text) { info(text, new Object[0]); }

  default void info(String text, Object a) { info(text, new Object[] {a}); }

  default void info(String text, Object a, Object b) { info(text, new Object[] {a, b}); }

  default void info(String text, Throwable cause) { info(text, new Object[] {cause}); }

  default boolean isWarnEnabled() { return Log.WARN.isOn(); }

  default void warn(String text, Object... all) { Log.WARN.format(getName(), text, all); }

  default void warn(String text) { warn(text, new Object[0]); }

  default void warn(String text, Object a) { warn(text, new Object[] {a}); }

  default void warn(String text, Object a, Object b) { warn(text, new Object[] {a, b}); }

  default void warn(String text, Throwable cause) { warn(text, new Object[] {cause}); }

  default boolean isErrorEnabled() { return Log.ERROR.isOn(); }

  default void error(String text, Object... all) { Log.ERROR.format(getName(), text, all); }

  default void error(String text) { error(text, new Object[0]); }

  default void error(String text, Object a) { error(text, new Object[] {a}); }

  default void error(String text, Object a, Object b) { error(text, new Object[] {a, b}); }

  default void error(String text, Throwable cause) { error(text, new Object[] {cause}); }
}
