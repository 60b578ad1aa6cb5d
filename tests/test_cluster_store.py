"""A cluster's persistent tables."""

import os
import shutil
import sys

from conftest import ROOT
from fixtures.format_2 import typed_rows
from spark import wait_until


def folders_of_blocks(cluster):
    return list(cluster.store.glob("blocks/*/[!.]*"))


def test_tables_are_copied_to_and_from_this_machine(cluster):
    assert cluster.value("""
        let here = #{mode: WorkMode::STANDALONE};
        parallelize(0..30000).map_values(|v| v * v).save_as("squares", "copied", here);
        let before = tables().filter(|t| t.persistent).len();
        table("squares", "copied", here).save_as("back", "copied");
        [before, table("back", "copied").get(29999), table("back", "copied").reduce(|a, b| a + b)]
    """) == [0, 29999**2, sum(n * n for n in range(30000))]
    assert [path.name for path in cluster.store.glob("tables/copied/*")] == ["back"]


def test_a_table_of_this_machine_is_listed_and_pointed_to(cluster):
    answer = cluster.answer("""let here = #{mode: WorkMode::STANDALONE};
        table("mine", "listed", here);
        table("mine", "listed");
        tables(here).some(|t| t.namespace == "listed")""")
    assert answer.result == "true"
    assert "is new in the cluster's store" in answer.printed


def test_a_job_on_one_machine_has_no_store(rhaisin):
    assert "has no cluster" in rhaisin.error('table("t", "n", #{mode: WorkMode::CLUSTER})')


def test_old_files_go_once_nothing_needs_them(cluster):
    cluster.begin()
    run = cluster.kernel.run
    run('let t = parallelize(0..9000).save_as("t [x], {y}", "n"); let old = t.collect();')
    run('t.map_values(|v| -v).save_as(t.name, "n");')
    assert len(folders_of_blocks(cluster)) == 2
    assert run("[old[-1][1], t.get(8999)]").result == "[8999, -8999]"
    run("old = ();")
    wait_until(lambda: len(folders_of_blocks(cluster)) == 1)
    run("for n in 0..30 { t.put(n, n); }")
    assert len(list(cluster.store.glob("tables/n/*/[!.]*"))) < 20
    run("t.destroy();")
    wait_until(lambda: not [path for path in cluster.store.rglob("*") if path.is_file()])


def test_a_later_write_takes_what_a_killed_one_left(cluster):
    cluster.run('parallelize(0..9).save_as("t", "n");')
    [kept] = folders_of_blocks(cluster)
    old, recent, timeless, unknown = (shutil.copytree(kept, kept.with_name(d * 32)) for d in "0123")
    for folder in (old, kept):
        os.utime(folder, (1000, 1000))
    # An object store gives its folders the time 0.
    for path in (timeless, unknown, *unknown.iterdir()):
        os.utime(path, (0, 0))
    cluster.run('table("t", "n").put(99, 1);')
    assert [folder.exists() for folder in (old, recent, timeless, unknown)] == [False, *[True] * 3]
    assert cluster.value('table("t", "n").reduce(|a, b| a + b)') == 37


def test_a_failed_save_leaves_the_old_table(cluster):
    cluster.run('parallelize(0..9).save_as("source", "n"); parallelize([1]).save_as("t", "n");')
    shutil.rmtree(folders_of_blocks(cluster)[0])
    assert "does not exist" in cluster.error('table("source", "n").save_as("t", "n")')
    assert cluster.value('list(table("t", "n"))') == [[0, 1]]


def test_a_newer_or_damaged_manifest_is_refused(cluster):
    cluster.run('for name in ["newer", "damaged"] { parallelize([1]).save_as(name, "n"); }')
    for name, place in [("newer", 0), ("damaged", 20)]:
        [manifest] = cluster.store.glob(f"tables/n/{name}/*/manifest")
        content = bytearray(manifest.read_bytes())
        content[place] += 1
        shutil.rmtree(manifest.parent)
        manifest.parent.with_name("2").mkdir()
        (manifest.parent.with_name("2") / "manifest").write_bytes(content)
    assert "format version 3" in cluster.error('table("newer", "n")')
    assert "damaged" in cluster.error('table("damaged", "n")')
    assert cluster.value('cleanup("*", "n", #{persistent: true}); tables()') == []


def test_a_store_of_format_1_opens(cluster):
    shutil.copytree(ROOT / "tests/fixtures/cluster-format-1", cluster.store)
    assert cluster.value('let t = table("t", "n"); [t.partitions, list(t)]') == [
        3,
        [[0, {"n": 0}], [1, {"n": 1}], [2, {"n": 2}], ["put", [1.5, "later"]]],
    ]


def test_a_store_of_format_2_opens(cluster):
    shutil.copytree(ROOT / "tests/fixtures/format-2/cluster", cluster.store)
    assert cluster.value('list(table("typed", "fixture").map_values(|v| v))') == typed_rows()


def test_a_reader_keeps_its_state_while_another_job_replaces_the_table(rhaisin, cluster):
    cluster.run('parallelize(0..9000).save_as("t", "n"); let before = table("t", "n").collect();')
    rhaisin.env |= {"PYSPARK_PYTHON": sys.executable, "RHAISIN_CLUSTER_STORE": str(cluster.store)}
    rhaisin.run("""init(#{mode: WorkMode::CLUSTER});
        for n in 1..3 { parallelize(0..9000).map_values(|v| n).save_as("t", "n"); }""")
    assert len(folders_of_blocks(cluster)) == 2
    run = cluster.kernel.run
    assert run('[before[-1][1], table("t", "n").get(8999)]').result == "[8999, 2]"
    run("before = ();")
    wait_until(lambda: len(folders_of_blocks(cluster)) == 1)
