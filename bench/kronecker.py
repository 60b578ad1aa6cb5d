"""Graph500's Kronecker graphs as edge lists, without loops, parallel edges or lone vertices."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import DATA

DEGREE = 16
# The chances of an edge's falling into each quarter of the adjacency matrix.
QUARTERS = [0.57, 0.19, 0.19, 0.05]


def edge_lists(scale: int) -> tuple[Path, Path]:
    """A file of `src dst`, which names each edge once, and the same with weights."""
    plain, weighted = DATA / f"kronecker{scale}.el", DATA / f"kronecker{scale}.wel"
    if not weighted.exists():
        edges = generate(scale)
        edges.drop("weight").write_csv(plain, separator=" ", include_header=False)
        edges.write_csv(weighted.with_suffix(".part"), separator=" ", include_header=False)
        weighted.with_suffix(".part").rename(weighted)
    return plain, weighted


def generate(scale: int) -> pl.DataFrame:
    draw = np.random.default_rng(scale)
    ends = np.zeros((2, DEGREE << scale), np.int64)
    for _ in range(scale):
        quarter = draw.choice(4, ends.shape[1], p=QUARTERS)
        ends = 2 * ends + np.stack(np.divmod(quarter, 2))
    ends = ends[:, ends[0] != ends[1]]
    _, firsts = np.unique(ends.min(0) << scale | ends.max(0), return_index=True)
    ends = ends[:, np.sort(firsts)]
    used = np.unique(ends)
    ids = np.zeros(1 << scale, np.int64)
    ids[used] = draw.permutation(len(used))
    weights = draw.integers(1, 256, ends.shape[1])
    return pl.DataFrame({"src": ids[ends[0]], "dst": ids[ends[1]], "weight": weights})
