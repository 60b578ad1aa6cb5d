"""What a script sees on Spark, beside what it sees on one machine."""

import json
import random
import re

import pytest

MODULE = """const OFFSET = 7;
export const SCALE = 100;
private fn shifted(x) { x + global::OFFSET }
fn doubled(x) { 2 * shifted(x) }
fn inverse(x) { 1 / x }
print("imported");"""

SCRIPTS = {
    "floats": """
        let t = parallelize(0..30000, #{partition: 3}).filter(|k, v| v % 7 > 1);
        t = t.map_values(|v| 1.0 / v);
        let add = |a, b| a + b;
        print([t.reduce(add), t.aggregate(0.0, add, add), t.describe()]);
        print(list(t.map_reduce(|k, v| [[k % 5, v]], add)));
        print(list(Graph("t").fold(add, 0.0, add).run(t)));
        print(list(t.sample(0.001, 5)));""",
    "many floats": """
        let t = parallelize(0..400000).filter(|k, v| v % 7 > 1).map_values(|v| 1.0 / v);
        let add = |a, b| a + b;
        print([t.reduce(add), list(t.map_reduce(|k, v| [[k % 5, v]], add))]);
        print(list(t.map_reduce(|k, v| if k % 9999 == 0 { [[k % 2, `${k} `]] }, add)));
        print(list(t.map_reduce(|k, v| [[0, if k < 300000 { 1 } else { v }]], add)));
        // The two partitions meet within a morsel, near the middle.
        print(list(t.map_reduce(|k, v| if k > 200000 && k % 499 == 0 { [[0, `${k} `]] }, add)));
        print(list(t.map_reduce(|k, v| [[0, if k in 200000..201000 { v } else { 1 }]], add)));
        print(list(Graph("t").fold(add, 0.0, add).run(t)));
        try { t.aggregate(0, |n, v| if v < 1.0 / 200001 { throw v } else { n }, add); }
        catch (first) { print(first); }""",
    "captures": r"""
        import "m" as m;
        const STEP = 5;
        const UNFIT = timestamp();
        fn stepped(x) { x + global::STEP }
        let factor = 3; let scaled = |x| x * factor; let pattern = regex(`\d`); let span = 1..3;
        let names = parallelize(["a1", "b"]); let rows = Graph("t").run([#{z: 1, a: 2}]);
        let mixed = #{f: scaled, g: Fn("stepped").curry(1)};
        print(parallelize(0..2).map_values(|v| #{
            z: scaled.call(v) + stepped(v) + m::doubled(v) + m::SCALE,
            y: [v in span, pattern.is_match(names.get(v)), rows[0], call(mixed.g)],
            x: switch v { 0 => "none", _ => eval("v + 1") },
            w: parallelize([v, 2]).reduce(|a, b| a + b),
        }).collect());""",
    "prints": """
        let t = parallelize(0..6).map_values(|v| { print(`map ${v}`); eprint(v); v });
        t.reduce(|a, b| { print(`${a} + ${b}`); a + b });
        t.map_reduce(|k, v| [[v % 2, v]], |a, b| { print(b); a + b });
        Graph("t").map(|v| #{k: v % 2}).reduce(|rows| { print(rows); () }, "k").run(t);""",
    "catches": """
        let t = parallelize(0..9);
        try { t.map_values(|v| if v > 2 { throw #{at: v} }); } catch (thrown) { print(thrown); }
        try { t.map_values(|v| [1][v]); } catch (error) { print([error.error, error.message]); }""",
    "fields": """
        let t = parallelize(0..9000).map_values(|v| if v < 8999 { #{a: v} } else { #{late: v} });
        print(t.filter(|k, v| v.late != ()).count());
        print(t.filter(|k, v| v.lat != ()).count());
        print(list(Graph("t").sort("late", true).limit(1).run(t)));""",
    "large writes": """
        let t = parallelize(0..40000).save_as("t", "n");
        t.put_all(parallelize(0..50000).filter(|k, v| k % 2 == 0).map_values(|v| -v));
        t.put(1, "one"); t.delete(39999);
        print([t.count(), t.take(4), t.get(49998), t.collect()[-1]]);
        print(parallelize(t.collect()).get(2));
        display(t.join(t, |a, b| a == b));""",
    "ranges": """
        let t = parallelize(-5000..=5000);
        print([t.get(9999), t.union(parallelize(0..20000)).get(10001), t.join(t, "max").first()]);
        t.delete(4096);
        print([t.reduce(|a, b| a + b), list(parallelize(5..5)), t.save_as("t", "n").get(4097)]);""",
    "graphs": """
        let edges = parallelize(0..9).map_values(|v| #{src: v, dst: (v + 3) % 9});
        print(load_from(#{edges: edges}).wcc().to_table("v.data").map_values(|v| -v).collect());""",
    "files": """
        print(read_csv("part*.csv").collect());
        let rows = read_json("rows.jsonl", #{key: "id"});
        print([rows.count(), rows.first(), read_lines("rows.jsonl").get(2999)]);
        write_parquet(rows, "out.parquet"); write_csv(read_parquet("out.parquet"), "out.csv.gz");
        print(read_csv("out.csv.gz").take(2));
        let lines = read_lines("rows.jsonl");
        lines.put(5000, "new");
        print(list(lines.save_as("lines", "n").filter(|k, v| k % 1000 == 0)));""",
}

