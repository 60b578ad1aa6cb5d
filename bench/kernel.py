"""The kernel beside ipykernel, through one client."""

import os
import statistics
import subprocess
import time

import psutil
from harness import BINARY, DATA, ROUNDS, heading, row
from jupyter_client.manager import KernelManager


def measure(kernel_name: str) -> tuple[float, float, float]:
    """Milliseconds to the first reply and for a cell, and megabytes at rest."""
    manager = KernelManager(kernel_name=kernel_name)
    started = time.perf_counter()
    manager.start_kernel(stderr=subprocess.DEVNULL)
    client = manager.client()
    client.start_channels()
    client.kernel_info(reply=True, timeout=60)
    start = time.perf_counter() - started
    client.wait_for_ready(60)
    trips = []
    for _ in range(200):
        started = time.perf_counter()
        reply = client.execute_interactive("1 + 1", output_hook=lambda _: None, timeout=60)
        trips.append(time.perf_counter() - started)
        assert reply["content"]["status"] == "ok"
    memory = psutil.Process(getattr(manager.provisioner, "pid", None)).memory_info().rss
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return start * 1e3, statistics.median(trips) * 1e3, memory / 1e6


def install() -> None:
    subprocess.run([BINARY, "install", "--prefix", DATA], check=True, stdout=subprocess.DEVNULL)
    os.environ["JUPYTER_PATH"] = str(DATA / "share/jupyter")


def run() -> None:
    install()
    ours, theirs = (
        map(statistics.median, zip(*(measure(name) for _ in range(ROUNDS)), strict=True))
        for name in ("rhaisin", "python3")
    )
    heading("The kernel", "Measure", "Rhaisin", "ipykernel", "Ratio")
    names = ["Start, ms", "Round trip of `1 + 1`, ms", "Idle memory, MB"]
    for name, a, b in zip(names, ours, theirs, strict=True):
        row([name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"])
