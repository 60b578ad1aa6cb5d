"""PageRank and components of a Kronecker graph on one local Spark cluster, beside GraphX."""

import contextlib
import json
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil
import spark
from harness import (
    BINARY,
    DATA,
    Timing,
    agree,
    anonymous_bytes,
    heading,
    ms,
    peer,
    ratio,
    rhaisin,
    row,
)
from kronecker import edge_lists

SCALE = 20
ROUNDS = 3
TOP = 'result.vertices().top(3, "{}").id'
COMPONENTS = 'result.vertices().select("{}").distinct().len()'
APPS = """
    let ranks = vertex_app(#{name: "rank", combine: "sum", max_round: 11, compute: |v, messages| {
        v.value = if v.superstep == 0 { 1.0 } else { 0.15 + 0.85 * (messages.get(0) ?? 0.0) };
        if v.degree > 0 { v.send_to_all(v.value / v.degree); }
    }});"""
# Each has the peer's work to compare with, the options for loading, the call and its answer.
WORK = {
    "PageRank": ("PageRank", "", "g.pagerank(#{max_round: 10})", TOP.format("pagerank")),
    "WCC": ("WCC", "", "g.wcc()", COMPONENTS.format("wcc")),
    "PageRank, 16 fragments": (
        "PageRank",
        "fragments: 16",
        "g.pagerank(#{max_round: 10})",
        TOP.format("pagerank"),
    ),
    "WCC, 16 fragments": ("WCC", "fragments: 16", "g.wcc()", COMPONENTS.format("wcc")),
    "PageRank as a `vertex_app`": ("PageRank", "", "ranks.call(g)", TOP.format("rank")),
}


def in_graphx(path: Path) -> dict[str, Timing]:
    with spark.session() as session:
        java: Any = session._jvm
        graphx, context = java.org.apache.spark.graphx, session.sparkContext._jsc.sc()
        level, tag = (
            java.org.apache.spark.storage.StorageLevel.MEMORY_ONLY(),
            java.scala.reflect.ClassTag.Int(),
        )

        def counted(graph: Any) -> Any:
            graph.vertices().count()
            return graph

        def load() -> Any:
            return counted(
                graphx.GraphLoader.edgeListFile(context, str(path), False, 2, level, level)
            )

        def table(graph: Any, column: str) -> None:
            encoder = java.org.apache.spark.sql.Encoders
            values = encoder.DOUBLE() if column == "rank" else encoder.LONG()
            pairs = session._jsparkSession.createDataset(
                graph.vertices(), encoder.tuple(encoder.LONG(), values)
            )
            pairs.withColumnRenamed("_2", column).createOrReplaceTempView("vertices")

        def top(graph: Any) -> list[int]:
            table(graph, "rank")
            return [
                found[0]
                for found in session.sql(
                    "SELECT _1 FROM vertices ORDER BY rank DESC LIMIT 3"
                ).collect()
            ]

        def components(graph: Any) -> int:
            table(graph, "least")
            return int(session.sql("SELECT count(DISTINCT least) FROM vertices").collect()[0][0])

        loading = peer(load, lambda graph: graph, ROUNDS)
        graph = loading.answer
        return {
            "loading": Timing(loading.seconds, graph.vertices().count()),
            "PageRank": peer(
                lambda: counted(graphx.lib.PageRank.run(graph, 10, 0.15, tag, tag)), top, ROUNDS
            ),
            "WCC": peer(
                lambda: counted(graphx.lib.ConnectedComponents.run(graph, tag, tag)),
                components,
                ROUNDS,
            ),
        }


def held(pid: int) -> list[int]:
    """The memory of Rhaisin, of Spark's driver and of the largest worker. Any process may end."""
    own, driver, worker = 0, 0, 0
    for member in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with contextlib.suppress(psutil.Error, OSError):
            if member.pid == pid:
                own = anonymous_bytes(pid)
            elif "rhaisin_driver.py" in " ".join(member.cmdline()):
                driver += anonymous_bytes(member.pid)
            elif member.name() == "rhaisin":
                worker = max(worker, anonymous_bytes(member.pid))
    return [own, driver, worker]


def memory(edges: int) -> list[str]:
    """The most that each process holds, while the executors make a graph and run two apps on it."""
    script = f"""init(#{{mode: WorkMode::CLUSTER, spark: #{{"spark.executor.memory": "512m"}}}});
        let end = || {{ let x = random(); to_int(x * x * {edges // 100}) }};
        let edges = parallelize(0..{edges}).map_values(|n| #{{src: end.call(), dst: end.call()}});
        let g = load_from(edges);
        g = g.pagerank(#{{max_round: 3}}).wcc();
        print(to_json([g.num_edges, g.vertices().sum("pagerank")]));"""
    command: list[str | Path] = [BINARY, f"--data-dir={DATA}", "-e", script]
    peaks, started = [0, 0, 0], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peaks = list(map(max, peaks, held(process.pid)))
            time.sleep(0.1)
        assert process.returncode == 0 and process.stdout and all(peaks)
        timing = Timing(time.perf_counter() - started, json.loads(process.stdout.read()))
    agree("a large graph", Timing(0, [edges, 1.0]), timing)
    return [f"{edges:,}", f"{timing.seconds:.0f} s", *(f"{peak / 1e6:,.0f} MB" for peak in peaks)]


def run() -> None:
    spark.prepare()
    path, _ = edge_lists(SCALE)
    theirs = in_graphx(path)
    heading("Graphs on a cluster", "Work", "Rhaisin", "GraphX", "GraphX ÷ Rhaisin")
    loading = rhaisin(spark.INIT, f'load_from("{path}")', "result.num_vertices", rounds=ROUNDS)
    agree("loading", theirs["loading"], loading)
    row(["loading", ms(loading), ms(theirs["loading"]), ratio(theirs["loading"], loading)])
    for name, (same, options, work, answer) in WORK.items():
        setup = f'{spark.INIT} {APPS} let g = load_from(#{{edges: "{path}", {options}}});'
        own = rhaisin(setup, work, answer, rounds=ROUNDS)
        agree(name, theirs[same], own)
        row([name, ms(own), ms(theirs[same]), ratio(theirs[same], own)])
    heading(
        "Graphs larger than an executor", "Edges", "Time", "Rhaisin", "Spark's driver", "A worker"
    )
    for edges in (50_000_000, 200_000_000):
        row(memory(edges))
