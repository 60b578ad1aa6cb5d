"""Graph apps beside the GAP benchmark suite, whose programs are in the folder `GAP_SUITE`."""

import os
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import grid
import kronecker
from graphs import GRID_SIDE, SCALE, first_source, load
from harness import ROUNDS, Timing, agree, heading, ms, ratio, rhaisin, row

# The suite leaves the width of a band of distances to its user, so it gets the best of these.
DELTAS = [1, 2, 4, 16, 256, 1024, 4096]
# Its PageRank ends when a round moves less than this in all, or after so many rounds.
TOLERANCE, MAX_ROUNDS = 1e-4, 20
SOURCES = 8
# The two are close, and a shared machine's speed drifts by more than that, so they take turns.
TURNS = 5


def gap(program: str, path: Path, *flags: object, rounds: int = ROUNDS) -> Timing:
    """The best of its own timings, which leave out loading. The answer is all that it prints."""
    suite, weighted = Path(os.environ["GAP_SUITE"]), path.suffix == ".wel"
    stored = path.with_suffix(".wsg" if weighted else ".sg")
    if not stored.exists():
        convert = [str(suite / "converter"), "-sf", str(path), "-wb" if weighted else "-b"]
        subprocess.run([*convert, stored], check=True, capture_output=True)
    command = [suite / program, "-f", stored, "-n", rounds, "-a", *flags]
    printed = subprocess.check_output(list(map(str, command)), text=True)
    return Timing(min(map(float, re.findall(r"Trial Time: +([\d.]+)", printed))), printed)


def best(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def compare(
    name: str, ours: Callable[[], Timing], theirs: Callable[[], Timing], answer: str | None = None
) -> None:
    """`answer` finds the number that the suite prints for the result."""
    turns = [(ours(), theirs()) for _ in range(TURNS)]
    own, other = (best([turn[side] for turn in turns]) for side in (0, 1))
    if answer:
        agree(name, own, Timing(0, int(re.findall(answer, other.answer)[0])))
    row([name, ms(own), ms(other), ratio(other, own)])


def on(title: str, plain: Path, weighted: Path) -> None:
    heading(title, "Work", "Rhaisin", "GAP", "GAP ÷ Rhaisin")
    source, setup = first_source(plain), f"let g = {load(plain)};"
    reached = "result.to_numpy().filter(|distance| distance != ()).len()"
    compare(
        "BFS",
        lambda: rhaisin(setup, f"g.bfs({source})", reached, rounds=15),
        lambda: gap("bfs", plain, "-r", source, rounds=15),
        r"Tree has (\d+) nodes",
    )
    delta = min(DELTAS, key=lambda width: gap("sssp", weighted, "-r", source, "-d", width).seconds)
    compare(
        "SSSP",
        lambda: rhaisin(f"let g = {load(weighted)};", f"g.sssp({source})", reached),
        lambda: gap("sssp", weighted, "-r", source, "-d", delta),
        r"Tree reaches (\d+) nodes",
    )
    components = "result.to_numpy().filter(|least, id| least == id).len()"
    compare(
        "WCC",
        lambda: rhaisin(setup, "g.wcc()", components, rounds=15),
        lambda: gap("cc", plain, rounds=15),
        r"There are (\d+) components",
    )
    settle = f"max_round: {MAX_ROUNDS}, tolerance: {TOLERANCE} / g.num_vertices"
    for name, program in [("PageRank", "pr_spmv"), ("PageRank, in place", "pr")]:
        compare(
            name,
            lambda: rhaisin(setup, f"g.pagerank(#{{{settle}}})", "0"),
            partial(gap, program, plain, "-t", TOLERANCE, "-i", MAX_ROUNDS),
        )
    compare(
        f"betweenness from {SOURCES} sources",
        lambda: rhaisin(setup, f"g.betweenness_centrality(#{{samples: {SOURCES}}})", "0", rounds=2),
        lambda: gap("bc", plain, "-i", SOURCES, rounds=2),
    )
    rounds = 1 if "Kronecker" in title else 15
    compare(
        "triangles",
        lambda: rhaisin(setup, "g.triangles()", "result.to_numpy().sum() / 3", rounds=rounds),
        lambda: gap("tc", plain, rounds=rounds),
        r"(\d+) triangles",
    )


def run() -> None:
    if "GAP_SUITE" not in os.environ:
        print("\nGAP_SUITE names no folder, so the GAP suite is left out.")
        return
    on(f"A Kronecker graph of scale {SCALE}", *kronecker.edge_lists(SCALE))
    on(f"A grid of {GRID_SIDE} by {GRID_SIDE}", *grid.edge_lists(GRID_SIDE))
