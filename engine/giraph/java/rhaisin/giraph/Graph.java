package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.giraph.edge.Edge;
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
  private final Values weights;
  private final Column degrees;
  private final Column targets;
  /** As in the built-in apps, an edge without a number weighs 1. */
  private final Values one = new Values();
  private final boolean areNumbers;

  /** For a user's class, which tells the types. */
  Graph(Class<?> user) throws IOException {
    Values ids = Values.read();
    Values values = Values.read();
    weights = Values.read();
    degrees = Column.read();
    targets = Column.read();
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
    one.add(new LongWritable(1));
    areNumbers = Slot.EDGE.type() != Text.class && one.get(0, Slot.EDGE.type()) != null;
    eachAsGiven((vertex, edges) -> vertex.setEdges(edges));
  }

  interface Visitor {
    void visit(Vertex vertex, List<Edge> edges) throws IOException;
  }

  /** Tells of each vertex with the edges that Rhaisin sent for it, made anew. */
  void eachAsGiven(Visitor visitor) throws IOException {
    for (int index = 0, edge = 0; index < vertices.length; index++) {
      List<Edge> edges = new ArrayList<>();
      for (long left = degrees.word(index); left > 0; left--, edge++) {
        boolean weighsOne = areNumbers && weights.shown.kind(edge) == Column.NOTHING;
        Writable value = weighsOne ? Slot.EDGE.get(one, 0) : Slot.EDGE.get(weights, edge);
        edges.add(EdgeFactory.create(vertices[(int) targets.word(edge)].getId(), value));
      }
      visitor.visit(vertices[index], edges);
    }
  }
}
