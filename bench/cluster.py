"""The same jobs on one local Spark cluster: as Rhaisin's tables, and as PySpark's RDDs."""

import re
from operator import add
from pathlib import Path

import spark as local
from harness import Timing, agree, heading, ms, peer, ratio, rhaisin, row
from pipelines import corpus

NUMBERS = 50_000_000
DOCUMENTS = 400_000


def in_pyspark(path: Path) -> list[Timing]:
    with local.session() as session:
        spark = session.sparkContext
        numbers = spark.range(NUMBERS, numSlices=2).map(lambda v: v * 2 + 1)
        chain = numbers.filter(lambda v: v % 3 == 0).map(lambda v: v * v % 1000)
        word = re.compile(r"\w+")
        pairs = spark.textFile(str(path)).flatMap(lambda line: word.findall(line.lower()))
        return [
            peer(lambda: chain.reduce(add), int),
            peer(
                lambda: pairs.map(lambda w: (w, 1)).reduceByKey(add).collect(),
                lambda counts: [len(counts), dict(counts)["doc_id"], sum(n for _, n in counts)],
            ),
        ]


def in_rhaisin(path: Path, setup: str) -> list[dict[str, Timing]]:
    """Each job in several spellings."""
    numbers, add_up = f"parallelize(0..{NUMBERS})", "|a, b| a + b"
    steps = [
        "map_values(|v| v * 2 + 1)",
        "filter(|k, v| v % 3 == 0)",
        "map_values(|v| v * v % 1000)",
        f"reduce({add_up})",
    ]
    chains = {
        "a numeric chain": ".".join([numbers, *steps]),
        "the chain in verbs": f"""to_rows({numbers}).derive(|r| #{{n: r.value * 2 + 1}})
            .filter(|r| r.n % 3 == 0).derive(|r| #{{n: r.n * r.n % 1000}}).sum("n")""",
        "the chain as four statements": f"""{{
            let t = {numbers}; t = t.{"; t = t.".join(steps)}; t }}""",
    }
    lines = f'read_lines("{path}")'
    count = f"map_reduce(|k, line| words(line).map(|w| [w, 1]), {add_up})"
    counts = {
        "word count": f"list({lines}.{count})",
        "word count with `map_values`": f"""list({lines}.map_values(|line| words(line))
            .map_reduce(|k, all| all.map(|w| [w, 1]), {add_up}))""",
        "word count as two statements": f"{{ let lines = {lines}; list(lines.{count}) }}",
        "word count with a loop": f"""list({lines}.map_reduce(|k, line| {{
            let pairs = []; for w in words(line) {{ pairs.push([w, 1]); }} pairs }}, {add_up}))""",
    }
    summary = """[result.len(), result.find(|p| p[0] == "doc_id")[1], result.map(|p| p[1]).sum()]"""
    return [
        {name: rhaisin(setup, code) for name, code in chains.items()},
        {name: rhaisin(setup, code, summary) for name, code in counts.items()},
    ]


def run() -> None:
    local.prepare()
    path = corpus(DOCUMENTS)
    alone = in_rhaisin(path, "")
    ours = in_rhaisin(path, local.INIT)
    heading("A cluster", "Work", "Rhaisin", "PySpark", "PySpark ÷ Rhaisin", "Without Spark")
    for spellings, theirs, without in zip(ours, in_pyspark(path), alone, strict=True):
        for name, timing in spellings.items():
            agree(name, timing, theirs, without[name])
            row([name, ms(timing), ms(theirs), ratio(theirs, timing), ms(without[name])])
