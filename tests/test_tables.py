"""Tables, against models in Python."""

import random
import signal
import time
from collections import defaultdict

import pytest
from conftest import literal


def in_key_order(table):
    return sorted(map(list, table.items()), key=lambda pair: (isinstance(pair[0], str), pair[0]))


def random_table(rng, size):
    keys = (rng.randrange(-size, size) for _ in range(size))
    return {(f"k{k}" if k % 3 == 0 else k): rng.randrange(1000) for k in keys}


@pytest.mark.parametrize(("seed", "sizes"), [*enumerate([(0, 9), (9, 0), (60, 70), (12000, 7000)])])
def test_operations_agree_with_dictionaries(anywhere, seed, sizes):
    rng = random.Random(seed)
    a, b = (random_table(rng, size) for size in sizes)
    ordered = in_key_order(a)
    joined = defaultdict(str)
    for _, v in ordered:
        joined[v % 7] += str(v % 10)
    expected = {
        "a.map_values(|v| v * 2)": {k: v * 2 for k, v in a.items()},
        "a.filter(|k, v| v % 3 == 0)": {k: v for k, v in a.items() if v % 3 == 0},
        "a.map(|k, v| [v, k])": {v: k for k, v in ordered},
        "a.flat_map(|k, v| [[v, k], [v + 1, k]])": {v + i: k for k, v in ordered for i in (0, 1)},
        "a.join(b, |x, y| x - y)": {k: v - b[k] for k, v in a.items() if k in b},
        "a.union(b)": b | a,
        "a.union(b, |x, y| x - y)": b | {k: v - b.get(k, 0) for k, v in a.items()},
        "a.subtract_by_key(b)": {k: v for k, v in a.items() if k not in b},
        "a.map_reduce(|k, v| [[v % 7, `${v % 10}`]], |x, y| x + y)": joined,
        "a.map_values(|v| b.get(v))": {k: b.get(v) for k, v in a.items()},
        "a.repartition(5)": a,
    }
    results = anywhere.value(f"""
        let a = parallelize({literal(list(a.items()))}, #{{include_key: true, partition: 3}});
        let b = parallelize({literal(list(b.items()))}, true).save_as("b", "t", {1 + seed});
        [{", ".join(f"list({code})" for code in expected)}]""")
    for (code, table), result in zip(expected.items(), results, strict=True):
        assert result == in_key_order(table), code


@pytest.mark.parametrize("table", ["parallelize([])", 'table("t", "n", #{partition: 3})'])
def test_writes_agree_with_a_dictionary(anywhere, table):
    rng, model, calls, expected = random.Random(1), {}, [], []
    for step in range(300):
        key, kind = rng.randrange(400), rng.choice(["put", "put_if_absent", "delete", "put_all"])
        if kind == "put_all":
            pairs = [[rng.randrange(400), step] for _ in range(rng.randrange(12))]
            calls.append(f"t.put_all({pairs})")
            expected.append(model.update(pairs))
        elif kind == "delete":
            calls.append(f"t.delete({key})")
            expected.append(model.pop(key, None))
        else:
            calls.append(f"t.{kind}({key}, {step})")
            expected.append(None if kind == "put" else model.get(key))
            model[key] = step if kind == "put" else model.get(key, step)
    result = anywhere.value(f"let t = {table}; [[{', '.join(calls)}], list(t), t.count()]")
    assert result == [expected, in_key_order(model), len(model)]


def test_reductions_follow_partitions_and_keys(anywhere):
    digits = [str(n % 10) for n in range(5000)]
    assert anywhere.value("""
        let t = parallelize(0..5000, #{partition: 3}).map_values(|v| `${v % 10}`);
        let glue = |a, b| a + b;
        [t.reduce(glue), t.aggregate("", glue, glue), parallelize([]).reduce(glue)]
    """) == ["".join(digits[0::3] + digits[1::3] + digits[2::3]), "".join(digits), None]


PARTITION_CLOSURES = {
    "pairs.len() + pairs.len": lambda values: 2 * len(values),
    "{ let s = 0; for (p, i) in pairs { s += p[1] * i; } s }": lambda values: sum(
        value * index for index, value in enumerate(values)
    ),
    "pairs.reduce(|s, p| s + p[1], 0)": sum,
    "pairs.filter(|p| p[1] % 2 == 0).map(|p| p[1])": lambda vs: [v for v in vs if v % 2 == 0],
    "[pairs.some(|p| p[1] == 8), pairs[-1][1]]": lambda values: [8 in values, values[-1]],
    "{ let all = [0]; all += pairs; all.len() }": lambda values: len(values) + 1,
    "{ let n = 0; for p in pairs { try { n += 1 / (p[1] % 2); } catch {} } n }": lambda values: sum(
        value % 2 for value in values
    ),
}


