"""Reducers that are read as aggregates, against Python and against the interpreter."""

import json
import math
import random
import statistics

import pytest
from conftest import literal
from differential import SEEDS, compare_all_ways, shown

ROWS = 6000
SETUP = f"""fn average(rows, name) {{ rows.sum(name) * 1.0 / rows.len() }}
    fn double(r) {{ 2 * r.n }}
    fn share(r, rows) {{ r.n -= rows.sum("n"); r.n }}
    let t = parallelize(0..{ROWS}).map_values(|i| #{{
        k: `key ${{i * 7 % 13}}`, wide: i * 11 % 4001, n: i * 31 % 101 - 50,
        x: (i * 17 % 997) * 1e-3 * 10.0 ** (i % 9), gap: if i % 5 != 0 {{ i % 17 }},
    }});"""


def rows():
    return [
        {
            "k": f"key {i * 7 % 13}",
            "wide": i * 11 % 4001,
            "n": i * 31 % 101 - 50,
            "x": (i * 17 % 997) * 1e-3 * 10.0 ** (i % 9),
            "gap": i % 17 if i % 5 else None,
        }
        for i in range(ROWS)
    ]


def groups(key):
    found = {}
    for row in rows():
        found.setdefault(row[key], []).append(row)
    return list(found.values())


def cells(group, name):
    return [row[name] for row in group if row[name] is not None]


AGGREGATED = {
    'rs.sum("n") - rs.len()': lambda g: sum(cells(g, "n")) - len(g),
    'rs.sum("x")': lambda g: math.fsum(cells(g, "x")),
    'rs.mean("gap")': lambda g: statistics.fmean(cells(g, "gap")) if cells(g, "gap") else None,
    'rs.median("x")': lambda g: statistics.median(cells(g, "x")),
    '[rs.min("k"), rs.max("gap"), rs[0].n, rs[-1].n]': lambda g: [
        min(cells(g, "k")),
        max(cells(g, "gap"), default=None),
        g[0]["n"],
        g[-1]["n"],
    ],
    '{ let low = rs.min("n"); let high = rs.max("n"); high - low }': lambda g: (
        max(cells(g, "n")) - min(cells(g, "n"))
    ),
    'if rs.len() > 1 { rs.sum("n") } else { "alone" }': lambda g: (
        sum(cells(g, "n")) if len(g) > 1 else "alone"
    ),
    'average(rs, "n")': lambda g: statistics.fmean(cells(g, "n")),
    "rs.filter(|r| r.n > 0).map(|r| r.x * r.n).sum()": lambda g: math.fsum(
        row["x"] * row["n"] for row in g if row["n"] > 0
    ),
    "rs.map(double).filter(|n| n % 3 == 0).len()": lambda g: sum(r["n"] % 3 == 0 for r in g),
    '{ let first = rs[0]; first.n += rs.sum("n"); [first.n, first.k, rs[0].n] }': lambda g: [
        g[0]["n"] + sum(cells(g, "n")),
        g[0]["k"],
        g[0]["n"],
    ],
    "share(rs[-1], rs)": lambda g: g[-1]["n"] - sum(cells(g, "n")),
    'rs.top(2, "n").map(|r| r.x)': lambda g: [
        row["x"] for row in sorted(g, key=lambda row: -row["n"])[:2]
    ],
}


def graph(expression, key):
    return f'Graph("t").reduce(|rs| #{{key: rs[0].{key}, v: {expression}}}, "{key}")'


@pytest.mark.parametrize("key", ["k", "wide"])
def test_summaries_have_the_bits_of_an_exact_reference(anywhere, key):
    every = "[" + ", ".join(AGGREGATED) + "]"
    expected = [
        {"key": group[0][key], "v": [summary(group) for summary in AGGREGATED.values()]}
        for group in groups(key)
    ]
    assert anywhere.value(f"{SETUP}\n{graph(every, key)}.run(t)") == expected


@pytest.mark.parametrize("expression", AGGREGATED)
def test_explain_names_the_aggregates(rhaisin, expression):
    plan = rhaisin.value(f"{SETUP}\nexplain({graph(expression, 'k')})")
    assert "aggregates rows[0].k, rows" in plan


@pytest.mark.parametrize(
    "expression",
    [
        "{ let s = 0; for r in rs { s += r.n; } s }",
        '{ let m = rs.mean("n"); rs.map(|r| r.n - m).max() }',
        "rs[1].n",
        "{ print(rs.len()); 1 }",
    ],
)
def test_explain_says_what_prevents_an_aggregate(rhaisin, expression):
    plan = rhaisin.value(f"{SETUP}\nexplain({graph(expression, 'k')})")
    assert "gathers each key's rows, as " in plan


def test_a_summary_in_a_branch_that_is_not_taken_cannot_fail(anywhere):
    data = [{"k": 1, "v": "a"}, {"k": 2, "v": 3}, {"k": 2, "v": 4}]
    reducer = '|rs| #{s: if rs[0].k == 2 { rs.sum("v") + rs.map(|r| 12 / (r.k - 1)).sum() }}'
    code = f'Graph("t").reduce({reducer}, "k").run({literal(data)})'
    assert anywhere.value(code) == [{"s": None}, {"s": 31}]


def test_a_failed_summary_names_its_group_with_a_whole_row(anywhere):
    data = [{"k": 1, "v": 1, "other": "x"}, {"k": 2, "v": "a", "other": "y"}]
    code = f'Graph("t").reduce(|rs| #{{s: rs.sum("v")}}, "k").run({literal(data)})'
    assert 'key 2, with 1 row starting at #{k: 2, v: "a", other: "y"}' in anywhere.error(code)


