"""The formats that hold a whole graph, to and from NetworkX."""

import base64
import json
import struct

import networkx as nx
import numpy as np
import pytest
from conftest import literal
from graph_samples import SAMPLES

ENDINGS = ["graphml", "gexf", "gml", "json", "net", "dot"]
NETWORKX = {
    "graphml": (nx.write_graphml, nx.read_graphml),
    "gexf": (nx.write_gexf, nx.read_gexf),
    "gml": (nx.write_gml, nx.read_gml),
    "net": (nx.write_pajek, nx.read_pajek),
    "json": (
        lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="edges"))),
        lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges"),
    ),
}
WHOLE = "fn whole(g) { [g.directed, list(g.vertices()), list(g.edges())] }\n"


def loaded(rhaisin, name, options="#{}"):
    return rhaisin.value(f'{WHOLE}whole(load_from("{name}", {options}))')


def edges_of(directed, edges):
    return sorted([*(list if directed else sorted)(map(str, e[:2])), float(e[2])] for e in edges)


@pytest.mark.parametrize("ending", NETWORKX)
@pytest.mark.parametrize("s", SAMPLES.values(), ids=SAMPLES)
def test_to_and_from_networkx(rhaisin, s, ending):
    (write, read), graph = NETWORKX[ending], s.multi()
    kinds = {v: f"k <{place % 3}> & é" for place, v in enumerate(s.vertices[3:])}
    nx.set_node_attributes(graph, kinds, "kind")
    write(graph, rhaisin.folder / f"theirs.{ending}")
    directed, vertices, edges = loaded(rhaisin, f"theirs.{ending}")
    assert directed == s.directed
    assert vertices == [{"id": v, "kind": kinds.get(v)} for v in s.ids]
    assert edges_of(directed, [[e["src"], e["dst"], e["weight"]] for e in edges]) == edges_of(
        directed, s.edges
    )

    rhaisin.run(f'load_from("theirs.{ending}").save_to("ours.{ending}");')
    back = read(rhaisin.folder / f"ours.{ending}")
    assert back.is_directed() == s.directed
    assert {str(v): kind for v, kind in back.nodes(data="kind")} == {
        str(v): kinds.get(v) for v in s.ids
    }
    assert edges_of(directed, back.edges(data="weight")) == edges_of(directed, s.edges)


AWKWARD = {
    "numerals": 'load_from(#{edges: [["1", "2", 1], ["2", "10", 2]]})',
    "empty": 'load_from(#{edges: [["", "a", 1], ["1.0", "", 2], ["", "", 3]]})',
    "signs": r'load_from(#{edges: [["a \"b\", c", "#d\\", 0.5], ["<é&amp;>", "null", 1e-9]]})',
}
LABELS = """graph(false).add_vertices([#{id: 1, age: 30}], "user")
    .add_vertices([#{id: "1", year: 9}], "film").add_vertices([1], "shop")
    .add_edges([[1, "1", 2]], "saw", "user", "film").add_edges([[1, 1, 4]], "at", "user", "shop")"""


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("graph", [*AWKWARD.values(), LABELS], ids=[*AWKWARD, "labels"])
def test_what_is_saved_loads_the_same(rhaisin, graph, ending):
    before, after = rhaisin.value(f"""{WHOLE}let g = {graph}; g.save_to("g.{ending}");
        [whole(g), whole(load_from("g.{ending}"))]""")
    assert after == before
    # No name is needed to tell the format.
    (rhaisin.folder / f"g.{ending}").rename(rhaisin.folder / "download")
    assert loaded(rhaisin, "download") == before


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("weights", ["", ", weight: 1", ", weight: ()"])
def test_no_column_is_added_on_the_way(rhaisin, weights, ending):
    first = weights.replace("()", "3")
    edges = f"[#{{src: 1, dst: 2, n: 7{first}}}, #{{src: 2, dst: 1, n: 8{weights}}}]"
    before, after = rhaisin.value(f"""{WHOLE}
        let g = load_from(#{{vertices: [#{{id: 1, x: 0.5}}, #{{id: 2, x: 1.5}}], edges: {edges}}});
        g.save_to("g.{ending}"); [whole(g), whole(load_from("g.{ending}"))]""")
    assert after == before


