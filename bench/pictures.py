"""Pictures of ten million rows beside matplotlib's, each drawn and saved as a PNG of one size."""

from collections.abc import Callable

import numpy as np
import polars as pl
from harness import DATA, Timing, heading, ms, peer, ratio, rhaisin, row
from matplotlib.axes import Axes
from matplotlib.figure import Figure

ROWS = 10_000_000
SOURCES = {
    "rows in memory": ('let data = read("points.csv");', "data"),
    "a table": ('let data = read("points.parquet").to_table();', "data"),
    "two arrays": (
        'let all = read("points.parquet"); let xs = all.x; let ys = all.y;',
        "#{x: xs, y: ys}",
    ),
    "Parquet, with reading it": ("", 'read("points.parquet")'),
}


def matplotlib(draw: Callable[[Axes], object], rounds: int) -> Timing:
    def work() -> None:
        figure = Figure(figsize=(6.4, 4), dpi=200)
        draw(figure.subplots())
        figure.savefig(DATA / "theirs.png")

    return peer(work, lambda _: None, rounds)


def run() -> None:
    random = np.random.default_rng(1)
    x = random.normal(size=ROWS)
    y = x + random.normal(size=ROWS)
    frame = pl.DataFrame({"x": x, "y": y})
    frame.write_parquet(DATA / "points.parquet")
    frame.write_csv(DATA / "points.csv")
    pictures = {
        "histogram": ('x: "x", bins: 60', matplotlib(lambda axes: axes.hist(x, 60), 5)),
        # For dots of one size and colour, `plot` is several times as fast as `scatter`.
        "scatter": ('x: "x", y: "y"', matplotlib(lambda axes: axes.plot(x, y, ".", ms=2), 2)),
    }
    heading("Pictures", "Picture", "Of", "Rhaisin", "matplotlib", "matplotlib ÷ Rhaisin")
    for kind, (options, theirs) in pictures.items():
        for source, (setup, data) in SOURCES.items():
            ours = rhaisin(setup, f'plot({data}, #{{kind: "{kind}", {options}}}).save("ours.png")')
            row([kind, source, ms(ours), ms(theirs), ratio(theirs, ours)])
