"""The explorer's answers for a large table and for a small one, through Jupyter's client."""

import statistics
import time
from typing import Any

import numpy as np
import polars as pl
from harness import DATA, heading, row
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

from kernel import install

SIZES = [100, 100_000_000]
PAGE_ROWS = 100


def send(client: BlockingKernelClient, kind: str, **content: Any) -> None:
    client.shell_channel.send(client.session.msg(kind, {"comm_id": "bench", **content}))


def ask(client: BlockingKernelClient, **question: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    send(client, "comm_msg", data=question)
    while (message := client.get_iopub_msg(timeout=600))["msg_type"] != "comm_msg":
        pass
    answer = message["content"]["data"]
    assert "error" not in answer, answer
    return time.perf_counter() - started, answer


def measure(client: BlockingKernelClient, rows: int) -> list[float]:
    path, random = DATA / f"explored-{rows}.parquet", np.random.default_rng(1)
    if not path.exists():
        pl.DataFrame({"n": random.permutation(rows), "x": random.random(rows)}).write_parquet(path)
    client.execute_interactive(f'let rows = read("{path}");')
    outputs: list[Any] = []
    started = time.perf_counter()
    client.execute_interactive("rows", output_hook=outputs.append)
    (shown,) = (output["content"]["data"] for output in outputs if "data" in output["content"])
    table = shown["application/vnd.rhaisin.table+json"]["id"]

    def page(start: int, **arrangement: Any) -> float:
        span = {"start": start, "end": start + PAGE_ROWS}
        seconds, answer = ask(
            client, table=table, action="page", rows=span, arrangement=arrangement
        )
        assert not arrangement or answer["columns"][0]["cells"][0] == str(start)
        return seconds

    page(0)
    opening = time.perf_counter() - started
    headers, _ = ask(client, table=table, action="profiles")
    starts = random.integers(0, rows, 50).tolist()
    unsorted = statistics.median(map(page, starts))
    sorting = page(0, order=[0, False])
    pages = [page(start, order=[0, False]) for start in starts]
    return [opening, headers, unsorted, sorting, statistics.median(pages), max(pages)]


def run() -> None:
    install()
    manager = KernelManager(kernel_name="rhaisin")
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(60)
    try:
        send(client, "comm_open", target_name="rhaisin.tables", data={})
        small, large = (measure(client, rows) for rows in SIZES)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    heading("The explorer", "Work", *(f"{rows:,} rows" for rows in SIZES))
    names = ["the cell and the first page", "the headers", "a page anywhere", "sorting"]
    names += ["a sorted page anywhere", "the slowest of 50 of those"]
    for name, *times in zip(names, small, large, strict=True):
        row([name, *(f"{seconds * 1000:,.1f} ms" for seconds in times)])
