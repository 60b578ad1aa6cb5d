"""Loading graphs and writing them out."""

import gzip
import json

import networkx as nx
import numpy as np
import pytest
import scipy.io
from conftest import literal
from graph_samples import SAMPLES, each_sample

DUMP = """fn column(g, selector) { try { return g.to_numpy(selector); } catch { return (); } }
    fn dump(g) { ["v.id", "v.data", "e.src", "e.dst", "e.data"].map(|s| column(g, s)) }\n"""


def dump(rhaisin, code):
    """The vertices with their data, and the edges with theirs."""
    *setup, graph = code.split("\n")
    ids, data, *ends, weights = rhaisin.value(DUMP + "\n".join([*setup, f"dump({graph})"]))
    edges = zip(*ends, *([weights] if weights else []), strict=True)
    return dict(zip(ids, data or [None] * len(ids), strict=True)), sorted(edges)


def undirected(edges):
    return sorted((*sorted(edge[:2]), *edge[2:]) for edge in edges)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 0.5\n2 3 4\n",
        "1\t2\t0.5\r\n\r\n2\t3\t4",
        "\ufeff1,2,0.5\n2, 3, 4\n,,\n",
        "1;2;0,5\n2;3;4\n",
        "  1   2  5e-1\n  2   3  4.0  # the last\n",
        "# Directed graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\t0.5\n2\t3\t4\n",
        "% konect\n1 2 0.5\n2 3 4\n",
        "Source,Target,Weight\n1,2,0.5\n2,3,4\n",
        'Roads of the north\n\n"weight","to","from"\n0.5,"2","1"\n4,"3","2"\n',
        "src,dst,weight\n1.0,2,0.5\n2.0,3.000000000000000000e+00,4\n",
        ",a,b,weight\n0,1,2,0.5\n1,2,3,4\n",
        "1 2 {'weight': 0.5, 'toll': True}\n2 3 {'weight': 4}\n",
        "a b km\n1 2 0.5\n2 3 4\n",
    ],
)
def test_an_edge_list_as_people_save_it(rhaisin, text):
    rhaisin.write("e.txt", text)
    rhaisin.write("e.txt.gz", gzip.compress(text.encode()))
    for name in ("e.txt", "e.txt.gz"):
        found = dump(rhaisin, f'load_from(#{{edges: "{name}"}})')
        assert found == (dict.fromkeys([1, 2, 3]), [(1, 2, 0.5), (2, 3, 4)])


def test_text_may_hold_the_separators_that_its_file_does_not_use(rhaisin):
    rhaisin.write("v.csv", "id,name\n1.0,a;b\n1,c\td|e\nx,f\n")
    found = dump(rhaisin, 'load_from(#{vertices: "v.csv"})')
    assert found == ({"1.0": "a;b", "1": "c\td|e", "x": "f"}, [])


@pytest.mark.parametrize(("name", "gap"), [("tags.csv", ","), ("tags.txt", " ")])
def test_a_tag_is_no_comment(rhaisin, name, gap):
    rhaisin.write(name, "# by day\n#rust,#go\n#go,c\nc,#rust\n".replace(",", gap))
    assert dump(rhaisin, f'load_from("{name}")')[1] == [
        ("#go", "c"),
        ("#rust", "#go"),
        ("c", "#rust"),
    ]


def test_fields_are_chosen_by_name_and_a_code_stays_text(rhaisin):
    rhaisin.write("v", "zip number\n01234 1\n99999 2\n")
    rhaisin.write("e", "n b a\n7 2 1\n")
    code = (
        """load_from(#{vertices: "v", vid_field: 1, edges: "e", src_field: "a", dst_field: "b"})"""
    )
    assert dump(rhaisin, code) == ({1: "01234", 2: "99999"}, [(1, 2, 7)])


def test_the_fields_of_a_map_have_no_order(rhaisin):
    assert "`src_field`" in rhaisin.error("load_from(#{edges: [#{parent: 1, child: 2}]})")
    assert "`vid_field`" in rhaisin.error("load_from(#{vertices: [#{number: 1, age: 2}]})")


