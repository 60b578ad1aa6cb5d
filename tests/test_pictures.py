"""Pictures, read back from their SVG and held to pandas, NumPy and NetworkX."""

import itertools
import random
import re
import struct
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from conftest import literal
from pytest import approx
from svg import Svg, plot, saved

KINDS = ["line", "bar", "scatter", "histogram", "heatmap", "box", "area", "density"]
FURTHER_OPTIONS = [("facet", "c"), ("size", "c"), ("stack", "percent"), ("horizontal", True)]
FURTHER_OPTIONS += [("trend", "smooth"), ("trend", True), ("y_range", [0, 1]), ("order", "name")]


def test_a_line_for_each_colour_shows_the_means(rhaisin, flights):
    svg = plot(rhaisin, kind="line", x="month", y="dep_delay", color="origin")
    means = flights.groupby(["origin", "month"]).dep_delay.mean()
    assert sorted(svg.legend.values()) == ["EWR", "JFK", "LGA"]
    assert len(svg.all("marks", "polyline")) == 3
    for line in svg.all("marks", "polyline"):
        x, y = np.array([point.split(",") for point in line.get("points").split()], float).T
        assert svg.values("x", x) == approx(range(1, 13), abs=0.01)
        assert svg.values("y", y) == approx(means[svg.legend[line.get("stroke")]].values, abs=0.03)


@pytest.mark.parametrize("combine", ["mean", "sum", "min", "max", "count"])
def test_bars_combine_their_rows(rhaisin, flights, combine):
    svg = plot(rhaisin, kind="bar", x="origin", y="distance", combine=combine)
    x, y, width = svg.numbers("marks", "rect", "x", "y", "width")
    shown = dict(zip(svg.names("x", x + width / 2), svg.values("y", y), strict=True))
    assert shown == approx(flights.groupby("origin").distance.agg(combine).to_dict(), rel=0.002)


@pytest.mark.parametrize("options", [{"kind": "line"}, {"y": "dest", "combine": "count"}])
def test_a_line_can_count(rhaisin, flights, options):
    (y,) = (svg := plot(rhaisin, x="month", **options)).numbers("marks", "circle", "cy")
    assert svg.values("y", y) == approx(flights.groupby("month").size().values, abs=1)


def test_groups_are_not_stacked_on_a_logarithmic_axis(rhaisin):
    rows = [{"n": 1, "group": group} for group in "a" * 20 + "b" * 300]
    svg = plot(rhaisin, literal(rows), x="n", color="group", log="y")
    (y,) = svg.numbers("bins", "rect", "y")
    assert svg.values("y", y, np.log) == approx(np.log([20, 300]), abs=0.01)


def test_a_histogram_counts_its_bins(rhaisin):
    values = np.random.default_rng(1).normal(50, 10, 1000).tolist()
    svg = plot(rhaisin, literal(values), kind="histogram", bins=8)
    x, y, width = svg.numbers("bins", "rect", "x", "y", "width")
    edges = svg.values("x", [*x, x[-1] + width[-1]])
    edges[[0, -1]] += [-0.1, 0.1]
    assert len(x) == 8
    assert svg.values("y", y) == approx(np.histogram(values, edges)[0], abs=1.5)


def test_a_scatter_plot_on_a_logarithmic_axis(rhaisin):
    rows = [{"n": n, "cube": n**3} for n in range(1, 40)]
    svg = plot(rhaisin, literal(rows), kind="scatter", log="y")
    x, y = svg.numbers("dots", "circle", "cx", "cy")
    assert sorted(svg.values("x", x)) == approx(range(1, 40), abs=0.02)
    assert svg.values("y", y, np.log) == approx(3 * np.log(svg.values("x", x)), abs=0.05)


def test_a_heat_map_counts_its_cells(rhaisin, flights):
    svg = plot(rhaisin, kind="heatmap", x="month", y="origin")
    x, y = svg.numbers("figures", "text", "x", "y")
    places = zip(map(int, svg.names("x", x)), svg.names("y", y), strict=True)
    shown = dict(zip(places, map(int, svg.texts("figures")), strict=True))
    assert shown == flights.groupby(["month", "origin"]).size().to_dict()


def test_tables_rows_and_arrays_give_one_picture(rhaisin):
    sources = ["flights", "flights.collect()", "list(flights.collect()).map(|pair| pair[1])"]
    files = set()
    for source in sources:
        plot(rhaisin, source, x="carrier", y="distance")
        files.add((rhaisin.folder / "p.svg").read_text())
    assert len(files) == 1


