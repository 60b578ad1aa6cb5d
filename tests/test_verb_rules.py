"""What holds for all the verbs: their receivers, their errors, and when and how their plans run."""

import re

import polars as pl
import pytest
from conftest import literal

ROWS = """let t = to_rows(#{shop: ["a", "b", "a"], price: [1.5, (), 4.0], count: [1, 2, 0]});
let u = to_rows(#{shop: [1, 2], town: ["x", "y"]});
"""

# Code, the text that the error marks, and parts of its message.
ERRORS = [
    ('t.select("prise")', "select", ['no column "prise"', '"price"']),
    ('t.head(2).sort_by(["shop", "Count"]).head(1)', "sort_by", ['no column "Count"', '"count"']),
    ("t.head(2).filter(|r| r.prise > 1).head(1)", "prise", ['no column "prise"', '"price"']),
    ('t.group_by("shop").summarize(|g| #{m: g.mean("prise")})', "prise", ['"price"']),
    ('t.group_by("shop").derive(|r, g| #{m: g.sum(|s| s.cuont)})', "cuont", ['"count"']),
    ('t.rename(#{price: "cost"}).derive(|r| #{x: r.price})', "price", ['no column "price"']),
    ('t.rename(#{price: "count"})', "rename", ['"count"']),
    ('t["prise"]', "", ['no column "prise"']),
    ('t.join(u, #{on: "shop"}).head(1)', "join", ['"shop"', "string", "i64"]),
    ('t.join(u, #{on: "town"})', "join", ["left side", 'no column "town"']),
    ("t.join(u)", "join", ['both sides have "shop"']),
    ("t.window(|g| #{x: [1, 2]}).head(1)", "window", ['"x"', "2 items", "3 rows"]),
    ('t.group_by("shop").window(|g| #{x: [1, 2]})', "window", ["1 row", 'shop: "b"']),
    ("t.select(|name| name.len())", "select", ['"shop"', "true or false"]),
    ('t.derive(|r| #{d: to_date(r.shop, ["%Y", "%d"])})', "to_date", ['none of "%Y", "%d"']),
    ("t.derive(|r| #{x: 6 / r.count}).head(3).len()", "/", ["by zero"]),
    ("t.derive(|r| r.count)", "derive", ["must return a map"]),
    ('t.cast(#{shop: "int"})', "cast", ['"shop"', '"a"', "strict"]),
    ('t.pivot(#{index: [], columns: "shop", values: "count"})', "pivot", ["combine:"]),
    ('to_rows(0..1001).pivot(#{columns: "value", combine: "count"})', "pivot", ["1,000"]),
    ('t.mean("shop")', "mean", ['"shop"', "number"]),
    ('t.group_by("shop").filter(|g| g.len() > 1)', "filter", ["`|r, g| ..`"]),
    (
        't.group_by(|r| #{count: r.count > 0}).summarize(|g| #{n: g.max("count")})',
        "summarize",
        ['replaced "count"'],
    ),
    ("t.head(-1)", "head", ["`n`"]),
]


def marked(error):
    """The line's text from where the carets start."""
    line, carets = re.search(r"^ *\d+ \|(.*)\n *\|( *)\^", error, re.MULTILINE).groups()
    return line[len(carets) :]


@pytest.mark.parametrize(("code", "spot", "parts"), ERRORS)
def test_an_error_marks_its_spot(rhaisin, code, spot, parts):
    error = rhaisin.error(f'{ROWS}let result = {code};\nprint("too late");')
    assert [part for part in parts if part not in error] == [], error
    assert marked(error).lstrip('"').startswith(spot), error


RECEIVERS = {
    "array": "let t = data;",
    "rows": "let t = to_rows(data);",
    "table": "let t = parallelize(data);",
    "saved table": 'let t = parallelize(data).save_as("t", "n");',
    "collected table": "let t = parallelize(data).collect();",
    **{
        extension: f'write_{writer}(data, "t.{extension}"); let t = read("t.{extension}");'
        for extension, writer in {"csv": "csv", "jsonl": "json", "parquet": "parquet"}.items()
    },
}
CHAIN = """.derive(|r| #{n: r.n * 10}).filter(|r| r.n > 10).group_by("k")
    .summarize(|g| #{total: g.sum("n")}).sort_by("total")""".replace("\n", "")
