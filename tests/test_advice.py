"""Errors and notes that teach."""

import pytest

HINTS = {
    "let f = |x| x; f(1)": "`f.call(..)`",
    "let y = 1; fn f() { y } f()": "a `fn` sees no outer variable",
    "#{default: 1}": "needs quotes",
    "let a = 1\nlet b = 2": "ends with `;`",
    "True": "`true`",
    "None": "`()`",
    "parallelize(0..3, partition=4)": "#{partition: ..}",
    "let total = 1; totl": "did you mean `total`?",
    "paralelize([1])": "did you mean `parallelize`?",
    "fn f() { f() } f()": "does a recursion lack its end?",
    "[1].map(lambda x: x)": "`|x| x + 1`",
    "def f(x): return x": "`fn name(x)",
    "true and false": "`&&`",
    "#{new: 1}": "needs quotes",
    'let n = 1; f"{n}"': "in backticks",
    "[x for x in [1]]": "`array.filter(",
    'parallelize([1]).groupby("k")': "`group_by`",
    "to_rows([1]).shape": "`len()`",
    "to_rows([1]).columns": "write `columns()`",
    "to_rows([1]).valeu": 'did you mean "value"?',
    'to_rows([1]).group_by("value").x': '`mean("x")`',
    'to_rows([1]).sort_values("value")': '`sort_by("x")`',
    'to_rows([1]).sortby("value")': "did you mean `sort_by`?",
    'to_rows([1]).group_by("value").agg(1)': "`summarize(|g|",
    'to_rows([1]).group_by("value").sort_by("value")': "groups take `summarize`",
    'to_rows([1]).group_by("value")["x"]': '`group_by("k").mean("x")`',
    'to_rows([1])[["value"]]': "see `select`",
    'to_rows([1]).cum_sum("value")': 'g.column("x").cum_sum()',
    "to_rows([1]).pop()": "`list(rows)`",
    "import pandas as pd": "this is Rhai",
    'print("n", 1)': "takes one value",
    "help(plot)": '`help("plot")`',
    "list(parallelize([#{n: 1}])).map(|row| row.n)": "`pair[1]`",
    'parallelize([1]).map_values("n")': "this takes a closure",
    ":varz": "did you mean `:vars`?",
    "fn f(x) {\n    if x > 0 {\n        1\n}\nf(1)": "2 |     if x > 0 {",
    "for i in 0..3 { print(i)": "this `{` is never closed",
    "print([1, 2);": "a `]` is missing",
    "let m = #{a: 1;": "a `}` is missing",
    "fn f(x) {\n  if x > 1 {\n    2\n  else { 3 }\n}": "2 |   if x > 1 {",
    "print(1 + 2));": "this `)` closes nothing",
    "let mut x = 1;": "every variable can change",
    "int x = 1;": "`let x = ..`",
    "let r = #{}; r.a AND r.b": "`&&`",
    "let r = #{}; #{a: r.a b: 1}": "expecting ','",
    'parse_float("$1".replace("$", ""))': "`replace` works in place",
    'to_rows([1]).group_by("value").size()': "`count()`",
    "let o = #{n: 1}; o.f = || o.n; o.f()": "needs a copy",
    "let f = (); f = |n| f.call(n - 1); f.call(1)": "needs a copy",
    "lett x = 1;": "did you mean `let`?",
    "whlie true { }": "did you mean `while`?",
    "double x = 1.5;": "`let x = ..`",
    "var x = 1;": "declared with `let`",
    "let x = 2 3": "an operator is missing",
    "[2, 3].reduce(|a, b| a * b)": "`reduce(|a, b| .., 1)`",
    "[2, ()].reduce(|a, b| a * b, 1)": "a value is missing",
    '"$1".replace("$", "").parse_float()': "`replaced(text, old, new)`",
    "let f = |x| x; f.call(1, 2)": "it has 1 parameter, and is given 2",
    "let n = 1; let f = |x, y| n; f.call(1)": "it has 2 parameters, and is given 1",
    "[1, 2][0..1]": "but found range",
    "1 / 0": "test the divisor first",
    "let n = 0; 1 % n": "test the divisor first",
    "2 ** 64": "work in floats",
    "2 ** -1": "`2.0 ** -1`",
    "1.5 ^ 2": "`x ** 2`",
    'parse_int("1.5")': '"1.5" is not an integer',
    'parse_float("n/a")': "`to_number(text)`",
    'to_int("12")': "`parse_int(text)`",
    '"12" * 2': "`to_number(text)`",
    "[1, 2][2]": "indexes go from 0 to 1",
    '"ab"[2]': "in a string of 2 characters",
    "let n = 1; if n { }": "`n != 0`",
    "let x = 1.5; `${x:.2}`": '`${format(x, ".2f")}`',
    "[#{a: 1}].map(|r| r.IMDB Rating)": '`r["IMDB Rating"]`',
    "[#{a: 1}].map(|r| r.first-name)": '`row["first-name"]`',
    "[#{a: 1}, #{a: 2}].sort()": "`array.sort_by(|r| r.x)`",
    '[1, "a"].sort()': '`sort` cannot compare 1 with "a"',
    "to_rows([1]).transmute(|r| 1)": "`map(|r|",
    'to_rows([1]).isin("value")': "`filter(|r| r.x in [1, 2])`",
    'read_excel("a.xlsx")': "`read(path)`",
    "graph().number_of_nodes()": "`num_vertices`",
    "connected_components(graph())": "`wcc`",
}


@pytest.mark.parametrize("code", HINTS)
def test_errors_give_advice(rhaisin, code):
    assert HINTS[code] in rhaisin.error(code)


ROWS = "let t = parallelize(0..20_000).map_values(|n| #{delay: n, origin: `o${n % 2}`});"
MISSPELT = [
    "t.filter(|k, row| row.dealy > 1)",
    'for i in 0..3 { t.map_values(|row| row["dealy"]); }',
    "t.map_reduce(|k, row| [[row.origin, row.dealy ?? 0]], |a, b| a + b)",
    'Graph("t").map(|row| #{late: row.dealy}).run(t)',
    'Graph("t").reduce(|rows| #{late: rows[0].dealy}, "origin").run(t)',
]


@pytest.mark.parametrize("code", MISSPELT)
def test_a_field_that_no_row_has_is_noted_once(any_mode, code):
    result = any_mode.call(stdin=f"{ROWS} {code};")
    assert (result.returncode, result.stderr) == (
        0,
        "note: a closure read the field `dealy`, which none of its rows had; "
        "did you mean `delay`?\n",
    )


@pytest.mark.parametrize(
    "code",
    [
        "t.put(99_999, #{rare: 1}); t.filter(|k, row| row.rare == 1)",
        "t.map_values(|row| { row.added = 1; row.added })",
    ],
)
def test_a_rare_or_new_field_is_not_noted(rhaisin, code):
    result = rhaisin.call(stdin=f"{ROWS} {code};")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("comparer", ['"n"', "|row| row.n", "|a, b| a.nn - b.nn"])
def test_a_sort_that_cannot_compare_says_so(rhaisin, comparer):
    result = rhaisin.call(stdin=f"let rows = [#{{n: 3}}, #{{n: 1}}]; rows.sort({comparer});")
    assert result.stderr.startswith("note: `sort` could not compare")