def test_a_drawing_has_the_graphs_edges_colours_and_sizes(rhaisin):
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.star_graph(5))
    load = f"load_from(#{{edges: {literal(list(graph.edges))}, directed: false}})"
    options = literal({"color": "wcc", "size": "degree_centrality"})
    svg = saved(rhaisin, f"draw({load}.wcc().degree_centrality(), {options})")
    x, y, radii = svg.numbers("vertices", "circle", "cx", "cy", "r")
    ends = svg.numbers("edges", "line", "x1", "y1", "x2", "y2").T
    drawn = nx.Graph([((a, b), (c, d)) for a, b, c, d in ends])
    assert nx.is_isomorphic(drawn, graph)
    places = list(zip(x, y, strict=True))
    fills = dict(zip(places, svg.fills("vertices", "circle"), strict=True))
    colours = [{fills[place] for place in part} for part in nx.connected_components(drawn)]
    assert sorted(svg.legend[colour] for (colour,) in colours) == ["0", "34"]
    by_size = [drawn.degree[places[index]] for index in radii.argsort()]
    assert by_size == sorted(by_size)

    def mean_length(pairs):
        return np.mean([np.hypot(*np.subtract(a, b)) for a, b in pairs])

    assert mean_length(drawn.edges) < mean_length(itertools.combinations(drawn, 2)) / 2


def test_a_large_graph_is_sampled_and_says_so(rhaisin):
    ring = "load_from(#{edges: list(0..5000).map(|n| [n, (n + 1) % 5000])})"
    svg = saved(rhaisin, f"draw({ring}, #{{limit: 20}})")
    assert len(svg.all("vertices", "circle")) == 20
    assert "a sample: 20 of 5,000 vertices and 16 of 5,000 edges" in svg.texts()[0]


@pytest.mark.parametrize("color", ["()", '"louvain"'])
def test_a_sample_covers_the_main_communities(rhaisin, color):
    graph = nx.planted_partition_graph(3, 200, 0.1, 0.001, seed=1)
    nx.write_edgelist(graph, rhaisin.folder / "g.txt", data=False)
    g = """load_from("g.txt", #{directed: false}).louvain().bfs(0)
        .derive_vertices(|v| #{third: v.id / 200})"""
    svg = saved(rhaisin, f'draw({g}, #{{limit: 30, color: {color}, x: "third", y: "id"}})')
    assert (
        list(Counter(dot.get("cx") for dot in svg.all("vertices", "circle")).values()) == [10] * 3
    )


DIAMOND = """load_from(#{
    vertices: [#{id: 1, x: 0, y: 0}, #{id: 2, x: 4, y: 0}, #{id: 3, x: 0, y: 2}, #{id: 4}],
    edges: [[1, 2, 10], [1, 3, 5], [2, 3, 0], [3, 4, 10]]})"""


def places(svg):
    return [(float(dot.get("cx")), float(dot.get("cy"))) for dot in svg.all("vertices", "circle")]


def test_vertices_go_where_their_columns_say(rhaisin):
    svg = saved(rhaisin, f'draw({DIAMOND}, #{{x: "x", y: "y", edge_width: "weight"}})')
    origin, right, up = places(svg)
    assert (right[1], up[0]) == (origin[1], origin[0])
    assert (right[0] - origin[0]) / (origin[1] - up[1]) == approx(2, rel=0.25)
    widths = [float(line.get("stroke-width")) for line in svg.all("edges", "line")]
    assert widths == approx([6, 3.25, 0.5], abs=0.06)
    assert "1 vertex without a place" in " ".join(svg.texts())


def test_layouts(rhaisin):
    heights = [y for _, y in places(saved(rhaisin, f'draw({DIAMOND}, #{{layout: "layers"}})'))]
    assert heights == sorted(set(heights))
    top, right, bottom, left = places(saved(rhaisin, f'draw({DIAMOND}, #{{layout: "circle"}})'))
    assert (top[0], right[1]) == (bottom[0], left[1])
    assert right[0] - left[0] == approx(bottom[1] - top[1], rel=0.25)
    assert saved(rhaisin, f'draw({DIAMOND}, #{{size: "id"}})').all("sizes", "circle")