@pytest.mark.parametrize("ending", NETWORKX)
def test_a_column_called_key_merges_no_edges_in_networkx(rhaisin, ending):
    edges = literal([{"src": 1, "dst": 2, "key": "k"}] * 2)
    assert rhaisin.call(stdin=f'load_from({edges}).save_to("g.{ending}");').returncode == 0
    back = NETWORKX[ending][1](rhaisin.folder / f"g.{ending}")
    assert [row.get("key", row.get("key_")) for *_, row in back.edges(data=True)] == ["k", "k"]


@pytest.mark.parametrize("ending", ["json", "gml", "gexf"])
def test_the_keys_of_a_multigraph_become_a_column(rhaisin, ending):
    graph = nx.MultiDiGraph([("a", "b", "rail", {}), ("a", "b", "road", {})])
    NETWORKX[ending][0](graph, rhaisin.folder / f"g.{ending}")
    assert [edge["key"] for edge in loaded(rhaisin, f"g.{ending}")[2]] == ["rail", "road"]


@pytest.mark.parametrize(
    ("name", "saved", "read"),
    [("g.csv", "()", "()"), ("g.csv", "()", "Fmt::Csv"), ("g.txt", "Fmt::EdgeList", "()")],
)
@pytest.mark.parametrize("graph", AWKWARD.values(), ids=AWKWARD)
def test_lists_keep_string_ids(rhaisin, graph, name, saved, read):
    before, after = rhaisin.value(f"""{WHOLE}let g = {graph}; g.save_to("{name}", {saved});
        [whole(g), whole(load_from("{name}", #{{format: {read}}}))]""")
    assert after == before


def test_quotes_around_every_cell_say_nothing_of_ids(rhaisin):
    rhaisin.write("g.csv", '"src","dst"\n"1","2"\n')
    assert loaded(rhaisin, "g.csv")[2] == [{"src": 1, "dst": 2}]


