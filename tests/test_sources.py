"""Where files come from: folders, archives, servers and standard input."""

import bz2
import gzip
import http.server
import io
import json
import lzma
import sqlite3
import ssl
import subprocess
import threading
import zipfile
from contextlib import closing, contextmanager
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import trustme

CSV, ROWS = b"a,b\n1,x\n2,y\n", [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]


def zipped(*files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    (name,) = archive.namelist()
    return archive.read(name)


CODECS = {
    "gz": (gzip.compress, gzip.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lambda data: lzma.compress(data, preset=0), lzma.decompress),
    "zst": (
        lambda data: pa.compress(data, "zstd", asbytes=True),
        lambda data: pa.CompressedInputStream(pa.BufferReader(data), "zstd").read(),
    ),
    "zip": (
        lambda data: zipped(("folder/", ""), ("folder/f.csv", data), ("__MACOSX/._f.csv", "")),
        unzipped,
    ),
}


def parquet(rows, **options):
    data = io.BytesIO()
    pq.write_table(
        rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), data, **options
    )
    return data.getvalue()


@pytest.mark.parametrize("ending", CODECS)
def test_compressed_files(both_modes, ending):
    compress, expand = CODECS[ending]
    both_modes.write(f"f.csv.{ending}", compress(CSV))
    code = f"""write(read("f.csv.{ending}"), "out.csv.{ending}");
        write(read("f.csv.{ending}"), "out.parquet.{ending}");
        [list(to_rows(read_csv("f.csv.{ending}"))), list(read("out.parquet.{ending}"))]"""
    assert both_modes.value(code) == [ROWS, ROWS]
    assert expand((both_modes.folder / f"out.csv.{ending}").read_bytes()) == CSV


@pytest.mark.parametrize("ending", CODECS)
def test_a_compressed_file_that_is_cut_short_is_refused(rhaisin, ending):
    rhaisin.write(
        f"f.csv.{ending}",
        CODECS[ending][0](CSV + b"".join(b"%d,z\n" % n for n in range(9000)))[:-30],
    )
    assert f"f.csv.{ending}: " in rhaisin.error(f'read("f.csv.{ending}")')


@pytest.mark.parametrize("ending", ["gz", "zst", "zip"])
def test_a_file_that_expands_too_far_is_refused(rhaisin, ending):
    compress, rows = CODECS[ending][0], b"1\n" * (15 << 20)
    rhaisin.write(f"f.csv.{ending}", compress(rows * 9) if ending == "zip" else compress(rows) * 9)
    assert "268,435,456 bytes, which `max_size` raises" in rhaisin.error(f'read("f.csv.{ending}")')


@pytest.mark.parametrize("ending", CODECS)
def test_the_limit_can_be_set(rhaisin, ending):
    rhaisin.write(f"f.csv.{ending}", CODECS[ending][0](CSV))
    assert "max_size" in rhaisin.error(f'read_csv("f.csv.{ending}", #{{max_size: {len(CSV) - 1}}})')
    assert rhaisin.rows(f'read("f.csv.{ending}", #{{max_size: {len(CSV)}}})')[0] == ROWS


def test_an_archive_is_of_one_file_whose_name_tells_the_format(rhaisin):
    rhaisin.write("one.zip", zipped(("../../x.parquet", parquet(ROWS))))
    assert rhaisin.rows('read("one.zip")')[0] == ROWS
    rhaisin.write("two.zip", zipped(("a.csv", CSV), ("b.csv", CSV)))
    assert '"a.csv", "b.csv"' in rhaisin.error('read("two.zip")')


def of_each_kind(folder):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, "x"], [2, "y"]]:
        book.active.append(row)
    book.save(folder / "book")
    with closing(sqlite3.connect(folder / "base")) as base:
        base.executescript("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, 'y')")
    table, stream = pa.Table.from_pylist(ROWS), io.BytesIO()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return {
        "text": CSV,
        "JSON": json.dumps(ROWS).encode(),
        "Parquet": parquet(ROWS),
        "Arrow": stream.getvalue(),
        "a spreadsheet": (folder / "book").read_bytes(),
        "an SQLite database": (folder / "base").read_bytes(),
    }


