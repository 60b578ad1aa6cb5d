"""Data that is easily drawn so as to mislead."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from conftest import literal
from pytest import approx
from svg import plot

MONTHS = pd.date_range("2023-01", periods=48, freq="MS")
SEQUENCES = {
    "weeks": [f"Week {n}" for n in range(1, 21)],
    "months": list(MONTHS[:24].strftime("%b %Y")),
    "hours": [f"{hour}:00" for hour in range(5, 24)],
    "days": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "quarters": [f"Q{n} {year}" for year in (2023, 2024) for n in range(1, 5)],
    "dates": list(pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d")),
    "days first": list(pd.date_range("2023-12-01", periods=20, freq="5D").strftime("%d/%m/%Y")),
    "months first": list(pd.date_range("2023-12-01", periods=20, freq="5D").strftime("%m/%d/%Y")),
    "months and years": list(MONTHS[:24].strftime("%m/%Y")),
    "weeks and years": [f"Week {n} {year}" for year in (2023, 2024) for n in (1, 9, 40)],
    "numbered months": list(MONTHS.strftime("%Y-%m")),
}


def heights(svg, kind):
    """From left to right."""
    x, y = svg.points()[0] if kind == "line" else svg.numbers("marks", "rect", "x", "y")
    return svg.values("y", y[x.argsort()])


@pytest.mark.parametrize("kind", ["line", "bar"])
@pytest.mark.parametrize("sequence", SEQUENCES)
def test_a_steady_rise_is_drawn_as_one(rhaisin, sequence, kind):
    names = SEQUENCES[sequence]
    rows = [{"at": name, "n": n} for n, name in enumerate(names, 1)] * 3
    random.Random(1).shuffle(rows)
    svg = plot(rhaisin, rows, kind=kind, x="at", y="n")
    assert heights(svg, kind) == approx(range(1, len(names) + 1), abs=0.05)


@pytest.mark.parametrize("kind", ["line", "bar"])
@pytest.mark.parametrize(
    "times",
    [
        ["2024-01-01T12:00+09:00", "2024-01-01T08:00+01:00", "2024-01-01T06:00-05:00"],
        ["2024-10-27T02:30+02:00", "2024-10-27T02:30+01:00", "2024-10-27T03:30+01:00"],
    ],
)
def test_times_keep_their_offsets(rhaisin, times, kind):
    svg = plot(rhaisin, {"at": times[::-1], "n": [3, 2, 1]}, kind=kind, x="at", y="n")
    assert heights(svg, kind) == approx([1, 2, 3], abs=0.01)


@pytest.mark.parametrize(
    ("data", "options", "note"),
    [
        ({"a": 10, "b": -5}, {"kind": "bar", "log": "y"}, "leaves out 1 bar at or below 0"),
        ({"a": 20, "b": 50}, {"kind": "bar", "log": "y"}, "the axis is logarithmic"),
        ({"a": 100, "b": 20}, {"kind": "bar", "y_range": [0, 30]}, "lie beyond the range"),
        ([1, 2, 3, 4, 99], {"kind": "box", "y_range": [0, 30]}, "lie beyond the range"),
        ({"01/02/2024": 1, "02/01/2024": 2}, {"kind": "line"}, "the day or the month"),
        (
            {"x": [1, 2], "a": [1, None], "b": [2, 2]},
            {"kind": "area", "x": "x", "y": ["a", "b"]},
            "counts as 0",
        ),
    ],
)
def test_what_would_mislead_gets_a_note(rhaisin, data, options, note):
    assert note in " ".join(plot(rhaisin, data, **options).texts())


def test_a_count_falls_to_zero_where_there_are_no_rows(rhaisin):
    svg = plot(rhaisin, {"x": [1, 2, 2, 4, 9]}, kind="line", x="x")
    ((x, y),) = svg.points()
    drawn = np.interp(range(1, 10), svg.values("x", x), svg.values("y", y))
    assert drawn == approx([1, 2, 0, 1, 0, 0, 0, 0, 1], abs=0.01)


@pytest.mark.parametrize(("count", "step"), [(500, "D"), (12, "D"), (25, "h"), (1441, "min")])
def test_bins_hold_equally_many_times(rhaisin, count, step):
    times = list(pd.date_range("2023-01-01", periods=count, freq=step).strftime("%FT%T"))
    bins = heights(plot(rhaisin, times, kind="histogram"), "bar")
    assert len(bins) >= 6
    assert len(set(bins[1:-1])) == 1


def test_each_bar_of_many_has_its_name(rhaisin):
    names = ["".join(letters) for letters in itertools.permutations("abcde", 3)][:40]
    assert len(plot(rhaisin, dict.fromkeys(names, 1), kind="bar").texts("x")) == 40


@pytest.mark.parametrize("options", [{}, {"horizontal": False}, {"color": "name"}])
def test_long_names_stay_different(rhaisin, options):
    start, end = "The regional office for the north " * 2, " of the second division" * 2
    rows = [{"name": f"{start}{own}{end}", "n": 1} for own in ("east", "west", "coast")]
    svg = plot(rhaisin, rows, kind="bar", x="name", y="n", **options)
    assert len(set(svg.texts("x"))) == 3
    assert len(set(svg.texts("legend")[1:])) in (0, 3)


@pytest.mark.parametrize("height", [None, 300])
def test_the_rows_of_a_heat_map_are_all_named_or_else_marked(rhaisin, height):
    rows = [{"x": x, "y": f"row {y}"} for x in "ab" for y in range(80)]
    svg = plot(rhaisin, rows, kind="heatmap", x="x", y="y", height=height)
    (names,) = svg.numbers("y", "text", "y")
    if height:
        assert svg.numbers("y", "line", "y1")[0] == approx(names, abs=0.1)
    else:
        assert len(names) == 80


def test_counts_come_sorted(rhaisin, flights):
    assert plot(rhaisin, x="origin").texts("x") == list(flights.origin.value_counts().index)


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([0.1, 0.1 + 0.2, 0.7], ["0.1", "0.3", "0.7"]),
        ([2**53, 2**53 + 1], [str(2**53), str(2**53 + 1)]),
    ],
)
def test_numbers_name_their_bars(rhaisin, values, names):
    svg = plot(rhaisin, [{"id": value, "n": 1} for value in values], kind="bar", x="id", y="n")
    assert [name.replace(",", "") for name in svg.texts("x")] == names


def test_lines_can_have_a_gradient(rhaisin):
    rows = [{"x": x, "y": x * n, "n": n} for x in (1, 2) for n in (1, 2, 3)]
    options = {"kind": "line", "x": "x", "y": "y", "color": "n"}
    assert len(plot(rhaisin, rows, **options).all("legend", "rect")) == 3
    assert len(plot(rhaisin, rows, **options, discrete=False).all("legend", "rect")) > 20


def test_a_low_legend_has_colours_and_places_that_differ(rhaisin):
    rows = [{"x": x, "y": n, "group": f"g{n}"} for x in (1, 2) for n in range(18)]
    svg = plot(rhaisin, rows, kind="line", x="x", y="y", color="group", height=200)
    assert len(svg.legend) == 18
    colours = [np.array(list(bytes.fromhex(colour[1:]))) for colour in svg.legend]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 40
    places = svg.numbers("legend", "rect", "x", "y").T
    assert min(np.abs(a - b).max() for a, b in itertools.combinations(places, 2)) >= 13
    assert places[:, 1].max() < 190


def test_a_long_title_is_wrapped(rhaisin):
    title = " ".join(["Departures from the three airports"] * 4)
    lines = [text for text in plot(rhaisin, [1, 2], title=title).texts() if "airports" in text]
    assert " ".join(lines) == title
    assert max(map(len, lines)) < 90


def test_any_text_gives_sound_xml(rhaisin):
    svg = plot(rhaisin, {"a\uffff": 1, "fig 🍇": 2}, kind="bar")
    assert "fig 🍇" in svg.texts("x")


def test_text_of_several_fonts_is_drawn(rhaisin):
    parts = ["office ", "🍇", "🇳🇴", "👨‍👩‍👧", "👍🏽", "❤️", "1️⃣", "東京", "שלום", "क्षि", "e\u0301"]
    names = {a + b: 1 for a, b in itertools.islice(itertools.permutations(parts, 2), 0, None, 3)}
    rhaisin.run(f'plot({literal(names)}, #{{kind: "bar"}}).save("p.png")')
    assert (rhaisin.folder / "p.png").read_bytes().startswith(b"\x89PNG")
