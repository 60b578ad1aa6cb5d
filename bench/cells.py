"""Programs in a cell, beside the same in CPython, and training over a table, beside NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cell_programs
import numpy as np
from harness import DATA, ROOT, Timing, agree, heading, ms, peer, ratio, row, run_script

ROUNDS = 3
ROWS, WIDTH, STEPS, CLUSTERS = 400_000, 12, 10, 8


def sections(name: str) -> dict[str, str]:
    """The parts of a script, each under a line such as `//// title`."""
    parts = (ROOT / "bench" / name).read_text().split("//// ")[1:]
    return {title: code for title, _, code in (part.partition("\n") for part in parts)}


def cell(setup: str, code: str) -> Timing:
    """Each round is a new process, so a time includes compiling. The code sets `answer`."""
    script = f"""{setup}
        let started = timestamp();
        {code}
        let seconds = started.elapsed;
        print(to_json([seconds, answer]));"""
    return min((run_script(script) for _ in range(ROUNDS)), key=lambda timing: timing.seconds)


def programs() -> None:
    heading("Cells", "Program", "Rhaisin", "CPython", "CPython ÷ Rhaisin")
    for title, code in sections("cells.rhai").items():
        function = cell_programs.PROGRAMS[title.partition(",")[0]]
        ours, theirs = cell("", code), peer(function, lambda answer: answer, ROUNDS)
        agree(title, theirs, ours)
        row([title, ms(ours), ms(theirs), ratio(theirs, ours)])


def regression(x: np.ndarray, y: np.ndarray) -> Any:
    w = np.zeros(WIDTH)
    for _ in range(STEPS):
        w -= x.T @ (1 / (1 + np.exp(-(x @ w))) - y) / ROWS
    return w


def k_means(x: np.ndarray, _: np.ndarray) -> Any:
    """Distances come from a matrix product, which is the quickest way in NumPy."""
    centres = x[:CLUSTERS]
    for _step in range(STEPS):
        nearest = ((centres**2).sum(1) - 2 * x @ centres.T).argmin(1)
        centres = np.array([x[nearest == c].mean(0) for c in range(CLUSTERS)])
    return centres


def training() -> None:
    heading("Training, ten steps", "Work", "Rhaisin", "NumPy", "Rhaisin ÷ NumPy")
    draw = np.random.default_rng(1)
    x = draw.normal(size=(ROWS, WIDTH))
    y = (x @ draw.normal(size=WIDTH) + draw.normal(size=ROWS) > 0).astype(float)
    names = [f"x{place}" for place in range(WIDTH)]
    np.savetxt(
        DATA / "points.csv", np.c_[x, y], "%.17e", ",", header=",".join([*names, "y"]), comments=""
    )
    point = ", ".join(f"r.{name}" for name in names)
    setup = f"""let rows = list(read("points.csv")).map(|r| #{{x: [{point}], y: r.y}});
        let t = parallelize(rows); let first = rows.extract(0, {CLUSTERS}).map(|r| r.x); rows = ();
        let steps = {STEPS}; let n = t.count();"""
    peers: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
        "logistic regression": regression,
        "k-means": k_means,
    }
    theirs = {name: peer(partial(f, x, y), np.ndarray.tolist) for name, f in peers.items()}
    for title, code in sections("training.rhai").items():
        ours, numpy = cell(setup, code), theirs[title.partition(",")[0]]
        agree(title, numpy, ours)
        row([title, ms(ours), ms(numpy), ratio(ours, numpy)])


def run() -> None:
    programs()
    training()
