"""Each verb beside Polars, on seeded random frames."""

import os

import polars as pl
import pytest
from frames import differences, frame
from polars import col

SEEDS = int(os.environ.get("VERB_SEEDS", 2))
n, x, odd, ok, text, day = map(col, ["n", "x", "odd", "ok", "text", "day"])


def by(t, *key):
    return t.group_by(*key, maintain_order=True)


def sort(t, *columns, descending=False):
    return t.sort(*columns, descending=descending, nulls_last=True, maintain_order=True)


def choosing(t, u):
    return {
        "t.filter(|r| r.n * 2 > r.x / 10)": t.filter(n * 2 > x / 10),
        "t.filter(|r| r.ok)": t.filter(ok),
        "t.filter(|r| !r.ok)": t.filter(~ok),
        "t.filter(|r| r.ok || r.n > 20)": t.filter(ok | (n > 20)),
        't.filter(|r| r.text.contains("e") && r.day >= "2024")': t.filter(
            text.str.contains("e"), day.dt.year() >= 2024
        ),
        "t.filter(|r| r.n == ())": t.filter(n.is_null()),
        "t.filter(|r| r.id < 0).derive(|r| #{y: r.n + 1})": t.clear().with_columns(y=n + 1),
        't.sort_by("n")': sort(t, "n"),
        't.sort_by("odd", #{reverse: true})': sort(t, "odd", descending=True),
        't.sort_by(["k", "day", "ok"], #{reverse: [true, false, true]})': sort(
            t, "k", "day", "ok", descending=[True, False, True]
        ),
        "t.sort_by(|r| r.n - r.j)": sort(t, n - col("j")),
        't.sort_by(["text", "x"]).head(7)': sort(t, "text", "x").head(7),
        't.sort_by("day").filter(|r| r.j == 2).tail(3)': sort(t, "day").filter(j=2).tail(3),
        "t.head()": t.head(5),
        "t.head(0)": t.head(0),
        "t.tail(4)": t.tail(4),
        "t[3..9]": t[3:9],
        "t[-5..=-2]": t[-5:-1],
        't.top(6, "x")': sort(t, "x", descending=True).head(6),
        't.top(6, "odd")': sort(t, "odd", descending=True).head(6),
        't.bottom(6, "day")': sort(t, "day").head(6),
        't.bottom(4, ["j", "n"])': sort(t, "j", "n").head(4),
        't.distinct(["k", "j"])': t.unique(["k", "j"], keep="first", maintain_order=True),
        't.select(["odd", "ok"]).distinct()': t.select(odd, ok).unique(maintain_order=True),
        "t.drop_nulls()": t.drop_nulls(),
        't.drop_nulls(["n", "odd"])': t.drop_nulls(["n", "odd"]),
    }


def columns(t, u):
    return {
        "t.derive(|r| #{n: r.n - r.j, y: abs(r.x) / 2, z: -r.odd})": t.with_columns(
            n=n - col("j"), y=x.abs() / 2, z=-odd
        ),
        "t.derive(|r| #{y: if r.ok { r.n } else { 0 }, z: (r.n ?? 7) * 2})": t.with_columns(
            y=pl.when(ok).then(n).otherwise(0), z=n.fill_null(7) * 2
        ),
        't.derive(|r| #{s: r.k + "/" + r.text.to_upper(), w: r.text.len()})': t.with_columns(
            s=col("k") + "/" + text.str.to_uppercase(), w=text.str.len_chars()
        ),
        't.derive(|r| #{a: strip(r.text), b: r.text.replaced("-", "+"), c: r.k.pad_start(4, "_"),'
        " d: r.text.sub_string(1, 3), e: round(r.x / 3, 2), f: sqrt(r.x.abs())})": t.with_columns(
            a=text.str.strip_chars(),
            b=text.str.replace_all("-", "+"),
            c=col("k").str.pad_start(4, "_"),
            d=text.str.slice(1, 3),
            e=(x / 3).map_elements(lambda value: round(value, 2), pl.Float64),
            f=x.abs().sqrt(),
        ),
        't.derive(|r| #{m: floor_time(r.day, "month"), w: week(r.day), y: r.day.year(),'
        ' a: add_time(r.day, #{months: 1}), d: days_between("2024-01-01", r.day)})': t.with_columns(
            m=day.dt.truncate("1mo"),
            w=day.dt.week(),
            y=day.dt.year(),
            a=day.dt.offset_by("1mo"),
            d=(day - pl.date(2024, 1, 1)).dt.total_days(),
        ),
        "t.map(|r| #{b: r.x * 2, a: r.id})": t.select(b=x * 2, a="id"),
        't.select(["x", "id"])': t.select("x", "id"),
        't.drop(["x", "k"])': t.drop("x", "k"),
        't.rename(#{x: "n", n: "x"}).filter(|r| r.x > 3).select(["n", "x"])': t.rename(
            {"x": "n", "n": "x"}
        )
        .filter(x > 3)
        .select("n", "x"),
        't.fill_nulls(#{n: 0, odd: 9.0, k: "none"})': t.with_columns(
            n.fill_null(0), odd.fill_null(9.0), col("k").fill_null("none")
        ),
        't.cast(#{n: "float", x: "int", ok: "int", id: "string"})': t.cast(
            {"n": pl.Float64, "x": pl.Int64, "ok": pl.Int64, "id": pl.String}
        ),
        't.cast(#{odd: "int"}, #{strict: false})': t.cast({"odd": pl.Int64}, strict=False),
    }


