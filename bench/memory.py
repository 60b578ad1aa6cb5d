"""Work on a file of 2 GB under a memory budget of 256 MB, and the memory that it really takes."""

import json
import random
import subprocess
import time
from pathlib import Path
from typing import Any

from harness import BINARY, DATA, anonymous_bytes, check_outcome, heading, row

ROWS = 20_000_000
USERS = 1_000_000
AMOUNTS = 1000
TOTAL = "fold(|s, r| #{rows: s.rows + r.n, sum: s.sum + r.sum}, #{rows: 0, sum: 0})"
SUMS = 'reduce(|rows| #{user: rows[0].user, n: rows.len(), sum: rows.sum("amount")}, "user")'
CASES = {
    "sort and reduce by one key": f'Graph("t").sort("user").{SUMS}',
    "sort by time, then reduce": f'Graph("t").sort(["time", "id"]).{SUMS}',
    "join with itself": """Graph("t").join("t", "id").map(|r| #{n: 1, sum: r.amount_right})""",
}


def events() -> Path:
    path = DATA / "events.jsonl"
    if not path.exists():
        draw = random.Random(2)
        with path.with_suffix(".part").open("w") as file:
            for n in range(ROWS):
                file.write(
                    f'{{"id":{n},"user":"u{draw.randrange(USERS)}","time":{draw.getrandbits(30)},'
                    f'"amount":{n % AMOUNTS},"note":"{draw.getrandbits(128):032x}"}}\n'
                )
        path.with_suffix(".part").rename(path)
    return path


def watch(script: str, memory: str = "256MB") -> tuple[Any, float, int]:
    """What a script prints, its seconds, and its peak of anonymous memory in bytes."""
    command = [str(BINARY), f"--data-dir={DATA}", f"--memory={memory}", "-e", script]
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(
        command, cwd=DATA, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None:
            peak = max(peak, anonymous_bytes(process.pid))
            time.sleep(0.005)
        stdout, stderr = process.communicate()
    check_outcome(process.returncode, stderr)
    return json.loads(stdout), time.perf_counter() - started, peak


def run() -> None:
    path = events()
    heading(f"{path.stat().st_size / 1e9:.1f} GB under `--memory 256MB`", "Work", "Time", "Memory")
    expected = [{"rows": ROWS, "sum": ROWS * (AMOUNTS - 1) // 2}]
    for name, graph in CASES.items():
        answer, seconds, peak = watch(f'print(to_json({graph}.{TOTAL}.run("{path.name}")))')
        if answer != expected:
            raise SystemExit(f"{name}: the answer is {answer}, not {expected}")
        row([name, f"{seconds:.0f} s", f"{peak / 1e6:.0f} MB"])