def test_standard_input_has_any_format(rhaisin):
    for content in [*of_each_kind(rhaisin.folder).values(), gzip.compress(CSV)]:
        command = [*rhaisin.command, "-e", 'print(to_json(list(read("-"))))']
        done = subprocess.run(
            command, input=content, capture_output=True, env=rhaisin.env, check=True
        )
        assert json.loads(done.stdout) == ROWS
    assert "is empty" in rhaisin.error('read("-")')
    assert (
        "read already" in rhaisin.call("-e", 'read_csv("-"); read_lines("-")', stdin="a\n1").stderr
    )


def test_a_file_of_the_wrong_kind_is_called_what_it_is(rhaisin):
    endings = {
        "text": "csv",
        "JSON": "json",
        "Parquet": "parquet",
        "Arrow": "arrow",
        "a spreadsheet": "xlsx",
        "an SQLite database": "db",
    }
    others = {
        "an HTML page": b"<!DOCTYPE html>\n<p>Log in",
        "a PDF document": b"%PDF-1.7\n\xff",
        "a file of the type image/png": b"\x89PNG\r\n\x1a\n\0\0\0",
    }
    for kind, content in (of_each_kind(rhaisin.folder) | others).items():
        for ending in set(endings.values()) - {endings.get(kind)}:
            rhaisin.write(f"f.{ending}", content)
            assert f", but {kind}" in rhaisin.error(f'read("f.{ending}")'), ending
    assert "`read(" in rhaisin.error('read_csv("book")')


@contextmanager
def serving(tls=None):
    stop = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.split("?")[0][1:]
            body = {"f.csv.gz": gzip.compress(CSV), "export": parquet(ROWS)}.get(name, CSV)
            self.send_response({"gone.csv": 404, "moved": 302}.get(name, 200))
            self.send_header("Location", "/export")
            self.send_header(
                "Content-Length", str(len(body) * (2 if name in ("short.csv", "slow.csv") else 1))
            )
            self.end_headers()
            self.wfile.write(body)
            if name == "slow.csv":
                stop.wait()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            stop.set()
            server.shutdown()


@pytest.fixture
def server(rhaisin):
    rhaisin.env = {
        name: value for name, value in rhaisin.env.items() if not name.lower().endswith("_proxy")
    }
    (rhaisin.folder / "tmp").mkdir()
    rhaisin.env["TMPDIR"] = str(rhaisin.folder / "tmp")
    with serving() as address:
        yield address


def test_a_url_is_a_path(rhaisin, server):
    for name in ["f.csv", "f.csv.gz?v=1.json", "export", "moved"]:
        assert rhaisin.rows(f'read("http://{server}/{name}")')[0] == ROWS
    assert list((rhaisin.folder / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.csv", "404 Not Found"),
        ("short.csv", "the download failed"),
        ("slow.csv", "`timeout`"),
    ],
)
def test_a_failed_download_gives_its_cause_and_no_secret(rhaisin, server, name, cause):
    url = f'"http://ann:" + "hunter" + "2@{server}/{name}?key=" + "hunter" + 2'
    error = rhaisin.error(f"read_csv({url}, #{{timeout: {2 if name == 'slow.csv' else 60}}})")
    assert f"http://{server}/{name}: " in error
    assert cause in error
    assert "hunter2" not in error


def test_a_download_shows_progress_and_can_be_interrupted(server, open_kernel):
    kernel = open_kernel()
    request = kernel.client.execute(f'read("http://{server}/slow.csv")')
    while "50%" not in str(kernel.receive("iopub", request)[1].get("data")):
        pass
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).reply["ename"] == "Interrupted"


def test_https_checks_the_certificate(rhaisin, server):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serving(tls) as address:
        assert "certificate" in rhaisin.error(f'read("https://{address}/f.csv")')
        rhaisin.env["SSL_CERT_FILE"] = str(rhaisin.write("ca.pem", authority.cert_pem.bytes()))
        assert rhaisin.rows(f'read("https://{address}/f.csv")')[0] == ROWS


SALES = pa.table(
    {
        "n": [1, 2, 3, 4],
        "year": [2020, 2020, 2021, None],
        "city": ["a/b c", "Zürich", "50%=", None],
        "day": [date(2024, 1, 31)] * 4,
        "ok": [True, False, True, True],
    }
)
SOLD = [row | {"day": "2024-01-31"} for row in SALES.to_pylist()]