@pytest.mark.parametrize(
    ("text", "then", "note"),
    [
        ("user,film\nann,Alien\n", "", '"user,film" is taken for data'),
        ("n,a,b\n7,1,2\n", "", "taking `n` and `a` for the source and the target"),
        ("src,dst,km,toll\n1,2,3,4\n", ".sssp(1)", "can name km or toll"),
        ("src,dst,km\n1,2,3\n2,3,?\n", ".sssp(1)", "each edge weighs 1"),
        ("1,2\n", '.wcc().save_to("out.csv")', "the edges alone"),
        ("1,2\n", '.save_to("out.parquet")', "own format"),
    ],
)
def test_what_could_surprise_gets_a_note(rhaisin, text, then, note):
    rhaisin.write("e.csv", text)
    result = rhaisin.call("-e", f'load_from("e.csv"){then}')
    assert result.returncode == 0 and note in result.stderr


NO_DATA = dict.fromkeys([1, 2, 3])
ZEROS = dict.fromkeys([1, 2, 3], 0.0) | {3: None}
PAIRS = [(1, 2), (1, 3)]
WEIGHTED = ({1: 0.5, 2: 7.0, 3: None}, [(1, 2, 4), (1, 3, 5)])
GIRAPH = "giraph:org.apache.giraph.io.formats."
VERTEX_FORMATS = [
    ("Fmt::Adjacency", "1 2 3\n2\n", (NO_DATA, PAIRS)),
    ("Fmt::ADJVidFloatVidInt", "1 0.5 2 4 3 5\n2 7\n", WEIGHTED),
    ("Fmt::ADJVidFloatVidFloat", "1 0.5 2 4.0 3 5\n2 7\n", WEIGHTED),
    ("Fmt::ADJVidIntVidInt", "1 9 2 4\n", ({1: 9, 2: None}, [(1, 2, 4)])),
    ("Fmt::ADJVidIntVidFloat", "1 9 2 0.25\n", ({1: 9, 2: None}, [(1, 2, 0.25)])),
    ("Fmt::Csv", "id,age\nann,29\n", ({"ann": 29}, [])),
    ('"%d %d"', "1 5\n2 6\n1 7\n", ({1: 5, 2: 6}, [])),
    ('"%s,%*s,%f"', "a b,x,1.5\n", ({"a b": 1.5}, [])),
    ('"<{name:string}> is {id:int}"', "<Ann Lee> is 4\n", ({4: "Ann Lee"}, [])),
    ('|line| #{id: line[0], edges: line.split(">")[1].split(",")}', "a>b\n", None),
    (f'"{GIRAPH}IntIntNullTextInputFormat"', "1 2 3\n2\n", ({1: 1, 2: 2, 3: None}, PAIRS)),
    ('"LongLongNullTextInputFormat"', "1\t2\n1 3\n", ({1: 1, 2: None, 3: None}, PAIRS)),
    ('"IntIntNullTextVertexInputFormat"', "1 8 2\n1 9 3\n", (NO_DATA | {1: 8}, PAIRS)),
    ('"IntNullNullTextInputFormat"', "3\n1\n2\n", (NO_DATA, [])),
    ('"IntIntTextVertexValueInputFormat"', "1\t5\n2 6\n", ({1: 5, 2: 6}, [])),
    ('"LongDoubleDoubleAdjacencyListVertexInputFormat"', "1\t0.5\t2\t4\t3\t5\n2\t7\n", WEIGHTED),
    (
        '"TextDoubleDoubleAdjacencyListVertexInputFormat"',
        "New York\t1.0\t7\t2.5\n",
        ({"7": None, "New York": 1}, [("New York", "7", 2.5)]),
    ),
    ('"JsonLongDoubleFloatDoubleVertexInputFormat"', "[1,0.5,[[2,4],[3,5]]]\n[2,7,[]]", WEIGHTED),
    (
        '"giraph:org.apache.giraph.examples.LongDoubleNullTextInputFormat"',
        "1 2 3\n2",
        (ZEROS, PAIRS),
    ),
    ('"LongDoubleDoubleTextInputFormat"', "1 2 3\n2", (ZEROS, [(1, 2, 0.5), (1, 3, 0.5)])),
    ('"LongDoubleFloatTextInputFormat"', "1 2:4 3:5\n2", (ZEROS, WEIGHTED[1])),
    ('"P2PVertexInputFormat"', f"{2**62 + 1} 5", ({2**62 + 1: 5}, [])),
]
EDGE_FORMATS = [
    ("Fmt::EdgeList", "a b\n", [("a", "b")]),
    ("Fmt::Csv", "w,dst,src\n3,2,1\n", [(1, 2, 3)]),
    ('"%s,%s,%f"', "007,b,2\n", [("007", "b", 2)]),
    ('"{src:int} {dst:int} {name:string}"', "1 2 best friend\n", [(1, 2, "best friend")]),
    ('"{dst} <- {src} ({weight:float} km)"', "2 <- 1 (0.5 km)\n", [(1, 2, 0.5)]),
    ('"IntNullTextEdgeInputFormat"', "1\t2\n1 3\n", PAIRS),
    ('"IntNullReverseTextEdgeInputFormat"', "1 2\n", [(1, 2), (2, 1)]),
    ('"P2PEdgeInputFormat"', "1 2 9\n", [(1, 2, 9)]),
    ('|l| if l != "skip" { l.split(" ").map(|to| #{src: "x", dst: to}) }', "a\nskip", [("x", "a")]),
]


