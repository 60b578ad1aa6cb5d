"""Look-ups, parts, columns and measures of graphs, against NetworkX."""

import itertools
from collections import Counter

import networkx as nx
import pytest
from conftest import literal
from graph_samples import ROUTES, each_sample, sample

SHAPE = """fn shape(g) {
    [g.directed, g.to_numpy(`v.id`), list(g.edges()).map(|e| [e.src, e.dst, e.weight])]
}
"""


def shapes(rhaisin, s, *graphs):
    return [
        shape(*found)
        for found in rhaisin.value(f"{SHAPE}{s.load()}[{', '.join(graphs)}].map(|g| shape(g))")
    ]


def shape(directed, vertices, edges):
    ends = tuple if directed else sorted
    return directed, sorted(vertices), sorted([*ends(edge[:2]), edge[2]] for edge in edges)


def of(graph):
    return shape(graph.is_directed(), graph, graph.edges(data="weight"))


def length(graph, path):
    return sum(graph[a][b]["weight"] for a, b in itertools.pairwise(path))


@each_sample
def test_lookups(any_mode, s):
    graph = s.multi()
    found = any_mode.value(f"""{s.load()}
        let ids = g.to_numpy("v.id");
        list(g.vertices().map(|v| #{{out: g.neighbors(v.id), into: g.neighbors(v.id, "in"), \
            both: g.neighbors(v.id, #{{direction: "both"}}), row: g.vertex(v.id), \
            linked: ids.filter(|other| g.has_edge(v.id, other))}}))""")
    back = graph.reverse() if s.directed else graph
    assert found == [
        {
            "out": sorted(graph[v]),
            "into": sorted(back[v]),
            "both": sorted({*graph[v], *back[v]}),
            "row": {"id": v},
            "linked": sorted(graph[v]),
        }
        for v in s.ids
    ]


@each_sample
def test_shortest_paths(rhaisin, s):
    graph, pairs = s.simple(), list(itertools.product(s.ids[::3], s.ids))
    found = rhaisin.value(f"""{s.load()}
        let pairs = {literal(pairs)};
        pairs.map(|p| [g.shortest_path(p[0], p[1]), g.shortest_path(p[0], p[1], "weight")])""")
    for (a, b), (by_hops, by_weight) in zip(pairs, found, strict=True):
        if not nx.has_path(graph, a, b):
            assert by_hops is by_weight is None
            continue
        assert [by_hops[0], by_hops[-1], by_weight[0], by_weight[-1]] == [a, b, a, b]
        assert nx.is_path(graph, by_hops)
        assert len(by_hops) - 1 == nx.shortest_path_length(graph, a, b)
        assert length(graph, by_weight) == nx.shortest_path_length(graph, a, b, "weight")


@each_sample
def test_degrees(rhaisin, s):
    graph = s.multi()
    for weight in (None, "weight"):
        rows = rhaisin.value(f"{s.load()}list(g.degree({literal(weight)}).vertices())")
        kinds = ["degree", "in_degree", "out_degree"] if s.directed else ["degree"]
        assert rows == [{"id": v} | {k: getattr(graph, k)(v, weight) for k in kinds} for v in s.ids]


@each_sample
def test_parts(rhaisin, s):
    graph, some, source = s.multi(), s.vertices[::2], literal(s.source)
    heavy = graph.copy()
    heavy.remove_edges_from(e[:3] for e in graph.edges(keys=True, data="weight") if e[3] <= 3)
    strong = nx.strongly_connected_components if s.directed else nx.connected_components
    expected = {
        f"g.subgraph({literal(some)})": graph.subgraph(some),
        f"g.subgraph(to_rows(#{{code: {literal(some)}}}))": graph.subgraph(some),
        f"g.filter_vertices(|v| v.id > {source})": graph.subgraph(v for v in graph if v > s.source),
        "g.filter_edges(|e| e.weight > 3)": heavy,
        f"g.ego({source})": nx.ego_graph(graph, s.source),
        f"g.ego({source}, 0)": graph.subgraph([s.source]),
        f'g.ego({source}, 2, "both")': nx.ego_graph(graph, s.source, 2, undirected=True),
        "g.largest_component()": graph.subgraph(
            max(nx.connected_components(graph.to_undirected()), key=len)
        ),
        "g.largest_component(#{strong: true})": graph.subgraph(max(strong(graph), key=len)),
        "g.reverse()": graph.reverse() if s.directed else graph,
    }
    assert shapes(rhaisin, s, *expected) == list(map(of, expected.values()))


