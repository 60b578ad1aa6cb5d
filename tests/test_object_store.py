"""`s3://` paths on one machine, beside Arrow's own client."""

import contextlib
import gzip
import http.client
import http.server
import io
import json
import sqlite3
import subprocess
import threading
import time
import uuid
import zipfile

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import seaweed
import spark
from pyarrow.fs import FileSelector, FileType


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("s3") / "weed", seaweed.free_ports()
    command = seaweed.server(folder, "127.0.0.1", ports)
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(command, stderr=log, cwd=folder) as server,
    ):
        try:
            env = seaweed.environment("127.0.0.1", ports[0])
            yield env, seaweed.wait_for_client(env["AWS_ENDPOINT_URL"])
        finally:
            server.kill()


class Folder:
    def __init__(self, files):
        self.files, self.path = files, f"{seaweed.BUCKET}/{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.path}"

    def put(self, name, content):
        with self.files.open_output_stream(f"{self.path}/{name}", compression=None) as file:
            file.write(content if isinstance(content, bytes) else content.encode())

    def get(self, name):
        with self.files.open_input_stream(f"{self.path}/{name}", compression=None) as file:
            return file.read()

    def names(self):
        found = self.files.get_file_info(FileSelector(self.path, recursive=True))
        return sorted(
            f.path.removeprefix(f"{self.path}/") for f in found if f.type == FileType.File
        )


@pytest.fixture
def s3(store, rhaisin):
    rhaisin.env |= store[0]
    return Folder(store[1])


ROWS = [{"n": n, "name": f"é {n % 7}"} for n in range(30_000)]
CODE = """let rows = to_rows(parallelize(0..30000).map_values(|n| #{n: n, name: `é ${n % 7}`}))
    .select(["n", "name"]);"""


@pytest.mark.parametrize(
    "name", ["a b+%20é.csv", "a.csv.gz", "a.csv.zip", "a.jsonl", "a.parquet", "a.arrow", "a.xlsx"]
)
def test_an_object_is_what_a_file_would_be(rhaisin, s3, name):
    rhaisin.run(f'{CODE} write(rows, "{s3.url}/{name}");')
    rhaisin.write(name, s3.get(name))
    assert rhaisin.rows(f'read("{s3.url}/{name}")') == rhaisin.rows(f'read("{name}")') == (ROWS, "")


def test_objects_of_other_programs_are_read(rhaisin, s3):
    pq.write_table(
        pa.Table.from_pylist(ROWS), f"{s3.path}/t.parquet", filesystem=s3.files, row_group_size=999
    )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("inner.csv", "n\n4\n")
    for name, content in {
        "logs/day=1/a.csv": "n\n1\n",
        "logs/day=2/a.csv.gz": gzip.compress(b"n\n2\n"),
        "logs/_SUCCESS": "",
        "logs/.hidden/a.csv": "n\n9\n",
        "logs-old/a.csv": "n\n9\n",
        "nameless": archive.getvalue(),
        "edges.txt": "1 2\n2 3\n",
    }.items():
        s3.put(name, content)
    assert rhaisin.value(f'''let at = "{s3.url}";
        let some = read(at + "/t.parquet").filter(|r| r.n > 29997).name;
        let found = [some, list(read(at + "/logs")), read(at + "/logs/*/*.csv").n];
        found += [read(at + "/l*/*2").n, read(at + "/nameless").n];
        found + [load_from(at + "/edges.txt").num_edges]''') == [
        ["é 3", "é 4"], [{"n": 1, "day": 1}, {"n": 2, "day": 2}], [1], [2], [4], 2,
    ]  # fmt: skip


def test_a_database_is_read(rhaisin, s3):
    database = sqlite3.connect(rhaisin.folder / "a.db")
    database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (3), (4);")
    database.close()
    s3.put("a.db", (rhaisin.folder / "a.db").read_bytes())
    assert rhaisin.value(f'read("{s3.url}/a.db").n') == [3, 4]


def test_a_large_object_goes_up_and_comes_down_in_parts(rhaisin, s3):
    code = f"""let text = ""; text.pad(999, "x");
        let rows = to_rows(parallelize(0..20000).map_values(|n| #{{line: text + n}}));
        write(rows.select("line"), "{s3.url}/a.csv");
        read("{s3.url}/a.csv").filter(|r| r.line.starts_with(text)).len()"""
    assert rhaisin.value(code) == 20000
    assert s3.get("a.csv").decode() == "line\n" + "".join(f"{'x' * 999}{n}\n" for n in range(20000))


