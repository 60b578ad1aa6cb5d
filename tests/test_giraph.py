"""Java apps and formats from a jar, beside the built-in ones."""

import json
import os
import random
import signal
import subprocess
import zipfile

import psutil
import pytest
from conftest import ROOT, Rhaisin
from spark import descendants, has_ended, wait_until

# As a fat jar has them: a class under one of our names, and one that uses what we lack.
BUNDLED = {
    "org/apache/hadoop/io/NullWritable.java": "package org.apache.hadoop.io; class NullWritable {}",
    "org/apache/giraph/Absent.java": "package org.apache.giraph; public class Absent {}",
    "Needy.java": """public class Needy extends com.example.Faulty {
        public void preSuperstep() { new org.apache.giraph.Absent(); } }""",
}


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The jar, and the cache folder in which the host has been compiled."""
    rhaisin = Rhaisin(tmp_path_factory.mktemp("java"))
    cache = rhaisin.env["XDG_CACHE_HOME"] = str(rhaisin.folder / "cache")
    path, classes = rhaisin.call("giraph-classpath").stdout.strip(), rhaisin.folder / "classes"
    for sources in [
        ROOT.glob("tests/java/**/*.java"),
        map(rhaisin.write, BUNDLED, BUNDLED.values()),
    ]:
        subprocess.run(["javac", "-cp", f"{path}:{classes}", "-d", classes, *sources], check=True)
    with zipfile.ZipFile(rhaisin.folder / "apps.jar", "w") as jar:
        for file in set(classes.rglob("*.class")) - set(classes.rglob("Absent.class")):
            jar.write(file, file.relative_to(classes))
    return rhaisin.folder / "apps.jar", cache


@pytest.fixture
def java(rhaisin, built):
    rhaisin.write("apps.jar", built[0].read_bytes())
    rhaisin.env["XDG_CACHE_HOME"] = built[1]
    draw = random.Random(1)
    edges = ((draw.randrange(280), draw.randrange(300), draw.randrange(1, 9)) for _ in range(700))
    rhaisin.write("g.v", "".join(f"{n} {n % 7}\n" for n in range(310)))
    rhaisin.write("g.e", "".join("{} {} {}\n".format(*edge) for edge in edges))
    return rhaisin


SETUP = """add_lib("apps.jar");
    fn app(name) { load_app(`giraph:com.example.${name}`) }
    let g = load_from(#{vertices: "g.v", edges: "g.e"});
    let stock = "org.apache.giraph.combiner.";
"""


def test_formats_read_what_the_built_in_ones_do(java):
    java.write("g.e", "\ufeff\r\n" + (java.folder / "g.e").read_text().replace("\n", "\r\n\r\n"))
    ours, theirs = java.value(f"""{SETUP}
        let loaded = load_from(#{{vertices: "g.v", vformat: "giraph:com.example.Formats.Vertices",
                                  edges: "g.e", eformat: "giraph:com.example.Formats$Edges"}});
        let all = ["v.id", "v.data", "e.src", "e.dst", "e.data"];
        [g, loaded].map(|graph| all.map(|selector| graph.to_numpy(selector)))""")
    assert theirs == ours
    assert [len(column) for column in ours] == [310, 310, 700, 700, 700]


@pytest.mark.parametrize(
    ("directed", "options"),
    [
        ("true", ""),
        ("false", 'combiner: stock + "MinimumDoubleMessageCombiner"'),
    ],
)
def test_shortest_paths_and_an_app_after_it(java, directed, options):
    ours, theirs, later = java.value(f"""{SETUP}
        g = load_from(#{{vertices: "g.v", edges: "g.e", directed: {directed}}});
        let result = app("ShortestPaths").call(g, #{{sourceId: 6, {options}}});
        [g.sssp(6).to_numpy(), result.to_numpy("v.data"), result.wcc().to_numpy("v.ShortestPaths")]
    """)
    assert theirs == later == ours
    assert 200 < sum(distance is not None for distance in ours) < 310


RANK = """app("PageRank").call(g, #{master: "com.example.PageRank.Master", rounds: 7, damping: 0.7,
    worker_context: "com.example.PageRank.Context", into: "rank", "giraph.logLevel": "info"})"""


def test_a_master_aggregators_and_a_worker_context(java):
    code = f"""{SETUP} let ranked = {RANK};
        [ranked.to_numpy("v.rank"), ranked.report, g.pagerank(0.7, 7).to_numpy()]"""
    ranks, report, expected = java.value(code, "--threads=3")
    assert ranks == pytest.approx(expected, rel=1e-12)
    assert (report["supersteps"], report["calls"]) == (8, 8 * 310)
    assert java.value(code, "--threads=1")[0] == ranks
    shown = java.call(stdin=f"{SETUP} {RANK};")
    assert shown.stdout == "ranked in 8 supersteps\n"
    assert shown.stderr == "INFO com.example.PageRank$Context: with 0.7\n"


def test_a_users_writable_goes_from_a_format_through_an_app_to_a_format(java):
    java.write("towns.txt", "*Åre Bø\nBø Cork Åre\nCork\nDover Cork\n")
    assert java.value(f"""{SETUP}
        let towns = load_from("towns.txt", #{{format: "giraph:com.example.Route.Input"}});
        app("Route.Extend").call(towns).save_to("towns.graph");
        towns = load_from("towns.graph");
        let conf = #{{arrow: "→"}};
        towns.save_to("out.txt", #{{format: "giraph:com.example.Route.Output", conf: conf}});
        towns.to_numpy()""") == ["2 stops", "3 stops", "0 stops", "1 stops"]
    assert (java.folder / "out.txt").read_text() == "Åre→Bø\nÅre→Bø→Cork\n\nÅre\n"


def test_a_format_of_any_types_takes_those_of_the_graph(java):
    java.run(f"""{SETUP} load_from(#{{edges: [["a", "b", 0.5]], directed: false}})
        .save_to(`file://{java.folder}/out`, #{{format: "giraph:com.example.Formats.Arrows"}});""")
    assert (java.folder / "out").read_text() == "a -0.5-> b\nb -0.5-> a\n"


def test_a_missing_value_is_noted_when_java_writes_it(java):
    save = 'g.sssp(6).save_to("out", #{format: "giraph:com.example.Formats.Arrows"});'
    assert "where `v.sssp` is that" in java.call(stdin=SETUP + save).stderr


def test_an_option_that_is_never_read_is_noted(java):
    shown = java.call(stdin=SETUP + 'app("ShortestPaths").call(g, #{source: 6, max_round: 1});')
    assert (
        shown.stderr == "note: the Java code never read the option `source`; it read `sourceId`\n"
    )


FAULTS = {
    'app("ShortestPath")': ["no jar has the class", "nearest are com.example.ShortestPaths"],
    'load_app("giraph:Route")': ["nearest are com.example.Route,"],
    'load_app("com.example.Faulty")': ['"giraph:com.example.Faulty"'],
    'app("ShortestPaths").call(g, #{sourceId: 6, combiner: stock + "SimpleSumMessageCombiner"})': [
        "the combiner takes org.apache.hadoop.io.IntWritable"
    ],
    'app("Route")': ["com.example.Route is not a computation"],
    'load_app("giraph:Needy").call(g)': ["API lacks the class org.apache.giraph.Absent", "Needy"],
    'app("Faulty").call(g, #{fault: "throw"})': [
        "superstep 0: vertex 2: java.lang.ArithmeticException: / by zero",
        "at com.example.Faulty.divide(Faulty.java:",
        "at com.example.Faulty.compute(Faulty.java:",
    ],
    'app("Faulty").call(g, #{fault: "aggregate"})': ['"total" is not registered', "`master`"],
    'app("Faulty").call(g, #{fault: "exit"})': ["Java ended early", "3"],
    'app("Faulty").call(g.pagerank())': ["does not fit the Java type", "IntWritable", "`value`"],
    'app("Faulty").call(load_from(#{vertices: [1 << 40]}))': ["vertex id 1099511627776 does not"],
    'app("Faulty").call(load_from(#{vertices: ["a"]}))': ['vertex id "a" does not fit'],
    'app("ShortestPaths").call(g, #{sourceId: "six"})': ["`sourceId` must be a long"],
    'app("PageRank").call(g)': ["`worker_context`"],
    'app("PageRank").call(g, #{worker_context: "com.example.PageRank.Context"})': ["`master`"],
    'load_from(#{edges: "g.v", eformat: "giraph:com.example.Formats.Edges"})': ["g.v: line 1: "],
    'g.save_to("g.v", #{format: "giraph:com.example.Route.Output"})': ["does not fit"],
    'g.save_to("g.jar"); add_lib("g.jar")': ["a `.jar` is a zip file"],
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_named(java, code):
    error = java.error(SETUP + code)
    assert [part for part in FAULTS[code] if part not in error] == [], error
    assert (java.folder / "g.v").read_text().startswith("0 0\n")


def test_only_a_class_needs_a_jdk(java):
    java.env |= {"PATH": "", "JAVA_HOME": ""}
    assert java.value(SETUP + "g.num_edges") == 700
    assert "install a JDK" in java.error(SETUP + 'app("Faulty")')


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_jvm_outlives_its_cell(java, stop):
    code = SETUP + 'let f = app("Faulty"); print("checked"); f.call(g, #{fault: "loop"})'
    with java.start("-e", code) as process:
        process.stdout.readline()
        [jvm] = wait_until(lambda: descendants(psutil.Process(process.pid), "giraph.Main"))
        wait_until(lambda: sum(jvm.cpu_times()[:2]) > 1)
        os.kill(process.pid, stop)
    assert process.returncode == {signal.SIGINT: 130}.get(stop, -stop)
    wait_until(lambda: has_ended(jvm))


def test_reducers_broadcasts_and_counters(java):
    values, report = java.value(f"""{SETUP}
        let centred = app("Centring").call(g, #{{master: "com.example.Centring.Master"}});
        [centred.to_numpy(), centred.report]""")
    mean = sum(n % 7 for n in range(310)) / 310
    assert values == pytest.approx([n % 7 - mean for n in range(310)])
    counters = {"Side": {"ABOVE": sum(value > 0 for value in values)}, "seen": {"vertices": 310}}
    assert report == {"greatest": max(values), "supersteps": 2, "counters": counters}


def mutated(java, options, graph="g"):
    """The values by id, the edges, whether they are directed, and the notes."""
    result = java.call(
        stdin=f"""{SETUP} let changed = app("Mutating").call({graph}, #{{value: false, {options}}});
        print(to_json([list(changed.vertices()).map(|v| [v.id, v.Mutating]),
            list(changed.edges()).map(|e| [e.src, e.dst, e.weight]), changed.directed]));"""
    )
    assert result.returncode == 0, result.stderr
    values, edges, directed = json.loads(result.stdout)
    return dict(values), sorted(edges), directed, result.stderr


def test_the_result_keeps_the_changes(java):
    edges = sorted([*map(int, line.split())] for line in (java.folder / "g.e").open())
    zeros, doubled = dict.fromkeys(range(310), 0), [[a, b, 2 * w] for a, b, w in edges]
    assert mutated(java, 'way: "turn"') == (zeros, sorted([b, a, w] for a, b, w in edges), True, "")
    assert mutated(java, 'way: "odd"')[:2] == (
        {-n if n % 2 else n: n % 2 * 100 for n in range(310)},
        [edge for edge in edges if edge[0] % 2 == edge[1] % 2 == 0],
    )
    assert mutated(java, 'way: "mail"')[:2] == (zeros | {-1: 155, -2: 155}, edges)
    assert mutated(java, 'way: "mail", "giraph.vertex.resolver.create.on.msgs": false')[0] == zeros
    assert mutated(java, 'way: "own", keep_changes: true') == (zeros, doubled, True, "")
    twice = sorted([a, b, 7] for a, b, _ in edges * 2)
    assert mutated(java, 'way: "twice", keep_changes: true')[1] == twice
    _, kept, _, note = mutated(java, 'way: "own"')
    assert (kept, "`keep_changes: true`" in note) == (edges, True)

    both = 'load_from(#{vertices: "g.v", edges: "g.e", directed: false})'
    assert mutated(java, 'way: "own", keep_changes: true', both) == (zeros, doubled, False, "")
    _, upward, directed, note = mutated(java, 'way: "up", keep_changes: true', both)
    assert (upward, directed) == (sorted([*sorted([a, b]), w] for a, b, w in edges), True)
    assert "at one end only" in note
