"""Running scripts on a Spark whose two executors are processes of their own."""

import contextlib
import importlib.util
import json
import re
import shutil
import sys
import time
from pathlib import Path

import psutil
from scripts import Scripts

MASTER = "local-cluster[2,1,1024]"
# The tests' work is too short to repay the JVM's second compiler.
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def environment(folder):
    """Such a cluster writes into its home, so it gets one of its own."""
    home = folder / "spark"
    home.mkdir()
    for part in Path(importlib.util.find_spec("pyspark").origin).parent.iterdir():
        if part.name in ("bin", "jars", "python"):
            (home / part.name).symlink_to(part)
    return {
        "SPARK_HOME": str(home),
        "PYSPARK_PYTHON": sys.executable,
        "RHAISIN_SPARK_MASTER": MASTER,
        "JAVA_TOOL_OPTIONS": QUICK_JAVA,
    }


class OnCluster(Scripts):
    """Runs every script in one kernel, since Spark takes seconds to start."""

    def __init__(self, kernel, folder, store):
        self.kernel, self.folder, self.store = kernel, folder, store
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def begin(self):
        options = f"#{{mode: WorkMode::CLUSTER, store: {json.dumps(str(self.store))}}}"
        started = self.kernel.run(f":reset\ninit({options});")
        assert started.reply["status"] == "ok", started.error

    def answer(self, code):
        self.begin()
        return self.kernel.run(code)

    def run(self, code):
        answer = self.answer(code)
        assert answer.reply["status"] == "ok", report(answer)
        return written(answer, "stdout")

    def error(self, code):
        answer = self.answer(code)
        assert "internal error" not in answer.error
        return written(answer, "stderr") + report(answer)


def written(answer, name):
    return "".join(stream["text"] for stream in answer.of("stream") if stream["name"] == name)


def report(answer):
    return re.sub("\x1b[^m]*m", "", "\n".join(answer.reply["traceback"]))


def command_lines(process):
    """Those of its descendants that still run. Spark may end one at any time."""
    found = {}
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found[child] = " ".join(child.cmdline())
    return found


def descendants(process, *words):
    lines = command_lines(process).items()
    return [child for child, line in lines if all(word in line for word in words)]


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_busy(process):
    try:
        return process.cpu_percent(0.3) > 15
    except psutil.NoSuchProcess:
        return False
