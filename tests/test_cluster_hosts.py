"""Several hosts with an object store, and what becomes of a job when one of them fails."""

import time
from pathlib import Path

import hosts as network
import pytest
import seaweed
from conftest import BINARY, ROOT, Rhaisin
from kernel_client import Kernel
from spark import command_lines, descendants, wait_until

PASSWORD = "a password: with = and \u00e9"
SETTINGS = f"""#{{
    "spark.network.timeout": "12s", "spark.network.timeoutInterval": "1s",
    "spark.executor.heartbeatInterval": "1s", "spark.shuffle.io.maxRetries": 0,
    "spark.shuffle.io.connectionTimeout": "3s", "spark.executor.memory": "512m",
    "spark.locality.wait": "1s", "spark.executorEnv.PASSWORD": "{PASSWORD}",
}}"""
LOST = network.WORKERS[0]


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    if not network.are_possible():
        pytest.skip("needs network namespaces")
    with network.Hosts(tmp_path_factory.mktemp("hosts")) as running:
        running.program = running.install(BINARY)
        yield running


def driver(hosts):
    rhaisin = Rhaisin(hosts.private)
    rhaisin.command = hosts.program
    rhaisin.env = {
        k: v for k, v in rhaisin.env.items() if "SPARK" not in k
    } | hosts.driver_environment()
    rhaisin.env["PYSPARK_DRIVER_PYTHON"] = "jupyter"
    return rhaisin


@pytest.fixture(scope="class")
def job(hosts, jupyter_path):
    sockets = {"transport": "ipc", "ip": str(hosts.private / "k")}
    kernel = Kernel(hosts.private, driver(hosts).env, program=hosts.program, **sockets)
    yield kernel
    kernel.close()


@pytest.fixture
def run(hosts, job):
    """Both workers take part in what it runs."""

    def has_worker(address):
        return descendants(hosts.process(address), "rhaisin worker")

    started = job.run(f"init(#{{mode: WorkMode::CLUSTER, spark: {SETTINGS}}});")
    assert started.reply["status"] == "ok", started.error
    wake = "parallelize(0..2).map_values(|v| sleep(0.2)).count()"
    wait_until(lambda: job.run(wake).result and all(map(has_worker, network.WORKERS)))
    return job.run


@pytest.fixture(params=["kill", "cut"])
def lose_a_host(request, hosts):
    """A new one takes its place afterwards, whatever became of the test."""

    def lose():
        # The tasks are under way by then.
        time.sleep(1)
        hosts.kill(LOST) if request.param == "kill" else hosts.set_link(LOST, "down")

    yield lose
    if LOST in hosts.workers:
        hosts.set_link(LOST, "up")
        time.sleep(1)
        hosts.kill(LOST)
    hosts.start(LOST)


