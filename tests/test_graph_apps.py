"""The built-in graph apps, against NetworkX and against LDBC's definitions in plain Python."""

import itertools
import random
import signal
import subprocess
from collections import Counter

import networkx as nx
import pytest
from conftest import literal
from graph_samples import Sample, each_sample, sample


def least_of(groups):
    return {vertex: min(group) for group in groups for vertex in group}


def strong(s):
    return (nx.strongly_connected_components if s.directed else nx.connected_components)(s.multi())


def propagated(s, rounds):
    labels = {vertex: vertex for vertex in s.vertices}
    for _ in range(rounds):
        votes = {vertex: Counter() for vertex in s.vertices}
        for a, b, _ in s.edges:
            votes[a][labels[b]] += 1
            votes[b][labels[a]] += a != b or s.directed
        labels = {
            v: min(votes[v], key=lambda label, v=v: (-votes[v][label], label), default=labels[v])
            for v in s.vertices
        }
    return labels


def local_clustering(s):
    graph = s.simple()

    def share(vertex):
        pairs = list(itertools.permutations(set(nx.all_neighbors(graph, vertex)), 2))
        return sum(graph.has_edge(*pair) for pair in pairs) / max(len(pairs), 1)

    return {vertex: share(vertex) for vertex in graph}


SETTLED = "max_round: 5000, tolerance: 1e-13"
NX_SETTLED = {"max_iter": 5000, "tol": 1e-13, "weight": "weight"}
EXACT = {
    "bfs(SOURCE)": lambda s: nx.shortest_path_length(s.multi(), s.source),
    "sssp(SOURCE)": lambda s: nx.shortest_path_length(s.multi(), s.source, weight="weight"),
    "wcc()": lambda s: least_of(nx.connected_components(s.multi().to_undirected())),
    "scc()": lambda s: least_of(strong(s)),
    "cdlp()": lambda s: propagated(s, 10),
    "lpa(#{max_round: 3})": lambda s: propagated(s, 3),
    "triangles()": lambda s: nx.triangles(s.simple().to_undirected()),
    "core_number()": lambda s: nx.core_number(s.simple()),
}
CLOSE = {
    "lcc()": local_clustering,
    f"pagerank(#{{{SETTLED}}})": lambda s: nx.pagerank(s.summed(False), **NX_SETTLED),
    f"pagerank(#{{delta: 0.6, weight: true, {SETTLED}}})": (
        lambda s: nx.pagerank(s.summed(), 0.6, **NX_SETTLED)
    ),
    "degree_centrality()": lambda s: nx.degree_centrality(s.multi()),
    f"eigenvector_centrality(#{{{SETTLED}}})": (
        lambda s: nx.eigenvector_centrality(s.summed(False), **NX_SETTLED)
    ),
    f"katz_centrality(#{{alpha: 0.01, weight: true, {SETTLED}}})": (
        lambda s: nx.katz_centrality(s.summed(), 0.01, **NX_SETTLED)
    ),
    "closeness_centrality()": lambda s: nx.closeness_centrality(s.simple()),
    "closeness_centrality(#{weight: true})": (
        lambda s: nx.closeness_centrality(s.simple(), distance="weight")
    ),
    "betweenness_centrality()": lambda s: nx.betweenness_centrality(s.simple()),
    "betweenness_centrality(#{weight: true, normalized: false})": (
        lambda s: nx.betweenness_centrality(s.simple(), normalized=False, weight="weight")
    ),
}


def results(rhaisin, s, calls):
    columns = ", ".join(f"g.{call}.to_numpy()" for call in calls)
    code = f"{s.load()}let SOURCE = {literal(s.source)};\n[{columns}]"
    return dict(zip(calls, rhaisin.value(code), strict=True))


@each_sample
def test_each_app_agrees_with_its_reference(rhaisin, s):
    found = results(rhaisin, s, [*EXACT, *CLOSE])
    for call, reference in EXACT.items():
        assert found[call] == s.column(reference(s)), call
    for call, reference in CLOSE.items():
        assert found[call] == pytest.approx(s.column(reference(s)), abs=1e-9), call