@each_sample
def test_merged_edges(rhaisin, s):
    undirected = type(s)(s.vertices, s.edges, False)
    expected = {
        'g.simplify("sum")': s.summed(),
        "g.simplify(|a, b| a + b)": s.summed(),
        'g.simplify(#{combine: #{weight: "min"}, loops: false})': s.simple(),
        'g.to_undirected("sum")': undirected.summed(),
        'g.to_undirected("min", false)': undirected.simple(),
    }
    assert shapes(rhaisin, s, *expected) == list(map(of, expected.values()))
    assert "`combine` can" in rhaisin.call(stdin=f"{s.load()}g.simplify();").stderr


@each_sample
def test_spanning_trees(rhaisin, s):
    graph = type(s)(s.vertices, s.edges, False).multi()
    found = shapes(rhaisin, s, "g.spanning_tree()", "g.spanning_tree(#{maximum: true})")
    for (_, vertices, edges), best in zip(
        found, [nx.minimum_spanning_tree, nx.maximum_spanning_tree], strict=True
    ):
        tree = nx.Graph(edge[:2] for edge in edges)
        assert vertices == s.ids
        assert nx.is_forest(tree)
        assert (len(edges), sum(e[2] for e in edges)) == (
            best(graph).size(),
            best(graph).size("weight"),
        )


@each_sample
def test_derived_and_joined_columns(any_mode, s):
    ages = {v: place % 7 for place, v in enumerate(s.vertices[5:])}
    rows = [{"code": v, "age": age} for v, age in ages.items()]
    vertices, edges = any_mode.value(f"""{s.load()}
        let g = g.join_vertices({literal(rows)}, #{{on: "code"}})
            .derive_vertices(|v| #{{next: v.age + 1}});
        let g = g.derive_edges(|e| #{{gap: e.target.age - e.source.age, weight: 2 * e.weight}});
        [list(g.vertices()), list(g.edges()).map(|e| [e.src, e.dst, e.weight, e.gap])]""")
    assert vertices == [
        {"id": v, "age": ages.get(v), "next": ages[v] + 1 if v in ages else None} for v in s.ids
    ]
    gap = lambda a, b: ages[b] - ages[a] if a in ages and b in ages else None  # noqa: E731
    assert Counter(map(tuple, edges)) == Counter((a, b, 2 * w, gap(a, b)) for a, b, w in s.edges)


@each_sample
def test_measures(rhaisin, s):
    graph, simple = s.multi(), s.simple()
    groups = {v: "abc"[place % 3] for place, v in enumerate(s.vertices)}
    numbers = {v: place**2 / 4 for place, v in enumerate(s.vertices)}
    nx.set_node_attributes(graph, groups, "kind")
    nx.set_node_attributes(graph, numbers, "size")
    rows = [{"id": v, "kind": groups[v], "size": numbers[v]} for v in s.vertices]
    parts = [{v for v in graph if groups[v] == kind} for kind in "abc"]
    strong = nx.strongly_connected_components if s.directed else nx.connected_components
    core = simple.subgraph(max(strong(simple), key=len))
    expected = {
        "g.density()": nx.density(graph),
        'g.modularity("kind")': nx.community.modularity(graph, parts),
        'g.modularity("kind", false, 0.5)': nx.community.modularity(graph, parts, None, 0.5),
        "g.assortativity()": nx.degree_assortativity_coefficient(graph),
        'g.assortativity("kind")': nx.attribute_assortativity_coefficient(graph, "kind"),
        'g.assortativity("size")': nx.numeric_assortativity_coefficient(graph, "size"),
        "g.largest_component(true).diameter()": nx.diameter(core),
        'g.largest_component(true).diameter("weight")': nx.diameter(core, weight="weight"),
    }
    found = rhaisin.value(
        f"{s.load()}let g = g.join_vertices({literal(rows)});\n[{', '.join(expected)}]"
    )
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected)
    assert "the diameter is infinite" in rhaisin.error(f"{s.load()}g.diameter()")


@pytest.mark.parametrize("ids", ["dense", "text"])
def test_topological_order(rhaisin, ids):
    s = sample(True, ids)
    dag = type(s)(
        s.vertices, [e for e in s.edges if s.vertices.index(e[0]) < s.vertices.index(e[1])], True
    )
    assert rhaisin.value(f"{dag.load()}[g.is_dag(), g.topological_order()]") == [
        True,
        list(nx.lexicographical_topological_sort(dag.multi())),
    ]
    assert rhaisin.value(f"{s.load()}[g.is_dag(), g.to_undirected(`first`).is_dag()]") == [
        False,
        False,
    ]
    cycle = "load_from(#{edges: [[0, 1], [1, 2], [2, 3], [3, 1], [3, 4]]}).topological_order()"
    assert "cycle: 1 → 2 → 3 → 1" in rhaisin.error(cycle)