class TestOneJob:
    def test_tables_files_and_graphs_live_in_the_object_store(self, hosts, run):
        answer = run("""
            let rows = to_rows(parallelize(0..60000).map_values(|n| #{src: n, dst: n / 2}));
            write(rows.select(["src", "dst"]), "s3://data/edges/");
            write(read("s3://data/edges"), "s3://data/edges.csv");
            let g = load_from("s3://data/edges.csv", #{distributed: true}).bfs(59999);
            g.to_table().filter(|k, v| v != ()).save_as("depths", "n").put(-1, 100);
            [table("depths", "n").reduce(|a, b| a + b), table("depths", "n").get(0), read("s3://data/edges.csv").sum("dst")]""")
        assert answer.result == str([sum(range(17)) + 100, 16, sum(n // 2 for n in range(60000))])
        found = hosts.python(f"""import seaweed, pyarrow.dataset as ds
files = seaweed.client("http://{network.HEAD}:{network.S3_PORT}")
edges = ds.dataset("data/edges", filesystem=files)
print(len(edges.files), edges.to_table()["src"].to_pylist() == list(range(60000)))""")
        assert found == "2 True\n"

    def test_a_store_of_format_1_opens_in_a_bucket(self, hosts, run):
        hosts.python(f"""import seaweed, pyarrow.fs as fs
files = seaweed.client("http://{network.HEAD}:{network.S3_PORT}")
released = "{ROOT}/tests/fixtures/cluster-format-1"
fs.copy_files(released, "data/store", destination_filesystem=files)""")
        found = run('print(to_json(list(table("t", "n").map_values(|v| v))))').printed
        assert found == '[[0,{"n":0}],[1,{"n":1}],[2,{"n":2}],["put",[1.5,"later"]]]\n'

    def test_the_disk_of_this_machine_is_not_theirs(self, hosts, run):
        (hosts.private / "here.csv").write_text("a,b\n1,2\n")
        # Each worker has a folder of that name too, on a disk of its own.
        for path in ("out.csv", "out/", "here.csv"):
            assert "an executor cannot see" in run(f'write([1], "{hosts.private}/{path}")').error
        assert "an executor cannot see" in run('read("here.csv")').error
        assert (hosts.private / "here.csv").read_text() == "a,b\n1,2\n"
        assert not [*hosts.private.glob("out*"), *hosts.private.glob(".rhaisin*")]
        store = hosts.private / "store"
        here = f'init(#{{mode: WorkMode::CLUSTER, spark: {SETTINGS}, store: "{store}"}});'
        assert "an executor cannot see" in run(here + 'parallelize(0..9).save_as("t", "n")').error
        assert run("tables().filter(|t| t.persistent)").result == "[]"

    def test_no_secret_shows_in_a_command_line_or_a_log(self, hosts, job, run):
        run('read("s3://data/ready")')
        [executor] = descendants(hosts.process(LOST), "ExecutorBackend")
        assert executor.environ()["PASSWORD"] == PASSWORD
        logs = [*hosts.folder.glob("*.log"), *hosts.private.glob("rhaisin-*/spark.log")]
        logs += Path(f"/proc/{executor.pid}/root{hosts.folder}/bin/disk/work").glob("*/*/std*")
        family = command_lines(job.process) | command_lines(hosts.process(LOST))
        texts = [*family.values(), *(log.read_text() for log in logs)]
        assert not [text for text in texts if "a password" in text or seaweed.SECRET in text]

    def test_a_host_is_lost_during_a_shuffle(self, job, run, lose_a_host):
        run("let t = parallelize(0..200000).map_values(|v| #{k: v % 50000, v: v});")
        request = job.start_until_it_prints("""let rows = to_rows(t); print("go");
            rows.group_by("k").summarize(|g| {
                if g[0].k < 8 { sleep(0.5); }
                #{s: g.map(|r| r.v).reduce(|a, b| b + (a ?? 0))}
            }).sum("s")""")  # fmt: skip
        lose_a_host()
        assert job.finish(request).result == str(sum(range(200000)))

    def test_a_host_is_lost_during_a_save(self, hosts, job, run, lose_a_host):
        run(
            'parallelize(0..9).save_as("saved", "n");'
            "let t = parallelize(0..200000).map_values(|v| 3 * v);"
        )
        # The uploads cannot end before the fault.
        hosts.object_store().suspend()
        try:
            request = job.start_until_it_prints('print("go"); t.save_as("saved", "n").count()')
            lose_a_host()
        finally:
            hosts.object_store().resume()
        assert job.finish(request).result == "200000"
        assert run('table("saved", "n").reduce(|a, b| a + b)').result == str(3 * sum(range(200000)))

    def test_a_host_is_lost_during_a_superstep(self, job, run, lose_a_host):
        """The fault comes after a checkpoint. Then another app needs the lost fragments."""
        code = """let ring = parallelize(0..40).map_values(|v| [v, (v + 1) % 40]);
            let app = vertex_app(#{max_round: 31,
                master: |master| if master.superstep == 27 { print("go") },
                compute: |v, messages| {
                    if v.superstep == 27 { sleep(0.1); }
                    v.value = messages.get(0) ?? v.id; v.send_to_all(v.value + 100);
                }});
            let g = app.call(load_from(ring, #{fragments: 2})).wcc();
            to_json(g.to_numpy("v.vertex_app") + [g.vertices().sum("wcc")])"""
        request = job.start_until_it_prints(code)
        lose_a_host()
        expected = [(v - 30) % 40 + 3000 for v in range(40)] + [0]
        assert job.finish(request).result.strip('"') == str(expected).replace(" ", "")


def test_jobs_that_write_one_table_at_once_lose_nothing(hosts):
    """SeaweedFS holds up one of two puts that meet, while the other job adds dozens of versions."""

    def job(first):
        code = f"""init(#{{mode: WorkMode::CLUSTER, master: "local[1]"}});
            fn wait_for(count) {{
                let started = timestamp();
                while table("shared", "n").count() < count && started.elapsed < 90 {{ sleep(0.1); }}
            }}
            let t = table("shared", "n"); t.put({first}, 0);
            wait_for(2);
            for n in 1..60 {{ t.put({first} + n, n); }}
            wait_for(120);
            print(t.collect().len());"""
        return driver(hosts).start("--no-notes", "-e", code)

    assert [process.communicate() for process in [job(0), job(100)]] == [("120\n", "")] * 2