def summaries(t, u):
    def of(name):
        c = col(name)
        code = f"""|g| #{{rows: g.len(), count: g.count("{name}"), mean: g.mean("{name}"),
            median: g.median("{name}"), q: g.quantile(0.3, "{name}"), low: g.min("{name}"),
            high: g.max("{name}"), std: g.std("{name}"), variance: g.variance("{name}"),
            different: g.count_distinct("{name}")}}"""
        return code, {
            "rows": pl.len(),
            "count": c.count(),
            "mean": c.mean(),
            "median": c.median(),
            "q": c.quantile(0.3, "linear"),
            "low": c.min(),
            "high": c.max(),
            "std": c.std(),
            "variance": c.var(),
            "different": c.drop_nulls().n_unique(),
        }

    (ints, of_ints), (floats, of_floats) = of("n"), of("x")
    both = x.is_not_null() & n.is_not_null()
    return {
        f't.group_by("k").summarize({ints})': by(t, "k").agg(**of_ints),
        f't.group_by(["j", "ok"]).summarize({floats})': by(t, "j", "ok").agg(**of_floats),
        f"t.summarize({floats})": t.select(**of_floats),
        't.group_by("odd").summarize(|g| #{n: g.sum("n"), late: g.mean(|r| r.x - r.n),'
        ' yes: g.count("ok"), share: g.mean("ok"), first: g[0].id, last: g[-1].day})': by(
            t, "odd"
        ).agg(
            n.sum(),
            late=(x - n).mean(),
            yes=ok.sum(),
            share=ok.mean(),
            first=col("id").first(),
            last=day.last(),
        ),
        't.group_by("k").summarize(|g| #{sum: g.sum("odd"), mean: g.mean("odd"),'
        ' high: g.max("odd"), low: g.min("odd"), n: g.count_distinct("odd")})': by(t, "k").agg(
            sum=odd.sum(),
            mean=odd.mean(),
            high=odd.nan_max(),
            low=odd.min(),
            n=odd.drop_nulls().n_unique(),
        ),
        't.drop_nulls("day").group_by("j").summarize(|g| #{r: g.corr("x", "n"),'
        ' c: g.cov("x", |r| r.n * 2)})': by(t.drop_nulls("day"), "j").agg(
            r=pl.corr(x.filter(both), n.filter(both)), c=pl.cov(x.filter(both), n.filter(both) * 2)
        ),
        't.group_by("k").summarize(|g| { let s = 0; for r in g { s += r.n ?? 0; } #{s: s} })': by(
            t, "k"
        ).agg(s=n.sum()),
        't.group_by(|r| #{month: month(r.day)}).max(["x", "text"])': by(
            t.with_columns(month=day.dt.month()), "month"
        ).agg(x.max(), text.max()),
        't.group_by("k").count()': by(t, "k").agg(count=pl.len()),
        't.counts(["k", "ok"])': sort(by(t, "k", "ok").len("count"), "count", descending=True),
        "t.reverse()": t.reverse(),
        't.select(|name| name.len() == 1).rename(|name| name + "2")': t.select(
            pl.col("^.$").name.suffix("2")
        ),
        't.select(["k", "text", "x", "n"]).group_by("k").mean()': by(t, "k").agg(
            *[pl.col("text").first()] * (t["text"].count() == 0 < len(t)), x.mean(), n.mean()
        ),
        't.group_by("k").head(2)': by(t, "k").head(2).select(t.columns),
        't.group_by("k").tail(2)': by(t, "k").tail(2).select(t.columns),
        't.group_by("j").bottom(2, "x")': by(t, "j")
        .agg(pl.all().sort_by("x", nulls_last=True, maintain_order=True).head(2))
        .explode(pl.exclude("j"))
        .select(t.columns),
    }


