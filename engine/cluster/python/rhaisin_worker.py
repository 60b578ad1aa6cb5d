"""Runs Rhaisin for one task, on an executor."""

import gc
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator

from pyspark import SparkFiles
from rhaisin_frames import read_frame, write_frame

BUFFER_BYTES = 256 << 10

# PySpark collects garbage after every task, and would go through all that it has imported.
gc.freeze()


def run_worker(frames: Iterable[bytes]) -> Iterator[bytes]:
    """Gives the worker's blocks, and last its report."""
    scratch = os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0]
    command = [os.path.abspath(SparkFiles.get("rhaisin")), "worker", "--data-dir"]
    with tempfile.TemporaryFile() as errors:
        pipe = subprocess.PIPE
        worker = subprocess.Popen(
            [*command, os.path.abspath(scratch)],
            stdin=pipe,
            stdout=pipe,
            stderr=errors,
            bufsize=BUFFER_BYTES,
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
