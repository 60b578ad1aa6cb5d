"""Files that all of Spark's tasks read and write, and work that is shared out among them."""

import json
import sys
from collections import defaultdict

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from conftest import literal
from spark import wait_until
from test_cluster import seen

ROWS = 24_000


def lines(cell=lambda n: f"name {n}"):
    return "".join(f"{n},{cell(n)},{n / 4}\n" for n in range(ROWS))


TEXTS = {
    "plain": "n,name,x\n" + lines(),
    "from Excel": "\ufeffA title\r\n\r\n"
    + ("n;name;x\n" + lines().replace(",", ";")).replace("\n", "\r\n"),
    "line ends in cells": "n,name,x\n" + lines(lambda n: f'"a ""{n}""\n1,2,3\nb"'),
    "one long cell": "n,name,x\n" + '0,"' + lines() + '",1\n1,b,2\n',
    "a late string": "n,name,x\n" + lines() + "\n,,\n1,a,NA\noops,a,1\n",
    "a footer": "n,name,x\n" + lines() + "\nSource: a survey\n",
    "a broken line": "n,name,x\n" + lines() + "1,2,3,4\n" + lines()[:999],
    "no header": lines(),
}


def test_an_escaped_line_end_stays_in_its_cell(cluster):
    cluster.write("a.csv", "text\n" + f"{'a long first line ' * 5}\\\nb\n" * ROWS)
    code = 'read("a.csv", #{escape: "\\\\"}).counts("text").count'
    assert cluster.value(code) == [ROWS]


@pytest.mark.parametrize("name", TEXTS)
def test_csv_is_read_by_range(rhaisin, kernel, cluster, name):
    code = """let rows = read("a.csv");
        print([rows.len(), rows.schema(), rows.describe().to_json(), rows.distinct().len()]);
        print(to_json(list(Graph("t").filter(|r| r.values().len() > 0).run("a.csv"))[-1]));"""
    for mode in (rhaisin, cluster):
        mode.write("a.csv", TEXTS[name])
    here = kernel.run(code)
    assert (here.reply["status"] == "ok") == (name != "a broken line"), seen(here)
    assert seen(cluster.answer(code)) == seen(here)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_one_file_is_shared_among_the_tasks(cluster, name):
    cluster.write("a.csv", TEXTS["line ends in cells"])
    pq.write_table(pa.table({"n": range(ROWS)}), cluster.folder / "a.parquet", row_group_size=1000)
    # Rows stay where they were read, so each task writes its own.
    cluster.run(f'write(read("{name}").select("n"), "out/");')
    parts = [pq.read_table(path)["n"].to_pylist() for path in sorted(cluster.folder.glob("out/*"))]
    assert len(parts) == 2 and sum(parts, []) == list(range(ROWS))


def test_row_groups_that_a_filter_rules_out_are_not_read(cluster):
    path = cluster.folder / "a.parquet"
    pq.write_table(
        pa.table({"n": range(ROWS)}), path, row_group_size=1000, write_page_checksum=True
    )
    content = bytearray(path.read_bytes())
    content[100:200] = bytes(100)
    path.write_bytes(content)
    assert cluster.value('read("a.parquet").filter(|r| r.n >= 1000).sum("n")') == sum(
        range(1000, ROWS)
    )
    assert "a.parquet" in cluster.error('read("a.parquet").sum("n")')


def test_the_files_of_a_folder_agree_on_their_columns(both_modes):
    both_modes.run("""let rows = to_rows(parallelize(0..9000).map_values(|n| #{
            k: n % 3, x: if n % 3 == 0 { n } else { n + 0.5 }, late: if n % 3 == 2 { "a" },
        })).select(["k", "x", "late"]);
        write(rows, "by_k", #{partition_by: "k"});
        write(rows.sort_by("k"), "sorted/");
        write(rows.head(0), "none/");
        write(rows.sort_by("k"), "text.csv/");""")
    expected = [
        {"k": n % 3, "x": n + 0.5 * (n % 3 > 0), "late": "a" if n % 3 == 2 else None}
        for n in range(9000)
    ]
    for name in ("by_k", "sorted"):
        files = list((both_modes.folder / name).rglob("*.parquet"))
        assert {pq.read_schema(path).field("x").type for path in files} == {pa.float64()}
        found = ds.dataset(both_modes.folder / name, partitioning="hive").to_table().sort_by("x")
        assert found.to_pylist() == expected
    found = both_modes.value('[list(read("text.csv").sort_by("x")), read("none").columns()]')
    assert found == [expected, ["k", "x", "late"]]


