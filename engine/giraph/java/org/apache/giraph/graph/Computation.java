package org.apache.giraph.graph;

import java.io.IOException;
import java.util.Iterator;
import org.apache.giraph.conf.ImmutableClassesGiraphConfigurable;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.worker.WorkerAggregatorUsage;
import org.apache.giraph.worker.WorkerContext;
import org.apache.giraph.worker.WorkerGlobalCommUsage;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.Mapper;

@SuppressWarnings("rawtypes")
public interface Computation<
        I extends WritableComparable,
        V extends Writable,
        E extends Writable,
        M1 extends Writable,
        M2 extends Writable>
    extends ImmutableClassesGiraphConfigurable<I, V, E>,
        WorkerAggregatorUsage,
        WorkerGlobalCommUsage {
  void compute(Vertex<I, V, E> vertex, Iterable<M1> messages) throws IOException;

  void preSuperstep();

  void postSuperstep();

  long getSuperstep();

  long getTotalNumVertices();

  long getTotalNumEdges();

  void sendMessage(I id, M2 message);

  void sendMessageToAllEdges(Vertex<I, V, E> vertex, M2 message);

  void sendMessageToMultipleEdges(Iterator<I> ids, M2 message);

  void addVertexRequest(I id, V value) throws IOException;

  void removeVertexRequest(I id) throws IOException;

  void addEdgeRequest(I source, Edge<I, E> edge) throws IOException;

  void removeEdgesRequest(I source, I target) throws IOException;

  Mapper.Context getContext();

  <W extends WorkerContext> W getWorkerContext();
}
