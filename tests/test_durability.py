"""Writes under kills, interrupts and full disks. `KILLS=200` runs more kills."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time

import pytest

KILLS = int(os.environ.get("KILLS", "24"))
ROWS = 6000

# Every step says that it is done, and stamps all that it writes with its number.
PRELUDE = f"""
    fn rows(step) {{ parallelize(0..{ROWS}).map_values(|k| #{{step: step, text: `row ${{k}}`}}) }}
    fn open() {{ table("t", "n", #{{in_place_computing: true, create_if_missing: false}}) }}
"""
STEPS = {
    "save_as": 'rows(step).save_as("t", "n", 5)',
    "put": 'open().put(step * 37 % 9000, #{step: step, text: "put"})',
    "in place": "open().map_values(|v| { v.step = step; v })",
    "put_all": "open().put_all(rows(step).map(|k, v| [2 * k, v]))",
    "delete": "open().delete(step)",
    "subtract": "open().subtract_by_key(parallelize(0..step))",
    "csv": 'write_csv(rows(step), "out/t.csv")',
    "json": 'write_json(rows(step), "out/t.jsonl.gz")',
    "parquet": 'write_parquet(rows(step), "out/t.parquet")',
    "graph": 'load_from(#{edges: list(0..2000).map(|v| [v, step])}).save_to("out/graph")',
    "destroy": "open().destroy()",
}
FILES = {
    "csv": ("t.csv", "list(read_csv(path))"),
    "json": ("t.jsonl.gz", "list(read_json(path))"),
    "parquet": ("t.parquet", "list(read_parquet(path))"),
    "graph": ("graph", 'load_from(path).to_numpy("e.dst")'),
}


def after(state, step):
    """What the table and the files hold once a step is done."""
    kind, table = list(STEPS)[step % len(STEPS)], dict(state.get("table", {}))
    rows = {k: {"step": step, "text": f"row {k}"} for k in range(ROWS)}
    match kind:
        case "save_as":
            table = rows
        case "put":
            table[step * 37 % 9000] = {"step": step, "text": "put"}
        case "in place":
            table = {k: v | {"step": step} for k, v in table.items()}
        case "put_all":
            table |= {2 * k: v for k, v in rows.items()}
        case "delete":
            table.pop(step, None)
        case "subtract":
            table = {k: v for k, v in table.items() if k >= step}
        case "destroy":
            return {name: held for name, held in state.items() if name != "table"}
        case "graph":
            return state | {kind: [step] * 2000}
        case _:
            return state | {kind: [list(pair) for pair in rows.items()]}
    return state | {"table": table}


def stored(rhaisin):
    reads = [
        f'{{ let path = "out/{name}"; ["{kind}", {read}] }}'
        for kind, (name, read) in FILES.items()
        if (rhaisin.folder / "out" / name).exists()
    ]
    table = 'tables().map(|_t| ["table", list(table("t", "n"))])'
    result = rhaisin.call("-e", f"print(to_json([{', '.join(reads)}] + {table}))")
    assert (result.returncode, result.stderr) == (0, "")
    found = dict(json.loads(result.stdout))
    return found | ({"table": dict(found["table"])} if "table" in found else {})


def files_in(folder):
    return sorted(p.name for p in folder.rglob("*") if p.is_symlink() or not p.is_dir())


@pytest.mark.parametrize(
    ("stop", "times"), [(signal.SIGKILL, KILLS), (signal.SIGINT, KILLS // 3)], ids=["kill", "int"]
)
def test_a_stopped_write_is_whole_or_absent(rhaisin, stop, times):
    rng, state, step = random.Random(stop), {}, 0
    (rhaisin.folder / "out").mkdir()
    arms = ", ".join(f"{index} => {code}" for index, code in enumerate(STEPS.values()))
    for _ in range(times):
        loop = f"for step in {step}..9999 {{ switch step % {len(STEPS)} {{ {arms} }}; print(0); }}"
        process = rhaisin.start("-e", f'{PRELUDE} print("ready"); {loop}')
        process.stdout.readline()
        # The moment lies within a random step, however fast the machine is.
        done, started = rng.randrange(1, 5), time.monotonic()
        for _ in range(done):
            assert process.stdout.readline() == "0\n"
        time.sleep(rng.random() * (time.monotonic() - started) / done)
        process.send_signal(stop)
        done += process.stdout.read().count("0")
        assert process.wait() in (-signal.SIGKILL, 130), process.stderr.read()
        for _ in range(done):
            state, step = after(state, step), step + 1
        found = stored(rhaisin)
        if found != state:
            state, step = after(state, step), step + 1
        assert found == state, f"step {step}"
        # A table is a file and its lock, and the start of the reader has taken all else.
        assert len(files_in(rhaisin.folder / "data")) == 2 * ("table" in state)
        assert len([n for n in files_in(rhaisin.folder / "out") if n[0] != "."]) == len(
            state.keys() - {"table"}
        )


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("kind", STEPS)
def test_a_write_has_been_flushed_when_it_returns(rhaisin, kind):
    """A kill loses nothing that the system has cached, so this reads the system calls."""
    (rhaisin.folder / "out").mkdir()
    rhaisin.run(f"{PRELUDE} let step = 0; {STEPS['save_as']};")
    calls = "trace=openat,write,writev,pwrite64,fsync,fdatasync,unlink,rename,renameat,renameat2"
    rhaisin.command = ["strace", "-f", "-y", "-o", "calls", "-e", calls, *rhaisin.command]
    rhaisin.run(f'{PRELUDE} let step = 1; {STEPS[kind]}; print("returned");')
    before, _ = (rhaisin.folder / "calls").read_text().split('"returned')
    unflushed, synchronous, changes = set(), set(), 0
    for line in before.splitlines():
        if found := re.search(r"O_DSYNC.* = (\d+)<", line):
            synchronous.add(found[1])
        elif found := re.search(r" p?write(?:v|64)?\((\d+)<(/[^>]*(?:\.mdb|/out/[^>]*))>", line):
            unflushed |= set() if found[1] in synchronous else {found[2]}
            changes += 1
        elif found := re.search(r' unlink\("(.*)/\w+\.mdb"| renameat2?\(\d+<([^>]*)>', line):
            assert not unflushed
            unflushed.add(found[1] or found[2])
            changes += 1
        elif found := re.search(r" f(?:data)?sync\(\d+<([^>]*)>", line):
            unflushed.discard(found[1])
    assert changes > 0
    assert not unflushed


LARGE = 'parallelize(0..900).map_values(|v| { let s = ""; s.pad(9000, "x"); #{id: v, s: s} })'
TOO_LARGE = [
    f"t.put_all({LARGE})",
    "t.put(1, blob(9_000_000))",
    "t.map_values(|v| blob(9000))",
    f'{LARGE}.save_as("t", "n")',
    f'{LARGE}.save_as("new", "n")',
    f'write_csv({LARGE}, "data/out")',
    f'write_json({LARGE}, "data/out")',
    f'load_from(#{{vertices: {LARGE}}}).save_to("data/out")',
]
CHECK = """assert_eq(list(table("t", "n")), list(0..1000).map(|n| [n, n]));
    assert_eq(tables().filter(|t| t.persistent).len(), 1);
    assert_eq(read_lines("data/out").get(0), "1");"""
OPEN = 'let t = table("t", "n", #{in_place_computing: true});'
FILL = 'parallelize(0..1000).save_as("t", "n", 3); write_json([1], "data/out");'


def on_a_small_disk(rhaisin, script):
    """Runs a shell script, in which `$@` is the binary, with a data folder of 4 MB."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    mount = "mkdir data; mount -t tmpfs -o size=4m small data"
    rhaisin.command = [*private, "sh", "-ec", f"{mount}; {script}", "sh", *rhaisin.command]
    result = rhaisin.call()
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("write", TOO_LARGE)
def test_a_write_that_fills_the_disk_changes_nothing(rhaisin, write):
    code = f"{FILL} {OPEN} try {{ {write} }} catch (error) {{ print(error) }} {CHECK}"
    rhaisin.write("fill.rhai", code)
    printed = on_a_small_disk(rhaisin, '"$@" fill.rhai; du -sk data')
    assert re.search("disk is full|No space left", printed)
    assert int(printed.split()[-2]) < 100


def test_a_full_disk_lets_tables_be_read_and_destroyed(rhaisin):
    rhaisin.write("fill.rhai", FILL)
    attempts = ["t.put(1, blob(9000))", 'table("new", "n")', "parallelize(0..99999)"]
    tried = "".join(f"try {{ {code} }} catch (error) {{ print(error) }}" for code in attempts)
    rhaisin.write("full.rhai", f"{OPEN} {tried} {CHECK} t.destroy(); assert_eq(tables(), []);")
    script = '"$@" fill.rhai; cat /dev/zero > data/rest || true; '
    printed = on_a_small_disk(rhaisin, script + '"$@" --memory=1KB full.rhai')
    assert len(re.findall("disk is full|No space left", printed)) == len(attempts), printed


def test_a_limit_on_file_size_is_an_error_and_no_signal(rhaisin):
    rhaisin.run(FILL)
    result = subprocess.run(
        [*rhaisin.command, "-e", OPEN + TOO_LARGE[0]],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
        env=rhaisin.env,
        capture_output=True,
        check=False,
    )
    assert (result.returncode, b"table n/t: " in result.stderr) == (1, True)
    rhaisin.run(CHECK)
