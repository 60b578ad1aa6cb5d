"""A grid like a road network: few edges to a vertex, some missing, some one-way, and long paths."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import DATA

# The shares of the streets that exist, of the blocks with a diagonal, and of the one-way streets.
PRESENT, DIAGONAL, ONE_WAY = 0.8, 0.03, 0.2


def edge_lists(side: int) -> tuple[Path, Path]:
    """A file of `src dst`, which names each edge once, and the same with weights."""
    plain, weighted = DATA / f"grid{side}.el", DATA / f"grid{side}.wel"
    if not weighted.exists():
        edges = generate(side)
        edges.drop("weight").write_csv(plain, separator=" ", include_header=False)
        edges.write_csv(weighted.with_suffix(".part"), separator=" ", include_header=False)
        weighted.with_suffix(".part").rename(weighted)
    return plain, weighted


def with_directions(side: int) -> Path:
    """Most streets from both their ends."""
    path = DATA / f"grid{side}-directed.el"
    if not path.exists():
        edges, draw = generate(side).drop("weight"), np.random.default_rng(0)
        back, lot = edges.select(src="dst", dst="src"), draw.random(len(edges))
        both = pl.concat([edges.filter(lot > ONE_WAY / 2), back.filter(lot < 1 - ONE_WAY / 2)])
        both.write_csv(path.with_suffix(".part"), separator=" ", include_header=False)
        path.with_suffix(".part").rename(path)
    return path


def generate(side: int) -> pl.DataFrame:
    draw, at = np.random.default_rng(side), np.arange(side * side).reshape(side, side)
    kinds = [
        (at[:, :-1], at[:, 1:], PRESENT),
        (at[:-1], at[1:], PRESENT),
        (at[:-1, :-1], at[1:, 1:], DIAGONAL),
    ]
    ends = np.hstack([np.stack([a, b])[:, draw.random(a.shape) < share] for a, b, share in kinds])
    ends = np.unique(ends, return_inverse=True)[1].reshape(2, -1)
    weights = draw.integers(1, 256, ends.shape[1])
    return pl.DataFrame({"src": ends[0], "dst": ends[1], "weight": weights})
