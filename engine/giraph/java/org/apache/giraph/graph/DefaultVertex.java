package org.apache.giraph.graph;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import org.apache.giraph.conf.DefaultImmutableClassesGiraphConfigurable;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.edge.EdgeFactory;
import org.apache.giraph.edge.MutableEdge;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public class DefaultVertex<I extends WritableComparable, V extends Writable, E extends Writable>
    extends DefaultImmutableClassesGiraphConfigurable<I, V, E> implements Vertex<I, V, E> {
  private I id;
  private V value;
  private List<Edge<I, E>> edges = new ArrayList<>();
  /** An app may add and remove edges in a loop over them, which goes on over the old ones. */
  private boolean mayBeInLoop;
  private boolean isHalted;

  @Override public void initialize(I id, V value, Iterable<Edge<I, E>> edges) {
    initialize(id, value);
    setEdges(edges);
  }

  @Override public void initialize(I id, V value) {
    this.id = id;
    this.value = value;
  }

  @Override public I getId() { return id; }

  @Override public V getValue() { return value; }

  @Override public void setValue(V value) { this.value = value; }

  @Override public void voteToHalt() { isHalted = true; }

  @Override public void wakeUp() { isHalted = false; }

  @Override public boolean isHalted() { return isHalted; }

  @Override public int getNumEdges() { return edges.size(); }

  @Override public Iterable<Edge<I, E>> getEdges() {
    return () -> {
      mayBeInLoop = true;
      return edges.iterator();
    };
  }

  @Override public Iterable<MutableEdge<I, E>> getMutableEdges() {
    toChange().replaceAll(edge -> EdgeFactory.create(edge.getTargetVertexId(), edge.getValue()));
    @SuppressWarnings("unchecked")
    Iterable<MutableEdge<I, E>> mutable = (Iterable) edges;
    return mutable;
  }

  @Override public void setEdges(Iterable<Edge<I, E>> edges) {
    this.edges = new ArrayList<>();
    if (edges != null) {
      edges.forEach(this::addEdge);
    }
  }

  @Override public E getEdgeValue(I target) {
    Iterator<E> values = getAllEdgeValues(target).iterator();
    return values.hasNext() ? values.next() : null;
  }

  @Override public Iterable<E> getAllEdgeValues(I target) {
    return () -> edges.stream().filter(leadsTo(target)).map(Edge::getValue).iterator();
  }

  @Override public void setEdgeValue(I target, E value) {
    for (int index = 0; index < edges.size(); index++) {
      if (leadsTo(target).test(edges.get(index))) {
        edges.set(index, EdgeFactory.create(target, value));
      }
    }
  }

  @Override public void addEdge(Edge<I, E> edge) { toChange().add(edge); }

  @Override public void removeEdges(I target) { toChange().removeIf(leadsTo(target)); }

  @Override public String toString() { return "vertex " + id + " with the value " + value; }

  private List<Edge<I, E>> toChange() {
    edges = mayBeInLoop ? new ArrayList<>(edges) : edges;
    mayBeInLoop = false;
    return edges;
  }

  private Predicate<Edge<I, E>> leadsTo(I target) {
    return edge -> edge.getTargetVertexId().equals(target);
  }
}
