"""Users' own apps: vertex programs and libraries."""

import shutil
import zipfile

import networkx as nx
import pytest
from conftest import ROOT, literal
from graph_samples import SAMPLES, sample

LIBRARY = ROOT / "notebooks/library"
PATH = (
    "let g = load_from(#{vertices: [[1, 10], [2, 20], [3, 30]], edges: [[1, 2, 4], [2, 3, 5]]});\n"
)
DISTANCES = """let distances = vertex_app(#{
    combine: COMBINE,
    compute: |v, messages| {
        let best = if v.id == v.params.src { 0 } else { () };
        for m in messages { best = if best == () { m } else { min(best, m) }; }
        if best != () && (v.value == () || best < v.value) {
            v.value = best;
            for e in v.edges { v.send(e.target, best + e.value); }
        }
        v.vote_to_halt();
    },
});\n"""


def pack(rhaisin, name="lib.gar", **replaced):
    with zipfile.ZipFile(rhaisin.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in LIBRARY.iterdir():
            archive.writestr(path.name, replaced.get(path.stem, path.read_text()))


@pytest.mark.parametrize("s", SAMPLES.values(), ids=SAMPLES)
@pytest.mark.parametrize("combine", ["()", '"min"', "|a, b| min(a, b)"])
def test_shortest_paths_agree_with_networkx(rhaisin, s, combine):
    code = DISTANCES.replace("COMBINE", combine) + s.load()
    found = rhaisin.value(code + f"distances.call(g, #{{src: {literal(s.source)}}}).to_numpy()")
    assert found == s.column(nx.shortest_path_length(s.multi(), s.source, weight="weight"))


@pytest.mark.parametrize("directed", [True, False])
def test_the_example_library_gives_the_same_bits_in_any_mode(rhaisin, directed):
    s = sample(directed, "text", size=300)
    code = f"""{s.load()}add_lib("{LIBRARY}.gar"); let src = {literal(s.source)};
        [load_app("rank").call(g, #{{rounds: 90}}), load_app("hops").call(g, #{{src: src}})]"""
    code += ".map(|g| g.to_numpy())"
    ranks, hops = found = rhaisin.value(code, "--threads=3")
    assert ranks == pytest.approx(s.column(nx.pagerank(s.summed(False), tol=1e-12, max_iter=999)))
    assert hops == s.column(nx.shortest_path_length(s.multi(), s.source))
    assert found == rhaisin.value(code, "--threads=1") == rhaisin.value(code, "--interpret")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v.value = [v.id, v.data, v.in_degree]", [[1, 10, 0], [2, 20, 1], [3, 30, 1]]),
        ("v.value = v.in_edges.map(|e| [e.source, e.value])", [[], [[1, 4]], [[2, 5]]]),
        ("v.value = (v.value ?? 0) + 1; v.value *= 3", [12] * 3),
        ("if v.value == () { v.value = []; } v.value.push(v.superstep)", [[0, 1]] * 3),
        ("v.value = #{n: 1}; v.value.n += v.id; v.value = v.value.n", [2, 3, 4]),
        ("v.value = [0]; v.value[0] = v.id", [[1], [2], [3]]),
        ("let own = v.edges.map(|e| e.value * v.id); v.value = own", [[4], [10], []]),
        ("v.edges.for_each(|| v.send(this.target, 7)); v.value = messages", [[], [7], [7]]),
        ("greet(v); v.value = messages", [[1, 2, 3], [], []]),
        ("v.send_to_all(1); v.send_to_all(2); v.value = messages", [[], [1, 2], [1, 2]]),
        # An error that is caught makes the interpreter run the vertex again.
        ("v.send(1, v.id); try { 1 / 0; } catch {} v.value = messages", [[1, 2, 3], [], []]),
        ("v.value = captured + v.params.extra", [7] * 3),
    ],
)
def test_what_a_vertex_can_do(any_mode, body, expected):
    code = f"""fn greet(v) {{ v.send(1, v.id); }} let captured = 5; {PATH}
        vertex_app(|v, messages| {{ {body}; }}).call(g, #{{max_round: 2, extra: 2}}).to_numpy()"""
    assert any_mode.value(code) == expected


