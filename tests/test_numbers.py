"""Comparing, sorting and the functions on numbers, against Python, in every tier."""

import math
import operator
import random
from fractions import Fraction

import pytest

EPSILON = Fraction(2) ** -52
FLOATS = [0.0, 5e-324, 1e-300, 1e-20, 2e-20, 0.3, 0.1 + 0.2, 1.0, 1 + 2**-51, 1e308, math.inf]
FLOATS += [-x for x in FLOATS] + [math.nan]
SYMBOLS = ["==", "!=", "<", "<=", ">", ">="]


def spelt(x):
    return {"inf": "INF", "-inf": "(-INF)", "nan": "(0.0 / 0.0)"}.get(repr(x), f"({x:.17e})")


def compared(a, b):
    """In exact arithmetic."""
    same = a == b
    if math.isfinite(a) and math.isfinite(b):
        same = abs(Fraction(a) - Fraction(b)) <= EPSILON * Fraction(max(abs(a), abs(b)))
    less, more = (order(a, b) and not same for order in (operator.lt, operator.gt))
    return [same, not same, less, less or same, more, more or same]


def test_floats_compare_within_a_relative_tolerance_alone(anywhere):
    pairs = [(a, b) for a in FLOATS for b in FLOATS]
    tests = ", ".join(f"p.a {symbol} p.b" for symbol in SYMBOLS)
    found = anywhere.value(f"""let all = [{", ".join(map(spelt, FLOATS))}]; let pairs = [];
        for a in all {{ for b in all {{ pairs.push(#{{a: a, b: b}}); }} }}
        let in_cell = pairs.map(|p| [{tests}]);
        let in_table = parallelize(pairs).map_values(|p| [{tests}]).collect();
        [in_cell, list(in_table).map(|pair| pair[1])]""")
    assert found == [[compared(*pair) for pair in pairs]] * 2


@pytest.mark.parametrize("constant", [0.0, 1e-20, 0.3, -1e308, math.inf, math.nan])
def test_a_filter_against_a_constant(any_mode, constant):
    counts = ", ".join(f"t.filter(|r| r.x {symbol} c).len()" for symbol in SYMBOLS)
    found = any_mode.value(f"""let c = {spelt(constant)};
        write([{", ".join(map(spelt, FLOATS))}].map(|x| #{{x: x}}), "t.parquet");
        let t = read("t.parquet");
        [{counts}]""")
    assert found == [
        sum(column) for column in zip(*(compared(x, constant) for x in FLOATS), strict=True)
    ]


def test_searches_modules_and_eval_compare_alike(any_mode):
    any_mode.write("tiny.rhai", "fn is_positive(x) { x > 0 }")
    found = any_mode.value("""import "tiny" as tiny; let nan = 0.0 / 0.0;
        let a = [0.0, 1e-20]; a.dedup();
        let elsewhere = [tiny::is_positive(1e-20), eval("1e-20 > 0")];
        [1e-20 in [0.0], [nan] == [0], #{x: INF} == #{x: INF}, a.len()] + elsewhere""")
    assert found == [False, False, True, 2, True, True]


def test_numbers_sort_by_value(any_mode):
    draw = random.Random(1)
    numbers = [draw.choice([draw.randint(-9, 9), draw.uniform(-9, 9)]) for _ in range(200)]
    found = any_mode.value(f"""let a = {numbers}; let b = a; b.sort_desc();
        let in_table = parallelize([a]).map_values(|v| {{ v.sort(); v }}).get(0);
        let with_nan = [2.0, 0.0 / 0.0, 1]; with_nan.sort();
        [a.order(), b, in_table, with_nan.extract(0, 2)]""")
    assert found == [sorted(numbers), sorted(numbers, reverse=True), sorted(numbers), [1, 2.0]]


def test_functions_on_floats_take_integers(any_mode):
    names = "sqrt exp sin cos tan sinh cosh tanh atan asinh acosh".split()
    calls = [f"{name}(n)" for name in names] + ["ln(n)", "log(n, 2)", "hypot(n, 3)", "atan(1.0, n)"]
    expected = [getattr(math, name)(4) for name in names] + [math.log(4), 2, 5, math.atan2(1, 4)]
    whole = "floor(n), n.ceiling, round(n), int_div(-7, n)"
    found = any_mode.value(f"""let f = |n| [{", ".join(calls)}, `${{[{whole}]}}`];
        [f.call(4), parallelize([4]).map_values(f).get(0)]""")
    for *floats, integers in found:
        assert (floats, integers) == (pytest.approx(expected), "[4, 4, 4, -1]")
