package rhaisin.giraph;

import java.io.IOException;
import java.lang.reflect.Modifier;
import org.apache.giraph.conf.ImmutableClassesGiraphConfigurable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/** The three types of a graph. */
public enum Slot {
  ID("giraph.vertexIdClass", "vertex id", "ids cross as LongWritable, IntWritable or Text"),
  VALUE("giraph.vertexValueClass", "vertex value",
      "an app's option `value` names another column, or is `false` for none"),
  EDGE("giraph.edgeValueClass", "edge value",
      "an app's option `weight` names another column, or is `false` for none");

  private final String option;
  private final String role;
  private final String help;
  private volatile Class<? extends Writable> type;

  Slot(String option, String role, String help) {
    this.option = option;
    this.role = role;
    this.help = help;
  }

  public Class<? extends Writable> type() {
    if (type == null) {
      throw new Problem(
          "the class of a " + role + " is not known", "the option `" + option + "` names it");
    }
    return type;
  }

  /** Takes the types that a user's class declares, unless options name others. */
  static void declare(Class<?> user) {
    Class<?>[] declared = Classes.arguments(user, ImmutableClassesGiraphConfigurable.class);
    for (Slot slot : values()) {
      Class<?> own = declared[slot.ordinal()];
      slot.type = Options.type(slot.option, Writable.class, "a Writable");
      if (slot.type == null && own != null && !Modifier.isAbstract(own.getModifiers())) {
        slot.type = own.asSubclass(Writable.class);
      }
    }
  }

  /** For a class that takes any type. */
  void infer(Values values) {
    type = type == null ? values.naturalType() : type;
  }

  Writable get(Values values, int row) throws IOException {
    Writable value = values.get(row, type);
    if (value == null) {
      String quote = values.shown.kind(row) == Column.TEXT ? "\"" : "";
      String shown = quote + values.shown.text(row) + quote;
      throw new Problem(
          "the " + role + " " + shown + " does not fit the Java type " + type.getName(), help);
    }
    return value;
  }

  static Writable checkId(Writable id) {
    if (id instanceof LongWritable || id instanceof IntWritable || id instanceof Text) {
      return id;
    }
    throw new Problem(
        (id == null ? null : id.getClass().getName()) + " cannot be a vertex id", ID.help);
  }
}
