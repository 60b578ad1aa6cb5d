"""Passes tasks to Rhaisin on an executor. Spark keeps this process, and this keeps the worker."""

import gc
import os
import subprocess
import tempfile
from collections.abc import Generator, Iterable

from pyspark import SparkFiles
from rhaisin_frames import read_frame, write_frame

BUFFER_BYTES = 256 << 10

# PySpark collects garbage after every task, and would go through all that it has imported.
gc.freeze()


class Worker:
    """It ends when its input closes, however this process does."""

    def __init__(self) -> None:
        scratch = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0]
        command = [os.path.abspath(SparkFiles.get("rhaisin")), "worker", "--data-dir"]
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, os.path.abspath(scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            bufsize=BUFFER_BYTES,
            pipesize=BUFFER_BYTES,
        )

    def run(self, frames: Iterable[bytes]) -> Generator[bytes, None, list[bytes]]:
        assert self.process.stdin and self.process.stdout
        try:
            for frame in frames:
                write_frame(self.process.stdin, frame)
            write_frame(self.process.stdin, b"")
            self.process.stdin.flush()
            while frame := read_frame(self.process.stdout):
                yield frame
            return [read_frame(self.process.stdout), read_frame(self.process.stdout)]
        except (BrokenPipeError, EOFError):
            self.process.kill()
            status = self.process.wait()
            self.errors.seek(0)
            said = " ".join(self.errors.read(2000).decode(errors="replace").split())
            raise RuntimeError(f"a worker ended with status {status}. {said}") from None


idle: list[Worker] = []


def run_task(frames: Iterable[bytes]) -> Generator[bytes, None, list[bytes]]:
    """Yields the task's output, and returns the two frames of its report."""
    worker = idle.pop() if idle else None
    if worker is None or worker.process.poll() is not None:
        worker = Worker()
    try:
        report = yield from worker.run(frames)
    except BaseException:
        worker.process.kill()
        worker.process.wait()
        raise
    idle.append(worker)
    return report
