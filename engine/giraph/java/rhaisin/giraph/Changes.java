package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/** How the graph that a run leaves differs from the one that it got, as a row for each change. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Changes {
  /** A kind from 0 up sets the value of the edge with that number among its parallels. */
  private static final int REMOVE_EDGES = -1;
  private static final int REMOVE_VERTEX = -2;
  private static final int ADD_VERTEX = -3;
  private static final int ADD_EDGE = -4;

  private final Column kinds = new Column();
  private final Values sources = new Values();
  private final Values targets = new Values();
  private final Values values = new Values();
  private final Shards shards;

  Changes(Graph graph, Shards shards) throws IOException {
    this.shards = shards;
    Set<Vertex> added = new HashSet<>(shards.haveChanged ? shards.vertices() : List.of());
    graph.eachAsGiven((vertex, edges) -> {
      added.remove(vertex);
      if (!shards.isPresent(vertex)) {
        add(REMOVE_VERTEX, vertex, null, null);
      } else if (!areEqual(edges, vertex.getEdges())) {
        compare(vertex, edges);
      }
    });
    for (Vertex vertex : shards.vertices()) {
      if (added.contains(vertex)) {
        add(ADD_VERTEX, vertex, null, null);
        compare(vertex, List.of());
      }
    }
  }

  /** An app that only changes its own edges may be using them as working space. */
  List<Column> columns() throws IOException {
    String given = Options.CONF.get("keep_changes");
    if (Options.CONF.getBoolean("keep_changes", shards.haveChanged)) {
      return List.of(kinds, sources.shown, targets.shown, values.shown, values.own);
    } else if (kinds.size() > 0 && given == null) {
      String notice = "the vertices have changed their own edges; "
          + "with `keep_changes: true` the result has them so";
      Wire.send('n', out -> Text.writeString(out, notice));
    }
    return List.of(new Column(), new Column(), new Column(), new Column(), new Column());
  }

  private static boolean areEqual(List<Edge> before, Iterable<Edge> after) throws IOException {
    Iterator<Edge> rest = after.iterator();
    for (Edge old : before) {
      Edge edge = rest.hasNext() ? rest.next() : null;
      if (edge == null
          || !edge.getTargetVertexId().equals(old.getTargetVertexId())
          || !Values.areEqual(edge.getValue(), old.getValue())) {
        return false;
      }
    }
    return !rest.hasNext();
  }

  private void compare(Vertex vertex, List<Edge> edges) throws IOException {
    Map<Writable, List<Writable>> before = byTarget(edges);
    Map<Writable, List<Writable>> after = byTarget(vertex.getEdges());
    before.keySet().forEach(target -> after.putIfAbsent(target, List.of()));
    // A removed vertex takes the edges to it along.
    after.keySet().removeIf(shards::wasRemoved);
    for (Map.Entry<Writable, List<Writable>> entry : after.entrySet()) {
      List<Writable> old = before.getOrDefault(entry.getKey(), List.of());
      if (entry.getValue().size() < old.size()) {
        add(REMOVE_EDGES, vertex, entry.getKey(), null);
        old = List.of();
      }
      for (int number = 0; number < entry.getValue().size(); number++) {
        Writable value = entry.getValue().get(number);
        if (number >= old.size() || !Values.areEqual(value, old.get(number))) {
          add(number < old.size() ? number : ADD_EDGE, vertex, entry.getKey(), value);
        }
      }
    }
  }

  private static Map<Writable, List<Writable>> byTarget(Iterable<Edge> edges) {
    Map<Writable, List<Writable>> all = new LinkedHashMap<>();
    for (Edge edge : edges) {
      all.computeIfAbsent(edge.getTargetVertexId(), id -> new ArrayList<>()).add(edge.getValue());
    }
    return all;
  }

  private void add(int kind, Vertex source, Writable target, Writable value) throws IOException {
    kinds.add(Column.INTEGER, kind);
    sources.add(source.getId());
    targets.add(target);
    values.add(value);
  }
}