@each_sample
def test_personalized_pagerank(rhaisin, s):
    a, b = s.vertices[:2]
    cases = {
        literal(a): {a: 1},
        literal([a, b]): {a: 1, b: 1},
        literal({str(a): 1, str(b): 3}): {a: 1, b: 3},
        '"degree"': dict(s.multi().degree),
    }
    for given, shares in cases.items():
        ranks = rhaisin.value(
            f"{s.load()}g.degree().pagerank(#{{personalize: {given}, max_round: 300}}).to_numpy()"
        )
        expected = nx.pagerank(s.summed(False), personalization=shares, tol=1e-13, max_iter=999)
        assert ranks == pytest.approx(s.column(expected), abs=1e-9)


@each_sample
def test_similar_vertices(rhaisin, s):
    graph = s.simple()

    def jaccard(a, b):
        return len({*graph[a]} & {*graph[b]}) / max(len({*graph[a], *graph[b]}), 1)

    expected = [
        {"id": a, "other": b, "similarity": jaccard(a, b)}
        for a in s.ids
        for b in sorted(set(s.ids) - {a}, key=lambda b, a=a: (-jaccard(a, b), b))[:3]
        if jaccard(a, b)
    ]
    assert rhaisin.value(f"{s.load()}list(g.similar_vertices(#{{top: 3}}))") == expected
    if not s.directed:
        pairs = [(row["id"], row["other"]) for row in expected]
        assert [j for *_, j in nx.jaccard_coefficient(graph, pairs)] == [
            r["similarity"] for r in expected
        ]


@each_sample
def test_random_walks(rhaisin, s):
    graph, code = s.multi(), f"{s.load()}list(g.random_walks(#{{length: 5, count: 2, seed: SEED}}))"
    walks = rhaisin.value(code.replace("SEED", "1"))
    assert [row["start"] for row in walks] == sorted(s.ids * 2)
    for start, walk in (row.values() for row in walks):
        assert walk[0] == start
        assert nx.is_path(graph, walk)
        assert len(walk) == 6 or not graph[walk[-1]]
    assert walks == rhaisin.value(code.replace("SEED", "1"), "--threads=1")
    assert walks != rhaisin.value(code.replace("SEED", "2"))


@pytest.mark.parametrize(("weight", "share"), [("false", 1 / 2), ("true", 1 / 4)])
def test_a_walk_takes_an_edge_by_its_weight(rhaisin, weight, share):
    found = rhaisin.value(f"""let g = load_from(#{{edges: [[0, 1, 1], [0, 2, 3]]}});
        let walks = g.random_walks(#{{src: 0, count: 10000, weight: {weight}}});
        walks.filter(|r| r.walk[1] == 1).len()""")
    assert found / 10000 == pytest.approx(share, abs=0.02)


LABELLED = """let g = graph().add_vertices([#{id: 1, age: 30}, #{id: 2, age: 40}], "user")
    .add_vertices([#{id: 1, year: 1999}], "film")
    .add_edges([[1, 2]], "knows", "user", "user")
    .add_edges([[1, 1, 5], [2, 1, 3]], "rated", "user", "film");
"""