@pytest.mark.parametrize("flags", [[], ["--memory=4MB"], ["--threads=3"]])
def test_keys_that_hardly_repeat_keep_their_order(rhaisin, flags):
    """Past some number of such keys, a thread stops aggregating by itself."""
    count = 600_000
    code = f"""let t = parallelize(0..{count}).map_values(|i| #{{k: i * 7919 % 590001, i: i}});
        let sums = Graph("t").reduce(|rs| #{{i: rs[0].i, n: rs.len(), s: rs.sum("i")}}, "k");
        let found = sums.run(t);
        let wrong = parallelize(found).filter(|i, r| {{
            if i + 590001 < {count} {{ r != #{{i: i, n: 2, s: 2 * i + 590001}} }}
            else {{ r != #{{i: i, n: 1, s: i}} }}
        }});
        [found.len(), wrong.count()]"""
    assert rhaisin.value(code, *flags) == [590001, 0]


def test_one_key_may_have_more_rows_than_fit_in_memory(rhaisin):
    code = """let t = parallelize(0..1500000)
            .map_values(|i| #{k: 1, s: `a text that is long ${i}`, i: i});
        Graph("t").reduce(|rs| #{last: rs[-1].s, sum: rs.sum("i")}, "k").run(t)"""
    expected = [{"last": "a text that is long 1499999", "sum": sum(range(1500000))}]
    assert rhaisin.value(code, "--memory=4MB", "--max-memory=60MB") == expected


def random_reducer(rng):
    def view(depth):
        if depth == 0 or rng.random() < 0.5:
            return "rs"
        test = rng.choice(["r.n > 0", "r.x < 2.5", "r.b", 'r.s == "a"', "r.n != ()", "6 / r.n > 1"])
        return f"{view(depth - 1)}.filter(|r| {test})"

    def summary():
        name, field = rng.choice(["sum", "mean", "median", "min", "max"]), rng.choice("nnxxsb")
        mapped = rng.choice(
            ["r.n * 2", "r.x + r.n", "r.n ?? 0", "if r.b { r.x }", "r.s", "c * r.n"]
        )
        return view(2) + rng.choice(
            [f'.{name}("{field}")', f".map(|r| {mapped}).{name}()"] * 3
            + [".len()", f"[0].{field}", f"[-1].{field}", "[0]", f'.top(2, "{field}")']
        )

    def expression(depth):
        if depth == 0:
            return summary()
        a, b = expression(depth - 1), summary()
        forms = [f"({a}) + {b}", f"[{a}, {b}]", f"{{ let y = {a}; [{b}, y] }}", f"({a}) ?? {b}"]
        forms.append(f"{{ let row = {view(1)}[0]; row.n = {a}; [row, {b}] }}")
        return rng.choice([*forms, f"if rs.len() % 2 == 0 {{ {a} }} else {{ {b} }}", a, a])

    return f"|rs| #{{k: rs[0].k, v: {expression(rng.randrange(3))}}}"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_reducers_give_the_interpreters_results_and_errors(rhaisin, seed):
    rng = random.Random(seed)

    def table(odd):
        def cell(usual):
            return rng.choice(odd if odd and rng.random() < 0.1 else usual)

        columns = {"n": [1, -2, 7, 3], "x": [0.1, -0.0, 1e16, 3.0], "s": "ab", "b": [True, False]}
        return [
            {"k": rng.choice([1, 1.0, 2, "z", None])} | {n: cell(u) for n, u in columns.items()}
            for _ in range(150)
        ]

    tables = [table(odd) for odd in ([], [None], [None, 0, 2**62, 1.5, "a"])]
    reducers = [random_reducer(rng) for _ in range(120)]
    graphs = [f'Graph("t").reduce({reducer}, "k")' for reducer in reducers]
    cases = [f"for t in inputs {{ {shown(f'to_json({graph}.run(t))')} }}" for graph in graphs]
    compare_all_ways(rhaisin, f"let c = 3; let inputs = {literal(tables)};", cases)
    plans = rhaisin.value(f"let c = 3;\n[{', '.join(f'explain({graph})' for graph in graphs)}]")
    # Otherwise the gathering of rows would only be compared with itself.
    assert sum("aggregates" in plan for plan in plans) > 0.8 * len(plans)


def test_every_kind_of_summary_adds_floats_alike(anywhere):
    numbers = [1e16, 1.0, -1e16, 0.1, 0.2, 0.3] * 50
    found = anywhere.value(f"""let xs = {json.dumps(numbers)}; let rows = xs.map(|x| #{{x: x}});
        let reduced = Graph("t").reduce(|rs| #{{m: rs.mean("x")}}, []).run(rows);
        [xs.mean(), describe(rows)[0].mean, reduced[0].m, describe(rows)[0].std]""")
    assert found[:3] == [math.fsum(numbers) / len(numbers)] * 3
    assert found[3] == pytest.approx(statistics.stdev(numbers), rel=1e-15)


def test_the_order_of_columns_is_the_same_in_every_tier(anywhere):
    anywhere.run("""let f = |v| if v == 1 { #{b: 1, a: 2} } else { #{a: 1, b: 2} };
        write_json(parallelize(0..3).map_values(f), "table.json");
        Graph("t").map(f).run(0..3, #{output: "graph.json"});""")
    for name in ("table.json", "graph.json"):
        lines = (anywhere.folder / name).read_text().splitlines()
        assert lines == ['{"b":2,"a":1}', '{"b":1,"a":2}', '{"b":2,"a":1}']