def windows(t, u):
    series = {
        "lag()": n.shift(1),
        "lead(2)": n.shift(-2),
        "diff()": n.diff(),
        "pct_change(2)": n.diff(2) / n.shift(2),
        "ewm_mean(4)": n.ewm_mean(span=4),
        "interpolate()": n.cast(float).interpolate(),
        "cum_sum()": n.cum_sum(),
        "cum_min()": n.cum_min(),
        "cum_max()": n.cum_max(),
        "rank()": n.rank("min"),
        'rank("average")': n.rank("average"),
        'rank("dense", true)': n.rank("dense", descending=True),
        'rolling(3, "mean")': n.rolling_mean(3),
        'rolling(4, "max", #{min_count: 1})': n.rolling_max(4, min_samples=1),
        'rolling(3, "median")': n.rolling_median(3),
        'rolling(5, "std", 2)': n.cast(float).rolling_std(5, min_samples=2),
        "fill_forward()": n.forward_fill(),
        "fill_backward()": n.backward_fill(),
        'minus(g.column("j"))': n - col("j"),
    }
    fields = ", ".join(f's{i}: g.column("n").{code}' for i, code in enumerate(series))
    named = {f"s{i}": expression for i, expression in enumerate(series.values())}
    grouped = {name: expression.over("k") for name, expression in named.items()}
    return {
        f"t.window(|g| #{{{fields}}})": t.with_columns(**named),
        f't.group_by("k").window(|g| #{{{fields}}})': t.with_columns(**grouped),
        f't.group_by("k").window(|g| {{ for r in g {{}} #{{{fields}}} }})': t.with_columns(
            **grouped
        ),
        't.group_by("j").window(|g| #{all: g.sum("x"), r: g.column("odd").rank("ordinal"),'
        ' w: g.column("x").rolling(2, |w| w[1] - w[0]), m: g.map(|r| r.x * r.n).cum_sum()})': (
            t.with_columns(
                all=x.sum().over("j"),
                r=odd.rank("ordinal").over("j"),
                w=x.diff().over("j"),
                m=(x * n).cum_sum().over("j"),
            )
        ),
        't.group_by("k").derive(|r, g| #{z: (r.x - g.mean("x")) / g.std("x")})': t.with_columns(
            z=((x - x.mean()) / x.std()).over("k")
        ),
        't.group_by(["k", "j"]).filter(|r, g| r.n > g.min("n") && g.len() > 3)': t.filter(
            ((n > n.min()) & (pl.len() > 3)).over("k", "j")
        ),
        't.filter(|r, g| r.x > g.quantile(0.9, "x"))': t.filter(x > x.quantile(0.9, "linear")),
    }


def joins(t, u):
    def joined(how, on):
        order = {"maintain_order": "left_right"} if how not in ["semi", "anti"] else {}
        rows = t.join(u, on, "full" if how == "right" else how, coalesce=True, **order)
        return rows.filter(col("id_right").is_not_null()) if how == "right" else rows

    questions = {
        f"t.join(u, #{{on: {on}, how: '{how}'}})".replace("'", '"'): joined(how, on)
        for how in ["inner", "left", "right", "full", "semi", "anti"]
        for on in [["n"], ["k", "j"]]
    }
    left, right = t.select("id", "k", "day"), u.select("k", "day", "x")
    nearest = {"on": "day", "by": "k", "check_sortedness": False}
    known = sort(right.drop_nulls("day"), "day")
    return questions | {
        't.join(u, "odd").filter(|r| r.n > 3 && r.x_right > 9).select(["id", "id_right"])': (
            joined("inner", "odd").filter(n > 3, col("x_right") > 9).select("id", "id_right")
        ),
        't.join(u, "n", "left").filter(|r| r.x_right == ())': joined("left", "n").filter(
            col("x_right").is_null()
        ),
        't.join(u, #{left_on: "j", right_on: "n"})': t.join(
            u, left_on="j", right_on="n", coalesce=False, maintain_order="left_right"
        ),
        't.head(9).join(u.select("x"), #{how: "cross"})': t.head(9).join(
            u.select("x"), how="cross", maintain_order="left_right"
        ),
        **{
            f't.select(["id", "k", "day"]).join(u.select(["k", "day", "x"]),'
            f' #{{on: "day", by: "k", how: "asof", direction: "{way}"}})': sort(left, "day")
            .join_asof(known, strategy=way, **nearest)
            .sort("id")
            for way in ["backward", "forward"]
        },
        't.select(["id", "x"]).concat(u.select(["k", "id"]))': pl.concat(
            [t.select("id", "x"), u.select("k", "id")], how="diagonal"
        ),
    }