@pytest.mark.parametrize(("form", "text", "expected"), VERTEX_FORMATS)
def test_a_format_of_vertices(rhaisin, form, text, expected):
    rhaisin.write("v", text)
    found = dump(rhaisin, f'load_from(#{{vertices: "v", vformat: {form}}})')
    assert found == (expected or ({"a": None, "b": None}, [("a", "b")]))


@pytest.mark.parametrize(("form", "text", "expected"), EDGE_FORMATS)
def test_a_format_of_edges(rhaisin, form, text, expected):
    rhaisin.write("e", text)
    assert dump(rhaisin, f'load_from(#{{edges: "e", eformat: {form}}})')[1] == expected


@pytest.mark.parametrize(
    ("form", "line", "message"),
    [
        ("()", "7", "expected `src dst [weight]`"),
        ("()", "7 8 heavy", 'expected a number, but found "heavy"'),
        ("()", '7 "8', "a quote is not closed"),
        ("()", "7 8 9 10", "expected `src dst [weight]`"),
        ('"%d %d %d"', "7 x 9", 'expected an integer id, but found "x"'),
        ('"%d %d %d"', "7 8", "expected another field"),
        ('"%d %d %d"', "7 8 9 10", "expected the end of the line"),
        ('"IntIntNullTextInputFormat"', "7 8.5", "expected an integer id"),
        ('|l| l.split(" ").map(|n| parse_int(n))', "7 x", "7 x"),
    ],
)
def test_a_bad_line_far_down_is_named(rhaisin, form, line, message):
    rhaisin.write("e.txt", "100000 200000 3\n" * 99_999 + f"{line}\n1 2 3\n")
    error = rhaisin.error(f'load_from(#{{edges: "e.txt", eformat: {form}}})')
    assert "e.txt: line 100000: " in error and message in error


@pytest.mark.parametrize(
    "edges",
    [
        "[[1, 2, 5], [2, 3, 6]]",
        "[#{src: 1, dst: 2, weight: 5}, #{dst: 3, src: 2, weight: 6}]",
        "parallelize([[[1, 2], 5], [[2, 3], 6]], #{include_key: true})",
        "parallelize(1..3).map_values(|n| #{src: n, dst: n + 1, weight: n + 4})",
        'Graph("t").map(|r| #{from: r.n, to: r.n + 1, km: r.n + 4}).run([#{n: 1}, #{n: 2}])',
        'load_from(#{edges: [[1, 2, 5], [2, 3, 6]]}).to_table("e.weight")',
    ],
)
def test_rows_load_as_edges(rhaisin, edges):
    assert dump(rhaisin, f"load_from(#{{edges: {edges}}})") == (NO_DATA, [(1, 2, 5), (2, 3, 6)])


def test_an_undirected_list_names_each_edge_twice(rhaisin):
    rhaisin.write("v", "1 2 2 1 3\n2 1 1\n")
    code = 'load_from(#{vertices: "v", vformat: Fmt::Adjacency, directed: false})'
    assert dump(rhaisin, code)[1] == [(1, 1), (1, 2), (1, 2), (1, 3)]


