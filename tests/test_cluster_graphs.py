"""Graphs in fragments on Spark, beside their references and beside one machine."""

import json
import sys

import pytest
from conftest import literal
from graph_samples import SAMPLES, sample
from test_cluster import seen
from test_graph_apps import CLOSE, EXACT

APPS = ("bfs", "sssp", "wcc", "cdlp", "lpa", "triangles", "lcc", "pagerank")
SOME = ["directed-dense", "undirected-sparse", "directed-text"]


def load(s, fragments=3):
    data = {
        "vertices": s.vertices,
        "edges": s.edges,
        "directed": s.directed,
        "fragments": fragments,
    }
    return f"let g = load_from({literal(data)}); let SOURCE = {literal(s.source)};\n"


def in_both(kernel, cluster, code):
    """What it prints, which must be the same."""
    here, there = kernel.run(code), cluster.answer(code)
    assert here.reply["status"] == "ok", seen(here)
    assert seen(there) == seen(here)
    return here.printed


@pytest.mark.parametrize("name", SOME)
def test_apps_follow_each_other_and_agree_with_their_references(rhaisin, cluster, name):
    s = SAMPLES[name]
    calls = [call for call in [*EXACT, *CLOSE] if call.startswith(APPS) and "tolerance" not in call]
    ranks = [
        "pagerank(#{max_round: 4})",
        "pagerank(#{max_round: 3, weight: true, personalize: SOURCE})",
    ]
    calls += [*ranks, "degree(true)"]
    code = f"""{load(s)} let found = [];
        {" ".join(f"g = g.{call}; found.push(g.to_numpy());" for call in calls)}
        [found, list(g.vertices()), list(g.edges())]"""
    there, here = cluster.value(code), rhaisin.value(code)
    for call, own, usual in zip(calls, there[0], here[0], strict=True):
        assert own == (pytest.approx(usual, rel=1e-12) if call in ranks else usual), call
        assert list(map(type, own)) == list(map(type, usual)), call
        if call in EXACT | CLOSE:
            assert own == s.column((EXACT | CLOSE)[call](s)), call
    assert json.dumps(there[2]) == json.dumps(here[2])
    assert list(there[1][0]) == list(here[1][0])


PROGRAMS = {
    "messages in their order": """vertex_app(|v, messages| {
        v.value = [v.value, messages, v.in_edges, v.num_vertices, v.data];
        v.send_to_all(v.id);
        if v.degree % 2 == 0 { v.send(v.params.to, `${v.id}!`); v.send_to_all(v.degree); }
    }, #{max_round: 3})""",
    "few messages": """vertex_app(#{
        init: |v| v.id == v.params.to,
        compute: |v, messages| {
            if v.value == true { v.send_to_all(1.5); }
            v.value = messages;
            v.vote_to_halt();
        },
    })""",
    "a master": """vertex_app(|v, messages| {
        v.value = [messages, v.aggregated("n")];
        for e in v.edges { v.send(e.target, e.value); }
        v.aggregate("n", v.degree); v.aggregate("all", [v.id]);
    }, #{
        combine: |a, b| a * 0.3 + b,
        aggregators: #{n: #{combine: "sum", persistent: true}, all: |a, b| a + b},
        master: |master| { print(master.num_edges); if master.superstep == 2 { master.halt() } },
    })""",
    "changes": """vertex_app(#{init: |v| "new", max_round: 3, compute: |v, messages| {
        v.value = [v.value, messages, v.num_vertices, v.num_edges];
        v.send_to_all(v.superstep);
        let other = if type_of(v.id) == "string" { v.id + "x" } else { v.id + 1000 };
        switch v.degree % 5 {
            0 => v.remove_vertex(v.id),
            1 => v.add_edge(v.params.to, other, 0.5),
            2 => { v.send(other, "hello"); v.add_vertex(other, 7); }
            3 => v.remove_edges(v.id, v.edges[0].target),
            _ => v.send(other, "you"),
        }
    }})""",
}


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("name", SOME[1:])
def test_a_vertex_app_gives_what_it_gives_on_one_machine(kernel, cluster, name, program):
    code = f"""{load(SAMPLES[name])}
        let h = {PROGRAMS[program]}.call(g.degree(), #{{to: SOURCE}}).wcc();
        print([h, list(h.vertices()), list(h.edges())]);"""
    assert "vertex_app" in in_both(
        kernel, cluster, code.replace(".wcc();", "; print(h.report); h = h.wcc();")
    )


def test_a_long_run_goes_on_from_its_checkpoints(cluster):
    code = """let g = load_from(#{edges: [[1, 2], [2, 3], [3, 1]], fragments: 2});
        let app = vertex_app(|v, messages| {
            v.value = messages.get(0) ?? 0;
            v.send_to_all(v.value + v.id);
        });
        app.call(g, #{max_round: 31}).to_numpy()"""
    assert cluster.value(code) == [60, 60, 60]


