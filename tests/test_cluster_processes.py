"""Starting Spark, and what becomes of its processes."""

import os
import signal
import sys

import psutil
import pytest
import spark
from spark import descendants, has_ended, is_busy, wait_until

START = "init(#{mode: WorkMode::CLUSTER});"
OTHER_VERSION = """import sys, pyspark.worker_util as checks, types
checks.sys = types.SimpleNamespace(**vars(sys) | {"version_info": (3, 9)})"""


def workers(kernel):
    return descendants(kernel.process, "rhaisin worker")


def busy_workers(kernel):
    return [worker for worker in workers(kernel) if is_busy(worker)]


def test_killing_an_executor_changes_no_result(cluster):
    kernel = cluster.kernel
    cluster.begin()
    kernel.run("""let drawn = parallelize(0..20000).map_values(|v| random());
        let moved = drawn.map(|k, v| [(k * 7) % 20000, v]);
        let sum = |t| t.reduce(|a, b| a + b);""")
    expected = kernel.run("sum.call(moved)").result
    request = kernel.start("""sum.call(moved.map_values(|v| v).filter(|k, v| {
            if k % 5000 == 0 { let at = timestamp(); while at.elapsed < 1.0 {} } true }))""")
    busy = wait_until(lambda: busy_workers(kernel))[0]
    next(p for p in busy.parents() if "ExecutorBackend" in " ".join(p.cmdline())).kill()
    assert kernel.finish(request).result == expected
    wait_until(lambda: has_ended(busy))


def test_an_app_that_loses_its_checkpoint_says_so_and_runs_again(cluster):
    kernel = cluster.kernel
    cluster.begin()
    kernel.run("""let g = load_from([[0, 1], [1, 0]], #{fragments: 2});
        let app = |pause| vertex_app(#{max_round: 27,
            master: |master| if master.superstep == 26 { print("go") },
            compute: |v, messages| {
                if v.superstep == 26 { sleep(pause); }
                v.value = v.superstep;
            }});""")
    request = kernel.start_until_it_prints("let slow = app.call(60); slow.call(g);")
    for executor in descendants(kernel.process, "ExecutorBackend"):
        executor.kill()
    assert "checkpoint of an app has been lost" in kernel.finish(request).error
    again = kernel.run('let quick = app.call(0); quick.call(g).to_numpy("v.vertex_app")')
    assert again.result == "[26, 26]"


def test_workers_outlive_their_tasks(cluster):
    def run():
        cluster.run("for n in 0..5 { parallelize(0..9).map_values(|v| v + n); }")
        return {worker.pid for worker in workers(cluster.kernel)}

    first = run()
    assert first and first <= run()


def test_an_interrupt_cancels_the_job(cluster):
    kernel = cluster.kernel
    cluster.begin()
    request = kernel.start("let t = parallelize([1, 2]); t.map_values(|v| { loop {} })")
    wait_until(lambda: len(busy_workers(kernel)) == 2)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).error == "interrupted"
    wait_until(lambda: not busy_workers(kernel))
    assert kernel.run("t.reduce(|a, b| a + b)").result == "3"


def test_a_failure_calls_the_later_tasks_off(cluster):
    assert "key 0" in cluster.error("parallelize(0..2).map_values(|v| { 1 / v; loop {} })")
    wait_until(lambda: not busy_workers(cluster.kernel))


def test_progress_counts_the_tasks(cluster):
    answer = cluster.answer("parallelize([0, 3]).map_values(|v| sleep(v));")
    assert any("50%" in content["data"]["text/plain"] for _, content in answer.bars)


def test_a_killed_kernel_leaves_no_process(rhaisin, open_kernel):
    rhaisin.env |= spark.environment(rhaisin.folder)
    kernel = open_kernel()
    kernel.start(f"{START} parallelize([1, 2]).map_values(|v| {{ loop {{}} }})")
    wait_until(lambda: workers(kernel))
    family = descendants(kernel.process)
    assert len(descendants(kernel.process, "ExecutorBackend")) == 2
    kernel.process.send_signal(signal.SIGKILL)
    wait_until(lambda: all(map(has_ended, family)))