@pytest.mark.parametrize("kind", ["parquet", "csv", "arrow"])
def test_a_folder_as_pyarrow_writes_it(both_modes, kind):
    ds.write_dataset(
        SALES,
        both_modes.folder / "t",
        format=kind,
        partitioning=SALES.column_names[1:],
        partitioning_flavor="hive",
    )
    for name in ["_SUCCESS", ".part.crc", "_temporary/0/x.parquet", "README.md"]:
        both_modes.write(f"t/{name}", "not data")
    paths = ['"t"', '"./t/"', f'"t/**/part*.{kind}"', '["t/year=2020", "t/year=2021", "t/year=_*"]']
    assert (
        both_modes.value(f'[{", ".join(paths)}].map(|path| list(read(path).sort_by("n")))')
        == [SOLD] * 4
    )


def test_pyarrow_reads_our_folder(both_modes):
    both_modes.write("in.parquet", parquet(SALES))
    for rows in ['read("in.parquet").derive(|r| #{year: 1999})', 'read("in.parquet")']:
        both_modes.run(f'write({rows}, "t", #{{partition_by: ["year", "city"]}});')
    table = ds.dataset(both_modes.folder / "t", partitioning="hive").to_table()
    assert table.sort_by("n").select(SALES.column_names).to_pylist() == SALES.to_pylist()
    assert sorted(path.name for path in both_modes.folder.iterdir()) == ["in.parquet", "t"]


def test_only_a_folder_of_partitions_is_replaced(rhaisin):
    kept = rhaisin.write("t/thesis.csv", "mine")
    assert "more than a folder of partitions" in rhaisin.error(
        'write([#{a: 1, b: 2}], "t", #{partition_by: "a"})'
    )
    assert kept.read_text() == "mine"
    rhaisin.run('write([#{a: 1, b: 2}], "u", #{partition_by: "a"});')
    rhaisin.error('write([#{a: 1, b: 2}, #{a: 2, b: "x"}], "u", #{partition_by: "a"})')
    assert "10,000 folders" in rhaisin.error(
        'write(list(0..10001).map(|n| #{a: n, b: n}), "u", #{partition_by: "a"})'
    )
    assert rhaisin.rows('read("u")')[0] == [{"a": 1, "b": 2}]


def test_a_filter_skips_folders(rhaisin):
    rhaisin.write("t/month=01/f.parquet", parquet(ROWS))
    rhaisin.write("t/month=02/f.parquet", "damaged")
    assert rhaisin.value('read("t").filter(|r| r.month == 1).sum("a")') == 3
    assert "month=02/f.parquet: " in rhaisin.error('read("t").len()')


def test_files_whose_columns_differ(rhaisin):
    rhaisin.write("t/1.parquet", parquet([{"a": 1, "b": "x"}]))
    rhaisin.write("t/2.parquet", parquet([{"c": True, "a": 2.5}]))
    rhaisin.write("t/1.csv", "a,b\n1,x\n")
    rhaisin.write("t/2.csv", "c;a\ntrue;2.5\n")
    assert "several formats" in rhaisin.error('read("t")')
    for kind in ["parquet", "csv"]:
        rows = f'read("t", #{{format: "{kind}", source: "file"}})'
        assert rhaisin.value(f"[{rows}.schema().a, {rows}.columns().len()]") == ["f64", 4]
        assert rhaisin.rows(rows)[0] == [
            {"a": 1.0, "b": "x", "c": None, "file": f"t/1.{kind}"},
            {"a": 2.5, "b": None, "c": True, "file": f"t/2.{kind}"},
        ]
    assert rhaisin.value('read_parquet("t").get(1)') == {"c": True, "a": 2.5}
    rhaisin.write("t/3.parquet", parquet([{"a": "one"}]))
    assert "in one file and Utf8 in another" in rhaisin.rows('read("t/*.parquet")')[1]


def test_a_delta_table_is_refused(rhaisin):
    rhaisin.write("t/part-0.parquet", parquet(ROWS))
    rhaisin.write("t/_delta_log/0.json", "{}")
    assert "Delta" in rhaisin.error('read("t")')