def test_labels_that_share_ids(rhaisin):
    user, friend, film = ["user", 1], ["user", 2], ["film", 1]
    found = rhaisin.value(f"""{LABELLED}let found = [
        g.neighbors({literal(user)}), g.shortest_path({literal(user)}, 2),
        g.vertex({literal(film)}).year, g.ego(2).vertex_labels,
        g.subgraph(g.vertices().head(2)).num_edges,
        g.filter_edges(|e| e.target.label == "film" && e.source.age > 35).to_numpy("e.weight"),
        g.reverse().to_numpy("e:rated.dst"),
        g.join_vertices([#{{label: "film", id: 1, n: 7}}], ["id", "label"]).to_numpy("v.n")];
        found""")
    assert found == [
        [film, friend],
        [user, friend],
        1999,
        ["user", "film"],
        1,
        [3],
        [1, 2],
        [None, 7, None],
    ]
    assert "several labels have a vertex 1" in rhaisin.error(f"{LABELLED}g.neighbors(1)")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('g.neighbors("JKF")', 'the nearest id is "JFK"'),
        ('g.ego("atl")', 'the nearest id is "ATL"'),
        ('g.subgraph(["ABE", "ABQ"])', 'the nearest id is "ABE"'),
        ('g.vertices().derive(|v| #{n: g.has_edge(v.id, "JFX")})', 'the nearest id is "JFK"'),
        ('load_from(#{vertices: [1, 10, 40]}).vertex("10")', "the nearest id is 10"),
        ("load_from(#{vertices: [1, 10, 40]}).shortest_path(1, 30)", "the nearest id is 40"),
        ('g.neighbors("ABE", "up")', '"out", "in" or "both"'),
        ("g.filter_edges(|e| e.cuont > 1)", 'did you mean "count"'),
        ('g.filter_edges(|e| e.source.di != "")', 'no column "di"'),
        ("fn f(a, b) { b.di } g.derive_edges(|e| #{n: f(e.source, e.target)})", 'no column "di"'),
        ('g.pattern_match("(a)-[r]-(b)", #{where: |m| m.r.cuont > 1})', 'did you mean "count"'),
        ('g.pattern_match("(a)-[r]-(b)", #{where: |m| m.b.count > 1})', 'no column "count"'),
        ('g.pattern_match("(a)-[r*..2]-(b)", #{where: |m| m.r.count > 1})', "`r` is a path"),
        ("g.filter_edges(|e| e.src.x)", 'row: #{src: "ABE"}'),
        ('g.degree("ATL")', "`degree().vertex(id)`"),
        ("g.density", "write `density()`"),
        ("g.nodes", "`vertices`"),
        ('g["ATL"]', "`neighbors(id)`"),
        ('"ATL" in g', "`has_vertex`"),
        ('g.pattern_match("(a)--(b)").head(2)', "`to_dataframe()`"),
        ("vertex_app(|v, m| v.age).call(g)", '`v.column("age")`'),
        ("vertex_app(|v, m| v.remove_edge(1, 2)).call(g)", "did you mean `remove_edges`"),
        ("g.filter_edges(|e| e.count)", "must give true or false"),
        ("g.derive_vertices(|v| 1)", "must give a map"),
        ("g.derive_vertices(|v| #{id: 1})", "cannot change"),
        (
            'g.join_vertices([#{id: "ATL", a: 1}, #{id: "ATL", a: 2}])',
            'several rows match the vertex "ATL"',
        ),
        ('g.join_vertices([#{code: "ATL"}])', "needs the column that has the ids"),
        ('g.simplify("total")', "another summary"),
        ('g.simplify(#{combine: #{n: "sum"}})', 'no column "n"'),
        ("g.pagerank(#{personalize: #{ABE: -1}})", "must be 0 or more"),
        ("g.random_walks(#{length: 1 << 40})", "at most"),
    ],
)
def test_errors(rhaisin, code, message):
    assert message in rhaisin.error(ROUTES + code)


@pytest.mark.parametrize(
    ("noted", "message", "quiet"),
    [
        ('g.sssp("ABE")', '`#{weight: "count"}`', 'g.sssp("ABE", "count")'),
        (
            "load_from([[1, 2, 5], [2, 3, ()]]).sssp(1)",
            "`weight` is missing on 1 edge",
            "load_from([[1, 2, 5], [2, 3, 1]]).sssp(1)",
        ),
        ("g.pagerank(#{delta: 0.99})", "max_round", "g.pagerank(#{delta: 0.99, max_round: 10})"),
        (
            "load_from(#{edges: [[1, 2], [2, 1]], directed: false})",
            "`to_undirected()`",
            "load_from(#{edges: [[1, 2], [1, 2]], directed: false})",
        ),
    ],
)
def test_defaults_that_surprise_have_a_note(rhaisin, noted, message, quiet):
    first, second = (
        rhaisin.call(stdin=f"{ROUTES}print(to_json(list({code}.vertices())))")
        for code in (noted, quiet)
    )
    assert message in first.stderr
    assert (first.stdout, second.stderr) == (second.stdout, "")


def test_origin_is_an_end_only_beside_a_target(rhaisin):
    rhaisin.write("a.csv", "count,origin,dest\n7,A,B\n")
    rhaisin.write("b.csv", "user,friend,origin\n1,2,school\n")
    assert rhaisin.rows('load_from("a.csv").edges()') == (
        [{"src": "A", "dst": "B", "count": 7}],
        "",
    )
    assert rhaisin.rows('load_from("b.csv").edges()')[0] == [
        {"src": 1, "dst": 2, "origin": "school"}
    ]
