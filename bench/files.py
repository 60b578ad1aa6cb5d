"""Reading and writing each format beside Polars, and xlsx beside pandas."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import tpch
from harness import BINARY, DATA, Timing, agree, heading, ms, peak_bytes, peer, ratio, rhaisin, row

ROWS = 3_000_000
SHEET_ROWS = 50_000
ROUNDS = 3
FOLDER = DATA / "files"

Reader = Callable[[Path], pl.DataFrame]
Writer = Callable[[pl.DataFrame, Path], Any]

# Polars is asked for the same work: dates from CSV, and Snappy.
FORMATS: dict[str, tuple[Reader, Writer]] = {
    "csv": (lambda path: pl.read_csv(path, try_parse_dates=True), pl.DataFrame.write_csv),
    "jsonl": (pl.read_ndjson, pl.DataFrame.write_ndjson),
    "parquet": (
        pl.read_parquet,
        lambda frame, path: frame.write_parquet(path, compression="snappy"),
    ),
    "arrow": (pl.read_ipc, pl.DataFrame.write_ipc),
}


def tables() -> dict[str, pl.DataFrame]:
    draw = np.random.default_rng(1)
    words = pl.Series(["amber", "birch, tall", "cedar-wood", 'the "delta"', "ember", "fjord"])

    def word() -> pl.Series:
        return words.gather(draw.integers(0, len(words), ROWS))

    def times(step: int, unit: Any) -> pl.Series:
        return pl.Series(1_420_070_400 // step + draw.integers(0, 10**8 // step, ROWS)).cast(unit)

    ids = pl.Series(draw.integers(0, 10**6, ROWS))
    return {
        "lineitem": pl.scan_parquet(tpch.generate(1) / "lineitem.parquet").head(ROWS).collect(),
        "numbers": pl.DataFrame({"n": ids} | {f"x{n}": draw.normal(size=ROWS) for n in range(6)}),
        "text": pl.DataFrame(
            {
                "n": ids,
                "kind": word(),
                "user": "u" + ids.cast(pl.String),
                "note": word() + " and " + word() + " " + ids.cast(pl.String),
            }
        ),
        "events": pl.DataFrame(
            {
                "n": ids,
                "at": (times(1, pl.Int64) * 10**6).cast(pl.Datetime("us")),
                "day": times(86_400, pl.Date),
                "ok": draw.random(ROWS) < 0.5,
                "amount": pl.Series(draw.integers(0, 10**5, ROWS) / 100).set(ids % 5 == 0, None),
            }
        ),
    }


def digest(frame: pl.DataFrame) -> list[Any]:
    return [len(frame), frame.width, frame[frame.columns[0]].sum()]


DIGEST = "let t = to_rows(result); [t.len(), t.columns().len(), t.sum(t.columns()[0])]"


def compare(name: str, frame: pl.DataFrame, ending: str) -> list[Timing]:
    (read, write), given, made = (
        FORMATS[ending],
        FOLDER / f"{name}.{ending}",
        FOLDER / f"out.{ending}",
    )
    write(frame, given)

    def durably() -> None:
        write(frame, made)
        with made.open() as file:
            os.fsync(file.fileno())

    # A table holds all the rows, where `Rows` might put the work off.
    reading = rhaisin("", f'read("{given}").to_table()', DIGEST, rounds=ROUNDS)
    their_reading = peer(lambda: read(given), digest, ROUNDS)
    setup = f'let t = read("{FOLDER / name}.parquet").to_table();'
    writing = rhaisin(setup, f'write(t, "{made}")', rounds=ROUNDS)
    agree(f"{name}.{ending}", their_reading, reading, Timing(0, digest(read(made))))
    return [
        reading,
        their_reading,
        writing,
        peer(lambda: write(frame, made), str, ROUNDS),
        peer(durably, str, ROUNDS),
    ]


def formats() -> None:
    heading(
        "Formats",
        "Table",
        "Format",
        "Read",
        "÷ Polars",
        "Write",
        "÷ Polars",
        "÷ Polars with `fsync`",
    )
    ratios = []
    for name, frame in tables().items():
        frame.write_parquet(FOLDER / f"{name}.parquet", compression="snappy")
        for ending in FORMATS:
            reading, their_reading, writing, quick, durable = compare(name, frame, ending)
            pairs = [(reading, their_reading), (writing, quick), (writing, durable)]
            ratios.append([ours.seconds / theirs.seconds for ours, theirs in pairs])
            read, *written = (ratio(*pair) for pair in pairs)
            row([name, ending, ms(reading), read, ms(writing), *written])
        for path in FOLDER.iterdir():
            path.unlink()
    read, *written = (f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    row(["geometric mean", "", "", read, "", *written])


def sheets() -> None:
    heading("xlsx", "Table", "Rhaisin", "pandas", "pandas ÷ Rhaisin")
    for name, frame in tables().items():
        path = FOLDER / f"{name}.xlsx"
        frame.head(SHEET_ROWS).to_pandas().to_excel(path, index=False)
        ours = rhaisin("", f'read("{path}")', DIGEST, rounds=ROUNDS)
        read = partial(pd.read_excel, path, engine="openpyxl")
        theirs = peer(read, lambda rows: [*rows.shape, int(rows.iloc[:, 0].sum())], 1)
        agree(name, theirs, ours)
        row([name, ms(ours), ms(theirs), ratio(theirs, ours)])


def limits() -> None:
    heading("`read` and its preview", "Rows of lineitem", "Time")
    lineitem = pl.scan_parquet(tpch.generate(1) / "lineitem.parquet")
    for rows in [60_000, 600_000, 6_000_000]:
        lineitem.head(rows).sink_parquet(FOLDER / "lineitem.parquet")
        row([f"{rows:,}", ms(rhaisin("", f'read("{FOLDER}/lineitem.parquet").to_string()', "0"))])
    wide = "let row = #{}; for n in 0..20000 { row[`c${n}`] = n; }"
    peak = peak_bytes([BINARY, "-e", f'{wide} write_parquet([row], "{FOLDER}/wide");'])
    print(f"\nOne row of 20,000 columns is written as Parquet in {peak / 1e6:.0f} MB.")


def run() -> None:
    FOLDER.mkdir(exist_ok=True)
    formats()
    sheets()
    limits()
    shutil.rmtree(FOLDER)