def test_with_no_settings_spark_is_local_and_ends_with_the_script(rhaisin, cluster):
    """Its tables outlive it."""
    rhaisin.env |= {
        "PYSPARK_PYTHON": sys.executable,
        "PATH": os.defpath,
        "TMPDIR": str(rhaisin.folder),
    }
    rhaisin.env.pop("SPARK_HOME", None)
    rhaisin.write(
        "job.rhai", f'{START} parallelize(0..5).save_as("t", "n"); print("saved"); input();'
    )
    read, write = os.pipe()
    with rhaisin.start("job.rhai", stdin=read) as process:
        assert process.stdout.readline() == "saved\n", process.stderr.read()
        family = descendants(psutil.Process(process.pid))
        sockets = [
            c for member in family if not has_ended(member) for c in member.net_connections()
        ]
        assert {c.laddr.ip.removeprefix("::ffff:") for c in sockets} == {"127.0.0.1"}
        os.write(write, b"\n")
    assert process.returncode == 0
    wait_until(lambda: all(map(has_ended, family)))
    assert not list(rhaisin.folder.glob("rhaisin-*"))
    cluster.store = rhaisin.folder / "data/cluster"
    assert cluster.value('table("t", "n").reduce(|a, b| a + b)') == 10


@pytest.mark.parametrize(
    ("settings", "options", "expected"),
    [
        ({"PATH": "", "SPARK_HOME": "", "PYSPARK_PYTHON": ""}, "", "pip install pyspark"),
        ({"PATH": "", "JAVA_HOME": ""}, "", "install Java"),
        ({"SPARK_HOME": "/nowhere"}, "", "no /nowhere/bin/spark-submit"),
        ({"RHAISIN_SPARK_MASTER": "sparc"}, "", "Master must"),
        ({}, 'spark: #{"executor.memory": 1}', "is no setting of Spark's"),
        ({}, 'spark: #{"spark.driver.memory": "much"}', "much"),
    ],
)
def test_a_start_that_fails_says_why(rhaisin, settings, options, expected):
    rhaisin.env |= spark.environment(rhaisin.folder) | settings
    assert expected in rhaisin.error(f"init(#{{mode: WorkMode::CLUSTER, {options}}})")
    assert rhaisin.value("parallelize([1]).count()") == 1


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (None, "an executor cannot run"),
        (OTHER_VERSION, "the executors have Python 3.9 and this machine"),
    ],
    ids=["missing", "older"],
)
def test_an_executor_with_the_wrong_python_says_so(rhaisin, script, expected):
    python = rhaisin.folder / "python"
    if script:
        rhaisin.write("site/sitecustomize.py", script)
        python.write_text(
            f'#!/bin/sh\nPYTHONPATH=$PYTHONPATH:{rhaisin.folder}/site exec {sys.executable} "$@"'
        )
        python.chmod(0o755)
    rhaisin.env |= spark.environment(rhaisin.folder) | {"RHAISIN_SPARK_MASTER": "local[1]"}
    rhaisin.env |= {"PYSPARK_PYTHON": str(python), "PYSPARK_DRIVER_PYTHON": sys.executable}
    assert expected in rhaisin.error(f"{START} parallelize([1]).map_values(|v| v)")


def test_a_task_that_fails_outside_a_closure_gives_its_cause(cluster):
    kernel = cluster.kernel
    cluster.begin()
    request = kernel.start("parallelize([1]).map_values(|v| { loop {} })")
    # Spark tries a task four times.
    for _ in range(4):
        [worker] = wait_until(lambda: busy_workers(kernel))
        worker.kill()
    assert kernel.finish(request).error.strip() == "Spark failed: a worker ended with status -9."
