"""Timing Rhaisin and its peers on the same work, and checking that their answers agree."""

import json
import math
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).parent.parent
BINARY = Path(os.environ.get("RHAISIN_BINARY", ROOT / "target/release/rhaisin"))
# Generated inputs, kept from run to run.
DATA = ROOT / "target/bench"
ROUNDS = 5

T = TypeVar("T")


@dataclass
class Timing:
    """The best of several rounds."""

    seconds: float
    answer: Any


def rhaisin(
    setup: str,
    work: str,
    answer: str = "result",
    threads: int | None = None,
    rounds: int = ROUNDS,
    flags: tuple[str, ...] = (),
) -> Timing:
    """Times the expression `work`. `answer` boils its value, `result`, down to plain data."""
    script = f"""{setup}
        let best_time = INF; let result = ();
        for round in 0..{rounds} {{
            result = ();
            let started = timestamp();
            result = {{ {work} }};
            best_time = min(best_time, started.elapsed);
        }}
        print(to_json([best_time, {{ {answer} }}]));"""
    return run_script(script, *flags, *([f"--threads={threads}"] if threads else []))


def run_script(script: str, *flags: str) -> Timing:
    """The script prints its time and its answer."""
    command: list[str | Path] = [BINARY, f"--data-dir={DATA}", *flags]
    result = subprocess.run(
        command, input=script, capture_output=True, text=True, cwd=DATA, check=False
    )
    check_outcome(result.returncode, result.stderr)
    return Timing(*json.loads(result.stdout))


def check_outcome(status: int, stderr: str) -> None:
    # A note on code marks a spot, and one on a file does not.
    if status or " --> " in stderr:
        raise RuntimeError(f"a script has failed, or got a note:\n{stderr}")


def peer(work: Callable[[], T], answer: Callable[[T], Any], rounds: int = ROUNDS) -> Timing:
    best = math.inf
    for remaining in reversed(range(rounds)):
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
        if remaining:
            del result
    return Timing(best, answer(result))


def anonymous_bytes(process: int) -> int:
    """A process's memory without mapped files, or 0 once it has ended."""
    found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def peak_bytes(command: list[str | Path]) -> int:
    """The most memory that a command held, sampled every 5 ms."""
    peak = 0
    with subprocess.Popen(command, cwd=DATA) as process:
        while process.poll() is None:
            peak = max(peak, anonymous_bytes(process.pid))
            time.sleep(0.005)
    return peak


def is_close(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(
            is_close(*pair, tolerance) for pair in zip(a, b, strict=True)
        )
    return math.isclose(a, b, rel_tol=tolerance) if isinstance(a, float) else bool(a == b)


def agree(name: str, first: Timing, *others: Timing, tolerance: float = 1e-6) -> None:
    for other in others:
        if not is_close(first.answer, other.answer, tolerance):
            raise SystemExit(f"{name}: the answers differ: {first.answer} and {other.answer}")


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(columns)
    row("---" for _ in columns)


def row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def ms(timing: Timing) -> str:
    return f"{timing.seconds * 1000:,.1f} ms"


def ratio(a: Timing, b: Timing) -> str:
    return f"{a.seconds / b.seconds:.3g}"