def test_the_option_weight_chooses_the_value_of_an_edge(rhaisin):
    code = """let g = load_from(#{edges: [#{src: 1, dst: 2, km: 3, toll: 4}]});
        distances.call(g, #{src: 1, weight: "toll"}).to_numpy()"""
    assert rhaisin.value(DISTANCES.replace("COMBINE", "()") + code) == [0, 4]


def test_aggregators_and_the_master(any_mode):
    code = f"""{PATH}let seen = [];
        let result = vertex_app(#{{
            name: "heard",
            aggregators: #{{round: "sum", all: #{{combine: "sum", persistent: true}},
                word: "overwrite", product: #{{combine: |a, b| a * b, initial: 10}}}},
            compute: |v, messages| {{
                for name in ["round", "all", "product"] {{ v.aggregate(name, v.id); }}
                v.value = v.aggregated("word");
            }},
            master: |m| {{
                seen.push([m.aggregated("round"), m.aggregated("all")]);
                m.set_aggregated("word", `step ${{m.superstep}}`);
                if m.superstep == 2 {{ m.halt(); }}
            }},
        }}).call(g);
        [seen, result.to_numpy("v.heard"), result.report.product, result.report.supersteps]"""
    assert any_mode.value(code) == [[[0, 0], [6, 6], [6, 12]], ["step 1"] * 3, 60, 2]


def test_a_message_wakes_a_vertex_that_has_halted(any_mode):
    code = """let app = vertex_app(|v, messages| { v.value = v.superstep; v.vote_to_halt();
            if v.id == 1 || messages.len() > 0 { v.send_to_all(true); } });
        app.call(g).to_numpy()"""
    assert any_mode.value(PATH + code) == [0, 1, 2]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("v.send(1.5, 1)", "the graph has no vertex 1.5"),
        ("v.send(1, ())", "a message cannot be ()"),
        ('v.aggregate("n", 1)', 'the app has no aggregator "n"'),
        ('throw "no"', "no"),
        ("v.id = 4", "id"),
        ("v.value = || 1", "cannot"),
    ],
)
def test_a_failure_names_the_vertex(any_mode, body, message):
    code = f"vertex_app(|v, messages| if v.id > 1 && v.superstep == 1 {{ {body}; }}).call(g)"
    error = any_mode.error(PATH + code)
    assert message in error and "vertex 2, in superstep 1" in error


def test_a_library_has_apps_formats_and_partitioners(any_mode):
    pack(any_mode)
    any_mode.write("g.txt", "ann -> bo, cy\nbo -> cy\ndi\n")
    code = """let g = load_from(#{vertices: "g.txt", vformat: "gar:lib.gar:arrows"});
        let hops = load_app("gar:lib.gar:hops").call(g, #{src: "ann"});
        hops.k_core(1).bfs("ann").save_to("out.txt", #{format: "gar:lib.gar:sentences"});
        let split = load_app("gar_partitioner:lib.gar:by_degree");
        let results = [hops, load_app("profile").call(g).wcc(), split.call(g, #{parts: 2}),
            split.call(g, #{partitioner: "range"}), load_app(#{algo: "bfs"}).call(g, #{src: "bo"})];
        results.map(|g| g.to_numpy())"""
    assert any_mode.value(code) == [
        [0, 1, 1, None],
        ["ann", "ann", "ann", "di"],
        [1, 0, 0, 0],
        [0, 1, 2, 3],
        [None, 0, 1, None],
    ]
    assert (any_mode.folder / "out.txt").read_text() == "ann has 0\nbo has 1\ncy has 1\n"


def test_the_example_archive_has_the_example_sources():
    with zipfile.ZipFile(f"{LIBRARY}.gar") as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert packed == {path.name: path.read_bytes() for path in LIBRARY.iterdir()}


def test_a_source_file_is_a_library_too(rhaisin):
    shutil.copy(LIBRARY / "apps.rhai", rhaisin.folder)
    code = PATH + 'add_lib("apps.rhai");\nload_app("hops").call(g, #{src: 2}).to_numpy("v.hops")'
    assert rhaisin.value(code) == [None, 0, 1]
    code = PATH + 'add_lib("apps.rhai");\ng.partition("by_degree").report.sizes'
    assert rhaisin.value(code) == [3, 0, 0, 0]


