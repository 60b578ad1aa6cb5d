package rhaisin.giraph;

import java.io.IOException;
import org.apache.giraph.edge.Edge;
import org.apache.giraph.graph.Vertex;
import org.apache.giraph.io.EdgeOutputFormat;
import org.apache.giraph.io.EdgeWriter;
import org.apache.giraph.io.VertexOutputFormat;
import org.apache.giraph.io.VertexWriter;

/** Takes the vertices, in the order of their ids, through an output format. */
@SuppressWarnings({"rawtypes", "unchecked"})
final class Writing {
  private interface Step {
    void take(Vertex<?, ?, ?> vertex) throws IOException, InterruptedException;
  }

  private Writing() {}

  static void serve(Class<?> type) throws IOException, InterruptedException {
    if (EdgeOutputFormat.class.isAssignableFrom(type)) {
      Graph graph = new Graph(type);
      EdgeWriter writer =
          ((EdgeOutputFormat) Classes.create(type)).createEdgeWriter(Options.CONTEXT);
      Classes.configure(writer).initialize(Options.CONTEXT);
      each(graph, vertex -> {
        for (Edge edge : vertex.getEdges()) {
          writer.writeEdge(vertex.getId(), vertex.getValue(), edge);
        }
      });
      writer.close(Options.CONTEXT);
    } else {
      Graph graph = new Graph(Classes.expect(type, VertexOutputFormat.class, "an output format"));
      VertexWriter writer =
          ((VertexOutputFormat) Classes.create(type)).createVertexWriter(Options.CONTEXT);
      Classes.configure(writer).initialize(Options.CONTEXT);
      each(graph, writer::writeVertex);
      writer.close(Options.CONTEXT);
    }
    LineWriter.flush();
  }

  private static void each(Graph graph, Step step) {
    for (Vertex vertex : graph.vertices) {
      try {
        step.take(vertex);
      } catch (Throwable failure) {
        throw Problem.at("vertex " + vertex.getId(), failure);
      }
    }
  }
}
