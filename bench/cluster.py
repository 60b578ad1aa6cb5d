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


def in_rhaisin(path: Path, setup: str) -> list[Timing]:
    chain = f"""parallelize(0..{NUMBERS}).map_values(|v| v * 2 + 1).filter(|k, v| v % 3 == 0)
        .map_values(|v| v * v % 1000).reduce(|a, b| a + b)"""
    count = f"""list(read_lines("{path}")
        .map_reduce(|k, line| words(line).map(|w| [w, 1]), |a, b| a + b))"""
    summary = """[result.len(), result.find(|p| p[0] == "doc_id")[1], result.map(|p| p[1]).sum()]"""
    return [rhaisin(setup, chain), rhaisin(setup, count, summary)]


def run() -> None:
    local.prepare()
    path = corpus(DOCUMENTS)
    alone = in_rhaisin(path, "")
    ours = in_rhaisin(path, local.INIT)
    heading("A cluster", "Work", "Rhaisin", "PySpark", "PySpark ÷ Rhaisin", "Without Spark")
    for name, *timings in zip(
        ["a numeric chain", "word count"], ours, in_pyspark(path), alone, strict=True
    ):
        agree(name, *timings)
        row([name, ms(timings[0]), ms(timings[1]), ratio(timings[1], timings[0]), ms(timings[2])])
