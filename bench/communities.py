"""Components and communities on one thread and on two, beside NetworKit; and questions about one
vertex on graphs of two sizes."""

from pathlib import Path

import grid
import kronecker
import networkit as nk
from graphs import GRID_SIDE, SCALE, load
from harness import DATA, Timing, agree, heading, ms, peer, ratio, rhaisin, row

STAR_LEAVES = [10_000, 100_000, 1_000_000]
LOOKUPS = 1000


def compare(name: str, setup: str, work: str, answer: str, theirs: Timing) -> Timing:
    one, two = (rhaisin(setup, work, answer, threads, rounds=3) for threads in (1, 2))
    agree(name, one, two, tolerance=0)
    answers = [f"{timing.answer:,.6g}" for timing in (two, theirs)]
    row([name, ms(one), ms(two), ratio(one, two), ms(theirs), ratio(theirs, two), *answers])
    return two


def on(title: str, plain: Path, directed: Path) -> None:
    columns = ["One thread", "Two", "One ÷ two", "NetworKit", "NetworKit ÷ two", "Result", "Its"]
    heading(title, "Work", *columns)
    arcs = nk.graphio.EdgeListReader(" ", 0, directed=True).read(str(directed))
    strong = peer(
        lambda: nk.components.StronglyConnectedComponents(arcs).run(),
        lambda found: found.numberOfComponents(),
        3,
    )
    count = "result.to_numpy().filter(|least, id| least == id).len()"
    setup = f'let g = load_from("{directed.name}");'
    agree("scc", compare("`scc`", setup, "g.scc()", count, strong), strong)
    graph = nk.readGraph(str(plain), nk.Format.EdgeListSpaceZero)
    for name, method in [("louvain", nk.community.PLM), ("leiden", nk.community.ParallelLeiden)]:
        theirs = peer(
            lambda method=method: method(graph).run(),  # type: ignore[misc]
            lambda found: nk.community.Modularity().getQuality(found.getPartition(), graph),
            2,
        )
        compare(
            f"`{name}`",
            f"let g = {load(plain)};",
            f"g.{name}()",
            "result.report.modularity",
            theirs,
        )


def lookups() -> None:
    sides = [GRID_SIDE // 8, GRID_SIDE]
    heading(f"{LOOKUPS} calls on a grid", "Call", *(f"Side {side}" for side in sides), "Ratio")
    for call in ["neighbors(v)", "ego(v, 3)", 'shortest_path(v, v + 8, "weight")']:
        # These lie in the giant component, so that no search covers it in vain.
        small, large = (
            rhaisin(
                f"let g = {load(grid.edge_lists(side)[1])}.largest_component();"
                f"let starts = list({side * side // 2}..{side * side // 2 + 2 * LOOKUPS})"
                f".filter(|v| g.has_vertex(v) && g.has_vertex(v + 8) && v % {side} < {side} / 2)"
                f".filter(|v| g.shortest_path(v, v + 8).len() < 20).extract(0, 100);",
                f"for round in 0..{LOOKUPS // 100} {{ for v in starts {{ g.{call}; }} }}",
            )
            for side in sides
        )
        row([f"`{call}`", ms(small), ms(large), ratio(large, small)])


def stars() -> None:
    heading("`(a)--(b)--(c)--(d)` on a star", "Leaves", "Time")
    for leaves in STAR_LEAVES:
        (DATA / "star.el").write_text("".join(f"0 {leaf}\n" for leaf in range(1, leaves + 1)))
        work = 'g.pattern_match("(a)--(b)--(c)--(d)", 1)'
        found = rhaisin(f"let g = {load(DATA / 'star.el')};", work, "result.to_tensor().len()")
        agree("star", found, Timing(0, 0))
        row([f"{leaves:,}", ms(found)])


def run() -> None:
    plain = kronecker.edge_lists(SCALE)[0]
    on(f"A Kronecker graph of scale {SCALE}", plain, plain)
    directed = grid.with_directions(GRID_SIDE)
    on(f"A grid of {GRID_SIDE} by {GRID_SIDE}", grid.edge_lists(GRID_SIDE)[0], directed)
    lookups()
    stars()