DATA = 'let data = [#{k: "a", n: 9}, #{k: "b", n: 2}, #{k: "a", n: ()}, #{k: "b", n: 1}];'
TOTALS = [{"k": "b", "total": 20}, {"k": "a", "total": 90}]


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_a_verb_takes_any_rows_and_leaves_them_as_they_were(rhaisin, receiver):
    code = f'{DATA} {RECEIVERS[receiver]}\n[t{CHAIN}, t{CHAIN}, t.column("n"), t.mean("n")]'
    assert rhaisin.value(code) == [TOTALS, TOTALS, [9, 2, None, 1], 4.0]


def test_a_verb_is_a_step_of_a_graph(both_modes):
    assert both_modes.value(f'{DATA}\nGraph("t"){CHAIN}.run(data)') == TOTALS


def test_a_verb_sees_the_keys_and_plain_values_of_a_table(rhaisin):
    code = 'parallelize([["b", 1], ["a", 2]], #{include_key: true}).filter(|r| r.value > 1)'
    assert rhaisin.value(code) == [{"key": "a", "value": 2}]


@pytest.mark.parametrize("receiver", ["rows", "parquet"])
def test_a_closure_keeps_the_values_that_it_had_at_the_call(rhaisin, receiver):
    code = f"""{DATA} {RECEIVERS[receiver]} let least = 2;
        fn limit() {{ 100 }}
        let large = t.filter(|r| r.n >= least && r.n < limit());
        least = 5;
        [large["n"], t.filter(|r| r.n >= least)["n"]]"""
    assert rhaisin.value(code) == [[9, 2], [9]]


def test_rows_of_a_file_never_mix_its_versions(rhaisin):
    code = f"""{DATA} {RECEIVERS["parquet"]} write_parquet([#{{k: "z", n: 0}}], "t.parquet");"""
    assert '"t.parquet" has changed' in rhaisin.error(code + 't.sum("n")')


def test_a_missing_value_passes_only_through_the_closure_of_a_verb(rhaisin):
    fields = "a: 1 + r.x, b: -r.x, c: sqrt(r.x), d: r.x.to_upper(), e: year(r.x), f: twice(r.x)"
    code = f"fn twice(x) {{ x * 2 }}\n[#{{x: ()}}].derive(|r| #{{{fields}}})"
    assert rhaisin.value(code) == [dict.fromkeys("xabcdef")]
    for code in ["() + 1", "[()].map(|x| x + 1)", "parallelize([()]).map_values(|x| x + 1)"]:
        assert "a value is missing" in rhaisin.error(code)


@pytest.mark.parametrize("receiver", ["rows", "csv", "parquet"])
def test_no_rows_still_have_columns_and_types(rhaisin, receiver):
    code = f"""{DATA} {RECEIVERS[receiver]} let none = t.filter(|r| r.n > 99);
        [none.schema(), none.derive(|r| #{{half: r.n / 2.0}}).drop("k").schema(), `${{none}}`]"""
    first, second, shown = rhaisin.value(code)
    assert (first, second) == ({"k": "string", "n": "i64"}, {"n": "i64", "half": "f64"})
    assert "0 rows × 2 columns" in shown


def test_a_file_with_only_a_header_has_columns(rhaisin):
    rhaisin.write("t.csv", "a,b\n")
    assert rhaisin.value('read("t.csv").sort_by("b").columns()') == ["a", "b"]


@pytest.fixture
def sales(rhaisin):
    numbers = pl.int_range(50_000, eager=True)
    frame = pl.DataFrame({"id": numbers, "shop": numbers % 7, "price": numbers / 4, "unused": 0})
    frame.write_parquet(rhaisin.folder / "sales.parquet")
    return 'let s = read("sales.parquet"); let shops = to_rows(#{shop: [1, 2], town: ["x", "y"]});'


def test_explain_shows_what_the_optimiser_did(rhaisin, sales):
    chain = 'shops.join(s, "shop").filter(|r| r.price > 9).sort_by("price").head(3).select("town")'
    plan = " ".join(rhaisin.run(f"{sales} print(explain({chain}));").split())
    steps = [
        'read "sales.parquet" reads only "price", "shop"; may skip row groups by "price"',
        "3. filter",
        '4. inner join on "shop", from 1 and 3 builds on the smaller side',
        '5. top 3 by "price"',
    ]
    assert [step for step in steps if step not in plan] == [], plan


def test_a_summary_beside_each_row_is_computed_once(rhaisin, sales):
    chain = 's.group_by("shop").derive(|r, g| #{z: r.price - g.mean("price")})'
    assert 'mean("price") once for each group' in rhaisin.run(f"{sales} print(explain({chain}));")