@pytest.mark.parametrize(
    ("edges", "options", "straight", "bent"),
    [
        ([[1, 2], [2, 3], [1, 3]], 'layout: "layers"', 2, 1),
        ([[1, 2, 1], [2, 1, 9], [2, 3, 1]], 'edge_width: "weight"', 1, 2),
    ],
)
def test_an_edge_bends_where_it_would_be_hidden(rhaisin, edges, options, straight, bent):
    svg = saved(rhaisin, f"draw(load_from({edges}), #{{{options}}})")
    assert [len(svg.all("edges", kind)) for kind in ("line", "path")] == [straight, bent]


def test_the_terminal_gets_text_and_files_get_pixels(rhaisin):
    rhaisin.env["COLUMNS"] = "60"
    lines = rhaisin.run('plot(#{fig: 1, plum: 4}, #{kind: "bar"})').splitlines()
    blocks = {line.split()[0]: line.count("█") for line in lines if "█" in line}
    assert blocks["plum"] == approx(4 * blocks["fig"], abs=4)
    assert max(map(len, lines)) <= 60
    rhaisin.run('plot([1, 2], #{width: 300, height: 200}).save("p.PNG")')
    assert struct.unpack(">4x4sII", (rhaisin.folder / "p.PNG").read_bytes()[8:24]) == (
        b"IHDR",
        600,
        400,
    )


def test_text_stays_text(rhaisin):
    name = '<a>&"\x1b[1m'
    rows = literal([{name: name, "n": 1}])
    picture = f"plot({rows}, {literal({'title': name, 'color': name})})"
    assert saved(rhaisin, picture).texts()[0].startswith('<a>&"')
    assert "\x1b" not in rhaisin.run(picture)


MISTAKES = {
    "plot([])": "no rows to plot",
    'plot([#{delay: 1}], #{y: "dealy"})': 'did you mean "delay"?',
    'plot([1], #{kind: "scater"})': '"scatter"',
    'plot([1], #{kind: "scatter", combine: "sum"})': "takes no `combine`",
    'plot([1], #{colors: "bleu"})': "bleu",
    "plot([1, 2], #{y_range: [2, 1]})": "y_range",
    "plot([1, 2], [1])": '"y" has 1 item, but "x" has 2',
    'plot(list(0..99).map(|n| #{n: n}), #{x: "n", facet: "n"})': "36",
    'plot([1, 2]) + plot(#{a: 1}, #{kind: "bar"})': "different kinds of values along `x`",
    'plot(#{a: [5, 5], b: [4, -4]}, #{kind: "area", x: "key", y: ["a", "b"]})': "stack: false",
    "plot([1], #{width: 1_000_000})": "4,000",
    "plot(0..1_000_000_000_000)": "up to 1,000,000,000 rows",
    'plot([1]).save("p.jpg")': "`.png` or `.svg`",
    "plot(load_from(#{edges: [[1, 2]]}))": "`draw` draws a graph",
    'draw(load_from(#{edges: [[1, 2]]}).pagerank(), #{size: "pagernk"})': "pagerank",
}


@pytest.mark.parametrize("code", MISTAKES)
def test_mistakes_are_named(rhaisin, code):
    assert MISTAKES[code] in rhaisin.error(code)


def test_extreme_values_give_a_sound_picture_or_an_error(rhaisin):
    pool = "0 -1 7 0.1 5e-324 1.7e308 -1.7e308 INF INF-INF () 9223372036854775807 true".split()
    pool += ["9223372036854775806", '"a"', '""', '"2020-01-01"', '"9999-12-31"', "[1]"]
    draw, lines = random.Random(6), []
    for number in range(500):
        columns = {name: draw.sample(pool, draw.randint(1, 3)) for name in "xyc"}
        rows = [
            "#{" + ", ".join(f"{k}: {draw.choice(v)}" for k, v in columns.items()) + "}"
            for _ in range(draw.randint(1, 6))
        ]
        options = {"kind": draw.choice(KINDS), "log": draw.choice([None, None, "x", "y"])}
        options |= {"color": draw.choice([None, "c"]), "width": draw.choice([200, 720])}
        if draw.random() < 0.4:
            options |= dict([draw.choice(FURTHER_OPTIONS)])
        picture = f"plot([{', '.join(rows)}], {literal(options)})"
        lines.append(
            f'try {{ let p = {picture}; p.save("{number}.svg"); p.to_string(); }} '
            "catch (error) { print(error) }"
        )
    assert "internal error" not in rhaisin.run("\n".join(lines))
    files = list(rhaisin.folder.glob("*.svg"))
    assert len(files) > 60
    for file in files:
        attributes = (value for mark in Svg(file).root.iter() for value in mark.attrib.values())
        assert not re.search("NaN|inf", " ".join(attributes)), lines[int(file.stem)]
