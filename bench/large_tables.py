"""Every table operation on 2 GB under a budget of 256 MB, beside the same on a tenth of each."""

import shutil
from typing import Any

from harness import DATA, heading, row
from memory import watch

ROWS = 10_000_000
FOLDER = DATA / "tables/large"
# A function of its own keeps the sum from being fused with the operation that is measured.
OPEN = """let t = table("t", "large");
    fn total() { this.aggregate(0, |s, v| s + v.n, |a, b| a + b) }"""
CHANGING = 'table("copy", "large", #{in_place_computing: true})'
SUM = "total()"


def cases(rows: int) -> dict[str, tuple[str, Any]]:
    """Each piece of work with its answer. A row is a number and 192 bytes of text."""
    total, half = rows * (rows - 1) // 2, rows // 2
    make = f"""let pad = ""; pad.pad(182, "x");
        parallelize(0..{rows}).map_values(|n| #{{n: n, text: `${{n + 1000000000}}${{pad}}`}})"""
    scatter = f"k * 7919 % {rows}"
    return {
        "`parallelize`, `save_as`": (f'{make}.save_as("t", "large").count()', rows),
        "`map_values`": (f"t.map_values(|v| {{ v.text += 1; v }}).{SUM}", total),
        "`filter`": (f"t.filter(|k, v| v.n % 2 == 0).{SUM}", half * (half - 1)),
        "`sample`": (f"t.sample(1.0).{SUM}", total),
        "`map` to new keys": (f"t.map(|k, v| [{scatter}, v]).{SUM}", total),
        "`flat_map`": (f"t.flat_map(|k, v| [[{scatter}, v], [-1 - k, v]]).{SUM}", 2 * total),
        "`map_reduce`": (
            f"t.map_reduce(|k, v| [[k % {half}, v]], |a, b| {{ a.n += b.n; a }}).{SUM}",
            total,
        ),
        "`reduce`": ("t.reduce(|a, b| if a.n > b.n { a } else { b }).n", rows - 1),
        "`join`": (f"t.join(t, |a, b| #{{n: a.n + b.n, text: b.text}}).{SUM}", 2 * total),
        "`union`": (f"t.union(t, |a, b| {{ a.n += b.n; a }}).{SUM}", 2 * total),
        "`subtract_by_key`": (f"t.subtract_by_key(parallelize([0])).{SUM}", total),
        "`repartition`, `glom`": (
            f"t.repartition({rows // 1000}).glom().aggregate(0, |n, v| n + v.len(), |a, b| a + b)",
            rows,
        ),
        "`map_partitions`": (
            "t.map_partitions(|pairs| pairs.reduce(|s, p| s + p[1].n, 0)).first()[1]",
            total,
        ),
        "`collect` in a loop": ("let s = 0; for pair in t.collect() { s += pair[1].n; } s", total),
        "`get` in a closure": (
            f"parallelize(0..{rows}).map_values(|k| t.get(k)).{SUM}",
            total,
        ),
        "`describe`": ('t.describe()[0]["count"]', rows),
        "`put_all`": (f"let c = {CHANGING}; c.put_all(t); c.{SUM}", total),
        "`put_all` over every row": (f"let c = {CHANGING}; c.put_all(t); c.{SUM}", total),
        "`map_values` in place": (
            f"{CHANGING}.map_values(|v| {{ v.n += 1; v }}).{SUM}",
            total + rows,
        ),
        "`write_csv`, `read_csv`": (
            f'write_csv(t, "{FOLDER}/t.csv"); read_csv("{FOLDER}/t.csv").{SUM}',
            total,
        ),
        "`write_parquet`, `read_parquet`": (
            f'write_parquet(t, "{FOLDER}/t.parquet"); read_parquet("{FOLDER}/t.parquet").{SUM}',
            total,
        ),
    }


def measure(rows: int, memory: str) -> dict[str, tuple[float, int]]:
    results = {}
    for name, (work, expected) in cases(rows).items():
        answer, seconds, peak = watch(f"{OPEN} print(to_json({{ {work} }}))", memory)
        if answer != expected:
            raise SystemExit(f"{name}: the answer is {answer}, not {expected}")
        results[name] = (seconds, peak)
    shutil.rmtree(FOLDER)
    return results


def run() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    tenth, whole = measure(ROWS // 10, "25.6MB"), measure(ROWS, "256MB")
    title = "Tables of 2 GB under `--memory 256MB`"
    heading(title, "Work", "Time", "Memory", "Time ÷ a tenth's", "Memory ÷ a tenth's")
    for name, (seconds, peak) in whole.items():
        ratios = [f"{seconds / tenth[name][0]:.1f}", f"{peak / tenth[name][1]:.1f}"]
        row([name, f"{seconds:.1f} s", f"{peak / 1e6:.0f} MB", *ratios])
