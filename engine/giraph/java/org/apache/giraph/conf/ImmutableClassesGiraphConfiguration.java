package org.apache.giraph.conf;

import org.apache.giraph.graph.DefaultVertex;
import org.apache.giraph.graph.Vertex;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import rhaisin.giraph.Classes;
import rhaisin.giraph.Slot;

@SuppressWarnings({"rawtypes", "unchecked"})
public class ImmutableClassesGiraphConfiguration<
        I extends WritableComparable, V extends Writable, E extends Writable>
    extends GiraphConfiguration {
  public ImmutableClassesGiraphConfiguration(Configuration other) { super(other); }

  public Vertex<I, V, E> createVertex() { return Classes.create(DefaultVertex.class); }

  public Class<I> getVertexIdClass() { return (Class<I>) Slot.ID.type(); }

  public I createVertexId() { return Classes.create(getVertexIdClass()); }

  public Class<V> getVertexValueClass() { return (Class<V>) Slot.VALUE.type(); }

  public V createVertexValue() { return Classes.create(getVertexValueClass()); }

  public Class<E> getEdgeValueClass() { return (Class<E>) Slot.EDGE.type(); }

  public E createEdgeValue() { return Classes.create(getEdgeValueClass()); }
}
