"""Boxes, areas, densities and what can be laid over a plot, held to pandas and NumPy."""

import numpy as np
import pytest
from conftest import literal
from pytest import approx
from svg import plot, saved

RANDOM = np.random.default_rng(2)
SALES = [
    {"year": year, "shop": shop, "kg": int(RANDOM.integers(1, 50))}
    for year in range(1, 6)
    for shop in "abc"
]
KG = np.array([row["kg"] for row in SALES]).reshape(5, 3)


def test_boxes_have_tukeys_whiskers(rhaisin, flights):
    svg = plot(rhaisin, kind="box", x="origin", y="distance")
    x, top, width, height = svg.numbers("box", "rect", "x", "y", "width", "height")
    (levels,) = svg.numbers("box", "line", "y1")
    for place, origin in enumerate(svg.names("x", x + width / 2)):
        values = flights.distance[flights.origin == origin]
        low, median, high = values.quantile([0.25, 0.5, 0.75])
        within = values[values.between(2.5 * low - 1.5 * high, 2.5 * high - 1.5 * low)]
        pixels = [top[place] + height[place], top[place], *levels.reshape(3, 4)[place, 1:]]
        expected = [low, high, median, within.min(), within.max()]
        assert svg.values("y", pixels) == approx(expected, abs=3)
    assert svg.values("y", svg.numbers("outliers", "circle", "cy").min()) == approx(4983, abs=3)


@pytest.mark.parametrize("stack", [None, "percent", False])
def test_areas_are_stacked(rhaisin, stack):
    svg = plot(rhaisin, SALES, kind="area", x="year", y="kg", color="shop", stack=stack)
    tops = np.array([svg.values("y", y) for _, y in svg.points("areas")])
    shops = [svg.legend[line.get("stroke")] for line in svg.all("areas", "polyline")]
    own = KG.T[["abc".index(shop) for shop in shops]]
    expected = {None: own.cumsum(0), "percent": 100 * own.cumsum(0) / own.sum(0), False: own}
    assert tops == approx(expected[stack], abs=0.1)


def test_bars_can_be_stacked_and_lie_on_their_side(rhaisin):
    options = {"kind": "bar", "x": "year", "y": "kg", "color": "shop"}
    svg = plot(rhaisin, SALES, **options, stack=True, horizontal=True)
    x, y, width, height = svg.numbers("marks", "rect", "x", "y", "width", "height")
    years = np.array(svg.names("x", y + height / 2, along="y"), int)
    ends = svg.values("y", x + width, along="x")
    assert [ends[years == year].max() for year in range(1, 6)] == approx(KG.sum(1), abs=0.1)


def test_a_density_is_that_of_gaussian_kernels_of_scotts_width(rhaisin):
    values = np.concatenate([RANDOM.normal(0, 1, 300), RANDOM.normal(6, 2, 500)])
    svg = plot(rhaisin, values.tolist(), kind="density")
    ((x, y),) = svg.points()
    width = values.std(ddof=1) * len(values) ** -0.2
    kernels = np.exp(-0.5 * ((svg.values("x", x)[:, None] - values) / width) ** 2)
    assert svg.values("y", y) == approx(kernels.mean(1) / width / np.sqrt(2 * np.pi), abs=0.001)


def test_facets_share_their_axes(rhaisin):
    svg = plot(rhaisin, SALES, kind="line", x="year", y="kg", facet="shop", width=900)
    assert svg.texts("facet") == ["a", "b", "c"]
    assert np.array([svg.values("y", y) for _, y in svg.points()]) == approx(KG.T, abs=0.1)


def test_a_trend_is_that_of_least_squares(rhaisin):
    xs = RANDOM.uniform(0, 10, 200)
    ys = 3 * xs + RANDOM.normal(5, 4, 200)
    options = literal({"kind": "scatter", "trend": True})
    svg = saved(rhaisin, f"plot({literal(xs.tolist())}, {literal(ys.tolist())}, {options})")
    x, y = svg.points("trends")[-1]
    line = np.polyval(np.polyfit(xs, ys, 1), svg.values("x", x))
    assert svg.values("y", y) == approx(line, abs=0.05)


def test_a_smooth_trend_follows_a_curve(rhaisin):
    xs = RANDOM.uniform(0, 3, 2000)
    columns = {"x": xs.tolist(), "y": (np.sin(xs) + RANDOM.normal(0, 0.2, 2000)).tolist()}
    svg = plot(rhaisin, columns, kind="scatter", trend="smooth")
    x, y = svg.points("trends")[-1]
    assert svg.values("y", y) == approx(np.sin(svg.values("x", x)), abs=0.08)


def test_larger_values_get_larger_dots(rhaisin):
    columns = {"x": [1, 2, 3], "y": [1, 2, 3], "people": [50, 10, 90]}
    svg = plot(rhaisin, columns, kind="scatter", x="x", y="y", size="people")
    x, radii = svg.numbers("dots", "circle", "cx", "r")
    assert svg.values("x", x[radii.argsort()]) == approx([2, 1, 3], abs=0.01)
    assert svg.texts("sizes")[0] == "people"


def test_layers_share_axes_that_hold_both(rhaisin):
    dots = 'plot([1, 2, 3], [5, 9, 7], #{kind: "scatter"})'
    svg = saved(rhaisin, f'{dots} + plot([0, 8], [-4, 20], #{{kind: "line", colors: "red"}})')
    x, y = svg.numbers("dots", "circle", "cx", "cy")
    assert sorted(zip(svg.values("x", x).round(1), svg.values("y", y).round(1), strict=True)) == [
        (1, 5),
        (2, 9),
        (3, 7),
    ]
    ((_, y),) = svg.points()
    assert svg.values("y", y) == approx([-4, 20], abs=0.05)
    assert svg.all("marks", "polyline")[0].get("stroke") == "#ff0000"


def test_ranges_orders_and_colours_are_obeyed(rhaisin):
    options = {"order": ["c", "a"], "y_range": [0, 200], "colors": {"a": "teal", "c": "#123456"}}
    svg = plot(rhaisin, SALES, kind="bar", x="shop", y="kg", color="shop", **options)
    assert svg.texts("x") == ["c", "a", "b"]
    assert svg.texts("y")[-1] == "200"
    x, width = svg.numbers("marks", "rect", "x", "width")
    fills = dict(zip(svg.names("x", x + width / 2), svg.fills("marks", "rect"), strict=True))
    assert (fills["a"], fills["c"]) == ("#008080", "#123456")


def test_a_histogram_of_many_batches_counts_each_row(rhaisin):
    rows = "parallelize(0..300_000).map_values(|n| (n * n % 1009).to_float())"
    svg = plot(rhaisin, rows, kind="histogram", x="value", bins=10, x_range=[0, 1010])
    x, y, width = svg.numbers("bins", "rect", "x", "y", "width")
    counts, _ = np.histogram(np.arange(300_000) ** 2 % 1009, np.linspace(0, 1010, 11))
    assert svg.values("y", y) == approx(counts, rel=0.002)
