"""Serves Rhaisin's requests under spark-submit, until the socket to it closes."""

import contextlib
import json
import queue
import shutil
import socket
import threading
import time
from pathlib import Path
from typing import Any

from pyspark import SparkContext
from rhaisin_datasets import Datasets, Reports
from rhaisin_errors import describe
from rhaisin_files import Files
from rhaisin_frames import Message, Reply, read_frame, write_frame

# After so many seconds, a job that has no executor gets a note.
PATIENCE = 20
NO_EXECUTOR = (
    "Spark has no executor, and waits for one; are its workers up, "
    "can they reach this machine, and have they the memory that it asks for?"
)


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
            self.send(describe(error) | {"request": 1}, [])
            return
        self.spark, files = spark, Files(spark)
        datasets = Datasets(spark, Reports(self.send))
        threading.Thread(target=self.watch, args=[spark], daemon=True).start()
        for request, blobs in iter(self.requests.get, None):
            owner = files if hasattr(files, request["do"]) else datasets
            try:
                header, blobs = getattr(owner, request["do"])(request, blobs)
            except Exception as error:
                header, blobs = describe(error), []
            if "request" in request:
                self.answered = request["request"]
                self.send(header | {"request": self.answered}, blobs)
        spark.stop()

    def watch(self, spark: Any) -> None:
        """Spark waits for executors without end, and says so only in its log."""
        waited = 0
        with contextlib.suppress(Exception):
            while not spark._jsc.isLocal():
                time.sleep(2)
                is_alone = spark._jsc.sc().getExecutorIds().isEmpty()
                waited = waited + 2 if is_alone and spark.statusTracker().getActiveJobsIds() else 0
                if waited == PATIENCE:
                    self.send({"request": self.answered + 1, "notice": NO_EXECUTOR}, [])


if __name__ == "__main__":
    here = Path(__file__).parent
    try:
        Driver(here).listen()
    finally:
        shutil.rmtree(here, ignore_errors=True)
