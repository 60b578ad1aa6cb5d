"""Graph apps beside igraph and NetworKit, and a vertex program beside the same loop in CPython."""

import math
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

import igraph
import networkit as nk
import numpy as np
import polars as pl
from harness import (
    BINARY,
    DATA,
    ROOT,
    Timing,
    agree,
    anonymous_bytes,
    heading,
    ms,
    peer,
    ratio,
    rhaisin,
    row,
)
from kronecker import edge_lists

SCALE = 20
GRID_SIDE = 1500
PROGRAM_SCALE = 18
ROUNDS = 10
# PageRank ends when a round moves less than this in all. igraph always goes about as far.
TOLERANCE = 1e-10
SUM = "result.to_numpy().sum()"
TOP = "result.to_numpy().max()"


def load(path: Path) -> str:
    return f'load_from(#{{edges: "{path.name}", directed: false}})'


def first_source(path: Path) -> int:
    with path.open() as file:
        return int(file.readline().split()[0])


def compare(name: str, ours: Timing, *peers: Timing) -> None:
    agree(name, ours, *peers)
    row([name, *map(ms, (ours, *peers)), *(ratio(other, ours) for other in peers)])


def reached(distances: Iterable[float]) -> int:
    """The sum of the distances, where the peers mark the unreached with huge numbers."""
    return int(sum(distance for distance in distances if distance < 1e18))


def unweighted(path: Path, source: int) -> None:
    def read_igraph() -> igraph.Graph:
        return igraph.Graph.Read_Edgelist(str(path), directed=False)

    def read_networkit() -> nk.Graph:
        return nk.readGraph(str(path), nk.Format.EdgeListSpaceZero)

    i, n = (peer(read, lambda graph: graph, 1) for read in (read_igraph, read_networkit))
    ig, ng, setup = i.answer, n.answer, f"let g = {load(path)};"
    compare(
        "load",
        rhaisin("", load(path), "[result.num_vertices, result.num_edges]", rounds=1),
        Timing(i.seconds, [ig.vcount(), ig.ecount()]),
        Timing(n.seconds, [ng.numberOfNodes(), ng.numberOfEdges()]),
    )
    compare(
        "BFS",
        rhaisin(setup, f"g.bfs({source})", SUM),
        peer(lambda: ig.distances(source)[0], reached),
        peer(lambda: nk.distance.BFS(ng, source, False).run(), lambda r: reached(r.getDistances())),
    )
    compare(
        "WCC",
        rhaisin(setup, "g.wcc()", "result.to_numpy().filter(|least, id| least == id).len()"),
        peer(ig.connected_components, len),
        peer(lambda: nk.components.ConnectedComponents(ng).run(), lambda r: r.numberOfComponents()),
    )
    ranking = nk.centrality.PageRank(ng, tol=TOLERANCE)
    ranking.norm = nk.centrality.Norm.L1_NORM
    settle = f"max_round: 1000, tolerance: {TOLERANCE} / g.num_vertices"
    compare(
        "PageRank",
        rhaisin(setup, f"g.pagerank(#{{{settle}}})", TOP, rounds=1),
        peer(ig.pagerank, max, 1),
        peer(ranking.run, lambda r: max(r.scores()), 1),
    )
    # The peers count each vertex's triangles on the way to its clustering coefficient.
    pairs = [math.comb(degree, 2) for degree in ig.degree()]

    def corners(shares: list[float]) -> int:
        return int(np.rint(np.multiply(shares, pairs)).sum())

    compare(
        "triangles",
        rhaisin(setup, "g.triangles()", SUM, rounds=1),
        peer(lambda: ig.transitivity_local_undirected(mode="zero"), corners, 1),
        peer(lambda: nk.centrality.LocalClusteringCoefficient(ng, True).run().scores(), corners, 1),
    )


def weighted(path: Path, source: int) -> None:
    edges = pl.read_csv(path, separator=" ", has_header=False).to_numpy()
    ig = igraph.Graph(edges=edges[:, :2], edge_attrs={"weight": edges[:, 2].tolist()})
    ng = nk.readGraph(str(path), nk.Format.EdgeListSpaceZero)
    compare(
        "SSSP",
        rhaisin(f"let g = {load(path)};", f"g.sssp({source})", SUM, rounds=3),
        peer(lambda: ig.distances(source, weights="weight")[0], reached, 3),
        peer(nk.distance.Dijkstra(ng, source, False).run, lambda r: reached(r.getDistances()), 3),
    )


def at_rest(script: str) -> tuple[int, int]:
    """The number that a script prints, and its anonymous memory some seconds later."""
    command = [str(BINARY), f"--data-dir={DATA}", "-e", f'{script}; input("");']
    with subprocess.Popen(command, cwd=DATA, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout
        printed = int(run.stdout.readline())
        # The allocator keeps what has been freed for four seconds.
        time.sleep(8)
        held = anonymous_bytes(run.pid)
        run.communicate(b"\n")
    return printed, held


def bytes_per_edge(path: Path) -> float:
    edges, loaded = at_rest(f"let g = {load(path)}; print(g.num_edges)")
    return (loaded - at_rest("print(0)")[1]) / edges


def pagerank(neighbours: list[list[int]]) -> list[float]:
    count = len(neighbours)
    ranks = [1 / count] * count
    for _ in range(ROUNDS):
        received, stranded = [0.0] * count, 0.0
        for rank, targets in zip(ranks, neighbours, strict=True):
            if not targets:
                stranded += rank
                continue
            share = rank / len(targets)
            for target in targets:
                received[target] += share
        ranks = [0.85 * total + (0.15 + 0.85 * stranded) / count for total in received]
    return ranks


def program(path: Path) -> None:
    neighbours = igraph.Graph.Read_Edgelist(str(path), directed=False).get_adjlist()
    setup = f'let g = {load(path)}; add_lib("{ROOT}/notebooks/library/apps.rhai");'
    ours = rhaisin(setup, f'load_app("rank").call(g, #{{rounds: {ROUNDS}}})', TOP, rounds=3)
    built_in = rhaisin(setup, f"g.pagerank(#{{max_round: {ROUNDS}}})", TOP)
    python = peer(lambda: pagerank(neighbours), max, 2)
    agree("vertex_app", ours, built_in, python)
    title = f"{ROUNDS} rounds of PageRank at scale {PROGRAM_SCALE}"
    heading(title, "`vertex_app`", "CPython", "Built in", "CPython ÷ app", "App ÷ built in")
    row([*map(ms, (ours, python, built_in)), ratio(python, ours), ratio(ours, built_in)])


def run() -> None:
    plain, with_weights = edge_lists(SCALE)
    source = first_source(plain)
    peers = ["igraph", "NetworKit"]
    title = f"A Kronecker graph of scale {SCALE}"
    heading(title, "Work", "Rhaisin", *peers, *(f"{name} ÷ Rhaisin" for name in peers))
    unweighted(plain, source)
    weighted(with_weights, source)
    print(f"\nThe loaded graph takes {bytes_per_edge(plain):.1f} bytes an edge.")
    program(edge_lists(PROGRAM_SCALE)[0])
