"""What goes through Spark's shuffle for each row and each edge, by Spark's own event log."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import spark
import tpch
from harness import BINARY, DATA, anonymous_bytes, heading, row
from kronecker import edge_lists

ROUNDS = 10
BLOCKS = 100_000


@dataclass
class Step:
    """Some code, whose value is the number of rows or edges that its bytes are divided by."""

    name: str
    code: str


@dataclass
class Measured:
    count: int
    shuffled: int
    memory: int


def measure(steps: list[Step]) -> list[Measured]:
    """Runs the steps in one job. Gives also the memory of Rhaisin's own process after each."""
    with tempfile.TemporaryDirectory() as folder:
        script = f"""init(#{{mode: WorkMode::CLUSTER, spark: #{{
            "spark.executor.memory": "{spark.EXECUTOR_MEMORY}", "spark.eventLog.enabled": true,
            "spark.eventLog.dir": "{folder}", "spark.eventLog.compress": false,
            "spark.eventLog.rolling.enabled": false}}}});
            let g; let rows;"""
        script += "".join(f"print({{ {step.code} }}); sleep(0.5);" for step in steps)
        command: list[str | Path] = [BINARY, f"--data-dir={DATA}", "-e", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            ends = [(int(n), time.time(), anonymous_bytes(process.pid)) for n in process.stdout]
        assert process.returncode == 0
        while not (logs := list(Path(folder).glob("app-*[0-9]"))):
            time.sleep(0.1)
        events = list(map(json.loads, logs[0].read_text().splitlines()))
    measured = [Measured(count, 0, memory) for count, _, memory in ends]
    for event in events:
        if event["Event"] == "SparkListenerTaskEnd":
            step = sum(end < event["Task Info"]["Launch Time"] / 1000 for _, end, _ in ends)
            written = event["Task Metrics"]["Shuffle Write Metrics"]
            measured[step].shuffled += written["Shuffle Bytes Written"]
    return measured


def rows() -> None:
    folder = tpch.generate(1)
    items, orders = (f'read("{folder}/{name}.parquet")' for name in ("lineitem", "orders"))
    keys = 'rows.select(["l_orderkey", "l_quantity"])'
    work = {
        "`filter` and `sum`": 'rows.filter(|r| r.l_tax > 0.02).sum("l_quantity")',
        "`summarize`, 7 groups": 'rows.group_by("l_shipmode").sum("l_quantity").len()',
        "`summarize`, 200,000 groups": 'rows.group_by("l_partkey").sum("l_quantity").len()',
        "a reducer with a loop, on 2 columns": f"""{keys}.group_by("l_orderkey").summarize(|g| {{
            let x = 0; for r in g {{ x = x * 0.5 + r.l_quantity; }} #{{x: x}} }}).len()""",
        "`join` with `orders`, all columns": f"""let both = rows.join({orders},
            #{{left_on: "l_orderkey", right_on: "o_orderkey"}}); both.to_table().count()""",
        "`sort_by`, all columns": 'rows.sort_by("l_partkey").to_table().count()',
    }
    steps = [Step(name, f"rows = {items}; {code}; rows.len()") for name, code in work.items()]
    heading("Bytes shuffled for each row of `lineitem`", "Work", "Bytes")
    for step, found in zip(steps, measure(steps), strict=True):
        row([step.name, f"{found.shuffled / found.count:.1f}"])


def edges() -> None:
    path, _ = edge_lists(20)
    # A run also has stages before and after its rounds.
    work = {
        "Loading": 'g = load_from(#{{edges: "{path}", fragments: {count}}}); g.num_edges',
        "A round of PageRank": f"g.pagerank(#{{{{max_round: {ROUNDS}}}}}); {ROUNDS} * g.num_edges",
        "WCC": "g.wcc(); g.num_edges",
        "A superstep of `send_to_all`": """vertex_app(|v, messages| v.send_to_all(1.5))
            .call(g, #{{max_round: 2}}); 2 * g.num_edges""",
    }
    heading("Bytes shuffled for each edge", "Fragments", *work)
    for count in (2, 16, 64):
        steps = [Step(name, code.format(path=path, count=count)) for name, code in work.items()]
        row([str(count), *(f"{found.shuffled / found.count:.1f}" for found in measure(steps))])


def driver() -> None:
    making = "rows = parallelize(0..{}).map_values(|v| v % 2); rows.count()"
    few, many = measure([Step("", making.format(4096 * count)) for count in (10, BLOCKS)])
    heading("Rhaisin's own memory", "For", "Bytes")
    row(["each block on the cluster", f"{(many.memory - few.memory) / BLOCKS:.0f}"])


def run() -> None:
    spark.prepare()
    rows()
    edges()
    driver()
