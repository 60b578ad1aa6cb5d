"""The Louvain and Leiden methods, against NetworkX."""

import random

import networkx as nx
import pytest
from graph_samples import each_sample


def planted(size, groups=8):
    draw, graph = random.Random(size), nx.Graph()
    for vertex in range(size):
        for _ in range(4):
            other = draw.randrange(size)
            graph.add_edge(
                vertex, other - other % groups + vertex % groups if draw.random() < 0.8 else other
            )
    return graph


@pytest.mark.parametrize("app", ["louvain", "leiden"])
@pytest.mark.parametrize(
    "graph",
    [planted(200), planted(32_000), nx.convert_node_labels_to_integers(nx.grid_2d_graph(240, 240))],
    ids=["small", "in-batches", "grid"],
)
def test_communities_are_as_good_as_networkx_on_any_threads(rhaisin, app, graph):
    nx.write_edgelist(graph, rhaisin.folder / "g.txt", data=False)
    code = f"""let g = load_from("g.txt", #{{directed: false}}).{app}();
        [g.to_numpy(), g.report.modularity, g.modularity()]"""
    labels, modularity, measured = found = rhaisin.value(code, "--threads=3")
    assert found == rhaisin.value(code, "--threads=1")
    parts = nx.utils.groups(dict(zip(sorted(graph), labels, strict=True)))
    assert all(label == min(part) for label, part in parts.items())
    assert modularity == pytest.approx(nx.community.modularity(graph, parts.values())) == measured
    assert modularity > 0.98 * nx.community.modularity(
        graph, nx.community.louvain_communities(graph, seed=1)
    )
    assert app == "louvain" or all(nx.is_connected(graph.subgraph(part)) for part in parts.values())


@each_sample
def test_leiden_on_every_kind_of_graph(rhaisin, s):
    labels, modularity = rhaisin.value(
        f"{s.load()}let g = g.leiden();\n[g.to_numpy(), g.report.modularity]"
    )
    graph, parts = s.summed(), nx.utils.groups(dict(zip(s.ids, labels, strict=True))).values()
    assert modularity == pytest.approx(nx.community.modularity(graph, parts))
    assert modularity > 0.95 * nx.community.modularity(
        graph, nx.community.louvain_communities(graph, seed=1)
    )
    assert all(nx.is_connected(graph.subgraph(part).to_undirected()) for part in parts)


def test_communities_do_not_depend_on_when_a_thread_first_helps(rhaisin):
    code = """let g = load_from(list(0..60).map(|n| [n, n * n % 61]), #{directed: false});
        list(0..3000).map(|n| g.leiden().report.modularity).unique()"""
    assert rhaisin.value(code, "--threads=8") == rhaisin.value(code, "--threads=1")
