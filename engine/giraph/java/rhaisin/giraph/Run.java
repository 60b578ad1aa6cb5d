package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.giraph.combiner.MessageCombiner;
import org.apache.giraph.graph.Computation;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.master.DefaultMasterCompute;
import org.apache.giraph.master.MasterCompute;
import org.apache.giraph.worker.DefaultWorkerContext;
import org.apache.giraph.worker.WorkerContext;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Writable;

/** The loop of supersteps. Shards go by the graph alone, so no result depends on the threads. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Run {
  private static final int MAX_SHARDS = 64;
  private static Run current;

  public final Aggregators aggregators = new Aggregators();
  public Class<? extends Computation> computation;
  public Class<? extends MessageCombiner> combiner;

  final Graph graph;
  final Map<Writable, Integer> places = new HashMap<>();
  final int shardSize;
  final int shards;
  private WorkerContext context;
  private long superstep;
  private long edges;

  private Run(Class<?> type) throws IOException {
    computation = Classes.expect(type, Computation.class, "a computation");
    combiner = Options.type("giraph.messageCombinerClass", MessageCombiner.class, "a combiner");
    graph = new Graph(type);
    for (Vertex vertex : graph.vertices) {
      places.put(vertex.getId(), places.size());
      edges += vertex.getNumEdges();
    }
    shardSize = graph.vertices.length / MAX_SHARDS + 1;
    shards = (graph.vertices.length + shardSize - 1) / shardSize;
  }

  public static Run current() {
    if (current == null) {
      throw Problem.lacking("supersteps and aggregators in a format");
    }
    return current;
  }

  public long superstep() { return superstep; }

  public long vertices() { return graph.vertices.length; }

  public long edges() { return edges; }

  public <W extends WorkerContext> W workerContext() { return (W) context; }

  static void serve(Class<?> type) throws Exception {
    Run run = new Run(type);
    current = run;
    try {
      run.loop();
    } catch (Throwable failure) {
      throw run.withAdvice(Problem.at("superstep " + run.superstep, failure));
    }
    Values values = new Values();
    for (Vertex vertex : run.graph.vertices) {
      values.add(vertex.getValue());
    }
    Column names = new Column();
    Values report = new Values();
    run.aggregators.report(names, report);
    names.add("supersteps");
    report.add(new LongWritable(run.superstep));
    for (Column column : List.of(values.shown, values.own, names, report.shown)) {
      Wire.send('c', column::write);
    }
  }

  /** An app that is run without its master or its worker context fails far from the cause. */
  private Problem withAdvice(Problem problem) {
    String message = problem.getMessage();
    if (message.contains("DefaultWorkerContext cannot be cast")) {
      return new Problem(message, "the option `worker_context` names the app's own");
    }
    boolean lacksMaster = aggregators.hasMissed && message.contains("NullPointerException");
    return lacksMaster ? new Problem(message, Aggregators.HELP) : problem;
  }

  private void loop() throws Exception {
    MasterCompute master = create(
        Options.type("giraph.masterComputeClass", MasterCompute.class, "a master"),
        DefaultMasterCompute.class);
    context = create(
        Options.type("giraph.workerContextClass", WorkerContext.class, "a worker context"),
        DefaultWorkerContext.class);
    long most = Options.CONF.getLong("giraph.maxNumberOfSupersteps", Long.MAX_VALUE);
    ExecutorService pool = Options.newPool();
    List<Turn> turns = List.of();
    Class<? extends MessageCombiner> sentUnder = null;

    master.initialize();
    master.compute();
    Turn own = Turn.begin(this);
    context.preApplication();
    for (boolean isActive = true; isActive && !master.isHalted() && superstep < most; ) {
      context.preSuperstep();
      turns = superstep(pool, turns, sentUnder);
      sentUnder = combiner;
      context.postSuperstep();
      aggregators.merge(Stream.concat(Stream.of(own), turns.stream())
          .map(turn -> turn.aggregated)
          .collect(Collectors.toList()));
      isActive = turns.stream().anyMatch(turn -> turn.isActive);
      edges = turns.stream().mapToLong(turn -> turn.edges).sum();
      superstep++;
      own = Turn.begin(this);
      master.compute();
    }
    context.postApplication();
  }

  private List<Turn> superstep(
      ExecutorService pool, List<Turn> earlier, Class<? extends MessageCombiner> sentUnder)
      throws InterruptedException, ExecutionException {
    List<Future<Turn>> pending = new ArrayList<>();
    while (pending.size() < shards) {
      int shard = pending.size();
      pending.add(pool.submit(() -> {
        Turn turn = Turn.begin(this);
        turn.compute(shard, earlier, sentUnder);
        return turn;
      }));
    }
    List<Turn> turns = new ArrayList<>();
    for (Future<Turn> turn : pending) {
      turns.add(turn.get());
    }
    return turns;
  }

  private static <T> T create(Class<? extends T> given, Class<? extends T> otherwise) {
    return given == null ? Classes.create(otherwise) : Classes.create(given);
  }
}
