"""The requests that go to Spark. A block is opaque bytes, and is named by the first eight.

Every RDD here starts at an exchange with one partitioner, and keeps that. So Spark unites two of
equal length partition by partition, with no shuffle. Blocks are never pickled on the way.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from pyspark import RDD, Accumulator, AccumulatorParam, SparkContext, StorageLevel
from pyspark.serializers import NoOpSerializer
from rhaisin_frames import Message, Reply
from rhaisin_worker import run_task

SENT_BYTES_PER_TASK = 8 << 20
# Blocks are bytes already, which Java need not serialise again.
KEPT = StorageLevel.MEMORY_AND_DISK_DESER

Transform = Callable[[int, Iterable[Any]], Iterable[bytes]]


def block_id(block: bytes) -> int:
    return int.from_bytes(block[:8], "little")


def select(blocks: Iterable[bytes], ids: Iterable[int]) -> Iterator[bytes]:
    """Each of the named blocks once. It reads on, as Spark replaces a process that does not."""
    waiting = set(ids)
    for block in blocks:
        if block_id(block) in waiting:
            waiting.remove(block_id(block))
            yield block


def addressed(_: int, pairs: Iterable[tuple[Iterable[int], bytes]]) -> Iterator[bytes]:
    """What an exchange takes: the number of a partition, and then a block for it."""
    for receivers, block in pairs:
        for receiver in receivers:
            yield receiver.to_bytes(8, "big")
            yield bytes(block)


def tasks_of(request: Message, frames: list[bytes], reports: Accumulator[Any] | None) -> Transform:
    """The frames are the stage's specification, each task's order, and blocks for all tasks."""
    number, count = request.get("request"), request["routes"]["tasks"]

    def work(task: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
        own = [frames[0], frames[1 + task]]
        report = yield from run_task(chain(own, frames[1 + count :], blocks))
        if reports is not None:
            reports.add([({"request": number, "task": task}, report)])

    return work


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
    def __init__(self, spark: SparkContext, reports: Reports) -> None:
        self.spark: Any = spark
        self.reports = spark.accumulator([], reports)
        self.rdds: dict[int, RDD[bytes]] = {}
        self.saved: dict[int, Reply] = {}
        self.empty: dict[int, RDD[bytes]] = {}

    def parallelism(self, request: Message, _: list[bytes]) -> Reply:
        return {"result": self.spark.defaultParallelism}, []

    def run(self, request: Message, blobs: list[bytes]) -> Reply:
        routes, parts = request["routes"], request["parts"]
        frames = blobs[len(routes["sent"]) :] + self.broadcast(routes)
        source, work = self.gather(routes, blobs), tasks_of(request, frames, self.reports)
        if parts is None:
            rdd = self.rdds[request["dataset"]] = self.transform(source, work).persist(KEPT)
            # Python's own `count` would read every block back.
            rdd._jrdd.count()
            return {}, []
        pairs = self.exchange(source, work, parts)
        self.rdds[request["dataset"]] = self.values(pairs)
        # This runs the tasks as the first half of the shuffle, whose second is the next stage.
        job = self.spark._jsc.sc().submitMapStage(pairs.rdd().dependencies().head())
        job.get()
        return {}, []

    def save(self, request: Message, blobs: list[bytes]) -> Reply:
        routes, wanted, lost = request["routes"], request["blocks"], request["lost"]
        shared = blobs[len(routes["sent"]) :] + self.broadcast(routes)

        def complete(task: int, blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
            missing = len(set(wanted[task]))
            for block in select(chain(shared, blocks), wanted[task]):
                missing -= 1
                yield task, block
            if missing:
                raise RuntimeError(lost)

        pairs = self.gather(routes, blobs).mapPartitionsWithIndex(complete)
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

    def broadcast(self, routes: Message) -> list[bytes]:
        """PySpark sends large code to each executor once, and these go with the code."""
        return [
            block
            for number, ids in routes["broadcast"].items()
            for block in self.spark.runJob(self.rdd(int(number)), partial(select, ids=ids))
        ]

    def gather(self, routes: Message, blobs: list[bytes]) -> RDD[bytes]:
        """Each task's blocks, in any order and among others."""
        tasks = routes["tasks"]
        moving = [self.routed(int(number), to) for number, to in routes["shuffled"].items()]
        if sent := list(zip(routes["sent"], blobs, strict=False)):
            slices = 1 + sum(len(block) for _, block in sent) // SENT_BYTES_PER_TASK
            moving.append(self.spark.parallelize(sent, slices))
        parts = [self.rdd(number) for number in routes["staying"]]
        if moving:
            parts.append(self.values(self.exchange(self.unite(moving), addressed, tasks)))
        if not parts and tasks not in self.empty:
            self.empty[tasks] = self.values(self.exchange(self.spark.emptyRDD(), addressed, tasks))
        return self.unite(parts or [self.empty[tasks]])

    def routed(self, number: int, receivers: Message) -> RDD[tuple[list[int], bytes]]:
        rdd = self.rdd(number)
        pairs = rdd.map(lambda block: (receivers.get(str(block_id(block)), []), block))
        return pairs.filter(lambda pair: bool(pair[0]))

    def unite(self, rdds: list[RDD[Any]]) -> RDD[Any]:
        united: RDD[Any] = rdds[0] if len(rdds) == 1 else self.spark.union(rdds)
        return united

    def transform(self, rdd: RDD[Any], work: Transform, stays: bool = True) -> RDD[bytes]:
        made: Any = rdd.mapPartitionsWithIndex(work, preservesPartitioning=stays)
        made._bypass_serializer = True
        return RDD(made._jrdd, self.spark, NoOpSerializer())

    def exchange(self, rdd: RDD[Any], work: Transform, parts: int) -> Any:
        """As PySpark's `partitionBy`, for output that is `addressed`. Gives Java's RDD of pairs."""
        pairs = self.spark._jvm.PairwiseRDD(self.transform(rdd, work, stays=False)._jrdd.rdd())
        return pairs.asJavaPairRDD().partitionBy(self.spark._jvm.PythonPartitioner(parts, 0))

    def values(self, pairs: Any) -> RDD[bytes]:
        return RDD(self.spark._jvm.PythonRDD.valueOfPair(pairs), self.spark, NoOpSerializer())

    def rdd(self, number: int) -> RDD[bytes]:
        if number not in self.rdds:
            request, frames = self.saved[number]
            if frames:
                nothing = self.gather(request["routes"], [])
                blocks = self.transform(nothing, tasks_of(request, frames, None))
            else:
                pairs = self.read(request["folder"]).map(lambda pair: ([pair[0]], pair[1]))
                blocks = self.values(self.exchange(pairs, addressed, request["routes"]["tasks"]))
            self.rdds[number] = blocks.persist(KEPT)
        return self.rdds[number]

    def read(self, path: str) -> RDD[tuple[int, bytes]]:
        types = "org.apache.hadoop.io.IntWritable", "org.apache.hadoop.io.BytesWritable"
        pairs: RDD[tuple[int, bytearray]] = self.spark.sequenceFile(path, *types, minSplits=1)
        return pairs.mapValues(bytes)

    def fetch(self, request: Message, _: list[bytes]) -> Reply:
        number, partition = request["dataset"], request["partition"]
        choose = partial(select, ids=request["blocks"])
        # Hadoop's files become partitions by a shuffle, which would read them all.
        if number in self.saved and not self.saved[number][1]:
            file = self.read(f"{self.saved[number][0]['folder']}/part-{partition:05}")
            return {}, self.spark.runJob(file.values(), choose)
        return {}, self.spark.runJob(self.rdd(number), choose, [partition])

    def open(self, request: Message, blobs: list[bytes]) -> Reply:
        """With frames, workers read the files, and otherwise Hadoop does."""
        self.saved[request["dataset"]] = request, blobs
        return {}, []

    def checkpoint(self, request: Message, _: list[bytes]) -> Reply:
        """Two executors keep each partition, and Spark forgets how it was made."""
        rdd = self.rdds[request["dataset"]].persist(StorageLevel.DISK_ONLY_2)
        rdd.localCheckpoint()
        rdd._jrdd.count()
        return {}, []

    def release(self, request: Message, _: list[bytes]) -> Reply:
        rdd = self.rdds.pop(request["dataset"], None)
        # Spark lets go of a checkpoint once nothing stems from it.
        if rdd is not None and rdd.is_cached and not rdd.isLocallyCheckpointed():
            rdd.unpersist()
        self.saved.pop(request["dataset"], None)
        return {}, []
