"""Serves Rhaisin's requests under spark-submit, until the socket to it closes."""

import contextlib
import json
import queue
import shutil
import socket
import threading
from pathlib import Path

from pyspark import SparkContext
from rhaisin_datasets import Datasets, Reports
from rhaisin_files import Files
from rhaisin_frames import Message, Reply, read_frame, write_frame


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
            for module in self.folder.glob("*.py"):
                spark.addPyFile(module.as_uri())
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
