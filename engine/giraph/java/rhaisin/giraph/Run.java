package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.giraph.combiner.MessageCombiner;
import org.apache.giraph.graph.Computation;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.master.DefaultMasterCompute;
import org.apache.giraph.master.MasterCompute;
import org.apache.giraph.worker.DefaultWorkerContext;
import org.apache.giraph.worker.WorkerContext;
import org.apache.hadoop.io.LongWritable;

/** The loop of supersteps. Shards go by the graph alone, so no result depends on the threads. */
@SuppressWarnings({"rawtypes", "unchecked"})
public final class Run {
  private static Run current;

  public final Aggregators aggregators = new Aggregators();
  public final Reducers reducers = new Reducers();
  public Class<? extends Computation> computation;
  public Class<? extends MessageCombiner> combiner;

  final Shards shards;
  private final Graph graph;
  private WorkerContext context;
  private long superstep;
  /** As in Giraph, these do not yet count the requests of the last superstep. */
  private long vertices;
  private long edges;

  private Run(Class<?> type) throws IOException {
    computation = Classes.expect(type, Computation.class, "a computation");
    combiner = Options.type("giraph.messageCombinerClass", MessageCombiner.class, "a combiner");
    graph = new Graph(type);
    for (Vertex vertex : graph.vertices) {
      edges += vertex.getNumEdges();
    }
    vertices = graph.vertices.length;
    shards = new Shards(graph.vertices);
  }

  public static Run current() {
    if (current == null) {
      throw Problem.lacking("supersteps and aggregators in a format");
    }
    return current;
  }

  public long superstep() { return superstep; }

  public long vertices() { return vertices; }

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
    Values ids = new Values();
    Values values = new Values();
    for (Vertex vertex : run.shards.vertices()) {
      ids.add(vertex.getId());
      values.add(vertex.getValue());
    }
    Column names = new Column();
    Values report = new Values();
    run.aggregators.report(names, report);
    run.reducers.report(names, report);
    names.add("supersteps");
    report.add(new LongWritable(run.superstep));
    List<Column> columns =
        new ArrayList<>(List.of(ids.shown, values.shown, values.own, names, report.shown));
    columns.addAll(List.of(Counters.report()));
    columns.addAll(new Changes(run.graph, run.shards).columns());
    for (Column column : columns) {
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
      turns.add(0, own);
      aggregators.merge(turns.stream().map(turn -> turn.aggregated).collect(Collectors.toList()));
      reducers.merge(turns);
      boolean hadRequests = Requests.meet(turns, shards);
      shards.haveChanged |= hadRequests;
      isActive = turns.stream().anyMatch(turn -> turn.isActive)
          || (hadRequests && shards.vertices().stream().anyMatch(vertex -> !vertex.isHalted()));
      vertices = turns.stream().mapToLong(turn -> turn.vertices).sum();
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
    for (int shard : IntStream.range(0, Shards.COUNT).toArray()) {
      if (shards.of(shard).isEmpty()) {
        continue;
      }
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