def test_files_are_read_in_parts(rhaisin, kernel, cluster):
    s = sample(True, "dense", size=9000, degree=5)
    lines = [f"{a},{b},{weight},{a % 7}\n" for a, b, weight in s.edges]
    lists = "".join(f"{a} {b} {(a * 7) % 9000}\n" for a, b, _ in s.edges)
    for mode in (rhaisin, cluster):
        mode.write("e.csv", "".join(["# routes\nu,v,km,zip\n", *lines, "x,1,0.5,007\n3,4\n"]))
        mode.write("lists.txt", lists)
    printed = in_both(kernel, cluster, """
        let g = load_from("e.csv", #{fragments: 3}).sssp("7");
        print([g, g.vertex("x"), g.has_vertex(7), g.edges().head(3), g.vertices().tail(3)]);
        print([g.vertices().sum("sssp"), g.to_table().get("99")]);
        print(g.to_dataframe(["e.src", "e.data"])[-1]);
        write(g.edges(), "edges/");
        let again = load_from("edges/*.parquet", #{distributed: true});
        print(again.degree().vertices().top(2, "degree"));
        let h = load_from("lists.txt", #{format: Fmt::Adjacency, directed: false, fragments: 2});
        print([h, h.triangles().vertices().sum("triangles")]);""")  # fmt: skip
    assert "so all ids are" in printed and "is missing on 1 edge" in printed


@pytest.mark.parametrize(
    "code",
    [
        'load_from("bad.txt", #{fragments: 2})',
        "load_from(#{edges: [[1, 2, 1], [9, 8, -1]], fragments: 2}).sssp(1)",
        'load_from(#{edges: [[1, 2]], fragments: 2}).pagerank(#{weight: "km"})',
        'load_from(#{edges: [[1, 2]], fragments: 2}).to_numpy("v.rank")',
        "to_json([load_from([[1, 2]], #{fragments: 2})])",
        "vertex_app(|v, m| 1 / (v.id - 8)).call(load_from(#{edges: [[9, 8]], fragments: 2}))",
    ],
)
def test_errors_are_those_of_one_machine(rhaisin, kernel, cluster, code):
    for mode in (rhaisin, cluster):
        mode.write("bad.txt", "100000 200000\n" * 30000 + "1 2 3 4 5\n")
    here = kernel.run(code)
    assert here.error and seen(cluster.answer(code)) == seen(here)


def test_an_empty_graph_and_more_fragments_than_vertices(kernel, cluster):
    in_both(kernel, cluster, """for edges in [[], [[1, 1]]] {
        let g = load_from(#{edges: edges, fragments: 5}).pagerank().lcc();
        let emptied = vertex_app(|v, m| v.remove_vertex(v.id)).call(g);
        print([g, list(emptied.vertices()), list(g.vertices())]);
    }""")  # fmt: skip


def test_another_app_fetches_the_graph_with_a_note(rhaisin, cluster):
    code = f"""{load(SAMPLES["directed-text"])} g = g.bfs(SOURCE);
        print([list(g.scc().vertices()), g.neighbors(SOURCE), list(g.reverse().edges())]);"""
    answer = cluster.answer(code)
    note = "note: `scc` does not run on a cluster, so the graph is brought to this machine\n"
    assert answer.printed == note + rhaisin.run(code)
    assert "on the cluster, in 3 fragments" in cluster.kernel.run("g").result


def test_an_app_that_cannot_be_sent_says_why(cluster):
    answer = cluster.answer("""let g = load_from(#{edges: [[1, 2], [2, 3]], fragments: 2});
        let app = vertex_app(|v, m| { v.value = g.has_edge(1, v.id); v.vote_to_halt(); });
        app.call(g).to_numpy()""")
    assert answer.result == "[false, true, false]"
    assert "cannot take a value of type PropertyGraph" in answer.printed
    assert "brought to this machine" in answer.printed


def test_what_cannot_be_distributed_says_why(cluster):
    cluster.write("g.dot", "digraph { a -> b }")
    assert "is read in parts" in cluster.error('load_from("g.dot", #{distributed: true})')
    assert cluster.value('load_from("g.dot").num_edges') == 1


def test_a_graph_that_cannot_fit_this_machine_is_refused(rhaisin):
    rhaisin.env |= {"PYSPARK_PYTHON": sys.executable}
    code = """init(#{mode: WorkMode::CLUSTER});
        let ring = parallelize(0..1000000).map_values(|v| [v, (v + 1) % 1000000]);
        let g = load_from(ring, #{distributed: true});
        print(g.num_edges);
        g.scc()"""
    result = rhaisin.call("--max-memory=40MB", stdin=code)
    assert result.stdout == "1000000\n"
    assert "`scc` does not run on a cluster, and the graph needs about" in result.stderr
