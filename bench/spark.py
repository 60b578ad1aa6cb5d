"""The local Spark cluster on which Rhaisin and its peers take turns."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from harness import DATA
from pyspark.sql import SparkSession

MASTER = "local-cluster[2,1,6144]"
# GraphX needs this much to keep its graph in memory.
EXECUTOR_MEMORY = "6g"
INIT = f'''init(#{{mode: WorkMode::CLUSTER,
    spark: #{{"spark.executor.memory": "{EXECUTOR_MEMORY}"}}}});'''


def prepare() -> None:
    """Such a cluster writes into its home, so it gets one of its own."""
    package = importlib.util.find_spec("pyspark")
    assert package and package.origin
    home = DATA / "spark"
    # Each executor of an earlier run has left a copy of the binary there.
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(package.origin).parent / part)
    os.environ.update(SPARK_HOME=str(home), PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", RHAISIN_SPARK_MASTER=MASTER)


def session() -> SparkSession:
    settings: dict[str, str | float | None] = {
        "spark.ui.showConsoleProgress": "false",
        "spark.ui.enabled": "false",
        "spark.executor.memory": EXECUTOR_MEMORY,
        "spark.log.level": "ERROR",
        # Its usual 200 are too many for two cores.
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": str(DATA / "warehouse"),
    }
    return SparkSession.builder.master(MASTER).config(map=settings).getOrCreate()
