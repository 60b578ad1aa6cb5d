"""Serves Rhaisin's requests under spark-submit. A block is named by its first eight bytes.

Every RDD here starts at a `partitionBy` with one function, and keeps that partitioning. So Spark
unites two of equal length partition by partition, with no shuffle.
"""

from __future__ import annotations

import contextlib
import json
import os
import queue
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from pyspark import RDD, AccumulatorParam, SparkContext, SparkFiles, StorageLevel

Message = dict[str, Any]
Reply = tuple[Message, list[bytes]]

PUBLISHED = "manifest"
SENT_BYTES_PER_TASK = 8 << 20


def write_frame(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8, "little"))
    stream.write(data)


def read_frame(stream: IO[bytes]) -> bytes:
    start = stream.read(8)
    length = int.from_bytes(start, "little")
    data = stream.read(length)
    if len(start) < 8 or len(data) < length:
        raise EOFError
    return data


def block_id(block: bytes) -> int:
    return int.from_bytes(block[:8], "little")


def select(blocks: Iterable[bytes], ids: Iterable[int]) -> Iterator[bytes]:
    """Each of the named blocks once. It reads on, as Spark replaces a process that does not."""
    waiting = set(ids)
    for block in blocks:
        if block_id(block) in waiting:
            waiting.remove(block_id(block))
            yield block


def run_worker(frames: Iterable[bytes]) -> Iterator[bytes]:
    """On an executor. Gives the worker's blocks, and last its report."""
    scratch = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0]
    command = [os.path.abspath(SparkFiles.get("rhaisin")), "worker", "--data-dir"]
    with tempfile.TemporaryFile() as errors:
        pipe = subprocess.PIPE
        worker = subprocess.Popen(
            [*command, os.path.abspath(scratch)], stdin=pipe, stdout=pipe, stderr=errors
        )
        assert worker.stdin and worker.stdout
        try:
            for frame in frames:
                write_frame(worker.stdin, frame)
            # The pipe stays open: the worker ends when it closes, however this process does.
            write_frame(worker.stdin, b"")
            worker.stdin.flush()
            while block := read_frame(worker.stdout):
                yield block
            yield read_frame(worker.stdout)
        except (BrokenPipeError, EOFError):
            status = worker.wait()
            errors.seek(0)
            said = " ".join(errors.read(2000).decode(errors="replace").split())
            raise RuntimeError(f"the worker ended with status {status}. {said}") from None
        finally:
            worker.kill()
            worker.wait()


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