@pytest.mark.parametrize("directed", [True, False])
def test_a_graph_of_many_tasks_gives_the_same_on_any_threads(rhaisin, directed):
    s = sample(directed, "dense", size=10_000, degree=4)
    rhaisin.write("g.v", "".join(f"{vertex}\n" for vertex in s.vertices))
    rhaisin.write("g.e", "".join(f"{a} {b} {weight}\n" for a, b, weight in s.edges))
    calls = [*EXACT, "pagerank()", "louvain()", "lcc()", "betweenness_centrality(#{samples: 40})"]
    code = f"""let SOURCE = {s.source};
        let g = load_from(#{{vertices: "g.v", edges: "g.e", directed: {literal(directed)}}});
        [{", ".join(f"g.{call}.to_numpy()" for call in calls)}]"""
    found = rhaisin.value(code, "--threads=3")
    assert found == rhaisin.value(code, "--threads=1")
    for column, (call, reference) in zip(found, EXACT.items(), strict=False):
        assert column == s.column(reference(s)), call


@each_sample
def test_hits_has_two_columns(rhaisin, s):
    found = rhaisin.value(
        s.load() + 'let h = g.hits();\n[h.to_numpy("v.hub"), h.to_numpy("v.auth")]'
    )
    for column, reference in zip(found, nx.hits(s.summed(), 5000, 1e-13), strict=True):
        assert column == pytest.approx(s.column(reference), abs=1e-6)


@each_sample
def test_average_clustering_and_cores(rhaisin, s):
    code = (
        '[g.avg_clustering().to_tensor(""), g.k_core(3).to_numpy("v.id"), g.k_core().num_vertices]'
    )
    mean, core, size = rhaisin.value(s.load() + code)
    assert mean == [pytest.approx(nx.average_clustering(s.simple()))]
    assert (core, size) == (sorted(nx.k_core(s.simple(), 3)), len(nx.k_core(s.simple())))


@each_sample
def test_louvain_is_as_good_as_that_of_networkx(rhaisin, s):
    labels, report = rhaisin.value(s.load() + "let c = g.louvain();\n[c.to_numpy(), c.report]")
    groups = nx.utils.groups(dict(zip(s.ids, labels, strict=True)))
    assert all(label == min(group) for label, group in groups.items())
    modularity = nx.community.modularity(s.summed(), groups.values())
    assert report["modularity"] == pytest.approx(modularity)
    theirs = nx.community.louvain_communities(s.summed(), seed=1)
    assert modularity > nx.community.modularity(s.summed(), theirs) - 0.02


@pytest.mark.parametrize("graph", ["graph()", "load_from(#{vertices: [5]})"])
def test_a_graph_without_edges_is_an_ordinary_case(rhaisin, graph):
    calls = [call for call in [*EXACT, *CLOSE] if "SOURCE" not in call]
    calls += ["hits()", "louvain()", "k_core()", 'partition("min_cut")', 'partition("range")']
    sizes = rhaisin.value(f"let g = {graph};\n[g, g.{', g.'.join(calls)}].map(|g| g.num_vertices)")
    assert set(sizes) == {0 if graph == "graph()" else 1}


def test_apps_chain_and_leave_their_input_as_it_was(rhaisin):
    code = """let g = load_from(#{edges: [[6, 7, 2], [7, 8, 3]]});
        let h = g.hits().sssp(#{src: 6}).bfs(#{src: 7, into: "hops"});
        [g.to_dataframe()[0], h.to_dataframe()[0].keys(), h.to_numpy(), h.to_numpy("v.sssp")]"""
    columns = ["auth", "hops", "hub", "id", "sssp"]
    assert rhaisin.value(code) == [{"id": 6}, columns, [None, 0, 1], [0, 2, 5]]


