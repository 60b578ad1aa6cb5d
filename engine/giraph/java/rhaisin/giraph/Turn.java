package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.giraph.aggregators.Aggregator;
import org.apache.giraph.combiner.MessageCombiner;
import org.apache.giraph.graph.Computation;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

/** What one shard of the vertices, or the worker context, does in one superstep. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Turn {
  private static final ThreadLocal<Turn> CURRENT = new ThreadLocal<>();

  public final Requests requests = new Requests();

  final Map<String, Aggregator> aggregated = new HashMap<>();
  final Map<String, Writable> reduced = new HashMap<>();
  /** By the shard that they go to. */
  final Mailbag[] sent;
  boolean isActive;
  long vertices;
  long edges;
  private final Run run;

  private Turn(Run run) {
    this.run = run;
    sent = new Mailbag[Shards.COUNT];
  }

  /** It is this thread's until the next begins. */
  static Turn begin(Run run) {
    CURRENT.set(new Turn(run));
    return current();
  }

  public static Turn current() {
    Turn turn = CURRENT.get();
    if (turn == null) {
      throw Problem.lacking("messages and aggregators outside the threads of a superstep");
    }
    return turn;
  }

  public void aggregate(String name, Writable value) {
    aggregated.computeIfAbsent(name, run.aggregators::fresh).aggregate(value);
  }

  public void reduce(String name, Object value) {
    reduced.put(name, run.reducers.operation(name).reduce(share(name), value));
  }

  public void reduceMerge(String name, Writable value) {
    reduced.put(name, run.reducers.operation(name).reduceMerge(share(name), value));
  }

  private Writable share(String name) {
    return reduced.computeIfAbsent(name, key -> run.reducers.operation(key).createInitialValue());
  }

  public void send(WritableComparable id, Writable message) {
    Integer place = run.shards.placeOf(id);
    if (place != null) {
      post(place, message);
      return;
    }
    // The vertex may yet be added by a request.
    WritableComparable own = Requests.id(id);
    Writable copy = Values.copy(message);
    requests.add(Requests.Kind.SEND, shards -> {
      if (shards.createsOnMessage || shards.find(own) != null) {
        shards.add(own, null);
        post(shards.placeOf(own), copy);
      }
    });
  }

  private void post(int place, Writable message) {
    int shard = place % Shards.COUNT;
    sent[shard] = sent[shard] == null ? new Mailbag() : sent[shard];
    isActive = true;
    try {
      sent[shard].add(place / Shards.COUNT, message);
    } catch (IOException failure) {
      throw Problem.of(failure);
    }
  }

  /** `earlier` sent its messages under `combiner`, which may be null. */
  void compute(int shard, List<Turn> earlier, Class<? extends MessageCombiner> combiner)
      throws IOException {
    Vertex[] vertices = run.shards.of(shard).toArray(new Vertex[0]);
    List<Writable>[] inboxes = receive(shard, vertices, earlier, combiner);
    Computation computation = Classes.create(run.computation);
    computation.preSuperstep();
    for (int index = 0; index < vertices.length; index++) {
      Vertex vertex = vertices[index];
      if (!run.shards.isPresent(vertex)) {
        if (inboxes[index] == null || !run.shards.createsOnMessage) {
          continue;
        }
        run.shards.add(vertex.getId(), null);
      }
      if (inboxes[index] != null || !vertex.isHalted()) {
        vertex.wakeUp();
        try {
          computation.compute(vertex, inboxes[index] == null ? List.of() : inboxes[index]);
        } catch (Throwable failure) {
          throw Problem.at("vertex " + vertex.getId(), failure);
        }
      }
      isActive |= !vertex.isHalted();
      this.vertices++;
      edges += vertex.getNumEdges();
    }
    computation.postSuperstep();
  }

  private static List<Writable>[] receive(
      int shard, Vertex[] vertices, List<Turn> earlier, Class<? extends MessageCombiner> type)
      throws IOException {
    MessageCombiner combiner = type == null ? null : Classes.create(type);
    Class<?> combined = combiner == null ? null : combiner.createInitialMessage().getClass();
    List<Writable>[] inboxes = new List[vertices.length];
    Mailbag.Receiver receiver = (vertex, message) -> {
      if (inboxes[vertex] == null) {
        inboxes[vertex] =
            combiner == null ? new ArrayList<>() : List.of(combiner.createInitialMessage());
      }
      if (combiner == null) {
        inboxes[vertex].add(message);
      } else if (!combined.isInstance(message)) {
        throw new Problem(
            "the combiner takes " + combined.getName(),
            "the app sends " + message.getClass().getName());
      } else {
        combiner.combine(vertices[vertex].getId(), inboxes[vertex].get(0), message);
      }
    };
    for (Turn turn : earlier) {
      if (turn.sent[shard] != null) {
        turn.sent[shard].deliver(receiver);
        turn.sent[shard] = null;
      }
    }
    return inboxes;
  }
}
