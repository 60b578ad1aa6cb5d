"""Ordinary closures on tables, beside Polars' native expressions and plain Rust."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from harness import BINARY, Timing, agree, heading, ms, peer, ratio, rhaisin, row

INTS = 10_000_000
RECORDS = 5_000_000
ROUNDS = 9

# Both sides make the same scattered numbers below this prime from the rows' numbers.
PRIME = 1_000_000_007
SCATTER = f"fn scatter(n) {{ (n * 48271 + 11) % {PRIME} * (n % 1000003 + 7) % {PRIME} }}"


def scatter(n: pl.Expr) -> pl.Expr:
    return (n * 48271 + 11) % PRIME * (n % 1000003 + 7) % PRIME


k, v = pl.col("k"), pl.col("v")
price, count, tax, city = pl.col("price"), pl.col("count"), pl.col("tax"), pl.col("city")


@dataclass
class Data:
    setup: str
    frames: Callable[[], list[pl.DataFrame]]


def numbered(rows: int) -> pl.DataFrame:
    return pl.select(k=pl.int_range(rows))


def ints() -> Data:
    setup = f"let t = parallelize(0..{INTS}).map_values(|n| scatter(n));"
    return Data(setup, lambda: [numbered(INTS).with_columns(v=scatter(k))])


def floats() -> Data:
    setup = f"let t = parallelize(0..{INTS}).map_values(|n| scatter(n) * 1e-9);"
    return Data(setup, lambda: [numbered(INTS).with_columns(v=scatter(k) * 1e-9)])


def records() -> Data:
    setup = f"""let t = parallelize(0..{RECORDS}).map_values(|n| {{
        let s = scatter(n); let city = `c${{s % 13}}`;
        #{{price: s % 1000 * 0.25, count: s % 9, tax: if s % 11 > 0 {{ s % 7 }}, city: city}}
    }});"""
    s = scatter(k)
    columns = {
        "price": s % 1000 * 0.25,
        "count": s % 9,
        "tax": pl.when(s % 11 > 0).then(s % 7),
        "city": "c" + (s % 13).cast(pl.String),
    }
    return Data(setup, lambda: [numbered(RECORDS).with_columns(**columns)])


def two_tables() -> Data:
    """About half of the keys of each are in the other."""
    setup = f"""let t = parallelize(0..{RECORDS}).map(|n, v| [2 * n + scatter(n) % 2, n]);
        let u = parallelize(0..{RECORDS}).map(|n, v| [2 * n + scatter(n) / 2 % 2, n]);"""
    keys = [2 * k + scatter(k) % 2, 2 * k + scatter(k) // 2 % 2]
    return Data(setup, lambda: [numbered(RECORDS).select(k=key, v=k) for key in keys])


def five_million() -> Data:
    setup = f"let t = parallelize(0..{RECORDS});"
    return Data(setup, lambda: [numbered(RECORDS).with_columns(v=k)])


@dataclass
class Case:
    name: str
    data: Callable[[], Data]
    closures: str
    polars: Callable[..., Any]
    # The number in a row of the result that is summed to check it.
    weigh: tuple[str, pl.Expr] = ("v", v)


def grouped(name: str, keys: int) -> Case:
    return Case(
        name,
        ints,
        f"t.map_reduce(|k, v| [[v % {keys}, v]], |a, b| a + b)",
        lambda t: t.group_by(k=v % keys).agg(v.sum()),
    )


TARGETS = [
    Case("`map_values`", ints, "t.map_values(|v| v * 2 + 1)", lambda t: t.select(k, v * 2 + 1)),
    Case("`filter`", ints, "t.filter(|k, v| v % 3 == 0)", lambda t: t.filter(v % 3 == 0)),
    Case("`reduce`", ints, "t.reduce(|a, b| a + b)", lambda t: t.select(v.sum()).item()),
    Case(
        "filter and compute on records",
        records,
        "t.filter(|k, r| r.price > 100.0 && r.count < 6).map_values(|r| r.price * r.count)",
        lambda t: t.lazy().filter(price > 100.0, count < 6).select(k, v=price * count).collect(),
    ),
    Case(
        "`join`",
        two_tables,
        "t.join(u, |a, b| a + b)",
        lambda t, u: t.join(u, on="k").select(k, v + pl.col("v_right")),
    ),
    Case(
        "`map` to new keys",
        five_million,
        f"t.map(|k, v| [k * 618033989 % {PRIME}, v])",
        lambda t: t.select(k * 618033989 % PRIME, v).sort("k"),
    ),
    grouped("`map_reduce` into 1,000 keys", 1000),
    grouped("`map_reduce` into 1 million keys", 1_000_000),
]

VARIATIONS = [
    Case("`v / 7 ^ 5`", ints, "t.map_values(|v| v / 7 ^ 5)", lambda t: t.select(k, v // 7 ^ 5)),
    Case(
        "a captured threshold",
        ints,
        "let limit = 500_000_000; t.filter(|k, v| v > limit)",
        lambda t: t.filter(v > 500_000_000),
    ),
    Case(
        "a helper function with a branch",
        ints,
        "t.map_values(|v| collatz(v))",
        lambda t: t.select(k, v=pl.when(v % 2 == 0).then(v // 2).otherwise(3 * v + 1)),
    ),
    Case(
        "`sqrt` of floats",
        floats,
        "t.map_values(|v| sqrt(v) * 0.5 + v)",
        lambda t: t.select(k, v.sqrt() * 0.5 + v),
    ),
    Case("`v ** 2` of floats", floats, "t.map_values(|v| v ** 2)", lambda t: t.select(k, v**2)),
    Case(
        "a column of booleans",
        floats,
        "t.map_values(|v| v > 0.5)",
        lambda t: t.select(k, v > 0.5),
        ("if v { 1 } else { 0 }", v),
    ),
    Case("`max` of floats", floats, "t.reduce(|a, b| max(a, b))", lambda t: t["v"].max()),
    Case(
        "`map_values`, `filter` and `reduce` in one statement",
        floats,
        "t.map_values(|v| sqrt(v)).filter(|k, v| v < 0.75).reduce(|a, b| max(a, b))",
        lambda t: t.lazy().select(v.sqrt()).filter(v < 0.75).select(v.max()).collect().item(),
    ),
    Case("a sum of floats", floats, "t.reduce(|a, b| a + b)", lambda t: t["v"].sum()),
    Case(
        "a sum of floats over 4 partitions",
        floats,
        "t.repartition(4).reduce(|a, b| a + b)",
        lambda t: t["v"].sum(),
    ),
    Case(
        "a sum of a field of floats",
        records,
        "t.map_values(|r| r.price).reduce(|a, b| a + b)",
        lambda t: t["price"].sum(),
    ),
    Case(
        "a sum of integers over 4 partitions",
        ints,
        "t.repartition(4).reduce(|a, b| a + b)",
        lambda t: t["v"].sum(),
    ),
    Case(
        "a field with gaps",
        records,
        "t.map_values(|r| r.price * (r.tax ?? 1))",
        lambda t: t.select(k, v=price * tax.fill_null(1)),
    ),
    Case(
        "a new field",
        records,
        "t.map_values(|r| { r.v = r.price * r.count; r })",
        lambda t: t.with_columns(v=price * count),
        ("v.v", v),
    ),
    Case(
        "a filter on a string",
        records,
        't.filter(|k, r| r.city == "c5")',
        lambda t: t.filter(city == "c5"),
        ("v.price", price),
    ),
    Case(
        "a sum and a count by a string",
        records,
        """t.map_reduce(|k, r| [[r.city, [r.price, 1]]], |a, b| [a[0] + b[0], a[1] + b[1]])
            .map(|city, v| [city.sub_string(1).parse_int(), v[0] / v[1]])""",
        lambda t: (
            t.group_by(city).agg(v=price.mean()).select(v, k=city.str.slice(1).cast(pl.Int64))
        ),
    ),
]

HELPERS = SCATTER + "fn collatz(n) { if n % 2 == 0 { n / 2 } else { 3 * n + 1 } }"


def beside_polars(case: Case) -> None:
    data, (weight, expression) = case.data(), case.weigh
    # The keys count too, so that no value can be under the wrong one.
    answer = f"""if type_of(result) in ["i64", "f64"] {{ result }} else {{
        result.map(|k, v| [k, (k % 7 + 1.0) * ({weight})]).reduce(|a, b| a + b)
    }}"""
    ours = rhaisin(HELPERS + data.setup, case.closures, answer, rounds=ROUNDS)

    def total(result: Any) -> Any:
        is_frame = isinstance(result, pl.DataFrame)
        return result.select(((k % 7 + 1.0) * expression).sum()).item() if is_frame else result

    frames = [frame.rechunk() for frame in data.frames()]
    compare(case.name, ours, "Polars", peer(lambda: case.polars(*frames), total, ROUNDS))


def compare(work: str, ours: Timing, name: str, theirs: Timing) -> None:
    agree(work, ours, theirs)
    row([work, ms(ours), name, ms(theirs), ratio(ours, theirs)])


def rust(work: str, rows: int) -> Timing:
    program = BINARY.parent / "examples/peer"
    return Timing(*json.loads(subprocess.check_output([program, work, str(rows)])))


LOOPS = {
    "loop": "|v| { let s = 0; for i in 0..100 { s += (v * i) % 7; } s }",
    "mandelbrot": """|pixel| {
        let cx = pixel % 1000 * 0.003 - 2.0; let cy = pixel / 1000 * 0.003 - 1.5;
        let x = 0.0; let y = 0.0; let rounds = 0;
        while rounds < 200 && x * x + y * y <= 4.0 {
            let next = x * x - y * y + cx; y = 2.0 * x * y + cy; x = next; rounds += 1;
        }
        rounds
    }""",
}
GETS = ["t.get(i).n", "t.get(i + 100_000).n"]
LOOP_ROWS = 1_000_000
SUM = "reduce(|a, b| a + b)"


def loop(name: str, threads: int | None = None) -> Timing:
    setup, work = f"let t = parallelize(0..{LOOP_ROWS});", f"t.map_values({LOOPS[name]})"
    return rhaisin(setup, work, f"result.{SUM}", threads, ROUNDS)


def scan() -> Timing:
    rhaisin("", f'parallelize(0..{INTS}).save_as("scanned", "bench"); 0', rounds=1)
    return rhaisin("", f'table("scanned", "bench").{SUM}', rounds=ROUNDS)


def look_ups() -> None:
    setup = "let t = parallelize(0..200_000).map_values(|n| #{n: n}); let r = t.collect();"
    far = "let s = 0; for i in 0..100_000 {{ s += {} + {}; }} s"
    indexed = rhaisin(setup, far.format("r[i][1].n", "r[i + 100_000][1].n"))
    compare("`r[i] + r[i + 100000]`", indexed, "`get`", rhaisin(setup, far.format(*GETS)))


def run() -> None:
    columns = ["Work", "Rhaisin", "Peer", "Its time", "Rhaisin ÷ peer"]
    heading("Tables", *columns)
    for case in TARGETS:
        beside_polars(case)
    for name in LOOPS:
        compare(name, loop(name), "Rust", rust(name, LOOP_ROWS))
    compare("sum of a persistent table", scan(), "heed", rust("scan", INTS))
    look_ups()

    heading("Variations", *columns)
    for case in VARIATIONS:
        beside_polars(case)

    heading("Threads", "Work", "1 thread", "2 threads", "1 ÷ 2 threads")
    for name in LOOPS:
        one, two = loop(name, 1), loop(name, 2)
        agree(name, one, two)
        row([name, ms(one), ms(two), ratio(one, two)])
