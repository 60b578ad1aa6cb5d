"""Seeded graphs that are disconnected and have loops, parallel edges and sinks."""

import itertools
import random
from dataclasses import dataclass

import networkx as nx
import pytest
from conftest import literal


@dataclass
class Sample:
    vertices: list
    edges: list
    directed: bool

    def load(self):
        data = {"vertices": self.vertices, "edges": self.edges, "directed": self.directed}
        return f"let g = load_from({literal(data)});\n"

    @property
    def ids(self):
        return sorted(self.vertices)

    @property
    def source(self):
        return self.edges[0][0]

    def multi(self):
        graph = nx.MultiDiGraph() if self.directed else nx.MultiGraph()
        graph.add_nodes_from(self.vertices)
        graph.add_weighted_edges_from(self.edges)
        return graph

    def summed(self, weighted=True):
        """Parallel edges as one edge of their total weight, or of their number."""
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(self.vertices)
        for a, b, weight in self.edges:
            before = graph.get_edge_data(a, b, {"weight": 0})["weight"]
            graph.add_edge(a, b, weight=before + (weight if weighted else 1))
        return graph

    def simple(self):
        """Without loops, and with only the lightest of parallel edges."""
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(self.vertices)
        heaviest_first = sorted(self.edges, key=lambda edge: -edge[2])
        graph.add_weighted_edges_from(edge for edge in heaviest_first if edge[0] != edge[1])
        return graph

    def column(self, values):
        return [values.get(vertex) for vertex in self.ids]


def sample(directed, ids, size=60, degree=3):
    draw = random.Random(f"{directed} {ids} {size}")
    vertices = {
        "dense": lambda: list(range(size)),
        "sparse": lambda: draw.sample(range(-(2**60), 2**60), size),
        "text": lambda: [f"{draw.choice('aZéж')}{n}" for n in range(size)],
    }[ids]()
    draw.shuffle(vertices)
    weight = (lambda: draw.randint(1, 9)) if ids == "dense" else (lambda: draw.randint(1, 20) / 4)
    cuts = [0, size * 2 // 3, size - 4]
    edges = []
    for members in (vertices[a:b] for a, b in itertools.pairwise(cuts)):
        # The first two are sinks.
        for _ in range(len(members) * degree):
            edges.append([draw.choice(members[2:]), draw.choice(members), weight()])
    edges += [[a, b, weight()] for a, b, _ in edges[:5]]
    edges += [[a, a, weight()] for a, _, _ in edges[5:8]]
    return Sample(vertices, edges, directed)


SAMPLES = {
    f"{'directed' if directed else 'undirected'}-{ids}": sample(directed, ids)
    for directed in (True, False)
    for ids in ("dense", "sparse", "text")
}
each_sample = pytest.mark.parametrize("s", SAMPLES.values(), ids=SAMPLES)

ROUTES = """let g = load_from(#{edges: [#{origin: "ABE", dest: "ATL", count: 9},
    #{origin: "ATL", dest: "JFK", count: 2}, #{origin: "ABE", dest: "JFK", count: 30}]});
"""
