"""Table operations in one chain of calls, against the same operations one statement at a time."""

import random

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
    "map(|k, v| [-k, v]).take(3)",
    "map_values(|v| v).name",
    "count()",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chain_gives_the_results_errors_and_output_of_its_statements(rhaisin, seed):
    rng = random.Random(seed)
    chains = [(rng.choices(STEPS, k=rng.randint(1, 3)), rng.choice(ENDS)) for _ in range(150)]
    setup = """let t = parallelize(0..5000, #{partition: 3});
        let other = parallelize(0..5000).filter(|k, v| k % 2 == 0);"""

    def output(joint):
        cases = (f"{{ let u = {joint.join(['t', *steps, end])}; u }}" for steps, end in chains)
        return rhaisin.run(setup + "\n".join(map(shown, cases))).splitlines()

    # The joints are equally long, so that each error has the same position in both scripts.
    lines = [output("       ."), output("; u = u.")]
    assert lines[0] == lines[1]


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