@pytest.mark.parametrize("partitions", [1, 7, 300])
def test_partitions_are_seen_whole(anywhere, partitions):
    keys = sorted((range(first, 5000, partitions) for first in range(partitions)), key=max)
    calls = "".join(f"list(t.map_partitions(|pairs| {code})), " for code in PARTITION_CLOSURES)
    *results, gathered = anywhere.value(
        f"let t = parallelize(0..5000, #{{partition: {partitions}}}); [{calls} list(t.glom())]"
    )
    assert results == [[[part[-1], f(part)] for part in keys] for f in PARTITION_CLOSURES.values()]
    assert gathered == [[part[-1], [[k, k] for k in part]] for part in keys]


def test_the_budget_counts_the_room_that_a_string_has_to_grow(rhaisin):
    code = """let text = ""; text.pad(10000, "x");
        parallelize(0..5000).map_values(|v| { let s = text; s += v; s }).count()"""
    assert rhaisin.value(code, "--memory=40MB", "--max-memory=65MB") == 5000


def test_a_partition_larger_than_memory_is_streamed(rhaisin):
    code = """let b = ""; b.pad(100000, "x"); let t = parallelize(0..600).map_values(|v| b);
        t.map_partitions(|pairs| pairs.reduce(|n, p| n + p[1].bytes(), 0)).first()"""
    assert rhaisin.value(code, "--memory=1MB", "--max-memory=40MB") == [599, 60_000_000]


def test_float_sums_and_samples_ignore_threads_and_memory(rhaisin):
    code = """let t = parallelize(0..30000).map_values(|v| 1.0 / (v + 1));
        [t.reduce(|a, b| a + b), list(t.sample(0.01, 5)), list(t.repartition(7).sample(0.01, 5))]"""
    usual = rhaisin.value(code)
    assert usual[1] == usual[2]
    assert 200 < len(usual[1]) < 400
    assert usual == rhaisin.value(code, "--threads=1") == rhaisin.value(code, "--memory=1KB")


def test_keys_order_by_type_and_value(both_modes):
    keys = [None, False, True, -2, 0.5, 1, "", "a", [], [1], {"a": 1}]
    assert keys == both_modes.value(f"""let t = table("t", "n");
        for key in {literal(keys[::-1])} {{ t.put(key, 0); }}
        t.put_if_absent(1.0, 5);
        t.take(99, true)""")


def test_a_persistent_table_outlives_the_process(both_modes):
    both_modes.run('parallelize([#{b: 1, a: [2.5]}]).save_as("t", "n", 4).put("x", ());')
    assert both_modes.value('let t = table("t", "n", 2); [t.partitions, list(t)]') == [
        4,
        [[0, {"b": 1, "a": [2.5]}], ["x", None]],
    ]


def test_results_keep_what_they_were_made_from(both_modes):
    assert both_modes.value("""
        let t = parallelize([1]).save_as("t", "n");
        let rows = t.collect(); let derived = t.repartition(2);
        for pair in t.collect() { t.put(pair[0] + 1, 2); }
        [list(rows), rows.len(), rows[0], list(derived), t.count()]
    """) == [[[0, 1]], 1, [0, 1], [[0, 1]], 2]


def test_in_place_computing_applies_to_four_operations(both_modes):
    assert both_modes.value("""
        let t = parallelize([1, 2, 3], #{in_place_computing: true});
        t.map_values(|v| v * 10); t.subtract_by_key(parallelize([0]));
        t.union(parallelize([[5, 50]], true)); t.join(parallelize(0..9), |a, b| a + b);
        t.filter(|k, v| false); t.map(|k, v| [v, k]);
        list(t)
    """) == [[1, 21], [2, 32], [5, 55]]


def test_iter_aware_names_are_stable(rhaisin):
    code = """init(#{naming_policy: NamingPolicy::ITER_AWARE});
        let t = parallelize([1], #{name: "t"});
        [|v| v + 1, |v| v + 1, |v| v * 2].map(|f| t.map_values(f).name)"""
    first, again, other = names = rhaisin.value(code)
    assert first == again != other
    assert rhaisin.value(code) == names


