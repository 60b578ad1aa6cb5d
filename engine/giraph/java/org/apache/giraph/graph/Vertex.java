package org.apache.giraph.graph;

import org.apache.giraph.conf.ImmutableClassesGiraphConfigurable;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.MutableEdge;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public interface Vertex<I extends WritableComparable, V extends Writable, E extends Writable>
    extends ImmutableClassesGiraphConfigurable<I, V, E> {
  void initialize(I id, V value, Iterable<Edge<I, E>> edges);

  void initialize(I id, V value);

  I getId();

  V getValue();

  void setValue(V value);

  void voteToHalt();

  void wakeUp();

  boolean isHalted();

  int getNumEdges();

  Iterable<Edge<I, E>> getEdges();

  Iterable<MutableEdge<I, E>> getMutableEdges();

  void setEdges(Iterable<Edge<I, E>> edges);

  E getEdgeValue(I target);

  Iterable<E> getAllEdgeValues(I target);

  void setEdgeValue(I target, E value);

  void addEdge(Edge<I, E> edge);

  void removeEdges(I target);
}
