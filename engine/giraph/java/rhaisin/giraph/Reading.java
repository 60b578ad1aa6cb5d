package rhaisin.giraph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.io.EdgeInputFormat;
import org.apache.giraph.io.EdgeReader;
import org.apache.giraph.io.GiraphInputFormat;
import org.apache.giraph.io.VertexInputFormat;
import org.apache.giraph.io.VertexReader;
import org.apache.hadoop.io.Writable;

/** What an input format makes of one split. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Reading {
  private final Values ids = new Values();
  private final Values values = new Values();
  private final Values sources = new Values();
  private final Values targets = new Values();
  private final Values weights = new Values();

  static void serve(Class<?> type) throws Exception {
    Slot.declare(Classes.expect(type, GiraphInputFormat.class, "an input format"));
    GiraphInputFormat format = (GiraphInputFormat) Classes.create(type);
    format.checkInputSpecs(Options.CONF);
    ExecutorService pool = Options.newPool();
    List<Future<Reading>> pending = new ArrayList<>();
    while (Wire.IN.readBoolean()) {
      TextSplit split = new TextSplit();
      pending.add(pool.submit(() -> new Reading(format, split)));
    }
    Wire.endWithRhaisin();
    for (Future<Reading> some : pending) {
      Reading read = some.get();
      for (Column column : List.of(read.ids.shown, read.values.shown, read.values.own,
          read.sources.shown, read.targets.shown, read.weights.shown, read.weights.own)) {
        Wire.send('c', column::write);
      }
    }
  }

  private Reading(GiraphInputFormat format, TextSplit split) {
    try {
      if (format instanceof EdgeInputFormat) {
        readEdges(((EdgeInputFormat) format).createEdgeReader(split, Options.CONTEXT), split);
      } else {
        VertexInputFormat ofVertices = (VertexInputFormat) format;
        readVertices(ofVertices.createVertexReader(split, Options.CONTEXT), split);
      }
    } catch (Throwable failure) {
      throw Problem.at(split.place(), failure);
    }
  }

  private void readVertices(VertexReader reader, TextSplit split) throws Exception {
    Classes.configure(reader).initialize(split, Options.CONTEXT);
    while (reader.nextVertex()) {
      Vertex<?, ?, ?> vertex = reader.getCurrentVertex();
      ids.add(Slot.checkId(vertex.getId()));
      values.add(vertex.getValue());
      for (Edge edge : vertex.getEdges()) {
        add(vertex.getId(), edge);
      }
    }
    reader.close();
  }

  private void readEdges(EdgeReader reader, TextSplit split) throws Exception {
    Classes.configure(reader).initialize(split, Options.CONTEXT);
    while (reader.nextEdge()) {
      add(reader.getCurrentSourceId(), reader.getCurrentEdge());
    }
    reader.close();
  }

  private void add(Writable source, Edge edge) throws IOException {
    sources.add(Slot.checkId(source));
    targets.add(Slot.checkId(edge.getTargetVertexId()));
    weights.add(edge.getValue());
  }
}