@pytest.mark.parametrize("reader", ["read", "read_parquet"])
def test_old_timestamps_keep_their_range_and_their_digits(rhaisin, reader):
    far = [datetime(9999, 12, 31), datetime(1, 1, 1)]
    columns = {
        "far": far,
        "nested": [[time] for time in far],
        "fine": pa.array([1, 2], pa.timestamp("ns")),
    }
    rhaisin.write("f.parquet", parquet(pa.table(columns), use_deprecated_int96_timestamps=True))
    first, last = rhaisin.rows(f'{reader}("f.parquet")')[0]
    assert first == {
        "far": "9999-12-31T00:00:00",
        "nested": ["9999-12-31T00:00:00"],
        "fine": "1970-01-01T00:00:00.000000001",
    }
    assert last["far"] == "0001-01-01T00:00:00"


@pytest.mark.parametrize("reader", ["read", "read_parquet"])
def test_a_column_of_long_numbers_has_one_type(rhaisin, reader):
    columns = {
        "x": [Decimal("1.5"), Decimal("0.5"), Decimal("2.123456789012345678")],
        "n": [Decimal(2), Decimal(0), Decimal(10**30)],
    }
    rhaisin.write(
        "f.parquet",
        parquet(
            pa.table(columns | {"id": pa.array([1, 2, 2**64 - 1], pa.uint64())}), row_group_size=2
        ),
    )
    rows = f'to_rows({reader}("f.parquet"))'
    assert rhaisin.value(f"{rows}.schema()") == {"x": "f64", "n": "f64", "id": "string"}
    kept, notes = rhaisin.rows(f'{rows}.filter(|r| r.x > 1 && r.n > 1 && r.id != "2")')
    assert ([row["id"] for row in kept], notes.count("digits")) == (["1", str(2**64 - 1)], 5)
    assert (
        rhaisin.value(f'to_rows({reader}("f.parquet", #{{types: #{{x: "string"}}}}))[2].x')
        == "2.123456789012345678"
    )


def test_times_with_fractions_sort_in_the_order_of_time(rhaisin):
    times = pa.array([5_500_000, 5_000_000, 5_250_000], pa.timestamp("us", "UTC"))
    rhaisin.write("f.parquet", parquet(pa.table({"t": times, "n": [3, 1, 2]})))
    for rows in ['read("f.parquet").sort_by("t")', 'Graph("t").sort("t").run("f.parquet")']:
        assert rhaisin.value(f'{rows}["n"]') == [1, 2, 3]


def test_a_page_that_fails_its_checksum_is_refused(rhaisin):
    options = {
        "write_page_checksum": True,
        "compression": "none",
        "use_dictionary": False,
        "write_statistics": False,
    }
    for cell, old in [(0x1122334455, b"\x55\x44\x33"), ("needle", b"nee")]:
        rhaisin.write("f.parquet", parquet([{"a": cell}], **options).replace(old, b"abc"))
        assert "checksum" in rhaisin.error('read("f.parquet")[0]')


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_a_preview_reads_only_the_ends(rhaisin, ending):
    table = pa.table({"text": [f"row {n:05}" for n in range(30_000)]})
    data = io.BytesIO(
        parquet(table, row_group_size=10_000, compression="none") if ending == "parquet" else b""
    )
    if ending == "arrow":
        with pa.ipc.new_file(data, table.schema) as writer:
            writer.write_table(table, max_chunksize=10_000)
    rhaisin.write(f"f.{ending}", data.getvalue().replace(b"row 15000", b"\xff" * 9))
    shown = rhaisin.run(f'read("f.{ending}")')
    assert [part for part in ["30,000", "row 00004", "row 29999"] if part not in shown] == []
    assert "damaged" in rhaisin.error(f'read("f.{ending}").max("text")')


def test_a_wide_row_is_written_within_the_memory_limit(rhaisin):
    code = (
        'let row = #{}; for n in 0..20000 { row[`c${n}`] = n; } write_parquet([row], "f.parquet");'
    )
    rhaisin.run(code, "--max-memory=200MB")
    assert pq.read_table(rhaisin.folder / "f.parquet", columns=["c19999"]).to_pylist() == [
        {"c19999": 19_999}
    ]


def test_the_ends_of_time_are_read(rhaisin):
    days = pa.array([0, 2**31 - 1, 1 - 2**31], pa.int32()).cast(pa.date32())
    rhaisin.write("f.parquet", parquet(pa.table({"day": days})))
    assert rhaisin.value('read("f.parquet").sort_by("day")["day"]') == [
        "-infinity",
        "1970-01-01",
        "infinity",
    ]
