"""The requests that go to Spark. A block is opaque bytes, and is named by the first eight.

Every RDD here starts at a `partitionBy` with one function, and keeps that partitioning. So Spark
unites two of equal length partition by partition, with no shuffle.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from pyspark import RDD, AccumulatorParam, SparkContext, StorageLevel
from rhaisin_files import Files
from rhaisin_frames import Message, Reply
from rhaisin_worker import run_worker

SENT_BYTES_PER_TASK = 8 << 20
# Blocks are bytes already, which Java need not serialise again.
KEPT = StorageLevel.MEMORY_AND_DISK_DESER


def block_id(block: bytes) -> int:
    return int.from_bytes(block[:8], "little")


def select(blocks: Iterable[bytes], ids: Iterable[int]) -> Iterator[bytes]:
    """Each of the named blocks once. It reads on, as Spark replaces a process that does not."""
    waiting = set(ids)
    for block in blocks:
        if block_id(block) in waiting:
            waiting.remove(block_id(block))
            yield block


class Reports(AccumulatorParam[list[Reply]]):
    """Passes each task's report on as soon as Spark has it."""

    def __init__(self, deliver: Callable[[Message, list[bytes]], None] | None = None) -> None:
        self.deliver = deliver

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def zero(self, value: list[Reply]) -> list[Reply]:
        return []

    def addInPlace(self, value1: list[Reply], value2: list[Reply]) -> list[Reply]:
        if self.deliver is None:
            return value1 + value2
        for report in value2:
            self.deliver(*report)
        return []


class Datasets:
    def __init__(self, spark: SparkContext, files: Files, reports: Reports) -> None:
        self.spark, self.files = spark, files
        self.reports = spark.accumulator([], reports)
        self.rdds: dict[int, RDD[bytes]] = {}
        self.saved: dict[int, tuple[str, int]] = {}
        self.condemned: set[int] = set()
        self.empty: dict[int, RDD[Any]] = {}

    def parallelism(self, request: Message, _: list[bytes]) -> Reply:
        return {"result": self.spark.defaultParallelism}, []

    def run(self, request: Message, blobs: list[bytes]) -> Reply:
        routes, reports = request["routes"], self.reports
        number, room = request["request"], request["enclosed"]
        shared, *orders = blobs[len(routes["sent"]) :]

        def work(task: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
            frames = (frame for some in ([shared, orders[task]], blocks) for frame in some)
            output = run_worker(frames)
            lengths, enclosed, left, last = {}, [], room, next(output)
            for following in output:
                if block_id(last) not in lengths:
                    lengths[block_id(last)] = len(last)
                    left -= len(last)
                    enclosed += [last] if left >= 0 else []
                    yield last
                last = following
            header = {"request": number, "task": task, "result": list(lengths.items())}
            reports.add([(header, [last, *(enclosed if left >= 0 else [])])])

        rdd = self.gather(routes, blobs).mapPartitionsWithIndex(work, preservesPartitioning=True)
        self.rdds[request["dataset"]] = rdd.persist(KEPT)
        # Python's own `count` would read every block back.
        rdd._jrdd.count()
        return {}, []

    def save(self, request: Message, blobs: list[bytes]) -> Reply:
        wanted, lost = request["blocks"], request["lost"]

        def complete(task: int, blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
            missing = len(set(wanted[task]))
            for block in select(blocks, wanted[task]):
                missing -= 1
                yield task, block
            if missing:
                raise RuntimeError(lost)

        pairs = self.gather(request["routes"], blobs).mapPartitionsWithIndex(complete)
        # Left to itself, PySpark would run a job to learn the types.
        pairs.saveAsHadoopFile(
            request["folder"],
            "org.apache.hadoop.mapred.SequenceFileOutputFormat",
            "org.apache.hadoop.io.IntWritable",
            "org.apache.hadoop.io.BytesWritable",
            "org.apache.spark.api.python.JavaToWritableConverter",
            "org.apache.spark.api.python.JavaToWritableConverter",
        )
        return {}, []

    def gather(self, routes: Message, blobs: list[bytes]) -> RDD[bytes]:
        """Each task's blocks, in any order and among others."""
        tasks = routes["tasks"]
        moving = [self.addressed(int(number), to) for number, to in routes["shuffled"].items()]
        if sent := list(zip(routes["sent"], blobs, strict=False)):
            slices = 1 + sum(len(block) for _, block in sent) // SENT_BYTES_PER_TASK
            source = self.spark.parallelize(sent, slices)
            moving.append(source.flatMap(lambda pair: [(task, pair[1]) for task in pair[0]]))
        parts = [self.rdd(number) for number in routes["staying"]]
        if moving:
            parts.append(self.shuffle(self.unite(moving), tasks))
        if not parts and tasks not in self.empty:
            self.empty[tasks] = self.shuffle(self.spark.parallelize([], 1), tasks)
        return self.unite(parts or [self.empty[tasks]])

    def addressed(self, number: int, receivers: Message) -> RDD[tuple[int, bytes]]:
        return self.rdd(number).flatMap(
            lambda block: [(task, block) for task in receivers.get(str(block_id(block)), [])]
        )

    def unite(self, rdds: list[RDD[Any]]) -> RDD[Any]:
        return rdds[0] if len(rdds) == 1 else self.spark.union(rdds)

    def shuffle(self, pairs: RDD[tuple[int, bytes]], tasks: int) -> RDD[bytes]:
        placed = pairs.partitionBy(tasks, int)
        return placed.map(lambda pair: pair[1], preservesPartitioning=True)

    def rdd(self, number: int) -> RDD[bytes]:
        if number not in self.rdds:
            folder, files = self.saved[number]
            blocks = self.shuffle(self.read(folder), files)
            self.rdds[number] = blocks.persist(KEPT)
        return self.rdds[number]

    def read(self, path: str) -> RDD[tuple[int, bytes]]:
        types = "org.apache.hadoop.io.IntWritable", "org.apache.hadoop.io.BytesWritable"
        pairs: RDD[tuple[int, bytearray]] = self.spark.sequenceFile(path, *types, minSplits=1)
        return pairs.mapValues(bytes)

    def fetch(self, request: Message, _: list[bytes]) -> Reply:
        number, partition = request["dataset"], request["partition"]
        choose = partial(select, ids=request["blocks"])
        if number in self.saved:
            file = self.read(f"{self.saved[number][0]}/part-{partition:05}")
            return {}, self.spark.runJob(file.values(), choose)
        return {}, self.spark.runJob(self.rdds[number], choose, [partition])

    def open(self, request: Message, _: list[bytes]) -> Reply:
        self.saved[request["dataset"]] = request["folder"], request["files"]
        return {}, []

    def condemn(self, request: Message, _: list[bytes]) -> Reply:
        self.condemned.add(request["dataset"])
        return {}, []

    def release(self, request: Message, _: list[bytes]) -> Reply:
        number = request["dataset"]
        if (rdd := self.rdds.pop(number, None)) is not None:
            rdd.unpersist()
        folder, _files = self.saved.pop(number, ("", 0))
        if number in self.condemned:
            self.condemned.remove(number)
            self.files.remove({"folder": folder}, [])
        return {}, []