BAD_INPUT = {
    'let k = ""; k.pad(512, "x"); t.put_all([[7, 7], [k, 1]])': "it takes 512 bytes",
    "t.put(7, blob(32 * 1024 * 1024))": "a value must be under 32 MB",
    "t.put(7, |x| x)": "cannot be stored",
    "t.put_all([[7, 7], 8])": "item 1: 8 is not a pair",
    "t.map(|k, v| v)": "must return a pair",
    "t.flat_map(|k, v| [k, v])": "must return an array of pairs",
    "t.filter(|k, v| v)": "must return true or false",
    "t.flat_map(|v| [])": "write it as `|k, v| ..`",
    't.map_values(|v| if v == 2 { throw "no" } else { 0 })': "row: key 1, value 2",
    "t.map_values(|v| t.put(v, v))": "but not change it",
    "let n = 0; t.map_values(|v| n += v)": "`reduce` or `aggregate`",
    't.save_as("../x", "n")': "a name is not a path",
    't.save_as("t", "n", 0)': "from 1 to 10,000 partitions",
    "t.sample(1.5)": "from 0 to 1",
    'table("t", "n", #{error_if_exist: true})': "exists already",
    'table("u", "n", #{create_if_missing: false})': "there is no persistent table n/u",
    'table("t", "n", #{partitoin: 2})': "did you mean `partition`?",
    'let u = table("u", "n"); u.destroy(); u.count()': "has been destroyed",
    "let u = parallelize([]); u.destroy(); t.union(u)": "has been destroyed",
}


@pytest.mark.parametrize("code", BAD_INPUT)
def test_bad_input_is_refused_and_changes_nothing(both_modes, code):
    both_modes.run('parallelize([1, 2]).save_as("t", "n");')
    error = both_modes.error(f'let t = table("t", "n", #{{in_place_computing: true}}); {code}')
    assert BAD_INPUT[code] in error
    assert both_modes.value('[list(table("t", "n")), tables().len()]') == [[[0, 1], [1, 2]], 1]


@pytest.mark.parametrize(
    "code",
    [
        "loop {}",
        "loop { try { [1].map(|x| { loop {} }) } catch {} }",
        "sleep(1000)",
        "parallelize(0..100).map_values(|v| { loop {} })",
        "parallelize(0..100000).map_values(|v| { while v >= 0 { v += 0; } v })",
        "parallelize(0..9_000_000_000)",
    ],
)
def test_an_interrupt_stops_a_script(rhaisin, code):
    process = rhaisin.start("-e", f'print("ready"); {code}')
    try:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert "interrupted" in process.stderr.read()
    finally:
        process.kill()


def test_a_stored_table_of_ragged_rows_reads_as_one_in_memory(anywhere):
    rng = random.Random(5)
    fields = {"a": lambda: [rng.random(), {"x": "y"}], "n": lambda: rng.randrange(9), "z": str}
    rows = {
        f"k{key:03}": {name: make() for name, make in fields.items() if rng.random() < 0.7}
        for key in range(300)
    }
    large = {k: v for k, v in rows.items() if v.get("n", 0) > 6}
    setup = f'let t = parallelize({literal(list(rows.items()))}, true).save_as("t", "n");\n'
    expected = {
        "t.map_values(|v| v.n)": [[k, v.get("n")] for k, v in rows.items()],
        "t.filter(|k, v| v.n > 6)": in_key_order(large),
        't.filter(|k, v| k < "k002")': in_key_order(rows)[:2],
        "t.map_reduce(|k, v| [[0, 1]], |a, b| a + b)": [[0, 300]],
        "[t.aggregate(0, |s, v| s + (v.n ?? 0), |a, b| a + b)]": [
            sum(v.get("n", 0) for v in rows.values())
        ],
        'Graph("t").filter(|r| r.n > 6).run(#{t: t})': list(large.values()),
        'Graph("t").map(|r| #{m: r.n}).run(#{t: t})': [{"m": v.get("n")} for v in rows.values()],
    }
    lists = ", ".join(f"list({code})" for code in expected)
    assert anywhere.value(f"{setup}[{lists}]") == list(expected.values())


@pytest.mark.parametrize(
    "call",
    [
        "t.map(|k, v| [1 / v.n, 0])",
        'Graph("t").map(|r| #{m: 1 / r.n}).run(#{t: t})',
        'Graph("t").filter(|r| 1 / r.n > 0).run(#{t: t})',
    ],
)
def test_an_error_shows_the_fields_that_were_not_read(anywhere, call):
    setup = (
        'let t = parallelize(0..99).map_values(|v| #{n: v - 70, s: `row ${v}`}).save_as("t", "n");'
    )
    assert '"row 70"' in anywhere.error(setup + call)