@pytest.mark.parametrize(
    ("edge", "options", "distance"),
    [
        ({"weight": 2, "km": 5}, "", 2),
        ({"km": 5, "road": "A1"}, "", 5),
        ({"km": 5, "toll": 3}, "", 1),
        ({"km": 5, "toll": 3}, 'weight: "toll"', 3),
        ({"weight": 2}, "weight: false", 1),
    ],
)
def test_the_choice_of_a_weight(rhaisin, edge, options, distance):
    edges = literal([{"src": 1, "dst": 2, **edge}])
    code = f"load_from(#{{edges: {edges}}}).sssp(#{{src: 1, {options}}}).to_numpy()"
    assert rhaisin.value(code) == [0, distance]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("bfs(9)", "the graph has no vertex 9"),
        ('sssp("1")', 'the graph has no vertex "1"'),
        ("bfs(#{})", "`bfs` needs a source"),
        ("sssp(1)", "the edge from 2 to 3 has the negative weight -4"),
        ('sssp(#{src: 1, weight: "km"})', 'the edges have no column "km"'),
        ("pagerank(#{delta: 2})", "`delta` must be from 0 to 1"),
        ("pagerank(#{max_rounds: 2})", "did you mean `max_round`"),
        ('hits(#{weight: false}).to_numpy("v.data")', "`v.hub` or `v.auth`"),
        ('to_numpy("r")', "is no selector of a graph"),
        ('to_dataframe(["v.id", "e.src"])', "vertices and edges"),
        ("partition(#{parts: 0})", "`parts` must be from 1"),
        ('partition("metis")', 'there is no partitioner "metis"'),
        ("partition(|v, parts| parts)", "must return a part from 0 to 3"),
        ('pattern_match("(a)->(b)")', "the pattern needs `-`"),
        ('pattern_match("(a:cat)")', 'no vertex label "cat"'),
    ],
)
def test_a_mistake_is_named(rhaisin, call, message):
    assert message in rhaisin.error(f"load_from(#{{edges: [[1, 2, 1], [2, 3, -4]]}}).{call}")


PATTERNS = {
    "(a)-->(b)-->(c)": ["ab", "bc"],
    "(a)-->(b), (b)-->(c), (c)--(a)": ["ab", "bc", "ca ac"],
    "(a)<--(b)-->(c)-->(a)": ["ba", "bc", "ca"],
    "(a)-->(a), (b)--(c)": ["aa", "bc cb"],
}


@each_sample
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_gives_each_assignment_once(rhaisin, s, pattern):
    pairs = {(a, b) for a, b, _ in s.edges} | {(b, a) for a, b, _ in s.edges if not s.directed}
    links = [[["abc".index(c) for c in way] for way in link.split()] for link in PATTERNS[pattern]]
    expected = [
        list(row)
        for row in itertools.permutations(s.ids, 3)
        if all(any((row[a], row[b]) in pairs for a, b in ways) for ways in links)
    ]
    code = f"""let p = "{pattern}"; let all = g.pattern_match(p);
        [all.to_tensor(""), all.to_tensor("r.b"), g.pattern_match(p, 3).to_tensor("")]"""
    rows, middles, few = rhaisin.value(s.load() + code)
    assert sorted(rows) == expected != []
    assert middles == [row[1] for row in rows]
    assert len(few) == 3 and all(row in expected for row in few)