@each_sample
@pytest.mark.parametrize(
    "form",
    [
        "Fmt::EdgeList",
        "Fmt::Csv",
        "Fmt::GraphML",
        '"{src}|{dst}|{weight}"',
        '"AdjacencyListTextVertexOutputFormat"',
        '"SrcIdDstIdEdgeValueTextOutputFormat"',
        '"JsonLongDoubleFloatDoubleVertexOutputFormat"',
        "Fmt::ADJVidFloatVidFloat",
    ],
)
def test_what_is_written_is_read_back(rhaisin, s, form):
    code = f"""{s.load()}g.pagerank().save_to("file://{rhaisin.folder}/out", #{{format: {form}}});
        load_from("out", #{{format: {form}, directed: g.directed}})"""
    vertices, edges = dump(rhaisin, code)
    order = sorted if s.directed else undirected
    assert order(edges) == order(map(tuple, s.edges))
    if any(name in form for name in ("GraphML", "Vertex", "ADJ")):
        assert vertices == dump(rhaisin, s.load() + "g.pagerank()")[0]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ('"IdWithValueTextOutputFormat"', "1\t1.0E-4\n2\t1.2345678E7\n"),
        ('"AdjacencyListTextVertexOutputFormat"', "1\t1.0E-4\t2\t3\n2\t1.2345678E7\n"),
        ('"SrcIdDstIdEdgeValueTextOutputFormat"', "1\t2\t3\n"),
        ('"%d: %.1f"', "1: 0.0\n2: 12345678.0\n"),
        ("|v| if v.edges.len() > 0 { `${v.id}>${v.edges[0].target}` }", "1>2\n"),
    ],
)
def test_the_text_that_is_written(rhaisin, form, text):
    graph = "load_from(#{vertices: [[1, 0.0001], [2, 12345678.0]], edges: [[1, 2, 3]]})"
    rhaisin.run(f'{graph}.save_to("out", #{{format: {form}}})')
    assert (rhaisin.folder / "out").read_text() == text


AWKWARD = ["a b", "a,b", 'say "hi"', "<&>", "#1", " x", "a\tb", "null", "é;|", "\\"]


@pytest.mark.parametrize("form", ["EdgeList", "Csv", "Adjacency", "GraphML"])
def test_awkward_ids_stay_text(rhaisin, form):
    edges = [(a, b) for a in AWKWARD for b in AWKWARD]
    code = f"""load_from(#{{edges: {literal(edges)}}}).save_to("out", #{{format: Fmt::{form}}});
        load_from("out", #{{format: Fmt::{form}}})"""
    assert dump(rhaisin, code)[1] == sorted(edges)


def test_dot_quotes_its_ids(rhaisin):
    rhaisin.run(f'load_from(#{{edges: {literal([AWKWARD[2:4]])}}}).save_to("g.dot")')
    text = (rhaisin.folder / "g.dot").read_text()
    assert text.startswith("digraph") and r'"say \"hi\"" -> "<&>"' in text


@each_sample
def test_graphml_goes_to_and_from_networkx(rhaisin, s):
    nx.write_graphml(s.multi(), rhaisin.folder / "theirs.graphml")
    rhaisin.run('load_from("theirs.graphml").degree_centrality().save_to("ours.graphml")')
    ours = nx.read_graphml(rhaisin.folder / "ours.graphml", type(s.source))
    order = sorted if s.directed else undirected
    assert ours.is_directed() == s.directed
    assert order(ours.edges(data="weight")) == order(map(tuple, s.edges))
    assert dict(ours.nodes("degree_centrality")) == pytest.approx(nx.degree_centrality(ours))


@pytest.mark.parametrize("directed", [True, False])
def test_matrix_market_goes_to_and_from_scipy(rhaisin, directed):
    s = SAMPLES["directed-dense" if directed else "undirected-dense"]
    matrix = nx.to_scipy_sparse_array(s.summed(), s.ids)
    symmetry = "general" if directed else "symmetric"
    scipy.io.mmwrite(rhaisin.folder / "theirs.mtx", matrix, symmetry=symmetry)
    code = 'let g = load_from("theirs.mtx"); g.save_to("ours.mtx");\n[g.directed, g.num_edges]'
    assert rhaisin.value(code) == [directed, s.summed().number_of_edges()]
    assert (scipy.io.mmread(rhaisin.folder / "ours.mtx").toarray() == matrix.toarray()).all()


