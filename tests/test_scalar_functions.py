"""Summaries of arrays, vectors, text and times, beside Python, NumPy and pandas."""

import datetime as dt
import itertools
import random
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from conftest import literal
from frames import is_same

draw = random.Random(1)
XS, YS = ([draw.randint(-800, 8000) / 16 for _ in range(41)] for _ in "xy")


@pytest.mark.parametrize("receiver", ["rows", "to_rows(rows)", "parallelize(rows)"])
def test_summaries_agree_with_numpy(rhaisin, receiver):
    rows = [{"x": x, "y": y} for x, y in zip(XS, YS, strict=True)] + [{"x": None, "y": 1e9}]
    slope, intercept = map(float, np.polyfit(XS, YS, 1))
    r = float(np.corrcoef(XS, YS)[0, 1])
    expected = {
        'std("x")': float(np.std(XS, ddof=1)),
        "variance(|r| r.x ?? ())": float(np.var(XS, ddof=1)),
        **{f'quantile({p}, "x")': float(np.quantile(XS, p)) for p in [0, 0.013, 0.5, 0.99, 1]},
        'corr("x", "y")': r,
        'cov("x", "y")': float(np.cov(XS, YS)[0, 1]),
        'fit_line("x", "y")': {"slope": slope, "intercept": intercept, "r2": r * r},
        "mean(|r| r.y > 100)": float(np.mean([row["y"] > 100 for row in rows])),
    }
    calls = ", ".join(f"t.{call}" for call in expected)
    found = rhaisin.value(f"let rows = {literal(rows)}; let t = {receiver};\n[{calls}]")
    assert is_same(dict(zip(expected, found, strict=True)), expected)


def test_describe_and_the_correlation_matrix_agree_with_pandas(rhaisin):
    frame = pd.DataFrame({"x": [*XS, None], "y": [*YS, 3.0], "word": ["a", "b"] * 21})
    frame.to_parquet(rhaisin.folder / "t.parquet")
    described, matrix = rhaisin.value('let t = read("t.parquet");\n[t.describe(), t.corr()]')
    names = {"mean": "mean", "std": "std", "q1": "25%", "median": "50%", "q3": "75%"}
    for row in described[:2]:
        theirs = frame[row["column"]].describe()
        assert [row[name] for name in names] == pytest.approx(list(theirs[list(names.values())]))
    assert [row["distinct"] for row in described] == list(frame.nunique())
    assert [[row["x"], row["y"]] for row in matrix] == pytest.approx(
        frame[["x", "y"]].corr().values
    )


WITH_NAN = {
    **dict.fromkeys(["sum", "mean", "std", "variance", "median", "max"], "NaN"),
    "min": "1.0",
    "count": "3",
    "count_distinct": "3",
}


@pytest.mark.parametrize("items", list(itertools.permutations(["1.0", "0.0 / 0.0", "2.0"])))
def test_nan_spoils_arithmetic_and_is_the_greatest_in_order(rhaisin, items):
    forms = ["xs.{}()", 't.{}("value")', 't.summarize(|g| #{{s: g.{}("value")}})[0].s']
    calls = ", ".join(f"`${{{form.format(name)}}}`" for form in forms for name in WITH_NAN)
    code = f"let xs = [(), {', '.join(items)}]; let t = to_rows(xs);\n[{calls}]"
    assert rhaisin.value(code) == list(WITH_NAN.values()) * len(forms)


def test_vectors_agree_with_numpy(rhaisin):
    x, y = np.array(XS), np.array(YS)
    expected = {
        "dot(x, y)": x @ y,
        "norm(x)": np.linalg.norm(x),
        "distance(x, y)": np.linalg.norm(x - y),
        "x.plus(y).minus(2).times(y)": (x + y - 2) * y,
        "3 * x / 7": 3 * x / 7,
        "[x, y].mean()": (x + y) / 2,
        'to_rows(#{v: [x, y]}).sum("v")': x + y,
        "x + y": np.concatenate([x, y]),
    }
    found = rhaisin.value(f"let x = {XS}; let y = {YS};\n[{', '.join(expected)}]")
    assert is_same(found, [value.tolist() for value in expected.values()])
    assert "41" in rhaisin.error(f"dot({XS}, [1])")