def test_a_filter_is_not_moved_where_it_would_fail(rhaisin):
    code = """to_rows(#{k: [0, 2]}).join([#{k: 2}], "k").filter(|r| 6 / r.k == 3)"""
    assert rhaisin.value(code) == [{"k": 2}]


def test_time_names_each_operator(kernel, sales):
    kernel.run(sales)
    answer = kernel.run(':time s.filter(|r| r.price > 9).group_by("shop").mean("price");')
    operators = re.findall(r"\d\. (.+?) +([\d,]+) rows .*%", answer.printed)
    assert operators == [
        ('read "sales.parquet"', "50,000"),
        ("filter", "49,963"),
        ('summarize by "shop"', "7"),
    ]


@pytest.mark.parametrize(
    "verb", ["filter(|r| slow(r))", 'group_by("value").summarize(|g| #{n: slow(g)})']
)
def test_a_verb_shows_progress_and_can_be_interrupted(kernel, verb):
    kernel.run("fn slow(x) { sleep(0.01); true } let t = to_rows(0..100_000);")
    request = kernel.client.execute(f"t.{verb}")
    while kernel.receive("iopub", request)[0] != "display_data":
        pass
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).reply["ename"] == "Interrupted"
    assert kernel.run('t.max("value")').result == "99999"


def test_an_empty_column_of_text_is_not_taken_for_dates(rhaisin):
    code = 'to_rows(#{d: ["2024-01-05", "soon"]}).head(0).schema()'
    assert rhaisin.value(code) == {"d": "string"}


def test_a_closure_that_fails_on_some_rows_leaves_the_other_types_of_no_rows(any_mode):
    code = 'to_rows(#{k: [1], s: ["a"]}).head(0).derive(|r| #{d: to_date(r.s)}).schema()'
    assert any_mode.value(code) == {"k": "i64", "s": "string", "d": "()"}


def test_a_pivot_of_no_rows_has_only_its_index(rhaisin):
    code = f'{DATA} to_rows(data).head(0).pivot(#{{index: "n", columns: "k", combine: "count"}})'
    assert rhaisin.value(code + ".columns()") == ["n"]


def test_a_plain_key_does_not_replace_a_column(rhaisin):
    code = 'to_rows(#{key: [1, 2, 3]}).group_by(|r| r.key % 2).sum("key")'
    assert rhaisin.value(code) == [{"key_": 1, "key": 4}, {"key_": 0, "key": 2}]


@pytest.mark.parametrize("receiver", ["rows", "parquet"])
def test_an_integer_fills_a_column_of_floats_as_a_float(rhaisin, receiver):
    data = "let data = (list(0..9000).map(|n| #{x: (), n: ()})) + [#{x: 0.5, n: 5}];"
    halves = ".derive(|r| #{x: r.x / 2, n: r.n / 2})[0]"
    code = f"{data} {RECEIVERS[receiver]} t.filter(|r| r.n != 7).fill_nulls(1){halves}"
    assert rhaisin.value(code) == {"x": 0.5, "n": 0}


DAY, CLOCK, SPACED = "2024-01-01", "2024-01-01T10:00:00", "2024-01-01 10:00:00"
UTC, OSLO = "2024-01-01T10:00:00Z", "2024-01-01T11:00:00+01:00"


@pytest.mark.parametrize(
    ("left", "right", "how", "found"),
    [
        ([DAY], [CLOCK], "inner", None),
        ([CLOCK], [UTC], "left", None),
        ([UTC], [OSLO], "anti", None),
        ([CLOCK], [SPACED], "asof", None),
        ([CLOCK], [OSLO], "asof", None),
        ([CLOCK], [DAY], "asof", [0]),
        ([UTC], [OSLO], "asof", [0]),
        ([UTC, OSLO], [OSLO], "left", [None, 0]),
        ([DAY, "soon"], [CLOCK, "soon"], "inner", [1]),
    ],
)
def test_a_join_refuses_times_that_are_spelt_differently(any_mode, left, right, how, found):
    code = f"""let u = to_rows(#{{t: {literal(right)}, n: list(0..{len(right)})}});
        to_rows(#{{t: {literal(left)}}}).filter(|r| r.t != "").join(u, "t", "{how}").column("n")"""
    if found is None:
        assert "spell their times differently" in any_mode.error(code.replace('.column("n")', ""))
    else:
        assert any_mode.value(code) == found