def test_a_write_that_fails_in_one_task_leaves_the_old_folder(both_modes):
    both_modes.run('write([1], "out/");')
    assert "one type" in both_modes.error(
        'write(parallelize(0..9000).map_values(|n| if n < 4500 { n } else { "a" }), "out/")'
    )
    assert both_modes.value('list(read("out"))') == [{"value": 1}]
    assert not list(both_modes.folder.glob(".rhaisin*"))


def stages_of(rhaisin, code, *flags):
    """The value of some code, and by stage the bytes that each task got from a shuffle."""
    rhaisin.env |= {"PYSPARK_PYTHON": sys.executable, "RHAISIN_SPARK_MASTER": "local[4]"}
    log = {"enabled": True, "dir": str(rhaisin.folder), "compress": False, "rolling.enabled": False}
    settings = literal({f"spark.eventLog.{name}": value for name, value in log.items()})
    value = rhaisin.value(f"init(#{{mode: WorkMode::CLUSTER, spark: {settings}}}); {code}", *flags)
    [events] = wait_until(lambda: list(rhaisin.folder.glob("local-*[0-9]")))
    stages = defaultdict(list)
    for event in map(json.loads, events.read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd":
            stages[event["Stage ID"]].append(
                event["Task Metrics"]["Shuffle Read Metrics"]["Local Bytes Read"]
            )
    events.unlink()
    return value, list(stages.values())


def test_a_chain_is_one_stage_with_its_file_and_a_small_join(rhaisin):
    """The file has over 4 MB, since a smaller one is read before the chain starts."""
    rows, path = 600_000, rhaisin.folder / "a.parquet"
    pq.write_table(pa.table({"n": range(rows)}), path, row_group_size=50_000, compression="none")
    code = """let names = to_rows([#{k: 0, name: "even"}, #{k: 1, name: "odd"}]);
        let sum = parallelize(0..9000).map_values(|v| v * 3).filter(|k, v| v % 2 == 0)
            .map_values(|v| v + 1).reduce(|a, b| a + b);
        let rows = read("a.parquet").filter(|r| r.n > 9).derive(|r| #{k: r.n % 2});
        [sum, rows.join(names, "k").group_by("name").sum("n").sort_by("name").n]"""
    value, stages = stages_of(rhaisin, code)
    assert value == [sum(range(1, 27000, 6)), [sum(range(first, rows, 2)) for first in (10, 11)]]
    assert stages == [[0] * 4] * 2


@pytest.mark.parametrize(("one", "stages"), [(1, 1), (1.0, 2)])
def test_a_sum_by_key_after_a_file_and_a_filter_wastes_no_stage(rhaisin, one, stages):
    """Floats are added once their rows are counted."""
    rhaisin.write("a.txt", "".join(f"{n % 3} {n:01000}\n" for n in range(6000)))
    code = f"""
        let counts = read_lines("a.txt").map_values(|line| words(line)[0]).filter(|k, v| v != "1")
            .map_reduce(|k, v| [[v, {one}]], |a, b| a + b);
        list(counts)"""
    value, found = stages_of(rhaisin, code)
    assert (value, len(found)) == ([["0", 2000], ["2", 2000]], stages)


@pytest.mark.parametrize("join", ['hot.join(wide, "k", #{how: "left"})', 'wide.join(hot, "k")'])
def test_a_skewed_key_is_shared_out(rhaisin, join):
    """Nine rows in ten have one key, and under this budget neither side can be broadcast."""
    code = f"""
        let rows = |k| to_rows(parallelize(0..90000).map_values(|n| #{{k: k.call(n), n: n * 1.1}}));
        let hot = rows.call(|n| if n % 10 == 0 {{ n }} else {{ 7 }})
            .derive(|r| #{{text: `${{r.n}} and some more text`}});
        let wide = rows.call(|n| n);
        {join}.text"""
    value, stages = stages_of(rhaisin, code, "--memory=4MB")
    assert value == rhaisin.value(code)
    joining = max((tasks for tasks in stages if min(tasks) > 0), key=len)
    assert len(joining) > 4 and max(joining) < sum(joining) / 4, stages


def test_an_error_in_a_chain_marks_its_closure(rhaisin, kernel, cluster):
    code = """read("a.parquet")
        .filter(|r| r.n > 5)
        .derive(|r| #{x: 1 % (r.n - 20000)})
        .group_by("x").summarize(|g| #{n: g.len()})"""
    for mode in (rhaisin, cluster):
        pq.write_table(pa.table({"n": range(ROWS)}), mode.folder / "a.parquet", row_group_size=1000)
    here = kernel.run(code)
    assert "zero" in here.error and seen(cluster.answer(code)) == seen(here)
