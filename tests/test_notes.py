"""Notes on code that runs, but hardly does what was meant."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT

# Only the last of many rows has a remainder, or lacks `a` and `b`.
ROWS = """let t = parallelize(0..30_000).map_values(|n| {
    let last = n == 29_999;
    #{month: 1, km: if last { 1400 } else { 454 }, hours: 227, title: " x ", stamp: 20120131,
      a: if last { () } else { n }, b: if last { () } else { 1 }, tags: ["x", `${n}`],
      start: "2012-01-01", end: "2012-01-31", vector: [1.0, 2.0]}
}); let rows = to_rows(t);
"""

# Each line has the code, whose spot is marked by `»`, and a part of its note.
DOUBTFUL = {
    "rows.sum(|r| r.km »/ r.hours)": "1400 / 227 is 6,",
    "t.map_values(|r| r.km »/ r.hours)": "gives 6.167400881057269;",
    "let late = [1]; let all = [1, 2]; late.len() »/ all.len()": "1 / 2 is 0,",
    "let s = 0; for r in list(rows) { s += r.km »/ r.hours; }": "1400 / 227 is 6,",
    "let mean = 7; let all = [1, 2]; mean »/= all.len();": "7 / 2 is 3,",
    "let n = 25; ceiling(n »/ 10)": "25 / 10 is 2,",
    'rows.filter(|r| r.month »== "1")': '`1 == "1"` compares a number with a string',
    'rows.filter(|r| r.month »in ["1", "2"])': "a string with a number",
    'let wanted = ["1"]; rows.filter(|r| wanted.»contains(r.month))': "a string with a number",
    "8.0 ** (1 »/ 3)": "1 / 3 is 0,",
    'rows.map(|r| #{t: if r.km > 0 { r.title.»trim() } else { "" }})': "`strip(text)`",
    "fn clean(s) { return s.»trim(); } 0": "`strip(text)`",
    "fn flag(r) { if r.km > 0 { r.far »= true; } } t.map_values(flag)": "end the closure with `r`",
    'let q = Graph("t"); let both = [q.»limit(3)];': "adds `limit` to `q` itself",
    '»table("flights", "yours")': "is empty",
    'rows.filter(|r| r.tags »== "x")': "an array with a string",
    'rows.filter(|r| parse_time(r.end) »>= "2008-01-01")': "times compare as text",
    "rows.filter(|r| 0 < r.km »< 9)": "`0 < x && x < 9`",
    "rows.filter(|r| r.a »== r.b)": "both sides are missing",
    "rows.map(|r| #{t: r.title.»trim()})": "`strip(text)`",
    'let s = "a"; s.»replace("a", "b") == "b"': "`replaced(text, old, new)`",
    "let a = [2, 1]; let b = a.»reverse();": "`reverse` changes its receiver",
    '[" a"].map(|s| s.»trim())': "`strip(text)`",
    "let a = [2, 1]; `${a.»sort()}`": "`sorted(array)`",
    "t.map_values(|r| { r.miles »= r.km / 1.6; })": "end the closure with `r`",
    "let x = 3; exp(-(x - 1.0) »** 2)": "`-((x - 1.0) ** n)`",
    "let x = 3; x »^ 2": "`5 ** 2` is the power, 25",
    "»log(2.0)": "`ln(x)`",
    '"2012-01-31" »- "2012-01-01"': "`days_between(start, end)`",
    "rows.head(2).derive(|r| #{days: r.end »- r.start})": 'is "2012-01-31"',
    "rows.derive(|r| #{y: r.stamp.»year()})": "not as 2012-01-31",
    "»year(20120131)": "not as 2012-01-31",
    "parallelize(rows.head(99).vector).reduce(|a, b| a »+ b)": "`a.plus(b)`",
    "[[1, 2], [3, 4]].reduce(|a, b| a »+ b, [0, 0])": "[0, 0] + [1, 2] joins",
    "list(parallelize([9, 5])).»max()": "`max` goes by their keys",
    "let pairs = parallelize([9, 9]).take(2); pairs.»counts()": "such as [0, 9]",
    'let q = Graph("t"); q.»filter(|r| true).run(t)': "`Graph(q).filter(..)`",
    'let q = Graph("t"); let few = q.»limit(3);': "adds `limit` to `q` itself",
    'Graph("t").»join("t", #{key: ["km", "title"]}).limit(1).run([#{km: 1, title: 1}])': "both",
    'Graph("t").select("km").»join("u", "km").run(#{t: t, u: [#{km: "454"}]})': "can never match",
    'read_csv("a.csv").filter(|k, r| true).»join(read_csv("b.csv"), |a, b| a)': '"a.csv" and "b',
    't.save_as("flights", "mine"); »table("flights")': "there is mine/flights, with 30,000 rows",
    't.save_as("train", "lr"); »table("trian", "lr")': '`table("train", "lr")` opens that',
}

PLAIN = """
    rows.sum(|r| r.km / 60 + int_div(r.km, r.hours) + r.km / to_float(r.hours) + r.km / r.month);
    rows.filter(|r| r.a == () || r.km == "NA" || r.km == 454.0 || r.a != () && r.a == r.b);
    rows.filter(|r| r.month in [1, "1"] && [r.a] == [r.b] && r.title == ' ');
    let a = [2, 1]; a.sort(); a.reverse(); if true { a.push(3) } a.map(|x| { x += 1; x });
    let out = []; [1].map(|x| out.push(x));
    let back = rows.reverse(); Graph("t").sort("km").run(t);
    let x = 3; [(-x) ** 2, -(x ** 2), -x ** 3, x ^ 1, x ^ 0b10, log(x, 10), "ab" - "b"];
    year(1.3e9); year(1_300_000_000); year(to_float(20120131));
    [[1], [2], [3]].reduce(|a, b| a + b, []); [[1, 2]].reduce(|a, b| { a += b; a }, [0, 0]);
    [[1, "b"], [2, "a"]].max(); parallelize([9, 5]).collect().max();
    let q = Graph("t"); q.filter(|r| true); Graph(q).limit(1).run(t); q.run(t);
    Graph("t").join("t", #{left_on: "x", right_on: "y"}).run([#{x: 1, y: 1}]);
    let csv = read_csv("a.csv"); csv.join(csv.map_values(|r| 1), |a, b| a);
    parallelize(to_rows(csv)).join(read_csv("b.csv"), |a, b| a);
    t.save_as("fold1", "lr"); table("fold2", "lr"); table("fold1", "other").put(0, 1);
    let n = 7; let k = 2; [n / (2 * 3), floor(n / k), [0, 1, 2, 3][n / k]];
    rows.filter(|r| r.a == r.b && r.a != ()); [[1, 2], [3, 4]].reduce(|a, b| a + b, []);
    [1, 2].map(|x| [x, x * x]).min(); fn add(x) { this.push(x) } q = q.limit(5);
    fn log(x) { x } log(2);
    let pair = [[1, ()], #{a: ()}]; pair[0] == pair[0]; pair[1] != pair[1];
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n1,5\n2,7\n")
    (tmp_path / "b.csv").write_text("id,y\n2,50\n1,70\n")


def notes(stderr):
    """The text of each by its line and column."""
    found = re.findall(
        r"^note: (.*?--> [^\n]*:(\d+):(\d+)\n.*?= help: [^\n]*)", stderr, re.M | re.S
    )
    assert len(found) == stderr.count("note: "), stderr
    return [((int(line), int(column)), text) for text, line, column in found]


def test_each_kind_is_noted_once_at_its_spot_in_every_tier(any_mode):
    first = ROWS.count("\n") + 1
    script = ROWS + "".join(f"{code.replace('»', '')};\n" for code in DOUBTFUL)
    result = any_mode.call(stdin=script)
    assert result.returncode == 0, result.stderr
    found = sorted(notes(result.stderr))
    spots = [(first + n, code.index("»") + 1) for n, code in enumerate(DOUBTFUL)]
    assert [spot for spot, _ in found] == spots
    for (_, text), part in zip(found, DOUBTFUL.values(), strict=True):
        assert part in text


def test_plain_code_and_the_advice_that_notes_give_get_none(any_mode):
    result = any_mode.call(stdin=ROWS + PLAIN)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_note_changes_no_result(any_mode):
    code = """let x = 7; let n = 2; let y = x; y /= n;
        [x / n, y, -x / n, x == "7", "2012-01-31" - "2012-01", -x ** 2, x ^ 2, year(20120131)]"""
    assert any_mode.value(code) == [3, 3, -3, False, "-31", 49, 5, 1970]


def test_statistics_do_not_hide_types_that_never_compare(rhaisin):
    pq.write_table(pa.table({"month": [1, 2]}), rhaisin.folder / "t.parquet")
    result = rhaisin.call("-e", 'read("t.parquet").filter(|r| r.month == "1").len()')
    assert result.stdout == "0\n"
    assert "compares a number with a string" in result.stderr


def test_a_function_is_noted_once_in_the_cell_that_defined_it(kernel):
    assert kernel.run("fn share(a, b) { a / b }").printed == ""
    assert kernel.run("share(4, 2)").printed == ""
    assert "fn share(a, b) { a / b }" in kernel.run("share(1, 2)").printed
    assert kernel.run("share(1, 3)").printed == ""
    for _ in range(2):
        assert "1 / 3 is 0" in kernel.run("let n = 3; 1 / n").printed


def test_older_code_at_the_same_position_lends_no_note(kernel):
    kernel.run("let f = |r| r.a == r.b; let g = |a, b| a / b;")
    again = "let h = |r| r.a == () ; let i = |a, b| a / 2; [h.call(#{}), i.call(1, 2)]"
    assert kernel.run(again).printed == ""


def test_a_module_is_noted_in_its_own_text(rhaisin):
    rhaisin.write("stats.rhai", "fn share(a, b) {\n    a / b\n}\n")
    result = rhaisin.call(stdin='for i in 0..2 { import "stats" as s; s::share(1, 2); }')
    ((spot, text),) = notes(result.stderr)
    assert spot == (2, 7) and "stats:" in text


@pytest.mark.parametrize(
    "holder",
    ["|r| r.x > least", "#{tests: [|r| r.x > least]}", 'Graph("t").filter(|r| r.x > least)'],
)
def test_a_closure_that_keeps_an_old_variable(kernel, holder):
    kernel.run("let least = 60;")
    kernel.run(f"let long = {holder};")
    assert kernel.run("let least = 60;").printed == ""
    note = kernel.run("let least = 120;").printed
    assert "the closure in `long` keeps the old one, 60" in note
    assert kernel.run(f"let least = 130; let long = {holder};").printed == ""
    assert kernel.run("least = 140;").printed == ""


def test_a_worker_sends_its_notes_to_the_driver(cluster):
    code = "parallelize(1..9).map_values(|n| 8 / n).collect();"
    printed = cluster.answer(code).printed
    assert printed.count("note: ") == 1 and "`int_div(a, b)`" in printed


def test_notes_can_be_turned_off(rhaisin, kernel):
    code = "let n = 2; log(1 / n + 1)"
    assert rhaisin.call("-e", code).stderr.count("note: ") == 2
    assert rhaisin.call("--no-notes", "-e", code).stderr == ""
    kernel.run(":notes off")
    assert kernel.run(code).printed == ""
    assert kernel.run(f":notes on\n{code}").printed.count("note: ") == 2


def test_the_benchmarks_programs_get_no_note(rhaisin):
    """The other scripts need large inputs, and `bench/harness.py` refuses a note as they run."""
    point = "[0, 1, 2].map(|i| sin(n * (i + 1)))"
    setup = f"""let t = parallelize(0..200).map_values(|n| #{{x: {point}, y: to_float(n % 2)}});
        let first = [t.get(1).x, t.get(2).x]; let steps = 2; let n = t.count();"""
    for name, start in {"training.rhai": setup, "cells.rhai": ""}.items():
        for section in (ROOT / "bench" / name).read_text().split("//// ")[1:]:
            # Smaller sizes keep the run short.
            code = section.partition("\n")[2].replace("_000", "")
            result = rhaisin.call(stdin=start + code)
            assert (result.returncode, result.stderr) == (0, ""), section