class Files:
    """The requests that go to Hadoop's file systems."""

    def __init__(self, spark: Any) -> None:
        self.java = spark._jvm.org.apache
        self.settings = spark._jsc.hadoopConfiguration()

    def at(self, location: str) -> tuple[Any, Any]:
        path = self.java.hadoop.fs.Path(location)
        return path.getFileSystem(self.settings), path

    def list(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(request["folder"])
        entries = system.listStatus(path) if system.exists(path) else []
        times = {entry.getPath().getName(): entry.getModificationTime() for entry in entries}
        return {"result": [{"name": name, "changed": time} for name, time in times.items()]}, []

    def read(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(f"{request['folder']}/{PUBLISHED}")
        if not system.exists(path):
            return {}, []
        with contextlib.closing(system.open(path)) as stream:
            return {}, [bytes(self.java.commons.io.IOUtils.toByteArray(stream))]

    def publish(self, request: Message, blobs: Sequence[bytes]) -> Reply:
        """A folder that is renamed to one that exists goes inside it, and replaces nothing."""
        draft = self.beside(request["folder"])
        system, path = self.at(f"{draft}/{PUBLISHED}")
        with contextlib.closing(system.create(path)) as stream:
            stream.write(blobs[0])
            stream.hsync()
        system.rename(path.getParent(), self.at(request["folder"])[1])
        system.delete(path.getParent(), True)
        return {"result": self.read(request, [])[1] == [blobs[0]]}, []

    def remove(self, request: Message, _: Sequence[bytes]) -> Reply:
        system, path = self.at(request["folder"])
        aside = self.at(self.beside(request["folder"]))[1]
        if system.exists(path):
            system.delete(aside if system.rename(path, aside) else path, True)
        return {}, []

    def beside(self, location: str) -> str:
        return f"{location.rpartition('/')[0]}/.{uuid.uuid4().hex}"


class Datasets:
    """The requests that go to Spark."""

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
        self.rdds[request["dataset"]] = rdd.persist(StorageLevel.MEMORY_AND_DISK)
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
            self.rdds[number] = blocks.persist(StorageLevel.MEMORY_AND_DISK)
        return self.rdds[number]

    def read(self, path: str) -> RDD[tuple[int, bytes]]:
        types = "org.apache.hadoop.io.IntWritable", "org.apache.hadoop.io.BytesWritable"
        pairs: RDD[tuple[int, bytearray]] = self.spark.sequenceFile(path, *types, minSplits=1)
        return pairs.mapValues(bytes)

    def fetch(self, request: Message, _: list[bytes]) -> Reply:
        number, partition, wanted = request["dataset"], request["partition"], request["blocks"]
        if number in self.saved:
            rdd, partitions = (
                self.read(f"{self.saved[number][0]}/part-{partition:05}").values(),
                None,
            )
        else:
            rdd, partitions = self.rdds[number], [partition]
        return {}, self.spark.runJob(rdd, lambda blocks: select(blocks, wanted), partitions)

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


def describe(error: Exception) -> str:
    """The headline of an error and its cause, without the stacks of Java and Python."""
    java = getattr(error, "java_exception", None)
    text = (java.getMessage() or java.toString()) if java else str(error) or repr(error)
    first, *rest = text.split("\n\tat ")[0].strip().splitlines()
    return f"Spark failed: {rest[-1].removeprefix('RuntimeError: ') if rest else first}"


class Driver:
    """One thread listens, so that it can call off what the other does."""

    def __init__(self, folder: Path) -> None:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(folder / "socket"))
        self.folder = folder
        self.incoming, self.outgoing = connection.makefile("rb"), connection.makefile("wb")
        self.sending = threading.Lock()
        self.requests: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        self.spark: SparkContext | None = None
        self.answered = 0

    def send(self, header: Message, blobs: list[bytes]) -> None:
        with self.sending, contextlib.suppress(OSError):
            for frame in [json.dumps(header | {"frames": len(blobs)}).encode(), *blobs]:
                write_frame(self.outgoing, frame)
            self.outgoing.flush()

    def listen(self) -> None:
        server = threading.Thread(target=self.serve, daemon=True)
        server.start()
        with contextlib.suppress(EOFError, OSError):
            while True:
                request = json.loads(read_frame(self.incoming))
                blobs = [read_frame(self.incoming) for _ in range(request["frames"])]
                if request["do"] != "cancel":
                    self.requests.put((request, blobs))
                # The job may not have begun yet, or be followed by another.
                while request["do"] == "cancel" and self.answered < request["request"]:
                    if not self.cancel(server):
                        break
        self.requests.put(None)
        for _ in range(100):
            if not self.cancel(server):
                break

    def cancel(self, server: threading.Thread) -> bool:
        """Tells whether there is still something to wait for."""
        if self.spark is None:
            return False
        with contextlib.suppress(Exception):
            self.spark.cancelAllJobs()
        server.join(0.1)
        return server.is_alive()

    def serve(self) -> None:
        try:
            spark = SparkContext()
            spark.setLogLevel("WARN")
            spark.addFile((self.folder / "rhaisin").as_uri())
        except Exception as error:
            self.send({"request": 1, "error": describe(error)}, [])
            return
        self.spark, files = spark, Files(spark)
        datasets = Datasets(spark, files, Reports(self.send))
        for request, blobs in iter(self.requests.get, None):
            owner = files if hasattr(files, request["do"]) else datasets
            try:
                header, blobs = getattr(owner, request["do"])(request, blobs)
            except Exception as error:
                header, blobs = {"error": describe(error)}, []
            if "request" in request:
                self.answered = request["request"]
                self.send(header | {"request": self.answered}, blobs)
        for number in list(datasets.condemned):
            datasets.release({"dataset": number}, [])
        spark.stop()


if __name__ == "__main__":
    here = Path(__file__).parent
    try:
        Driver(here).listen()
    finally:
        shutil.rmtree(here, ignore_errors=True)
