package org.apache.giraph.graph;

import java.io.IOException;
import java.util.Iterator;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.worker.WorkerAggregatorDelegator;
import org.apache.giraph.worker.WorkerContext;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.Mapper;
import rhaisin.giraph.Options;
import rhaisin.giraph.Run;
import rhaisin.giraph.Turn;

@SuppressWarnings("rawtypes")
public abstract class AbstractComputation<
        I extends WritableComparable,
        V extends Writable,
        E extends Writable,
        M1 extends Writable,
        M2 extends Writable>
    extends WorkerAggregatorDelegator<I, V, E> implements Computation<I, V, E, M1, M2> {
  @Override public void preSuperstep() {}

  @Override public void postSuperstep() {}

  @Override public long getSuperstep() { return Run.current().superstep(); }

  @Override public long getTotalNumVertices() { return Run.current().vertices(); }

  @Override public long getTotalNumEdges() { return Run.current().edges(); }

  @Override public void sendMessage(I id, M2 message) { Turn.current().send(id, message); }

  @Override public void sendMessageToAllEdges(Vertex<I, V, E> vertex, M2 message) {
    vertex.getEdges().forEach(edge -> sendMessage(edge.getTargetVertexId(), message));
  }

  @Override public void sendMessageToMultipleEdges(Iterator<I> ids, M2 message) {
    ids.forEachRemaining(id -> sendMessage(id, message));
  }

  @Override public void addVertexRequest(I id, V value) throws IOException {
    Turn.current().requests.addVertex(id, value);
  }

  @Override public void removeVertexRequest(I id) throws IOException {
    Turn.current().requests.removeVertex(id);
  }

  @Override public void addEdgeRequest(I source, Edge<I, E> edge) throws IOException {
    Turn.current().requests.addEdge(source, edge);
  }

  @Override public void removeEdgesRequest(I source, I target) throws IOException {
    Turn.current().requests.removeEdges(source, target);
  }

  @Override public Mapper.Context getContext() { return Options.CONTEXT; }

  @Override public <W extends WorkerContext> W getWorkerContext() {
    return Run.current().workerContext();
  }

  public final int getWorkerCount() { return 1; }

  public final int getMyWorkerIndex() { return 0; }
}
