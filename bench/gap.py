"""Graph apps beside the GAP benchmark suite, whose programs are in the folder `GAP_SUITE`."""

import os
import re
import subprocess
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


def compare(name: str, ours: Timing, theirs: Timing, answer: str | None = None) -> None:
    """`answer` finds the number that the suite prints for the result."""
    if answer:
        agree(name, ours, Timing(0, int(re.findall(answer, theirs.answer)[0])))
    row([name, ms(ours), ms(theirs), ratio(theirs, ours)])


def on(title: str, plain: Path, weighted: Path) -> None:
    heading(title, "Work", "Rhaisin", "GAP", "GAP ÷ Rhaisin")
    source, setup = first_source(plain), f"let g = {load(plain)};"
    reached = "result.to_numpy().filter(|distance| distance != ()).len()"
    compare(
        "BFS",
        rhaisin(setup, f"g.bfs({source})", reached, rounds=15),
        gap("bfs", plain, "-r", source, rounds=15),
        r"Tree has (\d+) nodes",
    )
    tried = [gap("sssp", weighted, "-r", source, "-d", delta) for delta in DELTAS]
    compare(
        "SSSP",
        rhaisin(f"let g = {load(weighted)};", f"g.sssp({source})", reached),
        min(tried, key=lambda timing: timing.seconds),
        r"Tree reaches (\d+) nodes",
    )
    components = "result.to_numpy().filter(|least, id| least == id).len()"
    compare(
        "WCC",
        rhaisin(setup, "g.wcc()", components, rounds=15),
        gap("cc", plain, rounds=15),
        r"There are (\d+) components",
    )
    settle = f"max_round: {MAX_ROUNDS}, tolerance: {TOLERANCE} / g.num_vertices"
    ranks = rhaisin(setup, f"g.pagerank(#{{{settle}}})", "0")
    for name, program in [("PageRank", "pr_spmv"), ("PageRank, in place", "pr")]:
        compare(name, ranks, gap(program, plain, "-t", TOLERANCE, "-i", MAX_ROUNDS))
    compare(
        f"betweenness from {SOURCES} sources",
        rhaisin(setup, f"g.betweenness_centrality(#{{samples: {SOURCES}}})", "0", rounds=3),
        gap("bc", plain, "-i", SOURCES, rounds=3),
    )
    rounds = 1 if "Kronecker" in title else ROUNDS
    compare(
        "triangles",
        rhaisin(setup, "g.triangles()", "result.to_numpy().sum() / 3", rounds=rounds),
        gap("tc", plain, rounds=rounds),
        r"(\d+) triangles",
    )


def run() -> None:
    if "GAP_SUITE" not in os.environ:
        print("\nGAP_SUITE names no folder, so the GAP suite is left out.")
        return
    on(f"A Kronecker graph of scale {SCALE}", *kronecker.edge_lists(SCALE))
    on(f"A grid of {GRID_SIDE} by {GRID_SIDE}", *grid.edge_lists(GRID_SIDE))