@each_sample
def test_partitioners_report_their_balance_and_cut(rhaisin, s):
    code = """let ways = ["HashingPartitioner", "range", "2d", "min_cut", |v, n| v.degree % n];
        ways.map(|way| g.partition(way, 4)).map(|cut| [cut.to_numpy("v.partition"), cut.report])"""
    found = rhaisin.value(s.load() + code)
    for parts, report in found:
        part_of, sizes = dict(zip(s.ids, parts, strict=True)), [parts.count(n) for n in range(4)]
        cut = sum(part_of[a] != part_of[b] for a, b, _ in s.edges)
        assert report == {"parts": 4, "sizes": sizes, "balance": max(sizes) / 15, "cut": cut}
    assert found[1][0] == [n // 15 for n in range(60)]
    assert found[3][1]["balance"] <= 1.03 and found[3][1]["cut"] < 0.7 * found[1][1]["cut"]


def test_the_2d_partitioner_keeps_the_edges_of_a_vertex_in_few_parts(rhaisin):
    s = sample(True, "dense", degree=40)
    rows = rhaisin.value(s.load() + 'g.partition("2d", 9).to_dataframe(["e.src", "e.partition"])')
    spread = Counter(source for source, _ in {(row["src"], row["partition"]) for row in rows})
    assert max(spread.values()) == 3


@pytest.mark.parametrize(
    "call",
    [
        "g.betweenness_centrality()",
        "g.closeness_centrality()",
        "g.pagerank(#{max_round: 1_000_000_000})",
        "g.cdlp(1_000_000_000)",
        'g.pattern_match("(a), (b), (c), (d)-->(e)-->(d)")',
        "vertex_app(|v, messages| ()).call(g)",
        "vertex_app(|v, messages| loop {}).call(g)",
    ],
)
def test_an_interrupt_ends_an_app(rhaisin, call):
    ring = "parallelize(0..200_000).map_values(|n| #{src: n, dst: (n + 1) % 200_000})"
    with rhaisin.start("-e", f'let g = load_from(#{{edges: {ring}}}); print("go"); {call}') as run:
        assert run.stdout.readline() == "go\n"
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.3)
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 130


@pytest.mark.parametrize(
    "app", ["pagerank", "louvain", "hits", "eigenvector_centrality", "katz_centrality"]
)
def test_scores_refuse_an_infinite_weight_and_paths_avoid_it(rhaisin, app):
    edges = "[[0, 1, INF], [0, 2, 1.0], [2, 1, 1.0]].map(|e| #{src: e[0], dst: e[1], weight: e[2]})"
    graph = f"load_from(#{{edges: {edges}, directed: false}})"
    assert "the edge from 0 to 1 has the weight inf" in rhaisin.error(
        f"{graph}.{app}(#{{weight: true}})"
    )
    assert rhaisin.value(f"{graph}.sssp(0).to_numpy().sum()") == 3


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("kind", ["dense", "grid"])
def test_apps_on_graphs_with_hubs_and_without(rhaisin, kind, directed):
    """These are large enough to be shared out, and to take each app's ways for such graphs."""
    draw = random.Random(kind)
    if kind == "dense":
        pairs = [
            (int(2000 * draw.random() ** 3), int(2000 * draw.random() ** 3)) for _ in range(60_000)
        ]
    else:
        steps = [(1, 0.8), (-1, 0.5), (200, 0.8), (-200, 0.5), (201, 0.1), (0, 0.01)]
        pairs = [
            (v, v + step)
            for v in range(200, 40_000)
            for step, share in steps
            if draw.random() < share
        ]
    edges = [
        [a, b, draw.choice([draw.randint(0, 255), draw.randint(1, 10**5)]) / 8] for a, b in pairs
    ]
    s = Sample(list({v for pair in pairs for v in pair}), edges, directed)
    rhaisin.write("g.txt", "".join("{} {} {}\n".format(*edge) for edge in edges))
    apps = ["bfs(SOURCE)", "sssp(SOURCE)", "scc()", "triangles()"]
    calls = ", ".join(f"g.{app}.to_numpy()".replace("SOURCE", str(s.source)) for app in apps)
    found = rhaisin.value(
        f'let g = load_from("g.txt", #{{directed: {literal(directed)}}});\n[{calls}]', "--threads=3"
    )
    assert found == [s.column(EXACT[app](s)) for app in apps]


def test_betweenness_where_paths_outnumber_floats(rhaisin):
    # Each of the diamonds doubles the paths, and its two sides share them.
    edges = [
        [3 * n + a, 3 * n + b] for n in range(1100) for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]
    ]
    scores = rhaisin.value(
        f"load_from(#{{edges: {edges}}}).betweenness_centrality(#{{normalized: false}}).to_numpy()"
    )
    expected = [
        v * (3300 - v) if v % 3 == 0 else (v - v % 3 + 1) * (3300 - (v - v % 3) - 2) / 2
        for v in range(3301)
    ]
    assert scores == pytest.approx(expected)
