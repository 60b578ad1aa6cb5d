"""Several processes on one data folder."""

import fcntl
import signal
import time

import pytest

OPEN = 'let t = table("t", "n");'


def run_together(rhaisin, scripts):
    processes = [rhaisin.start("-e", script) for script in scripts]
    try:
        outputs = [process.communicate(timeout=200) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [errors for _, errors in outputs] == [""] * len(scripts)
    assert [process.returncode for process in processes] == [0] * len(scripts)
    return [printed for printed, _ in outputs]


def test_writers_lose_no_row(rhaisin):
    write = """for i in 0..100 {
        t.put([me, i], i);
        t.put_all([[[me, i, 0], blob(3000)], [[me, i, 1], 1]]);
        if t.put_if_absent(i, me) == () { print(i); }
    }"""
    won = run_together(rhaisin, [f"let me = {me}; {OPEN} {write}" for me in range(4)])
    winners = {int(key): me for me, printed in enumerate(won) for key in printed.split()}
    assert sum(len(printed.split()) for printed in won) == 100
    rows = [[me, i, *more] for me in range(4) for i in range(100) for more in ([], [0], [1])]
    assert rhaisin.value(f"{OPEN} [t.take(100), t.take(9999, true)]") == [
        [[key, winners[key]] for key in range(100)],
        [*range(100), *rows],
    ]


def test_an_operation_in_place_counts_or_says_that_it_did_not(rhaisin):
    rhaisin.run('parallelize(0..5000).map_values(|v| 0).save_as("t", "n");')
    add = """let t = table("t", "n", #{in_place_computing: true});
        for i in 0..40 {
            try { t.map_values(|v| v + 1); print("added") }
            catch (error) { assert("was changed while" in error, error) }
        }"""
    added = "".join(run_together(rhaisin, [add] * 3)).count("added")
    assert added >= 40
    assert rhaisin.value(f"{OPEN} list(t).map(|pair| pair[1])") == [added] * 5000


def test_readers_see_whole_states_while_others_replace_and_destroy(rhaisin):
    write = """for n in 1..60 {
        try {
            let t = parallelize(0..9000).map_values(|v| n).save_as("t", "n", 3);
            t.put_all(parallelize(0..9000).map_values(|v| -n));
            if n % 4 == 0 { t.destroy(); }
        } catch (error) { assert("has been destroyed" in error, error) }
    }
    table("ended", "n").put(generate_unique_id(), 0);"""
    read = """while table("ended", "n").count() < 2 {
        try {
            let rows = table("t", "n", #{create_if_missing: false}).collect();
            sleep(0.005);
            let first = rows[0][1];
            assert_eq(parallelize(rows, true).filter(|k, v| v == first).count(), 9000);
            print("whole");
        } catch (error) { assert("destroyed" in error || "there is no" in error, error) }
    }"""
    assert all("whole" in seen for seen in run_together(rhaisin, [read, read, write, write])[:2])


def test_a_kernel_sees_what_another_does_to_its_table(open_kernel):
    ours, theirs = open_kernel(), open_kernel()
    ours.run(f'{OPEN} t.put(0, "old"); let rows = t.collect();')
    # This outgrows the map that `rows` holds open.
    grow = 'parallelize(0..80).map_values(|v| blob(1000000)).save_as("t", "n").count()'
    assert theirs.run(grow).result == "80"
    assert ours.run("[t.get(79).len(), rows[0][1]]").result == '[1000000, "old"]'
    ours.run("let later = t.collect();")
    theirs.run('table("t", "n").destroy(); table("t", "n").put(0, "new");')
    for code in ["t.put(1, 1)", "t.count()", "t"]:
        assert ours.run(code).error == "the table n/t has been destroyed"
    assert ours.run("later[79][1].len()").result == "1000000"
    assert ours.run('table("t", "n").get(0)').result == '"new"'


def test_a_wait_for_another_writer_can_be_interrupted(rhaisin):
    rhaisin.run(f"{OPEN} t.put(0, 1);")
    (path,) = rhaisin.folder.glob("data/tables/n/t/*.mdb")
    with path.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        process = rhaisin.start("-e", f"{OPEN} print(t.get(0)); t.put(0, 2);")
        assert process.stdout.readline() == "1\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert rhaisin.value(f"{OPEN} t.get(0)") == 1


@pytest.mark.parametrize("table", ["parallelize(0..300)", 'parallelize(0..300).save_as("t", "n")'])
def test_a_table_can_be_used_while_it_is_in_use(any_mode, table):
    assert any_mode.value(f"""
        let t = {table}; let sum = |a, b| a + b;
        let results = [t.map_values(|v| t.get(299 - v) + t.count()).reduce(sum)];
        results.push(t.join(t, sum).reduce(sum));
        for pair in t {{ t.put(pair[0] + 300, t.get(pair[0])); }}
        t.put_all(t); t.union(t).save_as("t", "n");
        t.map_values(|v| table("log", "n").put(v, table("t", "n").get(v)));
        results + [t.count(), table("log", "n").reduce(sum)]
    """) == [44850 + 90000, 2 * 44850, 600, 44850]


READING_THE_RECEIVER = {
    "a.map(|x| x * a.len())": [9, 3, 6],
    "a.filter(|x| x > a.mean()).map(|x| x - a[1])": [2],
    "a.map(|x| a.filter(|y| y < x).len())": [2, 0, 1],
    "a.sum(|x| x * a.len())": 18,
    "let m = #{items: a, scale: 2}; m.items.map(|x| x * m.scale)": [6, 2, 4],
    "let f = |x| x * a.len(); a.map(f)": [9, 3, 6],
    "a.retain(|x| x >= a.mean()); a": [3, 2],
    "a.sort(|x, y| a.len() * (x - y)); a": [1, 2, 3],
    "a.for_each(|| this += a[0]); a": [6, 4, 5],
    "let n = 0; for i in 0..9000 { a[0] = i; n += a.map(|x| a[0])[2]; } n": 9000 * 8999 // 2,
}


def test_a_callback_can_read_the_array_that_calls_it(anywhere):
    bodies = [f"{{ let a = [3, 1, 2]; {code} }}" for code in READING_THE_RECEIVER]
    functions = " ".join(f"fn f{n}() {body}" for n, body in enumerate(bodies))
    anywhere.write("module.rhai", functions)
    calls = ", ".join(f"@f{n}()" for n in range(len(bodies)))
    in_cell, in_function, in_module = (
        ", ".join(bodies),
        *(calls.replace("@", m) for m in ("", "m::")),
    )
    found = anywhere.value(f"""import "{anywhere.folder}/module" as m; {functions}
        let in_table = parallelize([0]).map_values(|v| [{in_function}]).get(0);
        [[{in_cell}], [{in_function}], [{in_module}], in_table]""")
    assert found == [list(READING_THE_RECEIVER.values())] * 4


def test_a_callback_cannot_change_the_array_that_calls_it(any_mode):
    error = any_mode.error("let a = [1];\na.map(|x| a.push(x));")
    assert "not change it" in error and ":2:" in error
