package org.apache.giraph.graph;

import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;

@SuppressWarnings("rawtypes")
public abstract class BasicComputation<
        I extends WritableComparable, V extends Writable, E extends Writable, M extends Writable>
    extends AbstractComputation<I, V, E, M, M> {}