@pytest.mark.parametrize(
    ("selected", "expected"),
    [
        ('g.to_numpy("v.id"', np.array(["a", "b", "жук"])),
        ('g.bfs("a").to_numpy("v.data"', np.array([0, 1, 2])),
        ('g.bfs("b").to_numpy("v.data"', np.array([np.nan, 0, 1])),
        ('g.to_numpy("e.weight"', np.array([0.5, 2])),
        ('g.pattern_match("(x)-->(y)").to_tensor(""', np.array([["a", "b"], ["b", "жук"]])),
    ],
)
def test_numpy_loads_the_file(rhaisin, selected, expected):
    graph = 'let g = load_from(#{edges: [["a", "b", 0.5], ["b", "жук", 2]]});'
    rhaisin.run(f'{graph} {selected}, #{{path: "x.npy"}});')
    np.testing.assert_array_equal(np.load(rhaisin.folder / "x.npy"), expected, strict=True)


SHOP = """let g = graph()
    .add_vertices("people.csv", #{label: "person", vid_field: "number"})
    .add_vertices([#{id: 1, title: "Alien"}], #{label: "film"})
    .add_edges([[1, 2, 4]], #{label: "likes", src_label: "person", dst_label: "person"})
    .add_edges([#{by: 2, on: 1, weight: 5}],
        #{label: "likes", src_label: "person", dst_label: "film", src_field: "by", dst_field: "on"})
    .add_edges([[2, 1]], #{label: "knows", src_label: "person", dst_label: "person"});\n"""


@pytest.fixture
def shop(rhaisin):
    rhaisin.write("people.csv", "name,number\nAnn,1\nBo,2\n")
    return rhaisin


@pytest.mark.parametrize(
    "stored",
    ["", 'g.save_to("g"); g = load_from("g");', 'g.save_to("g.gz"); g = load_from("g.gz");'],
)
def test_a_property_graph(shop, stored):
    questions = {
        "[g.vertex_labels, g.edge_labels]": [["person", "film"], ["likes", "knows"]],
        'g.to_numpy("v:person.name")': ["Ann", "Bo"],
        'g.to_numpy("e:likes.weight")': [4, 5],
        'g.sssp(["person", 1]).to_numpy("v:film.data")': [9],
        'g.project(#{vertices: "person"}).wcc().to_dataframe()[1]': {
            **{"id": 2, "label": "person", "name": "Bo", "wcc": 1}
        },
        'g.project(#{edges: ["knows"]}).num_edges': 1,
        'g.pattern_match("(a:person)-[:likes]->(b)-[:likes]->(c:film)").to_tensor("r.c.title")': [
            "Alien"
        ],
    }
    assert shop.value(f"{SHOP}{stored}\n[{', '.join(questions)}]") == list(questions.values())


def test_an_id_that_two_labels_have_needs_its_label(shop):
    assert "several labels have a vertex 1" in shop.error(SHOP + "g.bfs(1)")
    assert "two labels share an id" in shop.error(SHOP + 'g.save_to("g.csv")')


def test_a_graph_shows_its_size_labels_and_vertices(shop):
    shown = shop.call("-e", SHOP + "g").stdout
    for part in ("3 vertices", "3 edges", "person (2), film (1)", "likes (2), knows (1)", "Alien"):
        assert part in shown


@each_sample
def test_our_own_format_keeps_everything(rhaisin, s):
    everything = (
        '[g.directed, g.report, list(g.to_dataframe()), dump(g), g.to_numpy("e.partition")]'
    )
    code = f'{DUMP}{s.load()}g = g.bfs(g.to_numpy("v.id")[9]).partition("2d"); g.save_to("g");\n'
    saved = rhaisin.value(code + everything)
    assert json.dumps(saved) == json.dumps(
        rhaisin.value(f'{DUMP}let g = load_from("g");\n{everything}')
    )


def test_a_failed_save_leaves_the_old_file(rhaisin):
    rhaisin.write("out", "precious")
    code = 'load_from(#{edges: [["a", "b"]]}).save_to("out", #{format: "%d %d"})'
    assert "the format needs an integer" in rhaisin.error(code)
    assert (rhaisin.folder / "out").read_text() == "precious"
