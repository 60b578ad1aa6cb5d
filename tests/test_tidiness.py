"""What a long session, or a killed one, leaves in memory and on disk."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

CELLS = int(os.environ.get("CELLS", 3000))


def disk_bytes(paths):
    return sum(path.stat().st_blocks * 512 for path in paths if path.is_file())


def usage(kernel, rhaisin):
    """Memory, descriptors, and disk with the files that have no name."""
    process = Path(f"/proc/{kernel.process.pid}")
    memory = int(re.search(r"RssAnon:\s+(\d+)", (process / "status").read_text())[1]) << 10
    descriptors = list((process / "fd").iterdir())
    nameless = [d for d in descriptors if re.search("/data/.*deleted", str(d.readlink()))]
    return memory, len(descriptors), disk_bytes([*nameless, *rhaisin.folder.glob("data/**/*")])


def test_thousands_of_cells_leave_memory_descriptors_and_disk_flat(rhaisin, open_kernel):
    # Huge pages would move the resident memory in steps of 2 MB.
    rhaisin.env |= {"RHAISIN_MEMORY": "4KB", "MIMALLOC_ALLOW_THP": "0"}
    kernel = open_kernel()
    kernel.run("let first = |v| v + 1; fn adder(n) { |v| v + n } let kept = [adder(2)];")
    kernel.run('let plan = Graph("t").map(|r| #{n: r.n + 3});')

    def run_cells(numbers):
        for start in numbers[::100]:
            cell = "let t = parallelize(0..300).map_values(|v| [v + {0}, v * {0}, `{0}`].len());"
            save = 't.save_as("t"); t.save_as("t{0}").destroy();'
            codes = [(cell + save * (n % 10 == 0)).format(n) for n in range(start, start + 100)]
            for request in [kernel.client.execute(code) for code in codes]:
                assert kernel.answer(request).reply["status"] == "ok"
        return usage(kernel, rhaisin)

    early, late = run_cells(range(1000)), run_cells(range(1000, CELLS))
    # The history of the cells' text is the one thing that grows.
    assert late[0] - early[0] < 1e6 + 700 * CELLS
    assert late[1] == early[1]
    assert late[2] - early[2] < 1e5
    used = "[first.call(0), kept[0].call(0), plan.run(#{t: [#{n: 0}]})[0].n, adder(4).call(0)]"
    assert kernel.run(used).result == "[1, 2, 3, 4]"


def test_a_closure_outlives_a_rerun_of_its_cell(kernel):
    kernel.run("let all = [];")
    for round in range(3):
        kernel.run("all.push(|v| v + 1);")
        for n in range(3):
            kernel.run("".join(f"|v| {round} + {n} + {i};" for i in range(200)))
    kernel.run("all.truncate(1);")
    for n in range(6):
        kernel.run("".join(f"|v| {n} + {i};" for i in range(200)))
    assert kernel.run("all[0].call(1)").result == "2"


def test_spilled_rows_go_with_their_last_handle(rhaisin, open_kernel):
    rhaisin.env["RHAISIN_MEMORY"] = "1KB"
    kernel = open_kernel()
    kernel.run("let small = parallelize(0..999); let t = small.map_values(|v| blob(20000));")
    kernel.run("let rows = t.collect(); t = ();")
    assert usage(kernel, rhaisin)[2] > 19e6
    kernel.run("rows = ();")
    assert usage(kernel, rhaisin)[2] < 1e5
    assert kernel.run("small.get(998)").result == "998"


def test_an_idle_kernel_does_not_hold_a_destroyed_table(rhaisin, kernel):
    kernel.run('let t = parallelize([blob(1000000)]).save_as("t", "n"); t')
    rhaisin.run('table("t", "n").destroy();')
    assert usage(kernel, rhaisin)[2] == 0


def test_a_result_that_is_kept_does_not_make_its_table_grow(rhaisin):
    assert rhaisin.value("""let t = parallelize(["old"]).save_as("t", "n"); let rows = t.collect();
        for i in 0..400 { t.put(0, blob(100000)); }
        list(rows)""") == [[0, "old"]]
    assert disk_bytes(rhaisin.folder.glob("data/**/*")) < 3e6


@pytest.mark.parametrize("name", ["old", "new"])
def test_a_start_takes_the_leftovers_of_the_dead_alone(rhaisin, name):
    rhaisin.run('table("old", "n").put(0, 1);')
    disk = lambda: disk_bytes(rhaisin.folder.glob("data/tables/n/**/*"))  # noqa: E731
    rows = "let b = ``; b.pad(100000, `x`); parallelize(0..3000).map_values(|v| b)"
    writer = rhaisin.start("-e", f'{rows}.save_as("{name}", "n");')
    try:
        while disk() < 1e6:
            assert writer.poll() is None
            time.sleep(0.001)
        writer.send_signal(signal.SIGSTOP)
        listed = "tables().map(|t| [t.name, t.rows])"
        assert rhaisin.value(listed) == [["old", 1]]
        assert disk() >= 1e6
    finally:
        writer.kill()
        writer.wait()
    rhaisin.run("1")
    assert disk() < 1e5
    assert [path.name for path in rhaisin.folder.glob("data/tables/*/*")] == ["old"]
    assert rhaisin.value(listed) == [["old", 1]]


def test_two_thousand_tables_need_few_descriptors(rhaisin):
    rhaisin.command = ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", *rhaisin.command]
    assert rhaisin.value("""
        let all = list(0..2000).map(|n| parallelize([n]).save_as(`t${n}`, "n"));
        let results = all.map(|t| t.collect());
        let seen = parallelize(0..2000).map_values(|n| all[n].get(0)).reduce(|a, b| a + b);
        for t in all { t.put(0, 1); }
        [seen, results.map(|rows| rows[0][1]).sum(), tables().filter(|t| t.persistent).len()]
    """) == [1999000, 1999000, 2000]


def test_a_table_can_be_read_in_more_states_than_lmdb_has_readers(rhaisin):
    assert rhaisin.value("""let t = table("t", "n");
        let states = list(0..600).map(|n| { t.put(0, n); t.collect() });
        states.map(|rows| rows[0][1])""") == list(range(600))


def test_a_table_outgrows_its_first_map(rhaisin):
    """Names that repeat take more room on disk than in memory, so no estimate foresees this."""
    assert rhaisin.value("""let t = table("t", "n"); t.put(0, 0); let rows = t.collect();
        let name = ""; name.pad(100000, "x"); let row = #{}; row[name] = 1;
        t.put_all(parallelize(0..1500).map_values(|v| [row, v]));
        for n in 0..3 { t.put(-n, blob(30000000)); }
        [list(rows), t.count(), t.get(1499)[1]]""") == [[[0, 0]], 1502, 1499]
