package rhaisin.giraph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

/**
 * The vertices of a run. Each id keeps its place while its vertex is removed, so that the messages
 * on their way stay valid.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Shards {
  /** A place is a vertex's index in its shard times this, plus the shard. */
  static final int COUNT = 64;

  final boolean createsOnMessage =
      Options.CONF.getBoolean("giraph.vertex.resolver.create.on.msgs", true);
  /** Whether a vertex has been created, or any request made. */
  volatile boolean haveChanged;

  private final List<List<Vertex>> all = new ArrayList<>();
  private final Map<Writable, Integer> places = new HashMap<>();
  /** The removed vertices. They stay in their places, which need their ids. */
  private final Set<Vertex> absent = ConcurrentHashMap.newKeySet();

  Shards(Vertex[] vertices) {
    while (all.size() < COUNT) {
      all.add(new ArrayList<>());
    }
    for (int index = 0; index < vertices.length; index++) {
      put(index / (vertices.length / COUNT + 1), vertices[index]);
    }
  }

  List<Vertex> of(int shard) { return all.get(shard); }

  Integer placeOf(Writable id) { return places.get(id); }

  boolean isPresent(Vertex vertex) { return absent.isEmpty() || !absent.contains(vertex); }

  /** Null if it is not there. */
  Vertex find(Writable id) {
    Integer place = places.get(id);
    return place == null || !isPresent(at(place)) ? null : at(place);
  }

  boolean wasRemoved(Writable id) { return places.containsKey(id) && find(id) == null; }

  /** Does nothing if the vertex is there. Without a value it gets a new one. */
  Vertex add(WritableComparable id, Writable value) {
    if (!places.containsKey(id)) {
      Vertex added = Options.CONF.createVertex();
      added.initialize(id, null);
      absent.add(added);
      put(places.size() % COUNT, added);
    }
    Vertex vertex = at(places.get(id));
    if (absent.remove(vertex)) {
      vertex.initialize(id, value == null ? Options.CONF.createVertexValue() : value, List.of());
      vertex.wakeUp();
      haveChanged = true;
    }
    return vertex;
  }

  void remove(Writable id) {
    if (find(id) != null) {
      absent.add(find(id));
    }
  }

  /** Those that are there. */
  List<Vertex> vertices() {
    List<Vertex> vertices = new ArrayList<>();
    all.forEach(shard -> shard.stream().filter(this::isPresent).forEach(vertices::add));
    return vertices;
  }

  private Vertex at(int place) { return all.get(place % COUNT).get(place / COUNT); }

  private void put(int shard, Vertex vertex) {
    places.put(vertex.getId(), Math.multiplyExact(all.get(shard).size(), COUNT) + shard);
    all.get(shard).add(vertex);
  }
}
