package rhaisin.giraph;

import java.util.Arrays;
import java.util.stream.Stream;

/** The levels behind the stand-ins for log4j and slf4j. */
public enum Log {
  TRACE, DEBUG, INFO, WARN, ERROR, FATAL;

  static final String OPTION = "giraph.logLevel";

  /** Apps tend to log a line of information for each vertex. */
  private static final Log LEAST = named(Options.CONF.get(OPTION, "warn"));

  public boolean isOn() { return compareTo(LEAST) >= 0; }

  public void write(String logger, Object message, Throwable cause) {
    if (isOn()) {
      String reason = cause == null ? "" : ": " + cause;
      System.err.println(this + " " + logger + ": " + message + reason);
    }
  }

  /** Puts an argument in the place of each pair of braces. One that is left over is the cause. */
  public void format(String logger, String pattern, Object[] arguments) {
    if (isOn()) {
      String[] parts = pattern.split("\\{\\}", arguments.length + 1);
      StringBuilder text = new StringBuilder(parts[0]);
      for (int part = 1; part < parts.length; part++) {
        text.append(arguments[part - 1]).append(parts[part]);
      }
      Object last = parts.length > arguments.length ? null : arguments[arguments.length - 1];
      write(logger, text, last instanceof Throwable ? (Throwable) last : null);
    }
  }

  private static Log named(String name) {
    return Stream.of(values())
        .filter(level -> level.name().equalsIgnoreCase(name))
        .findAny()
        .orElseThrow(() -> new Problem(
            "there is no log level " + name, "the levels are " + Arrays.toString(values())));
  }
}
