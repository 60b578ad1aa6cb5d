package rhaisin.giraph;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

/** The changes to the graph that one turn has asked for. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Requests {
  /** In the order in which Giraph meets them. */
  enum Kind { REMOVE_EDGES, REMOVE_VERTEX, ADD_VERTEX, ADD_EDGE, SEND }

  private final List<List<Consumer<Shards>>> byKind = new ArrayList<>();

  Requests() {
    while (byKind.size() < Kind.values().length) {
      byKind.add(new ArrayList<>());
    }
  }

  public void removeEdges(WritableComparable source, WritableComparable target) {
    WritableComparable from = id(source);
    WritableComparable to = id(target);
    add(Kind.REMOVE_EDGES, shards -> {
      Vertex vertex = shards.find(from);
      if (vertex != null) {
        vertex.removeEdges(to);
      }
    });
  }

  public void removeVertex(WritableComparable id) {
    WritableComparable own = id(id);
    add(Kind.REMOVE_VERTEX, shards -> shards.remove(own));
  }

  public void addVertex(WritableComparable id, Writable value) {
    WritableComparable own = id(id);
    Writable first = Values.copy(value);
    add(Kind.ADD_VERTEX, shards -> shards.add(own, first));
  }

  public void addEdge(WritableComparable source, Edge edge) {
    WritableComparable from = id(source);
    Edge own = EdgeFactory.create(id(edge.getTargetVertexId()), Values.copy(edge.getValue()));
    add(Kind.ADD_EDGE, shards -> shards.add(from, null).addEdge(own));
  }

  void add(Kind kind, Consumer<Shards> request) { byKind.get(kind.ordinal()).add(request); }

  /** Tells whether there were any. */
  static boolean meet(List<Turn> turns, Shards shards) {
    boolean hasAny = false;
    for (Kind kind : Kind.values()) {
      for (Turn turn : turns) {
        List<Consumer<Shards>> some = turn.requests.byKind.get(kind.ordinal());
        some.forEach(request -> request.accept(shards));
        hasAny |= !some.isEmpty() && kind != Kind.SEND;
      }
    }
    return hasAny;
  }

  static WritableComparable id(WritableComparable id) {
    if (!Slot.ID.type().isInstance(id)) {
      throw new Problem(id + " is no " + Slot.ID.type().getName() + ", as an id must be", null);
    }
    return Values.copy(id);
  }
}