def test_format_agrees_with_python(rhaisin):
    parts = [["", "<", "*^", "0="], ["", "+", " "], ["", "9", "012"], ["", ",", "_"]]
    starts = ["".join(chosen) for chosen in itertools.product(*parts)]
    numbers = [0.5, -1234567.891, 2.5e-7, 1e16, -0.0, 999.9996]
    ends = ["", ".0f", ".3f", "e", ".1%", "g", ".3", ".2G"]
    cases = [(x, start + end) for x in numbers for start in starts for end in ends]
    cases += [(n, start + end) for n in [0, -42, 10**12] for start in starts for end in ["", "d"]]
    cases += [(255, spec) for spec in ["x", "#X", "#010b", "o", "_b", ".1f"]]
    cases += [("héllo", spec) for spec in ["", ">8", "-^8", ".2", "7s"]]
    found = rhaisin.value(f"{literal(cases)}.map(|pair| format(pair[0], pair[1]))")
    assert [(c, f) for c, f in zip(cases, found, strict=True) if format(*c) != f] == []


SPELT = {
    "$1,200.50": 1200.5,
    "-$3": -3.0,
    "12.5 %": 0.125,
    "(1,000)": -1000.0,
    "1.234.567,8 €": 1234567.8,
    "1 234,5": 1234.5,
    "−4": -4.0,
    "1e3": 1000.0,
    "1,2,3": None,
    "12 apples": None,
    "2024-01-31": None,
    "": None,
    "-": None,
}


def test_to_number_reads_numbers_as_people_write_them(rhaisin):
    found = rhaisin.value(f"{literal(list(SPELT))}.map(|text| to_number(text))")
    assert dict(zip(SPELT, found, strict=True)) == SPELT


def test_bin_agrees_with_numpy(rhaisin):
    edges = [-50, 0, 12.5, 100, max(XS)]
    found = rhaisin.value(f"{XS}.map(|x| bin(x, {edges}, [0, 1, 2, 3]))")
    assert [found.count(label) for label in range(4)] == list(np.histogram(XS, edges)[0])


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Oslo", "Australia/Lord_Howe"])
def test_times_across_changes_of_the_clock_agree_with_python(any_mode, zone):
    days = ["03-09", "03-30", "04-05", "10-04", "10-26", "11-02", "12-30"]
    instants = [
        instant.to_pydatetime()
        for day in days
        for instant in pd.date_range(f"2024-{day}", periods=70, freq="47min", tz="UTC")
    ]
    pd.DataFrame({"t": pd.to_datetime(instants).tz_convert(zone)}).to_parquet(
        any_mode.folder / "t.pq"
    )

    def later(instant, **amount):
        return (instant + dt.timedelta(**amount)).astimezone(dt.UTC).astimezone(ZoneInfo(zone))

    def expected(instant):
        local = instant.astimezone(ZoneInfo(zone))
        return [
            local.isoformat(),
            [local.hour, local.day, local.isocalendar().week, local.timetuple().tm_yday],
            (local.date() - dt.timedelta(local.weekday())).isoformat(),
            later(instant, hours=24).isoformat(),
            later(local, days=1).isoformat(),
            (instant - instants[0]).total_seconds(),
        ]

    found = any_mode.value(
        f"""let zone = "{zone}"; let t = read("t.pq"); let first = t[0].t;
        t.derive(|r| #{{all: [to_datetime(parse_time(r.t), zone),
            [hour(r.t), day(r.t), week(r.t), day_of_year(r.t)], floor_time(r.t, "week"),
            add_time(r.t, #{{hours: 24}}, zone), add_time(r.t, #{{days: 1}}, zone),
            seconds_between(first, r.t)]}})["all"]""".replace("\n", "")
    )
    assert found == [expected(instant) for instant in instants]


def test_rows_sort_and_group_by_the_instant_when_an_hour_repeats(rhaisin):
    hours = pd.date_range("2024-10-26 23:00", periods=8, freq="30min", tz="UTC")
    frame = pd.DataFrame({"t": hours.tz_convert("Europe/Oslo"), "n": range(8)})
    frame.sample(frac=1, random_state=1).to_parquet(rhaisin.folder / "t.parquet", index=False)
    code = """read("t.parquet").sort_by("t").group_by(|r| floor_time(r.t, "hour")).sum("n")["n"]"""
    assert rhaisin.value(code) == list(frame.resample("h", on="t").n.sum())


def test_date_range_agrees_with_pandas(rhaisin):
    for unit, frequency in {"day": "D", "week": "7D", "month": "MS", "quarter": "QS"}.items():
        dates = pd.date_range("2023-10-01", "2025-01-01", freq=frequency).strftime("%Y-%m-%d")
        assert rhaisin.value(f'date_range("2023-10", "2025-01-01", "{unit}")') == list(dates)