GRAPHML = (
    '<graphml xmlns:y="y"><key id="d" for="node"/><graph edgedefault="{}">{}</graph></graphml>'
)
AB = [{"id": "a"}, {"id": "b"}]
A_TO_B = [{"src": "a", "dst": "b"}]
FILES = {
    "bit.graphml": (
        GRAPHML.format("undirected", '<edge source="a" target="b" directed="1"/>'),
        True,
        AB,
        A_TO_B,
    ),
    "yed.graphml": (
        GRAPHML.format(
            "directed",
            '<node id="n"><data key="d"><y:ShapeNode>'
            '<y:Geometry x="0" y="10" width="4" height="2"/>'
            "<y:NodeLabel>Start<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>",
        ),
        True,
        [{"id": "n", "x": 2.0, "y": -11.0, "label": "Start"}],
        [],
    ),
    "d3.json": (
        '{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]}',
        True,
        AB,
        A_TO_B,
    ),
    "places.json": (
        '{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 0, "target": 1}]}',
        True,
        AB,
        A_TO_B,
    ),
    "rows.json": ('[{"source": "a", "target": "b"}]', True, AB, A_TO_B),
    "twins.gml": (
        'Creator "x"\n# note\ngraph\n[ directed 1'
        ' node [ id 1 label "A" graphics [ x 1.5 w 2 ] ] node [id 2 label "A"]'
        " edge [ source 1 target 2 ] ]",
        True,
        [{"id": 1, "label": "A", "x": 1.5}, {"id": 2, "label": "A", "x": None}],
        [{"src": 1, "dst": 2}],
    ),
    "gephi.gexf": (
        '<gexf xmlns:viz="v"><graph><attributes class="node">'
        '<attribute id="m" title="class" type="integer"><default>7</default></attribute>'
        '</attributes><nodes><node id="0" label="Ann"><viz:position x="1" y="2"/>'
        '<viz:color r="255" g="0" b="16"/></node></nodes>'
        '<edges><edge source="0" target="0" weight="2.0"/></edges></graph></gexf>',
        False,
        [{"id": 0, "label": "Ann", "x": 1.0, "y": 2.0, "color": "#ff0010", "class": 7}],
        [{"src": 0, "dst": 0, "weight": 2.0}],
    ),
    "lists.net": (
        '% note\n*Network x\n*VERTICES 2\n1 "a"\n2 b\n*Arcs\n*Edgeslist\n1 2\n',
        False,
        AB,
        A_TO_B,
    ),
    "mixed.net": (
        "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n",
        True,
        [{"id": n} for n in (1, 2, 3)],
        [{"src": a, "dst": b} for a, b in [(1, 2), (2, 3), (3, 2)]],
    ),
    "matrix.net": (
        "*Vertices 2\n*Matrix\n0 3\n0 0\n",
        True,
        [{"id": 1}, {"id": 2}],
        [{"src": 1, "dst": 2, "weight": 3}],
    ),
    "edges.net": ("a b\n", True, AB, A_TO_B),
    "chain.gv": (
        "strict digraph G { rankdir=LR; /* note */ edge [w=1]"
        ' a:n -> {b; "c"} [w=-2]; a->b subgraph s { c -> b } }',
        True,
        [*AB, {"id": "c"}],
        [
            {"src": a, "dst": b, "w": w}
            for a, b, w in [("a", "b", 1), ("a", "c", -2), ("c", "b", 1)]
        ],
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_files_of_other_programs(rhaisin, name):
    rhaisin.write(name, FILES[name][0])
    assert loaded(rhaisin, name) == list(FILES[name][1:])


@pytest.mark.parametrize("form", ["array", "coordinate"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market(rhaisin, form, symmetry):
    matrix = np.random.default_rng(1).integers(-2, 3, (5, 5))
    matrix = {"general": matrix, "symmetric": matrix + matrix.T}.get(symmetry, matrix - matrix.T)
    lowest = {"general": -5, "symmetric": 0}.get(symmetry, 1)
    cells = [(r, c) for c in range(5) for r in range(5) if r - c >= lowest]
    entries = [f"{r + 1} {c + 1} {matrix[r, c]}" for r, c in cells if matrix[r, c]]
    lines = (
        ["5 5", *(str(matrix[at]) for at in cells)]
        if form == "array"
        else [f"5 5 {len(entries)}", *entries]
    )
    rhaisin.write("m.mtx", "\n".join([f"%%MatrixMarket matrix {form} integer {symmetry}", *lines]))
    directed, _, edges = loaded(rhaisin, "m.mtx")
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_weighted_edges_from((e["src"], e["dst"], e["weight"]) for e in edges)
    assert (nx.to_numpy_array(graph, range(1, 6)) == matrix).all()
    assert all(edge["weight"] for edge in edges)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.gml", "graph [\n node [ id 1 ]\n", "expected `]`"),
        (
            "g.gml",
            "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]",
            "the node 2, which is not listed",
        ),
        ("g.gml", "graph [" + " a [" * 5000, "nested more than"),
        ("g.gexf", "<gexf><graph><nodes><node/>", "line 1: expected `id`"),
        ("g.json", '{"nodes": [{"id": [0, 1]}], "links": []}', "an integer or a string"),
        ("g.json", '{"nodes": [], "links": [{"source": 1}]}', "has no `target`"),
        ("g.net", "*Vertices 2\n*Arcs\n1 3\n", "line 3: expected a number from 1 to 2"),
        ("g.net", "*Vertices 99999999999\n", "more than"),
        ("g.dot", "graph { a -- }", "expected a node"),
        ("g.dot", "graph " + "{" * 5000, "nested more than"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n", "announces 4 entries"),
    ],
    ids=lambda given: given[:24],
)
def test_bad_files(rhaisin, name, text, message):
    rhaisin.write(name, text)
    assert message in rhaisin.error(f'load_from("{name}")')


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_that_is_cut_short_is_no_panic(rhaisin, ending):
    rhaisin.run(f'({LABELS}).save_to("g.{ending}");')
    text = (rhaisin.folder / f"g.{ending}").read_bytes()
    for end in range(len(text)):
        rhaisin.write(f"{end}.{ending}", text[:end])
    errors = rhaisin.value(f"""let errors = [];
        for n in 0..{len(text)} {{
            try {{ load_from(`${{n}}.{ending}`) }} catch (e) {{ errors.push(`${{e}}`) }}
        }}
        errors""")
    assert len(errors) > len(text) / 10
    assert not [error for error in errors if "internal error" in error]


G = "let g = load_from(#{vertices: [[1, 0.5], [2, 3.0]], edges: [[1, 2, 7]]});"


@pytest.mark.parametrize(
    ("name", "conf", "text"),
    [
        ("SimpleTextVertexOutputFormat", {}, "1\t0.5\n2\t3.0\n"),
        ("VertexWithDoubleValueNullEdgeTextOutputFormat", {}, "1\t0.5\n2\t3.0\n"),
        ("SimplePageRankComputation$SimplePageRankVertexOutputFormat", {}, "1\t0.5\n2\t3.0\n"),
        (
            "IdWithValueTextOutputFormat",
            {"output.delimiter": "{%", "reverse.id.and.value": True},
            "0.5{%1\n3.0{%2\n",
        ),
        (
            "AdjacencyListTextVertexOutputFormat",
            {"output.delimiter": ", "},
            "1, 0.5, 2, 7\n2, 3.0\n",
        ),
        (
            "SrcIdDstIdEdgeValueTextOutputFormat",
            {"giraph.textoutputformat.separator": ";", "giraph.textoutputformat.reverse": True},
            "7;2;1\n",
        ),
    ],
)
def test_giraphs_outputs(rhaisin, name, conf, text):
    result = rhaisin.call(
        stdin=f'{G} g.save_to("out", #{{format: "giraph:{name}", conf: {literal(conf)}}});'
    )
    assert (result.stderr, (rhaisin.folder / "out").read_text()) == ("", text)


def test_an_option_that_a_format_does_not_read_has_a_note(rhaisin):
    options = '#{format: "giraph:SimpleTextVertexOutputFormat", conf: #{delim: ","}}'
    code = f'{G} g.save_to("out", {options});'
    assert "does not read the option `delim`" in rhaisin.call(stdin=code).stderr


def packed(form, *values):
    return base64.b64encode(struct.pack(form, *values)).decode()


BASE64 = json.dumps(
    {
        "vertexId": packed(">q", 1),
        "vertexValue": packed(">d", 0.5),
        "edgeArray": [packed(">qf", 2, 0.25)],
    }
)
CLASSES = {
    "giraph.vertexValueClass": "org.apache.hadoop.io.DoubleWritable",
    "giraph.edgeValueClass": "FloatWritable",
}


@pytest.mark.parametrize(
    ("name", "conf", "text", "value", "weights"),
    [
        ("SccLongLongNullTextInputFormat", {}, "1 2", 1, [None]),
        ("NormalizingLongDoubleDoubleTextInputFormat", {}, "1 2:1 2:3", 0.0, [0.25, 0.75]),
        ("BrachaTouegDeadlockInputFormat", {}, "[1,[[2,0]]]", None, [0]),
        ("JsonBase64VertexInputFormat", CLASSES, BASE64, 0.5, [0.25]),
        (
            "LongDoubleDoubleAdjacencyListVertexInputFormat",
            {"adj.list.input.delimiter": "::"},
            "1::5::2::4",
            5.0,
            [4.0],
        ),
    ],
)
def test_giraphs_inputs(rhaisin, name, conf, text, value, weights):
    rhaisin.write("in", text)
    _, vertices, edges = loaded(rhaisin, "in", literal({"format": f"giraph:{name}", "conf": conf}))
    assert [(v["id"], v.get("value")) for v in vertices] == [(1, value), (2, None)]
    assert [(e["src"], e["dst"], e.get("weight")) for e in edges] == [(1, 2, w) for w in weights]


def test_base64_needs_the_classes_that_bytes_do_not_tell(rhaisin):
    rhaisin.run(f"""let g = load_from(#{{vertices: [[1, 0.5]], edges: [[1, 1, 0.25]]}});
        g.save_to("out", #{{format: "giraph:JsonBase64VertexOutputFormat",
                           conf: {literal(CLASSES)}}});""")
    assert json.loads((rhaisin.folder / "out").read_text()) == json.loads(BASE64) | {
        "edgeArray": [packed(">qf", 1, 0.25)]
    }
    error = rhaisin.error('load_from("out", #{format: "giraph:JsonBase64VertexInputFormat"})')
    assert "a LongWritable or a DoubleWritable" in error
    long = "x" * 300
    assert rhaisin.value(f"""load_from(#{{edges: [["{long}", "é"]]}})
            .save_to("out", "giraph:JsonBase64VertexOutputFormat");
        list(load_from("out", #{{format: "giraph:JsonBase64VertexInputFormat"}}).edges())""") == [
        {"src": long, "dst": "é"}
    ]
