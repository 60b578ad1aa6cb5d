package rhaisin.giraph;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.giraph.conf.GiraphConfigurationSettable;
import org.apache.hadoop.io.NullWritable;

/** Finding the classes of the user's jars, and making objects of them. */
public final class Classes {
  private static final int SUGGESTIONS = 5;
  private static final ClassValue<Constructor<?>> CONSTRUCTORS = new ClassValue<>() {
    @Override protected Constructor<?> computeValue(Class<?> type) {
      try {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor;
      } catch (NoSuchMethodException missing) {
        throw new Problem(
            type.getName() + " has no constructor without arguments",
            "Giraph needs one, and a nested class must be static");
      }
    }
  };

  private static List<String> path;
  private static ClassLoader loader;

  private Classes() {}

  /** A loader asks its parent first, so the host's classes win over those of a jar. */
  static void load(List<String> jars) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String jar : jars) {
      urls.add(new File(jar).toURI().toURL());
    }
    path = jars;
    loader = new URLClassLoader(urls.toArray(new URL[0]), Classes.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
  }

  /** A nested class may follow a dot, as it does in source. */
  static Class<?> find(String name) {
    StringBuilder tried = new StringBuilder(name);
    for (int dot = name.length(); dot >= 0; dot = name.lastIndexOf('.', dot - 1)) {
      if (dot < name.length()) {
        tried.setCharAt(dot, '$');
      }
      try {
        return Class.forName(tried.toString(), false, loader);
      } catch (ClassNotFoundException missing) {
        // The name before this part may be that of a class.
      }
    }
    throw new Problem("no jar has the class " + name, suggestions(name));
  }

  static <T> Class<? extends T> expect(Class<?> type, Class<T> base, String role) {
    if (!base.isAssignableFrom(type) || Modifier.isAbstract(type.getModifiers())) {
      throw new Problem(
          type.getName() + " is not " + role,
          "it must be a kind of " + base.getName() + ", and not abstract");
    }
    return type.asSubclass(base);
  }

  public static <T> T create(Class<T> type) {
    try {
      return configure(type.cast(
          type == NullWritable.class ? NullWritable.get() : CONSTRUCTORS.get(type).newInstance()));
    } catch (ReflectiveOperationException failure) {
      throw Problem.at("cannot make a " + type.getName(), failure);
    }
  }

  @SuppressWarnings({"rawtypes", "unchecked"})
  static <T> T configure(T object) {
    if (object instanceof GiraphConfigurationSettable) {
      ((GiraphConfigurationSettable) object).setConf(Options.CONF);
    }
    return object;
  }

  /** The classes that a type gives the parameters of one of its bases. An open one is null. */
  static Class<?>[] arguments(Class<?> type, Class<?> base) {
    Map<Type, Type> given = new HashMap<>();
    gather(type, given);
    return Stream.<Type>of(base.getTypeParameters()).map(parameter -> {
      Type argument = parameter;
      while (given.containsKey(argument)) {
        argument = given.get(argument);
      }
      return argument instanceof TypeVariable ? null : erased(argument);
    }).toArray(Class<?>[]::new);
  }

  private static void gather(Type type, Map<Type, Type> given) {
    Class<?> erased = erased(type);
    if (type instanceof ParameterizedType) {
      Type[] arguments = ((ParameterizedType) type).getActualTypeArguments();
      for (int index = 0; index < arguments.length; index++) {
        given.put(erased.getTypeParameters()[index], arguments[index]);
      }
    }
    Stream.concat(Stream.ofNullable(erased.getGenericSuperclass()),
            Stream.of(erased.getGenericInterfaces()))
        .forEach(parent -> gather(parent, given));
  }

  private static Class<?> erased(Type type) {
    boolean hasArguments = type instanceof ParameterizedType;
    return (Class<?>) (hasArguments ? ((ParameterizedType) type).getRawType() : type);
  }

  private static String suggestions(String name) {
    List<String> all = new ArrayList<>();
    for (String jar : path) {
      try (ZipFile zip = new ZipFile(jar)) {
        zip.stream()
            .map(ZipEntry::getName)
            .filter(entry -> entry.matches(".*\\D\\.class"))
            .forEach(entry -> all.add(entry.replaceAll(".class$", "").replaceAll("[/$]", ".")));
      } catch (IOException folder) {
        // The stand-ins are no jar.
      }
    }
    String wanted = name.toLowerCase(Locale.ROOT);
    all.sort((a, b) -> likeness(b, wanted) - likeness(a, wanted));
    return all.isEmpty() ? "`add_lib` adds a jar, which must hold compiled classes"
        : "the nearest are " + String.join(", ", all.subList(0, Math.min(SUGGESTIONS, all.size())));
  }

  /** The same ending counts most, and then each run of three letters that they share. */
  private static int likeness(String known, String wanted) {
    String lower = known.toLowerCase(Locale.ROOT);
    int shared = lower.endsWith(wanted.substring(wanted.lastIndexOf('.') + 1)) ? 100 : 0;
    for (int start = 0; start + 3 <= wanted.length(); start++) {
      shared += lower.contains(wanted.substring(start, start + 3)) ? 1 : 0;
    }
    return shared;
  }
}
