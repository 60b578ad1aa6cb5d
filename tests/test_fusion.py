"""Table operations in one chain of calls, against the same operations one statement at a time."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from differential import SEEDS, shown

STEPS = [
    "map_values(|v| v * 3 - 7)",
    "map_values(|v| sqrt(v * 1.0))",
    "map_values(|v| 1000 / (v - 4000))",
    "map_values(|v| { if v % 1000 == 0 { print(v); } v })",
    "map_values(|v| v * 2305843009213693)",
    "map_values(|v| -0.0 * v)",
    "filter(|k, v| k % 3 != 1)",
    "filter(|k, v| v > 50)",
    "filter(|k, v| if k < 4500 { true })",
    "sample(0.5, 1)",
    "join(other, |a, b| a + b)",
    "subtract_by_key(other)",
    "filter(5)",
]
ENDS = [
    "reduce(|a, b| a + b)",
    "reduce(|a, b| max(a, b))",
    "reduce(|a, b| min(b, a))",
    "reduce(|a, b| a * 0.5 + b)",
    "aggregate(0.0, |s, v| s + v / 3.0, |a, b| a + b)",
    "map_reduce(|k, v| [[k % 3, v / 7.0]], |a, b| a + b).take(9)",
    "map_reduce(|k, v| [[k % 3, v]], |a, b| a + b).take(9)",
    "map_reduce(|k, v| [[v > 99, v], [0, 1]], |a, b| max(a, b)).take(9)",
    "map_reduce(|k, v| [[v > 99, v]], |a, b| a - b).take(9)",
    "map(|k, v| [-k, v]).take(3)",
    "map_values(|v| v).name",
    "count()",
]
OTHER = "let other = parallelize(0..5000).filter(|k, v| k % 2 == 0);"


def compare_with_statements(rhaisin, setup, chains):
    def output(joint):
        cases = (f"{{ let u = {joint.join(calls)}; u }}" for calls in chains)
        return rhaisin.run(setup + "\n".join(map(shown, cases))).splitlines()

    # The joints are equally long, so that each error has the same position in both scripts.
    lines = [output("       ."), output("; u = u.")]
    assert lines[0] == lines[1]
    return lines[0]


def write_large_files(folder):
    """Each has over 4 MB, since a smaller one is read before the chain starts."""
    rows = [{"n": n, "text": f"{n:01000}"} for n in range(5000)]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    (folder / "a.jsonl").write_text(text)
    (folder / "a.txt").write_text("".join(f"{n:04}{'x' * 840}\n" for n in range(5000)))
    (folder / "broken.jsonl").write_text(text + "{]\n")
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, folder / "a.parquet", row_group_size=700, compression="none")


READERS = {
    "lines": ['read_lines("a.txt")', "map_values(|v| parse_int(v.sub_string(0, 4)))"],
    "json": ['read_json("a.jsonl")', "map_values(|r| r.n)"],
    "parquet": ['read_parquet("a.parquet")', "map_values(|r| r.n)"],
    "partitions": ['read_parquet("a.parquet", #{partition: 3})', "map_values(|r| r.n)"],
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chain_gives_the_results_errors_and_output_of_its_statements(rhaisin, seed):
    rng = random.Random(seed)
    chains = [["t", *rng.choices(STEPS, k=rng.randint(1, 3)), rng.choice(ENDS)] for _ in range(150)]
    compare_with_statements(
        rhaisin, OTHER + "let t = parallelize(0..5000, #{partition: 3});", chains
    )


@pytest.mark.parametrize("reader", READERS)
def test_a_chain_that_starts_with_a_file_gives_what_its_statements_do(rhaisin, reader):
    write_large_files(rhaisin.folder)
    rng, start = random.Random(reader), READERS[reader]
    # An unoptimised build takes long to read text.
    steps = STEPS if "parquet" in start[0] else []
    chains = [[*start, end] for end in ENDS] + [[*start, step, rng.choice(ENDS)] for step in steps]
    assert compare_with_statements(rhaisin, OTHER, chains)[0] == str(sum(range(5000)))


def test_a_file_is_read_whole_before_an_effect_a_verb_or_another_error(rhaisin):
    write_large_files(rhaisin.folder)
    count = "map_reduce(|k, r| [[r.n % 2, 1]], |a, b| a + b).take(2)"
    chains = [
        ['read_json("broken.jsonl")', count],
        ['read_json("broken.jsonl")', "map_values(|r| print(r.n))", "count()"],
        ['read_json("broken.jsonl")', "map_values(|r| 1 / r.n)", "reduce(|a, b| a + b)"],
        ['read_json("a.jsonl")', "map_reduce(|k, r| [[0, 1 / (r.n - 9)]], |a, b| a + b)"],
        ['read_parquet("a.parquet", #{types: #{text: "bool"}})', count],
        ['read_json("a.jsonl")', "filter(|r| r.n > 4997)", "count()"],
        ['read_json("a.jsonl")', "filter(|k, r| false)", "count()"],
        ['read_parquet("a.parquet")', count.replace("take(2)", "name")],
    ]
    *errors, verb, nothing, _ = compare_with_statements(rhaisin, "", chains)
    assert ["line 5001" in error for error in errors] == [True, True, True, False, False]
    assert 'the column \\"text\\"' in errors[-1]
    assert [verb, nothing] == ["2", "0"]


def test_a_broken_line_is_blamed_on_the_reader_of_a_chain(both_modes):
    write_large_files(both_modes.folder)
    error = both_modes.error("""read_json("broken.jsonl")
        .map_reduce(|k, r| [[r.n % 2, 1]], |a, b| a + b)""")
    assert "line 5001" in error and "read_json" in error and "map_reduce" not in error


def test_sums_by_key_of_rows_that_are_not_counted(anywhere):
    """Floats, and integers that could overflow, depend on the cuts and so take the plain way."""
    write_large_files(anywhere.folder)
    code = """let sums = [];
        for scale in [1, 0.25, 1 << 39] {
            let pair = |k, r| [[r.n % 3, r.n * scale]];
            sums.push(list(read_parquet("a.parquet").map_reduce(pair, |a, b| a + b)));
            sums.push(list(read_json("a.jsonl").filter(|k, r| k > 2)
                .map_reduce(pair, |a, b| min(a, b))));
        }
        sums"""
    assert anywhere.value(code) == [
        [[k, total(k) * scale] for k in range(3)]
        for scale in [1, 0.25, 1 << 39]
        for total in [lambda k: sum(range(k, 5000, 3)), lambda k: k + 3]
    ]


@pytest.mark.parametrize(("early", "late"), [(0.5, 1), (1, 0.5)])
def test_a_sum_by_key_whose_values_change_their_type(anywhere, early, late):
    """In the first case, some tasks see only integers."""
    value = f"if v < 900 {{ {early} }} else {{ {late} }}"
    code = f"""let t = parallelize(0..64000);
        t.filter(|k, v| v % 2 == 0).map_reduce(|k, v| [[0, {value}]], |a, b| a + b).get(0)"""
    assert anywhere.value(code) == 450 * early + 31550 * late


@pytest.mark.parametrize(
    ("first", "later", "kept"),
    [("1", "1.0", "i64 1"), ("'a'", '"a"', "char a"), ("0.0", "-0.0", "f64 0.0")],
)
def test_of_equal_keys_the_first_is_kept_whichever_rows_a_thread_gets(rhaisin, first, later, kept):
    key = f"if v < 60000 {{ 5 }} else if v < 62000 {{ {first} }} else {{ {later} }}"
    code = f"""let t = parallelize(0..200000);
        for i in 0..8 {{
            let sums = t.filter(|k, v| v % 2 == 0).map_reduce(|k, v| [[{key}, 1]], |a, b| a + b);
            let key = list(sums).find(|pair| pair[1] == 70000)[0];
            print(`${{type_of(key)}} ${{key}}`);
        }}"""
    assert rhaisin.run(code, "--threads=8").splitlines() == [kept] * 8


def test_a_sum_by_key_overflows_whichever_rows_a_thread_gets(anywhere):
    """The whole sum is 0, but the first half overflows."""
    code = """parallelize(0..64000).filter(|k, v| v % 4000 == 0)
        .map_reduce(|k, v| [[0, if v < 32000 { 1 << 60 } else { -1 << 60 }]], |a, b| a + b)"""
    assert "overflow" in anywhere.error(code)


def test_a_chain_keeps_no_table_of_its_file(rhaisin):
    """The data folder cannot be made, so a table that does not fit in memory is an error."""
    write_large_files(rhaisin.folder)
    rhaisin.env["RHAISIN_DATA_DIR"] = str(rhaisin.write("file", "") / "data")
    count = "map_reduce(|k, line| [[line.len(), 1]], |a, b| a + b)"
    lengths = rhaisin.value(f'list(read_lines("a.jsonl").{count})', "--memory=1MB")
    assert lengths == [[1020, 10], [1021, 90], [1022, 900], [1023, 4000]]
    apart = f'let lines = read_lines("a.jsonl"); lines.{count}'
    assert "cannot spill" in rhaisin.error(apart, "--memory=1MB")


def test_a_chain_keeps_no_table_between_its_operations(rhaisin):
    """The data folder cannot be made, so a table that does not fit in memory is an error."""
    rhaisin.env["RHAISIN_DATA_DIR"] = str(rhaisin.write("file", "") / "data")
    setup = "let t = parallelize(0..20000); let large = |v| [v, blob(500)];"
    end = "filter(|k, v| v[0] % 5000 == 1).map_values(|v| v[0]).reduce(|a, b| a + b)"
    assert rhaisin.value(f"{setup}\nt.map_values(large).{end}", "--memory=1MB") == 30004
    apart = f"{setup} let u = t.map_values(large); u.{end}"
    assert "cannot spill" in rhaisin.error(apart, "--memory=1MB")


def test_an_error_comes_from_the_first_operation_that_fails(anywhere):
    """The second would fail on an earlier row."""
    error = anywhere.error("""parallelize(0..9000)
        .map_values(|v| if v == 8000 { throw "first" } else { v })
        .filter(|k, v| if v == 1 { throw "second" } else { true })
        .reduce(|a, b| a + b)""")
    assert "first" in error and "key 8000" in error and "second" not in error.split("\n")[0]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("fn filter(f) { type_of(this) } t.map_values(|v| v).filter(|k, v| true)", "Table"),
        ('let f = |v| v; t.map_values(f).map_values(f); eval("type_of(t.map_values(f))")', "Table"),
        (
            "let own = table(`t`, #{in_place_computing: true}); own.put(0, 1);"
            "own.map_values(|v| v + 1).filter(|k, v| true); own.get(0)",
            2,
        ),
    ],
)
def test_a_result_that_a_script_can_see_is_a_table(rhaisin, code, expected):
    assert rhaisin.run(f"let t = parallelize(0..3);\n{code}").strip().strip('"') == str(expected)


def test_calls_at_one_place_in_two_cells_are_told_apart(kernel):
    kernel.run("fn f(t) { t.map_values(|v| v) }")
    cell = "let q = { parallelize([1]) };\n"
    kernel.run(cell)
    same_column = "let z = { q.map_values(|v| v).reduce(|a, b| a) }; [z, f(q).count()]"
    assert kernel.run(same_column).result == "[1, 1]"


def test_a_closure_that_only_asks_whether_a_value_is_there(anywhere):
    """Stored and spilled values that it reads nothing else of must still be decoded."""
    code = """let t = parallelize(0..9000).map_values(|v| if v % 3 == 0 { v }).save_as("t", "n");
        let maps = t.map_values(|v| if v != () { #{a: v} }).save_as("maps", "n");
        let add = |a, b| a + b;
        let counts = |t| [
            t.filter(|k, v| v != ()).count(),
            9000 - t.filter(|k, v| v == ()).count(),
            t.map_values(|v| { v ?? return 0; 1 }).reduce(add),
            t.join(t, |a, b| if b == () { 0 } else { 1 }).reduce(add),
            t.aggregate(0, |n, v| if v != () { n + 1 } else { n }, add),
        ];
        counts.call(t) + counts.call(maps)"""
    assert anywhere.value(code) == [3000] * 10
