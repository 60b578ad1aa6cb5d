package rhaisin.giraph;

import java.io.IOException;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

/** The vertices that Rhaisin has sent, in the order of their ids. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Graph {
  final Vertex[] vertices;

  /** For a user's class, which tells the types. */
  Graph(Class<?> user) throws IOException {
    Values ids = Values.read();
    Values values = Values.read();
    Values weights = Values.read();
    Column degrees = Column.read();
    Column targets = Column.read();
    Wire.endWithRhaisin();
    Slot.declare(user);
    Slot.ID.infer(ids);
    Slot.VALUE.infer(values);
    Slot.EDGE.infer(weights);

    vertices = new Vertex[ids.shown.size()];
    if (vertices.length > 0) {
      Slot.checkId(Classes.create(Slot.ID.type()));
    }
    for (int index = 0; index < vertices.length; index++) {
      vertices[index] = Options.CONF.createVertex();
      vertices[index].initialize(
          (WritableComparable) Slot.ID.get(ids, index), Slot.VALUE.get(values, index));
    }
    // As in the built-in apps, an edge without a number weighs 1.
    Values one = new Values();
    one.add(new LongWritable(1));
    boolean areNumbers = Slot.EDGE.type() != Text.class && one.get(0, Slot.EDGE.type()) != null;
    for (int index = 0, edge = 0; index < vertices.length; index++) {
      for (long left = degrees.word(index); left > 0; left--, edge++) {
        boolean weighsOne = areNumbers && weights.shown.kind(edge) == Column.NOTHING;
        Writable value = weighsOne ? Slot.EDGE.get(one, 0) : Slot.EDGE.get(weights, edge);
        WritableComparable target = vertices[(int) targets.word(edge)].getId();
        vertices[index].addEdge(EdgeFactory.create(target, value));
      }
    }
  }
}
