"""The group-by and join questions of db-benchmark in verbs and as a `Graph`, beside Polars."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
from harness import BINARY, DATA, agree, heading, ms, peak_bytes, peer, ratio, rhaisin, row

ROWS = 10_000_000
GROUPS = 100
ROUNDS = 3

v1, v2, v3 = pl.col("v1"), pl.col("v2"), pl.col("v3")


def labels(numbers: np.ndarray, width: int = 0) -> pl.Series:
    return "id" + pl.Series(numbers).cast(pl.String).str.zfill(width)


def saved(name: str, make: Callable[[], pl.DataFrame]) -> Path:
    path = DATA / f"{name}.csv"
    if not path.exists():
        make().write_csv(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def group_by_table() -> pl.DataFrame:
    draw = np.random.default_rng(1)

    def up_to(most: int) -> np.ndarray:
        return draw.integers(1, most + 1, ROWS)

    few, many = GROUPS, ROWS // GROUPS
    columns = {
        "id1": labels(up_to(few), 3),
        "id2": labels(up_to(few), 3),
        "id3": labels(up_to(many), 10),
        "id4": up_to(few),
        "id5": up_to(few),
        "id6": up_to(many),
        "v1": up_to(5),
        "v2": up_to(15),
        "v3": draw.uniform(0, 100, ROWS).round(6),
    }
    return pl.DataFrame(columns)


def join_table(rows: int, levels: int, side: int) -> pl.DataFrame:
    """A key column for each level. The two sides share nine in ten of each one's values."""
    draw, keys = np.random.default_rng([rows, side]), []
    for count in [ROWS // 1_000_000, ROWS // 1000, ROWS][:levels]:
        values = np.random.default_rng(count).permutation(count + count // 10) + 1
        own = values[side * (count // 10) :][:count]
        keys.append(draw.permutation(np.concatenate([own, draw.choice(own, rows - count)])))
    columns = {f"id{level + 1}": pl.Series(key) for level, key in enumerate(keys)}
    columns |= {f"id{level + 4}": labels(key) for level, key in enumerate(keys)}
    return pl.DataFrame(columns | {f"v{side + 1}": draw.uniform(0, 100, rows).round(6)})


@dataclass
class Question:
    name: str
    steps: str
    polars: Callable[..., pl.LazyFrame]
    # The columns whose sums check the answer.
    checked: list[str]
    verbs: str = ""


def reducing(keys: list[str], fields: str, before: str = "") -> str:
    firsts = "".join(f"{key}: rs[0].{key}, " for key in keys)
    names = ", ".join(f'"{key}"' for key in keys)
    return f"reduce(|rs| {{ {before} #{{{firsts}{fields}}} }}, [{names}])"


ALL_KEYS = [f"id{n}" for n in range(1, 7)]
GROUP_BYS = [
    Question(
        "sum by text, 100 groups",
        reducing(["id1"], 'v1: rs.sum("v1")'),
        lambda x: x.group_by("id1").agg(v1.sum()),
        ["v1"],
        'group_by("id1").sum("v1")',
    ),
    Question(
        "sum by two texts, 10,000 groups",
        reducing(["id1", "id2"], 'v1: rs.sum("v1")'),
        lambda x: x.group_by("id1", "id2").agg(v1.sum()),
        ["v1"],
        'group_by(["id1", "id2"]).sum("v1")',
    ),
    Question(
        "sum and mean by text, 100,000 groups",
        reducing(["id3"], 'v1: rs.sum("v1"), v3: rs.mean("v3")'),
        lambda x: x.group_by("id3").agg(v1.sum(), v3.mean()),
        ["v1", "v3"],
        'group_by("id3").summarize(|g| #{v1: g.sum("v1"), v3: g.mean("v3")})',
    ),
    Question(
        "three means, 100 groups",
        reducing(["id4"], 'v1: rs.mean("v1"), v2: rs.mean("v2"), v3: rs.mean("v3")'),
        lambda x: x.group_by("id4").agg(v1.mean(), v2.mean(), v3.mean()),
        ["v1", "v2", "v3"],
        'group_by("id4").mean(["v1", "v2", "v3"])',
    ),
    Question(
        "three sums, 100,000 groups",
        reducing(["id6"], 'v1: rs.sum("v1"), v2: rs.sum("v2"), v3: rs.sum("v3")'),
        lambda x: x.group_by("id6").agg(v1.sum(), v2.sum(), v3.sum()),
        ["v1", "v2", "v3"],
        'group_by("id6").sum(["v1", "v2", "v3"])',
    ),
    Question(
        "median and deviation, 10,000 groups",
        reducing(
            ["id4", "id5"],
            'median: rs.median("v3"), sd: sqrt(squares / (rs.len() - 1))',
            'let m = rs.mean("v3"); let squares = rs.map(|r| (r.v3 - m) ** 2).sum();',
        ),
        lambda x: x.group_by("id4", "id5").agg(median=v3.median(), sd=v3.std()),
        ["median", "sd"],
        'group_by(["id4", "id5"]).summarize(|g| #{median: g.median("v3"), sd: g.std("v3")})',
    ),
    Question(
        "a range by text, 100,000 groups",
        reducing(["id3"], 'range: rs.max("v1") - rs.min("v2")'),
        lambda x: x.group_by("id3").agg(range=v1.max() - v2.min()),
        ["range"],
        'group_by("id3").summarize(|g| #{range: g.max("v1") - g.min("v2")})',
    ),
    Question(
        "the largest two, 100,000 groups",
        'reduce(|rs| rs.top(2, "v3").map(|r| #{id6: r.id6, v3: r.v3}), "id6")',
        lambda x: x.group_by("id6").agg(v3.top_k(2)).explode("v3"),
        ["id6", "v3"],
        'group_by("id6").top(2, "v3").select(["id6", "v3"])',
    ),
    Question(
        "squared correlation, 10,000 groups",
        reducing(
            ["id2", "id4"],
            "r2: (xy - x * y) ** 2 / (xx - x * x) / (yy - y * y)",
            """let x = rs.mean("v1"); let y = rs.mean("v2");
            let xy = rs.map(|r| r.v1 * r.v2).mean();
            let xx = rs.map(|r| r.v1 * r.v1).mean(); let yy = rs.map(|r| r.v2 * r.v2).mean();""",
        ),
        lambda x: x.group_by("id2", "id4").agg(r2=pl.corr("v1", "v2") ** 2),
        ["r2"],
        'group_by(["id2", "id4"]).summarize(|g| #{r2: g.corr("v1", "v2") ** 2})',
    ),
    Question(
        "sum and count by six keys, 10 million groups",
        reducing(ALL_KEYS, 'v3: rs.sum("v3"), n: rs.len()'),
        lambda x: x.group_by(ALL_KEYS).agg(v3.sum(), n=pl.len()),
        ["v3", "n"],
        f'group_by({json.dumps(ALL_KEYS)}).summarize(|g| #{{v3: g.sum("v3"), n: g.len()}})',
    ),
]

# The same work as some of the above, written in other ways.
VARIATIONS = [
    Question(
        "a helper function",
        reducing(["id2"], 'v2: average(rs, "v2"), v3: average(rs, "v3")'),
        lambda x: x.group_by("id2").agg(v2.mean(), v3.mean()),
        ["v2", "v3"],
    ),
    Question(
        "`filter(..).map(..).sum()` and a branch",
        reducing(
            ["id5"],
            "s: if rs.len() > 9 { rs.filter(|r| r.v1 > 2).map(|r| r.v3 * r.v2).sum() } else { 0 }",
        ),
        lambda x: x.group_by("id5").agg(s=(v3 * v2).filter(v1 > 2).sum()),
        ["s"],
    ),
    Question(
        "a `for` loop over the rows",
        reducing(["id1"], "s: s", "let s = 0.0; for r in rs { s += r.v3; }"),
        lambda x: x.group_by("id1").agg(s=v3.sum()),
        ["s"],
    ),
    Question(
        "a median, 100 groups",
        reducing(["id1"], 'm: rs.median("v3")'),
        lambda x: x.group_by("id1").agg(m=v3.median()),
        ["m"],
    ),
    Question(
        "a filter on text, then a computed key",
        'filter(|r| r.id1 != "id007" && r.id2.ends_with("1"))'
        ".map(|r| { r.k = r.id6 * 1000003; r })." + reducing(["k"], 'most: rs.max("v3")'),
        lambda x: (
            x.filter(pl.col("id1") != "id007", pl.col("id2").str.ends_with("1"))
            .group_by(k=pl.col("id6") * 1000003)
            .agg(most=v3.max())
        ),
        ["k", "most"],
    ),
    Question(
        "the step `top`",
        'top(2, "v3", "id6")',
        lambda x: x.group_by("id6").agg(pl.all().top_k_by("v3", 2)).explode(pl.exclude("id6")),
        ["id6", "v3"],
    ),
]
HELPERS = "fn average(rows, column) { rows.sum(column).to_float() / rows.len() }"


def joining(name: str, key: str, strategy: str = "inner") -> Question:
    return Question(
        name,
        f'join("y", "{key}", "{strategy}")',
        lambda x, y: x.join(y, on=key, how=strategy),
        ["v1", "v2"],
        f'join(inputs.y, "{key}", "{strategy}")',
    )


# Each with the rows and the key columns of its right side.
JOINS = [
    (joining("10 rows on an integer", "id1"), ROWS // 1_000_000, 1),
    (joining("10,000 rows on an integer", "id2"), ROWS // 1000, 2),
    (joining("the same, as a left join", "id2", "left"), ROWS // 1000, 2),
    (joining("10,000 rows on text", "id5"), ROWS // 1000, 2),
    (joining("10 million rows on an integer", "id3"), ROWS, 3),
]


def ask(question: Question, paths: dict[str, Path], frames: list[pl.DataFrame]) -> list[float]:
    """Prints a row, and gives each of our times over Polars'."""
    inputs = ", ".join(f'{name}: read_csv("{path.name}")' for name, path in paths.items())
    # Squares are summed, as a plain sum would not notice a row in the wrong group.
    sums = ", ".join(f"result.sum(|r| r.{name}.to_float() ** 2)" for name in question.checked)
    forms = [f"inputs.x.{question.verbs}"] if question.verbs else []
    ours = [
        rhaisin(
            f"{HELPERS} let inputs = #{{{inputs}}};", form, f"[result.len(), {sums}]", rounds=ROUNDS
        )
        for form in [*forms, f'Graph("x").{question.steps}.run(inputs)']
    ]
    squares = (pl.col(question.checked).cast(pl.Float64) ** 2).sum()
    theirs = peer(
        lambda: question.polars(*(frame.lazy() for frame in frames)).collect(),
        lambda result: [len(result), *result.select(squares).row(0)],
        ROUNDS,
    )
    agree(question.name, theirs, *ours)
    row([question.name, *map(ms, [*ours, theirs]), *(ratio(own, theirs) for own in ours)])
    return [own.seconds / theirs.seconds for own in ours]


def read(path: Path, frame: pl.DataFrame) -> None:
    total = "result.aggregate(0.0, |s, r| s + r.v3 * r.id6 + r.id3.len(), |a, b| a + b)"
    expected = (v3 * pl.col("id6") + pl.col("id3").str.len_chars()).sum()
    ours = rhaisin("", f'read_csv("{path.name}")', total, rounds=ROUNDS)
    theirs = peer(lambda: pl.read_csv(path), lambda f: f.select(expected).item(), ROUNDS)
    agree("read_csv", ours, theirs)
    peak = peak_bytes([BINARY, f"--data-dir={DATA}", "-e", f'read_csv("{path}");'])
    columns = ["Rhaisin", "Polars", "Rhaisin ÷ Polars", "Peak memory", "Peak ÷ Polars' frame"]
    heading(f"`read_csv` of {path.stat().st_size / 1e6:.0f} MB", *columns)
    memory = [f"{peak / 1e6:.0f} MB", f"{peak / frame.estimated_size():.2f}"]
    row([ms(ours), ms(theirs), ratio(ours, theirs), *memory])


def run() -> None:
    columns = ["Verbs", "`Graph`", "Polars", "Verbs ÷ Polars", "`Graph` ÷ Polars"]
    path = saved("group-by", group_by_table)
    frame = pl.read_csv(path).rechunk()
    heading("Group-by", "Question", *columns)
    ratios = [ask(question, {"x": path}, [frame]) for question in GROUP_BYS]
    heading("Group-by, written in other ways", "Question", *columns[1:3], columns[4])
    for question in VARIATIONS:
        ask(question, {"x": path}, [frame])
    read(path, frame)

    heading("Joins of 10 million rows", "With", *columns)
    left = saved("join-left", lambda: join_table(ROWS, 3, 0))
    frame = pl.read_csv(left).rechunk()
    for question, rows, levels in JOINS:
        right = saved(f"join-{rows}", partial(join_table, rows, levels, 1))
        frames = [frame, pl.read_csv(right).rechunk()]
        ratios.append(ask(question, {"x": left, "y": right}, frames))
    verbs, graph = (geometric_mean(own) for own in zip(*ratios, strict=True))
    print(f"\nGeometric means: {verbs:.2f} in verbs, {graph:.2f} as a `Graph`")
