package rhaisin.giraph;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;

/** A failure in words for the user. */
public final class Problem extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int SHOWN_FRAMES = 8;
  private static final int SHOWN_CAUSES = 3;

  final String help;

  public Problem(String message, String help) {
    super(message);
    this.help = help == null ? "" : help;
  }

  public static Problem lacking(String part) {
    return new Problem(
        "Rhaisin's Giraph API lacks " + part + frames(new Throwable()),
        "the manual's page on Giraph lists what it has");
  }

  /** Says where it happened, such as on which vertex. */
  static Problem at(String place, Throwable failure) {
    Problem problem = of(failure);
    return new Problem(place + ": " + problem.getMessage(), problem.help);
  }

  static Problem of(Throwable failure) {
    Throwable cause = failure.getCause();
    if (failure instanceof Problem) {
      return (Problem) failure;
    } else if (cause != null && isWrapper(failure)) {
      return of(cause);
    } else if (failure instanceof OutOfMemoryError) {
      return new Problem("Java ran out of memory", "raise its limit: `JDK_JAVA_OPTIONS=-Xmx16g`");
    } else if (failure instanceof UnsupportedClassVersionError) {
      return new Problem(failure.getMessage(), "set `JAVA_HOME` to a newer JDK");
    } else if (failure instanceof LinkageError || failure instanceof ClassNotFoundException) {
      return unlinked(failure);
    }
    StringBuilder text = new StringBuilder(failure + frames(failure));
    for (int left = SHOWN_CAUSES; cause != null && left > 0; cause = cause.getCause(), left--) {
      text.append("\ncaused by ").append(cause).append(frames(cause));
    }
    return new Problem(text.toString(), null);
  }

  private static boolean isWrapper(Throwable failure) {
    return failure instanceof ExecutionException
        || failure instanceof InvocationTargetException
        || failure instanceof ExceptionInInitializerError
        || failure instanceof TypeNotPresentException
        || failure.getCause() instanceof Problem;
  }

  private static Problem unlinked(Throwable failure) {
    String part = String.valueOf(failure.getMessage()).replace('/', '.');
    if (part.contains("wrong name")) {
      return new Problem(part, "a jar's folders are its packages: `jar cf apps.jar -C classes .`");
    }
    boolean isClass =
        failure instanceof NoClassDefFoundError || failure instanceof ClassNotFoundException;
    boolean isMember = failure instanceof NoSuchMethodError || failure instanceof NoSuchFieldError;
    if (!isClass && !isMember) {
      return new Problem(
          failure + frames(failure), "compile the jar against Giraph 1.3 and Hadoop 2 or later");
    }
    String what = (isClass ? "the class " : "") + part + frames(failure);
    if (!part.matches(".*org\\.(apache\\.(giraph|hadoop|log4j)|slf4j).*")) {
      return new Problem("no jar has " + what, "add the jar that has it with `add_lib`");
    }
    return new Problem("Rhaisin's Giraph API lacks " + what, lacking("").help);
  }

  /** The calls that are not the host's own. */
  private static String frames(Throwable failure) {
    List<StackTraceElement> frames = new ArrayList<>(Arrays.asList(failure.getStackTrace()));
    frames.removeIf(frame -> frame.getClassName().startsWith("rhaisin."));
    while (!frames.isEmpty() && frames.get(frames.size() - 1).getModuleName() != null) {
      frames.remove(frames.size() - 1);
    }
    return frames.stream()
        .limit(SHOWN_FRAMES)
        .map(frame -> "\n  at " + frame.getClassName() + "." + frame.getMethodName()
            + "(" + frame.getFileName() + ":" + frame.getLineNumber() + ")")
        .collect(Collectors.joining());
  }
}