@pytest.mark.parametrize(
    ("replaced", "message"),
    [
        ({"manifest": '{"format": 2, "sources": []}'}, "it has format 2"),
        ({"manifest": '{"sources": ["../apps.rhai"]}'}, "../apps.rhai"),
        ({"manifest": "["}, "manifest.json"),
        ({"apps": "fn broken( {"}, "fn broken( {"),
        ({"apps": " " * (17 << 20)}, "16 MB"),
    ],
    ids=range(5),
)
def test_a_bad_archive_is_refused(rhaisin, replaced, message):
    pack(rhaisin, **replaced)
    error = rhaisin.error('add_lib("lib.gar")')
    assert "lib.gar" in error and message in error


def test_an_archive_writes_no_file(rhaisin):
    names = ["../outside.rhai", str(rhaisin.folder / "absolute.rhai")]
    (rhaisin.folder / "in").mkdir()
    with zipfile.ZipFile(rhaisin.folder / "in/lib.gar", "w") as archive:
        archive.writestr("manifest.json", f'{{"sources": {literal(names)}}}')
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), "")
    rhaisin.run('add_lib("in/lib.gar");')
    assert sorted(path.name for path in rhaisin.folder.rglob("*")) == ["in", "lib.gar"]


def test_an_unknown_app_gets_a_suggestion(rhaisin):
    assert 'did you mean "pagerank"?' in rhaisin.error('load_app("page_rank")')


@pytest.mark.parametrize("s", SAMPLES.values(), ids=SAMPLES)
def test_removing_vertices_leaves_the_core(any_mode, s):
    core = nx.k_core(s.simple().to_undirected(), 4)
    ids, degrees = any_mode.value(f"""{s.load()}
        let peel = vertex_app(#{{create_on_message: false, compute: |v, messages| {{
            v.value = v.degree;
            if v.degree < 4 {{ v.send_to_all(true); v.remove_vertex(v.id); }}
            v.vote_to_halt();
        }}}});
        let core = peel.call(g.to_undirected("first", false));
        [core.to_numpy("v.id"), core.to_numpy()]""")
    assert dict(zip(ids, degrees, strict=True)) == dict(core.degree)


@pytest.mark.parametrize("ids", ["dense", "text"])
def test_requests_turn_the_edges_round(any_mode, ids):
    s = sample(True, ids, size=300)
    edges, seen = any_mode.value(f"""{s.load()}
        let turn = vertex_app(|v, messages| if v.superstep == 0 {{
            for e in v.edges {{
                v.add_edge(e.target, v.id, e.value);
                v.remove_edges(v.id, e.target);
            }}
        }} else {{ v.value = v.out_degree; v.vote_to_halt(); }});
        let turned = turn.call(g);
        [list(turned.edges()).map(|e| [e.dst, e.src, e.weight]), turned.to_numpy()]""")
    assert sorted(edges) == sorted(s.edges)
    assert seen == s.column(dict(s.multi().in_degree))


def test_messages_and_requests_create_vertices(any_mode):
    rows = any_mode.value("""
        let grow = vertex_app(#{init: |v| "init", compute: |v, messages| {
            if v.id == 5 && v.superstep == 0 {
                v.send(1, "mail"); v.add_vertex(2, "given"); v.add_vertex(2, "late");
                v.add_edge(3, 9); v.add_vertex(5, "ignored");
                v.remove_vertex(6); v.remove_vertex(7); v.add_vertex(7, "again");
            }
            v.value += ` ${v.superstep}${messages.get(0) ?? ""}`;
            v.vote_to_halt();
        }});
        let g = load_from(#{vertices: [[5, 50], [6, 60], [7, 70]], edges: [[5, 6], [5, 7]]});
        let grown = grow.call(g);
        let rows = list(grown.vertices()).map(|v| [v.id, v.value, v.vertex_app]);
        [rows, list(grown.edges()), g.num_vertices]""")
    assert rows == [
        [
            [1, None, "init 1mail"],
            [2, None, "given 1"],
            [3, None, "init 1"],
            [5, 50, "init 0"],
            [7, None, "again 1"],
            [9, None, "init 1"],
        ],
        [{"src": 3, "dst": 9}],
        3,
    ]


def test_a_new_vertex_needs_an_id_of_the_graphs_type(rhaisin):
    code = 'vertex_app(|v, messages| v.send("1", 1)).call(load_from(#{vertices: [1]}))'
    assert "its ids are integers" in rhaisin.error(code)
