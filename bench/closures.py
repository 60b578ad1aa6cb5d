"""Five closures through `map_values`, beside the same functions mapped over a list in CPython."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness import agree, heading, peer, ratio, rhaisin, row

SENTENCE = "The quick Brown fox jumps over the Lazy dog "


@dataclass
class Case:
    rows: int
    closure: str
    function: Callable[[Any], Any]
    # From a row's number to its value, and from a result to a number that is summed.
    make: tuple[str, Callable[[int], Any]] = ("n", lambda n: n)
    weigh: tuple[str, Callable[[Any], Any]] = ("r", lambda r: r)


def loop(v: int) -> int:
    s = 0
    for i in range(100):
        s += (v * i) % 7
    return s


def cases(c: int) -> dict[str, Case]:
    return {
        "arith": Case(5_000_000, "|v| v * 2 + 1", lambda v: v * 2 + 1),
        "captured": Case(5_000_000, "|v| v * c + 1", lambda v: v * c + 1),
        "loop": Case(200_000, "|v| { let s = 0; for i in 0..100 { s += (v * i) % 7; } s }", loop),
        "row": Case(
            2_000_000,
            "|v| #{id: v.id, total: v.price * v.count}",
            lambda v: {"id": v["id"], "total": v["price"] * v["count"]},
            (
                "#{id: n, price: n * 0.5, count: n % 9}",
                lambda n: {"id": n, "price": n * 0.5, "count": n % 9},
            ),
            ("r.id + r.total", lambda r: r["id"] + r["total"]),
        ),
        "words": Case(
            300_000,
            '|v| v.to_lower().split(" ").map(|w| [w, 1])',
            lambda v: [(w, 1) for w in v.lower().split(" ")],
            (f'"{SENTENCE}" + n', lambda n: f"{SENTENCE}{n}"),
            ("r[9][0].len() + r.len()", lambda r: len(r[9][0]) + len(r)),
        ),
    }


def measure(name: str, case: Case, c: int) -> None:
    values = [case.make[1](n) for n in range(case.rows)]
    python = peer(lambda: list(map(case.function, values)), lambda r: sum(map(case.weigh[1], r)))
    setup = f"let c = {c}; let t = parallelize(0..{case.rows}).map_values(|n| {case.make[0]});"
    total = f"result.map_values(|r| {case.weigh[0]}).reduce(|a, b| a + b)"
    one, two = (rhaisin(setup, f"t.map_values({case.closure})", total, n, 9) for n in (1, 2))
    agree(name, python, one, two)
    per_row = [f"{timing.seconds / case.rows * 1e9:,.1f}" for timing in (python, one, two)]
    row([name, *per_row, ratio(python, one), ratio(one, two)])


def run() -> None:
    columns = ["CPython", "1 thread", "2 threads", "CPython ÷ 1 thread", "1 ÷ 2 threads"]
    heading("Closures, in nanoseconds a row", "Closure", *columns)
    for name, case in cases(3).items():
        measure(name, case, 3)