def test_a_folder_is_replaced_whole(rhaisin, s3):
    s3.put("out/name=old/part-7.csv", "n\n1\n")
    rhaisin.run(
        f"{CODE} for n in [9, 30000] "
        f'{{ write(rows.head(n), "{s3.url}/out", #{{partition_by: "name"}}); }}'
    )
    theirs = ds.dataset(f"{s3.path}/out", filesystem=s3.files, partitioning="hive").to_table()
    assert theirs.sort_by("n").to_pylist() == ROWS
    # What a killed job leaves does not count.
    [part] = [name for name in s3.names() if "%200/" in name]
    s3.put(part[: -len("0.parquet") - 31] + "0" * 32 + ".parquet", s3.get(part))
    for path, count in [("out", 30000), ("out/name=%C3%A9%200", 4286), ("out/*/*.parquet", 30000)]:
        rows, notes = rhaisin.rows(f'read("{s3.url}/{path}")')
        assert len(rows) == count and "passed over 1 file" in notes


def test_folders_within_folders_are_as_on_a_disk(rhaisin, s3):
    code = """let all = |n| write([1, 2].map(|y| #{y: y, a: n}), at + "/s", #{partition_by: "y"});
        let one = |y, a| write([#{a: a}], `${at}/s/y=${y}/`);
        let show = || print([read(at + "/s").a, read(at + "/s/y=2").a]);
        one.call(2, 5); show.call();
        all.call(6); show.call();
        one.call(2, 7); one.call(3, 8); show.call();
        one.call(2, 9); show.call();
        all.call(10); show.call();
        write([1], at + "/v/"); write([2], at + "/v/x/"); write([], at + "/e/", #{format: "jsonl"});
        print([read(at + "/v").value, read(at + "/v/x").value, read(at + "/e").len()]);
        write([1], at + "/t.parquet");
        try { write([2], at + "/t.parquet/"); } catch { print(read(at + "/t.parquet").value); }"""
    expected = "[[5], [5]]\n[[6, 6], [6]]\n[[6, 7, 8], [7]]\n[[6, 9, 8], [9]]\n[[10, 10], [10]]\n"
    (rhaisin.folder / "s").mkdir()
    for at in (".", s3.url):
        assert rhaisin.run(f'let at = "{at}"; {code}') == expected + "[[1, 2], [2], 0]\n[1]\n"


def test_many_partitions_that_were_written_one_by_one_are_read(rhaisin, s3):
    rhaisin.run(f"""let all = to_rows(parallelize(0..70).map_values(|y| #{{y: y, a: -1}}));
        write(all, "{s3.url}/s", #{{partition_by: "y"}});
        for y in 5..75 {{ write([#{{a: y}}], `{s3.url}/s/y=${{y}}/`); }}""")
    found = rhaisin.rows(f'read("{s3.url}/s").sort_by("y")')[0]
    assert found == [{"a": y if y >= 5 else -1, "y": y} for y in range(75)]


def test_what_a_killed_write_of_a_partition_has_replaced_stays_so(rhaisin, s3):
    rhaisin.run(f'write([#{{y: 1, a: 1}}], "{s3.url}/s", #{{partition_by: "y"}});')
    [old] = [name for name in s3.names() if "part-" in name]
    content = s3.get(old)
    rhaisin.run(f'write([#{{a: 2}}], "{s3.url}/s/y=1/");')
    s3.put(old, content)
    assert rhaisin.rows(f'read("{s3.url}/s")')[0] == [{"a": 2, "y": 1}]


def test_of_writers_that_meet_one_stays_whole(rhaisin, s3):
    def job(writer):
        rows = f"{list(range(8))}.map(|k| #{{k: k, writer: {writer}}})"
        return rhaisin.start(
            "-e", f'for n in 0..5 {{ write({rows}, "{s3.url}/out", #{{partition_by: "k"}}); }}'
        )

    for process in [job(writer) for writer in range(3)]:
        assert process.communicate() == ("", "")
    rows, notes = rhaisin.rows(f'read("{s3.url}/out")')
    assert (len(rows), len({row["writer"] for row in rows}), notes) == (8, 1, "")
    assert len(s3.names()) == 9


def test_a_write_that_fails_or_is_refused_loses_nothing(rhaisin, s3):
    s3.put("mine/notes.txt", "keep")
    assert "more than a folder of partitions" in rhaisin.error(f'write([1], "{s3.url}/mine/")')
    rhaisin.run(f'write([1], "{s3.url}/out/");')
    before = s3.names()
    assert "one type" in rhaisin.error(f'write([1, "a"], "{s3.url}/out/")')
    assert s3.names() == before and rhaisin.rows(f'read("{s3.url}/out")')[0] == [{"value": 1}]
    s3.put("out/_rhaisin_commit", json.dumps({"format": 2}))
    assert "needs a newer Rhaisin" in rhaisin.error(f'read("{s3.url}/out")')


def test_an_object_that_changes_under_its_rows_is_an_error(rhaisin, s3):
    path = f'"{s3.url}/a.parquet"'
    code = (
        f"write([#{{n: 1}}], {path}); let rows = read({path}); write([#{{n: 2}}], {path}); rows.n"
    )
    assert "has changed since `read` opened it" in rhaisin.error(code)


