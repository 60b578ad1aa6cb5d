"""Windows, pivots, and functions on dates and text, on 10 million rows beside Polars."""

from collections.abc import Callable
from datetime import date
from statistics import geometric_mean

import numpy as np
import polars as pl
from harness import DATA, agree, heading, ms, peer, ratio, rhaisin, row
from polars import LazyFrame, col

ROWS = 10_000_000
ROUNDS = 3
PATH = DATA / "verbs.parquet"

x, day, at, name, price = map(col, ["x", "day", "at", "name", "price"])

# A name, verbs that give the column `y`, and the same in Polars.
Work = tuple[str, str, Callable[[LazyFrame], LazyFrame]]


def frame() -> pl.DataFrame:
    draw = np.random.default_rng(1)
    words = pl.Series(["amber", "Birch", "cedar-wood", "DELTA", "ember", "fjord"])
    seconds = 1_420_070_400 + draw.integers(0, 10 * 365 * 86_400, ROWS)

    def digits(most: int) -> pl.Series:
        return pl.Series(draw.integers(0, most, ROWS)).cast(pl.String)

    columns = {
        "shop": draw.integers(0, 1000, ROWS),
        "user": draw.integers(0, 100_000, ROWS),
        "kind": "k" + digits(20),
        "x": draw.uniform(0, 100, ROWS).round(4),
        "at": pl.from_epoch(pl.Series(seconds)).cast(pl.Datetime("us")),
        "day": pl.Series(16_436 + draw.integers(0, 3650, ROWS)).cast(pl.Date),
        "name": " " + words.gather(draw.integers(0, 6, ROWS)) + " no. " + digits(10**6) + " ",
        "price": "$" + digits(1000) + ",5" + digits(10) + "0." + digits(100),
    }
    return pl.DataFrame(columns).with_columns(stamp=at.dt.to_string("%d/%m/%Y %H:%M"))


def derived(title: str, code: str, expression: pl.Expr) -> Work:
    return title, f"derive(|r| #{{y: {code}}})", lambda t: t.with_columns(y=expression)


def window(title: str, code: str, expression: pl.Expr, key: str = "") -> Work:
    grouping = f'group_by("{key}").' if key else ""
    over = expression.over(key) if key else expression
    verbs = f'{grouping}window(|g| #{{y: g.column("x").{code}}})'
    return title, verbs, lambda t: t.with_columns(y=over)


def pivoted(title: str, index: str, combine: str) -> Work:
    options = f'index: "{index}", columns: "kind", values: "x", combine: "{combine}"'
    kinds, total = [f"k{n}" for n in range(20)], getattr(pl.element(), combine)()
    return (
        title,
        f'pivot(#{{{options}}}).rename(#{{k7: "y"}})',
        lambda t: t.pivot("kind", kinds, index=index, values="x", aggregate_function=total).rename(
            {"k7": "y"}
        ),
    )


WORK: list[Work] = [
    window("`lag` in 1,000 groups", "lag()", x.shift(), "shop"),
    window("`cum_sum`", "cum_sum()", x.cum_sum()),
    window("`cum_sum` in 100,000 groups", "cum_sum()", x.cum_sum(), "user"),
    window("`rank` in 1,000 groups", "rank()", x.rank("min"), "shop"),
    window("a rolling mean of 30", 'rolling(30, "mean")', x.rolling_mean(30)),
    window("the same in 1,000 groups", 'rolling(30, "mean")', x.rolling_mean(30), "shop"),
    (
        "each row less its group's mean",
        'group_by("user").derive(|r, g| #{y: r.x - g.mean("x")})',
        lambda t: t.with_columns(y=x - x.mean().over("user")),
    ),
    pivoted("a pivot to 1,000 × 20 means", "shop", "mean"),
    pivoted("a pivot to 100,000 × 20 maxima", "user", "max"),
    derived("`month` of a date", "month(r.day)", day.dt.month()),
    derived("`hour` of a time", "hour(r.at)", at.dt.hour()),
    derived("`floor_time` to the month", 'floor_time(r.day, "month")', day.dt.truncate("1mo")),
    derived("`add_time` of a month", "add_time(r.at, #{months: 1})", at.dt.offset_by("1mo")),
    derived(
        "`to_datetime` with a format",
        'to_datetime(r.stamp, "%d/%m/%Y %H:%M")',
        col("stamp").str.to_datetime("%d/%m/%Y %H:%M"),
    ),
    derived("`format_time`", 'format_time(r.at, "%Y-%m")', at.dt.to_string("%Y-%m")),
    derived("`strip`", "r.name.strip()", name.str.strip_chars()),
    derived("`to_upper`", "r.name.to_upper()", name.str.to_uppercase()),
    derived(
        "`replaced`", 'r.name.replaced("no.", "#")', name.str.replace_all("no.", "#", literal=True)
    ),
    derived("`contains`", 'r.name.contains("wood")', name.str.contains("wood", literal=True)),
    derived("`pad_start`", 'r.name.pad_start(24, "_")', name.str.pad_start(24, "_")),
    derived(
        "`to_number`", "to_number(r.price)", price.str.replace_all("[$,]", "").cast(pl.Float64)
    ),
]