def reshaping(t, u):
    known = t.drop_nulls("k")
    cells = by(known, "j", "k").agg(x.mean(), count=pl.len(), last=n.last())
    pairs = t.select("id", p=pl.concat_list(n, "j"))
    return {
        't.drop_nulls("k").pivot(#{index: "j", columns: "k", values: "x", combine: "mean"})': (
            cells.pivot("k", index="j", values="x")
        ),
        't.drop_nulls("k").pivot(#{index: "j", columns: "k", values: "n", combine: |v| v[-1]})': (
            cells.pivot("k", index="j", values="last")
        ),
        't.drop_nulls("k").pivot(#{index: "j", columns: "k", combine: "count", fill: 0})': (
            cells.pivot("k", index="j", values="count").with_columns(pl.exclude("j").fill_null(0))
        ),
        't.drop_nulls("k").select(["id", "k", "n"]).pivot(#{columns: "k", values: "n"})': (
            known.pivot("k", index="id", values="n")
        ),
        't.unpivot(#{index: "id", columns: ["x", "odd"]})': sort(
            t.unpivot(["x", "odd"], index="id", variable_name="name"), "id"
        ),
        't.map(|r| #{id: r.id, p: [r.n, r.j]}).explode("p")': pairs.explode("p"),
        **(
            {
                't.map(|r| #{id: r.id, s: #{a: r.n, b: r.k}, z: 1}).unnest("s")': t.select(
                    "id", a=n, b="k", z=1
                )
            }
            if len(t)
            else {}
        ),
    }


KINDS = [choosing, columns, summaries, windows, joins, reshaping]
SOURCES = {
    "file": 'read("{}.parquet")',
    "table": 'to_rows(read_parquet("{}.parquet"))',
    "array": 'to_rows(list(read("{}.parquet")))',
}


def check(rhaisin, kind, t, u, source):
    for name, rows in {"t": t, "u": u}.items():
        rows.write_parquet(rhaisin.folder / f"{name}.parquet", row_group_size=len(rows) // 3 + 1)
    setup = "".join(f"let {name} = {source.format(name)};" for name in "tu")
    assert differences(rhaisin, setup, kind(t, u)) == {}


@pytest.mark.parametrize("kind", KINDS)
def test_no_mode_shows(anywhere, kind):
    check(anywhere, kind, frame(1, 200), frame(2, 25), SOURCES["file"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_source_shows(rhaisin, kind, source, seed):
    check(rhaisin, kind, frame(10 + seed, 300), frame(-1 - seed, 40), SOURCES[source])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("flags", [[], ["--memory=100KB"]])
def test_one_giant_group(rhaisin, kind, flags):
    rhaisin.command += flags
    check(rhaisin, kind, frame(3, 9000, ["a"] * 500 + ["b"]), frame(4, 8), SOURCES["table"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("source", ['read("{}.parquet")', 'read("{}.parquet").head(0)'])
def test_no_rows(rhaisin, kind, source):
    check(rhaisin, kind, frame(0, 0), frame(0, 0), source)


def test_a_join_with_one_empty_side(rhaisin):
    check(rhaisin, joins, frame(5, 20), frame(0, 0), SOURCES["file"])
    check(rhaisin, joins, frame(0, 0), frame(5, 20), SOURCES["file"])


def test_a_small_left_side_meets_a_large_right_one(rhaisin):
    t, u = frame(6, 6), frame(7, 21_000)
    wanted = [code for code in joins(t, u) if '["k", "j"]' in code or "left_on" in code]
    check(
        rhaisin, lambda *both: {code: joins(*both)[code] for code in wanted}, t, u, SOURCES["file"]
    )