@pytest.mark.parametrize(
    ("settings", "path", "expected"),
    [
        ({}, "data/none.csv", 'there is no file "s3://data/none.csv"'),
        ({}, "nowhere/a.csv", "nowhere"),
        ({}, "data/a/../b.csv", "has `//`, `.`, `..`"),
        ({"AWS_SECRET_ACCESS_KEY": f"{seaweed.SECRET}!"}, "data/ready", "refused access"),
        (
            {"AWS_ACCESS_KEY_ID": f"{seaweed.KEY}\n2"},
            "data/ready",
            "`AWS_ACCESS_KEY_ID` is malformed",
        ),
        ({"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "data/ready", "`AWS_ENDPOINT_URL` is malformed"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:1"}, "data/ready", "Connection refused"),
    ],
)
def test_a_failure_names_its_cause_and_no_key(rhaisin, s3, settings, path, expected):
    rhaisin.env |= settings
    error = rhaisin.error(f'read("s3://{path}")')
    assert expected in error and seaweed.KEY not in error and seaweed.SECRET not in error


class Mock(http.server.BaseHTTPRequestHandler):
    """Takes every put, lists nothing, and answers all else with what it was sent."""

    def respond(self):
        self.server.requests.append((self.path, "Authorization" in self.headers))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = 400, f"{self.headers} {seaweed.SECRET}"
        if "list-type" in self.path and "out" in self.path or self.command in ("PUT", "DELETE"):
            status, body = 200, "<ListBucketResult></ListBucketResult>"
        elif self.command == "HEAD" or "_rhaisin_commit" in self.path:
            status, body = 404, ""
        self.send_response(status)
        self.send_header("ETag", "1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_HEAD = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(rhaisin, handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        rhaisin.env |= seaweed.environment(*server.server_address)
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def mock(rhaisin):
    with serving(rhaisin, Mock) as server:
        server.requests = []
        rhaisin.env["AWS_METADATA_ENDPOINT"] = rhaisin.env["AWS_ENDPOINT_URL"]
        yield server.requests


def test_a_server_that_quotes_the_request_shows_no_key(rhaisin, mock):
    rhaisin.env["AWS_SESSION_TOKEN"] = "the-token"
    error = rhaisin.error('read("s3://data/a.csv")')
    assert "***" in error and not any(
        key in error for key in (seaweed.KEY, seaweed.SECRET, "the-token")
    )
    written = f'let path = ["s3://{seaweed.KEY}", "hidden@data/a.csv"].join(":");\n\n\n\n'
    for call in ("read(path)", "write([1], path)"):
        assert "hidden" not in rhaisin.error(written + call)


def test_credentials_are_looked_up_only_when_that_is_turned_on(rhaisin, mock):
    del rhaisin.env["AWS_ACCESS_KEY_ID"], rhaisin.env["AWS_SECRET_ACCESS_KEY"]
    for setting in ({}, {"AWS_SKIP_SIGNATURE": "false"}):
        rhaisin.env |= setting
        rhaisin.error('read("s3://data/a.csv")')
    assert mock and all(path.startswith("/data") and not is_signed for path, is_signed in mock)
    rhaisin.env["RHAISIN_S3_USE_ROLE"] = "1"
    rhaisin.error('read("s3://data/a.csv")')
    assert any(path.startswith("/latest") for path, _ in mock)


def test_a_store_without_conditional_puts_is_refused(rhaisin, mock):
    assert "no conditional put" in rhaisin.error('write([1], "s3://data/out/")')


def test_a_write_that_is_held_up_until_its_version_is_free_again_is_an_error(rhaisin, s3):
    """Two tries of its put take a minute, in which others reach version 30 and remove version 2."""
    real, statuses = rhaisin.env["AWS_ENDPOINT_URL"].removeprefix("http://"), [None, 503]

    class Proxy(Mock):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "PUT" and self.path.endswith("/tables/n/t/2/manifest"):
                s3.put("tables/n/t/30/manifest", s3.get("tables/n/t/1/manifest"))
                time.sleep(31)
                if status := statuses.pop():
                    return self.send_error(status)
            with contextlib.closing(http.client.HTTPConnection(real)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers))
                answer = connection.getresponse()
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    if name.lower() != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    rhaisin.env |= spark.environment(rhaisin.folder)
    with serving(rhaisin, Proxy):
        printed = rhaisin.run(f"""
            init(#{{mode: WorkMode::CLUSTER, master: "local[1]", store: "{s3.url}"}});
            let t = parallelize([7]).save_as("t", "n");
            try {{ t.put(1, 8); }} catch (error) {{ print(error); }}
            print(to_json(list(t)));""")
    assert "may have been lost" in printed and printed.endswith("[[0,7]]\n")