VARIATIONS: list[Work] = [
    window("a rolling deviation", 'rolling(30, "std")', x.rolling_std(30)),
    window("a rolling maximum in 1,000 groups", 'rolling(30, "max")', x.rolling_max(30), "shop"),
    window("a rolling mean of 7, by a closure", "rolling(7, |w| w.mean())", x.rolling_mean(7)),
    (
        "a window with `map` and `zip`",
        'group_by("shop")'
        ".window(|g| { let v = g.map(|r| r.x + 1); #{y: v.zip(v.lag(), |a, b| a / b)} })",
        lambda t: t.with_columns(y=((x + 1) / (x + 1).shift()).over("shop")),
    ),
    (
        "a sort by two columns",
        'select(["kind", "x"]).sort_by(["kind", "x"]).window(|g| #{y: g.column("x").diff()})',
        lambda t: t.select("kind", "x").sort("kind", "x").with_columns(y=x.diff()),
    ),
    derived(
        "a weekday under a branch",
        'if weekday(r.day) in ["Sat", "Sun"] { r.x } else { 0.0 }',
        pl.when(day.dt.weekday() > 5).then(x).otherwise(0.0),
    ),
    derived(
        "`hour` in a time zone",
        'hour(to_datetime(r.at, "UTC"), "America/New_York")',
        at.dt.replace_time_zone("UTC").dt.convert_time_zone("America/New_York").dt.hour(),
    ),
    derived(
        "`days_between`", "days_between(r.day, to_date(r.at))", (at.dt.date() - day).dt.total_days()
    ),
    derived(
        "three functions on text",
        'r.name.strip().to_lower().replaced(" ", "_")',
        name.str.strip_chars().str.to_lowercase().str.replace_all(" ", "_", literal=True),
    ),
    derived("a part of `split`", 'r.name.split(" no. ")[1]', name.str.split(" no. ").list.get(1)),
    derived("texts joined by `+`", 'r.kind + ":" + r.name', col("kind") + ":" + name),
]


def digest(result: pl.DataFrame) -> list[object]:
    y = result["y"]
    if y.dtype.is_numeric() or y.dtype == pl.Boolean:
        return [len(y), (y.cast(pl.Float64) ** 2).sum()]
    ends = [y.min(), y.max(), y[12_345]]
    return [len(y), *(end.isoformat() if isinstance(end, date) else end for end in ends)]


DIGEST = """switch result.schema().y {
    "string" | "date" | "datetime" =>
        [result.len(), result.min("y"), result.max("y"), result[12345].y],
    _ => [result.len(), result.cast(#{y: "float"}).sum(|r| r.y * r.y)],
}"""


def compare(work: Work, rows: pl.DataFrame) -> float:
    title, verbs, steps = work
    setup = f'let t = to_rows(read_parquet("{PATH.name}"));'
    ours = rhaisin(setup, f"t.{verbs}", DIGEST, rounds=ROUNDS)
    theirs = peer(lambda: steps(rows.lazy()).collect(), digest, ROUNDS)
    agree(title, theirs, ours)
    row([title, ms(ours), ms(theirs), ratio(ours, theirs)])
    return ours.seconds / theirs.seconds


def run() -> None:
    if not PATH.exists():
        frame().write_parquet(PATH.with_suffix(".part"))
        PATH.with_suffix(".part").rename(PATH)
    rows, columns = (
        pl.read_parquet(PATH).rechunk(),
        ["Work", "Rhaisin", "Polars", "Rhaisin ÷ Polars"],
    )
    for title, all_work in {
        "Windows, pivots, dates and text": WORK,
        "In other ways": VARIATIONS,
    }.items():
        heading(title, *columns)
        ratios = [compare(work, rows) for work in all_work]
        row(["geometric mean", "", "", f"{geometric_mean(ratios):.2f}"])
