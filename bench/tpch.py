"""The 22 queries of TPC-H from Parquet in row verbs, beside Polars' lazy engine and DuckDB."""

import datetime as dt
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
from harness import DATA, Timing, agree, heading, ms, peer, ratio, rhaisin, row
from tpch_polars import Queries

VERBS = Path(__file__).with_suffix(".rhai").read_text()
SQL = Path(__file__).with_suffix(".sql").read_text().split(";")
NUMBERS = range(1, 23)


def generate(scale: int) -> Path:
    """Makes the files, and a view of each in DuckDB."""
    folder = DATA / f"tpch-{scale}"
    if not folder.exists():
        partial, program = folder.with_suffix(".part"), Path(sys.executable).parent / "tpchgen-cli"
        options = [f"--scale-factor={scale}", f"--output-dir={partial}"]
        subprocess.run([program, "parquet", *options], check=True)
        partial.rename(folder)
    for path in folder.iterdir():
        net = ", l_extendedprice * (1 - l_discount) AS net" if path.stem == "lineitem" else ""
        duckdb.execute(f"CREATE OR REPLACE VIEW {path.stem} AS SELECT *{net} FROM '{path}'")
    duckdb.execute(f"SET VARIABLE scale = {scale}")
    return folder


def plain(rows: list[tuple[Any, ...]]) -> list[list[Any]]:
    return [[str(c) if isinstance(c, str | dt.date) else float(c) for c in cells] for cells in rows]


def ours(
    name: str, scale: int, rounds: int = 5, flags: tuple[str, ...] = (), setup: str = ""
) -> Timing:
    # A result that still depends on a file is made when its rows are asked for.
    return rhaisin(
        f'{setup} const FOLDER = "tpch-{scale}"; const SCALE = {scale}; {VERBS}',
        f"let rows = {name}(); rows[0]; rows",
        "let names = result.columns(); list(result).map(|r| names.map(|name| r[name]))",
        rounds=rounds,
        flags=flags,
    )


def in_duckdb(number: int, rounds: int = 5) -> Timing:
    return peer(lambda: duckdb.execute(SQL[number - 1]).fetchall(), plain, rounds)


def compare(name: str, number: int, queries: Queries) -> list[float]:
    own, sql = ours(name, 1), in_duckdb(number)
    polars = peer(lambda: queries.query(number).collect(), lambda frame: plain(frame.rows()))
    agree(name, sql, own)
    # Polars rounds each product of decimals to their scale.
    agree(name, sql, polars, tolerance=1e-3)
    label = name[1:].replace("_", " ")
    row([label, ms(own), ms(polars), ms(sql), ratio(own, polars), ratio(own, sql)])
    return [own.seconds / polars.seconds, own.seconds / sql.seconds]


def run() -> None:
    queries = Queries(generate(1), 1)
    columns = ["Query", "Rhaisin", "Polars", "DuckDB", "Rhaisin ÷ Polars", "Rhaisin ÷ DuckDB"]
    heading("TPC-H", *columns)
    ratios = [compare(f"q{number}", number, queries) for number in NUMBERS]
    row(
        [
            "geometric mean",
            "",
            "",
            "",
            *(f"{geometric_mean(r):.2f}" for r in zip(*ratios, strict=True)),
        ]
    )
    heading("TPC-H, written in other ways", *columns)
    for name, number in re.findall(r"fn (q(\d+)_\w+)", VERBS):
        compare(name, int(number), queries)