FAULTS = {
    "in a module": 'import "m" as m; parallelize([1, 0]).map_values(|v| m::inverse(v))',
    "the first of many": "fn f(v) { v.nope() } parallelize(0..9000).map_values(|v| f(v))",
    "a late line": 'read_json("broken.jsonl")',
    "a repeated key": 'read_json("rows.jsonl", #{key: "group"})',
    "a missing column": 'Graph("t").sort("x").run("rows.jsonl")',
    "no folder": 'write_csv([1], "nowhere/out.csv")',
}


def with_files(mode):
    ids = random.Random(1).sample(range(10**6), 3000)
    lines = [json.dumps({"id": id, "group": id % 9, "text": f"é{id}"}) + "\n" for id in ids]
    mode.write("m.rhai", MODULE)
    mode.write("rows.jsonl", "".join(lines))
    mode.write("broken.jsonl", "".join([*lines[:2500], "{oops\n", *lines]))
    mode.write("part1.csv", "n,code\n1,5\n\n,\n2,6\n")
    mode.write("part2.csv", "n,code\n2.5,7\n3,oops\n")
    return mode


def unnumbered(text):
    """The kernels have made different numbers of cells and of tables."""
    return re.sub(r"(In ?\[|cell |_)\d+", r"\1", text)


def seen(answer):
    streams = {"stdout": "", "stderr": ""}
    for stream in answer.of("stream"):
        streams[stream["name"]] += stream["text"]
    shown = [output["data"]["text/plain"] for output in answer.of("display_data")]
    return unnumbered(json.dumps([streams, shown, answer.reply.get("traceback")], indent=1))


@pytest.mark.parametrize("name", SCRIPTS | FAULTS)
def test_both_modes_show_the_same(rhaisin, kernel, cluster, name):
    code = (SCRIPTS | FAULTS)[name]
    with_files(rhaisin)
    here, there = kernel.run(code), with_files(cluster).answer(code)
    assert here.reply["status"] == ("error" if name in FAULTS else "ok"), seen(here)
    assert seen(there) == seen(here)


def test_functions_come_from_the_cells_that_defined_them_last(cluster):
    cluster.begin()
    run = cluster.kernel.run
    run("fn f(v) { 1 } fn g(v) { 10 / v } let old = |v| f(v) + g(v);")
    run("fn f(v) { 2 }")
    assert run("parallelize([5]).map_values(old).get(0)").result == "4"
    assert "fn g(v)" in "".join(run("parallelize([0]).map_values(old)").reply["traceback"])


def test_each_task_draws_other_random_numbers(cluster):
    drawn = cluster.value("parallelize(0..8).map_values(|v| random()).collect()")
    assert len({number for _, number in drawn}) == 8


def test_a_long_chain_of_operations(cluster):
    code = "let t = parallelize(0..4); for n in 0..40 { t = t.map_values(|v| v + 1); } list(t)"
    assert cluster.value(code) == [[n, n + 40] for n in range(4)]


def test_rows_stay_on_the_executors(cluster):
    """They take 120 MB. The peak also counts up to 25 MB of code and stacks on their first use."""

    def peak():
        status = open(f"/proc/{cluster.kernel.process.pid}/status").read()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) << 10

    cluster.begin()
    with open(f"/proc/{cluster.kernel.process.pid}/clear_refs", "w") as counters:
        counters.write("5")
    before = peak()
    answer = cluster.kernel.run("""
        let text = ""; text.pad(100000, "x");
        let t = parallelize(0..1200).map_values(|v| text + v);
        t = t.map(|k, v| [-k, v]).save_as("t", "n");
        display(t);
        t.take(2, true)""")
    assert answer.result == "[-1199, -1198]"
    assert peak() - before < 45e6


REFUSED = {
    "let at = timestamp(); parallelize([1]).map_values(|v| at.elapsed)": "cannot take a value",
    'parallelize([1]).map_values(|v| table("t", "n").count())': "open the table before",
    "parallelize([1]).map_values(|v| input())": "cannot ask for input",
    "let t = parallelize(0..101).map_values(|v| blob(1000000)); t.map_values(|v| t.count())": (
        "the limit on a cluster is 100 MB"
    ),
}


@pytest.mark.parametrize("code", REFUSED)
def test_what_cannot_travel_is_refused(cluster, code):
    assert REFUSED[code] in cluster.error(code)
