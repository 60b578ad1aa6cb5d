"""Compiled closures against Rhai's own interpreter."""

import pytest
from closure_generator import PRELUDE, Generator
from differential import SEEDS, compare_all_ways, shown

ROWS = """[
    #{n: 2, x: 0.5, b: true, s: "a b", a: [1, 2, 3]},
    #{n: 0, x: -0.0, b: false, s: "", a: []},
    #{n: -7, x: 0.0 / 0.0, b: true, s: " Ünï,cödé ", a: ["x", "y", "x"]},
    #{n: 9223372036854775807, x: 1e18, b: false, s: "42", a: [[1], 2.5, ()]},
    #{n: (), x: 3, b: true, s: 'c', a: [#{n: 1}]},
]"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_closures_give_the_interpreters_results_and_errors(rhaisin, seed):
    generator = Generator(seed)
    closures = [generator.closure() for _ in range(400)]
    cases = [
        f"for t in inputs {{ {shown(f't.map_values({closure}).get(0)')} }}" for closure in closures
    ]
    setup = f"{PRELUDE} let inputs = {ROWS}.map(|row| parallelize([row]));"
    interpreted, native = compare_all_ways(rhaisin, setup, cases)
    # Otherwise the interpreter would only be compared with itself.
    assert interpreted < 0.6 * len(closures) * 5 and native > 0.2 * len(closures) * 5


EVERYDAY = [
    "|v| v.n * c + 1",
    "|v| { let s = 0; for i in 0..100 { s += (v.n * i) % 7; } s }",
    '|v| v.s.to_lower().split(" ").map(|w| [w, 1])',
    "|v| #{total: v.n + v.x, label: `${v.s}!`, big: v.n > 1 && v.s in lookup}",
    "|v| { v.extra = fib(v.n); v.a.push(adder.call(1)); v.a.sort(); v }",
    "|v| v.a.filter(|e| e > c).reduce(|sum, e| sum + e, 0)",
    '|v| switch v.n { 1 => "one", 2..5 => "few", _ => "many" }',
    "|v| { let seen = #{}; for w in words(v.s) { seen[w] = (seen[w] ?? 0) + 1; } seen }",
    "|v| to_hex(v.n) + v?.none?.deeper",
]


@pytest.mark.parametrize("closure", EVERYDAY)
def test_everyday_closures_stay_out_of_the_interpreter(rhaisin, closure):
    script = f":time\n{PRELUDE} debug(parallelize([{ROWS}[0]]).map_values({closure}).get(0))"
    compiled, interpreted = rhaisin.call(stdin=script), rhaisin.call("--interpret", stdin=script)
    assert compiled.stdout == interpreted.stdout != ""
    assert "in the interpreter" in interpreted.stderr
    assert "in the interpreter" not in compiled.stderr


def test_a_row_that_falls_back_prints_once(rhaisin):
    code = "parallelize([1, 0]).map_values(|v| { print(v); try { 1 / v; } catch {} v });"
    assert rhaisin.run(code) == "1\n0\n"


def test_a_closure_sees_what_it_captured_when_the_operation_starts(any_mode):
    assert any_mode.value("""
        let c = 1; let f = |v| v + c; c = 10;
        let t = parallelize([1]).map_values(f); c = 100;
        t = t.map_values(|v| v + t.get(0));
        t.get(0)""") == 22  # fmt: skip
