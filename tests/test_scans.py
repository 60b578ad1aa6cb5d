"""Typed columns from files, and the scans that leave columns and row groups out."""

import datetime as dt
import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import literal
from differential import compare_all_ways, shown

ROWS = 3000
START = dt.datetime(2020, 10, 24, 12)


def typed_table():
    """Each column rises, so that its statistics can rule row groups out."""

    def column(value, kind):
        return pa.array([value(i) if i % 37 else None for i in range(ROWS)], kind)

    def instant(i):
        return (START + dt.timedelta(seconds=i * 59.5)).replace(tzinfo=dt.UTC)

    return pa.table(
        {
            "i": pa.array(range(ROWS)),
            "n": column(lambda i: i // 7 - 100, pa.int32()),
            "u": column(lambda i: 2**63 - 1500 + i, pa.uint64()),
            "x": column(lambda i: float("nan") if i == 100 else (i - 1000) / 8, pa.float64()),
            "price": column(lambda i: Decimal(i) / 100, pa.decimal128(12, 2)),
            "name": column(lambda i: f"a name that is long {i:04}", pa.string()),
            "kind": column(lambda i: "abcdé"[i // 600], pa.string()),
            "day": column(lambda i: START.date() + dt.timedelta(days=i // 9), pa.date32()),
            "utc": column(instant, pa.timestamp("ms", "UTC")),
            "oslo": column(instant, pa.timestamp("us", "Europe/Oslo")),
        }
    )


CONSTANTS = {
    "n": ["0", "-100", "328", "7.5", '"a"'],
    "u": ["9223372036854775000", '"9223372036854775900"'],
    "x": ["0", "0.0", "12.5", "-125.0", "1e-300"],
    "price": ["0.07", "15", "29.99"],
    "name": ['"a name that is long 1500"', '"b"', "3"],
    "kind": ['"c"', '"é"', '"cc"'],
    "day": ['"2021-03-01"', '"2021"', '"2021-03-01T00:00"'],
    "utc": ['"2020-10-25T04:31:40Z"', '"2020-10-25"', '"2020-10-25T04:31:40.5Z"'],
    "oslo": ['"2020-10-25T02:30"', '"2020-10-26"'],
}


def test_tests_of_typed_columns_give_the_interpreters_rows(rhaisin):
    """The interpreter reads every row group, and sees only strings and numbers."""
    pq.write_table(typed_table(), rhaisin.folder / "t.parquet", row_group_size=250)
    tests = [
        f"r.{name} {op} {constant}"
        for name, constants in CONSTANTS.items()
        for constant in constants
        for op in ["<", "<=", "==", "!=", ">=", ">"]
    ]
    tests += ['r.kind in ["b", "é"]', '5 < r.n && r.kind <= "b"', "r.kind == ()", "r.utc < r.oslo"]
    tests += ['r.name != () && r.name.ends_with("7")', "r.day != () && month(r.day) == 2"]
    count = 'reduce(|rs| #{n: rs.len(), s: rs.sum("i")}, [])'
    cases = [shown(f'list(Graph("t").filter(|r| {t}).{count}.run("t.parquet"))') for t in tests]
    compare_all_ways(rhaisin, "", cases)


def damage(path, group, column):
    chunk = pq.ParquetFile(path).metadata.row_group(group).column(column)
    start, content = chunk.dictionary_page_offset or chunk.data_page_offset, path.read_bytes()
    path.write_bytes(content[:start] + b"\xff" * 40 + content[start + 40 :])


def test_columns_and_row_groups_that_are_not_needed_are_not_decoded(rhaisin):
    path = rhaisin.folder / "t.parquet"
    pq.write_table(typed_table().select(["i", "day", "name"]), path, row_group_size=1000)
    damage(path, 0, 0)
    damage(path, 2, 2)
    graph = 'Graph("t").filter(|r| r.day >= "2021-06-20").map(|r| #{i: r.i})'
    expected = [{"i": i} for i in range(239 * 9, ROWS) if i % 37]
    assert rhaisin.value(f'{graph}.run("t.parquet")') == expected
    plan = rhaisin.value(f"explain({graph})").splitlines()
    assert plan[0].endswith('reads only "day", "i"; may skip row groups by "day"')
    assert "damaged" in rhaisin.error('Graph("t").map(|r| #{i: r.i}).run("t.parquet")')


def test_what_is_left_out_changes_no_name_and_no_message(anywhere):
    for name, other in [("a", "x"), ("b", "y")]:
        table = pa.table(
            {"id": [1, 2], "v": [10, 0], "shared": [other] * 2, "only_" + name: [1, 2]}
        )
        pq.write_table(table, anywhere.folder / f"{name}.parquet")
    join, inputs = 'Graph("a").join("b", "id")', '#{a: "a.parquet", b: "b.parquet"}'
    picked = f"{join}.map(|r| #{{s: r.shared_right, v: r.v_left}}).run({inputs})"
    assert anywhere.value(picked) == [{"s": "y", "v": 10}, {"s": "y", "v": 0}]
    error = anywhere.error('Graph("a").map(|r| #{q: 1 / r.v, w: r.sharde}).run("a.parquet")')
    assert '#{id: 2, v: 0, shared: "x", only_a: 2}' in error
    assert "did you mean `shared`" in error


def test_times_with_fractions_sort_in_the_order_of_time(anywhere):
    start = dt.datetime(2020, 1, 1, 0, 0, 5, tzinfo=dt.UTC)
    times = [start + dt.timedelta(seconds=s) for s in (0.5, 0, 0.25)]
    pq.write_table(pa.table({"t": times}), anywhere.folder / "t.parquet")
    rising = [f"2020-01-01T00:00:05{fraction}Z" for fraction in ("", ".25", ".5")]
    assert anywhere.value("""let run = |graph| list(graph.run("t.parquet")).map(|r| r.t);
        let ends = Graph("t").reduce(|rs| [#{t: rs.min("t")}, #{t: rs.max("t")}], []);
        [Graph("t").sort("t"), Graph("t").top(1, "t"), ends].map(run)""") == [
        rising,
        rising[2:],
        rising[::2],
    ]


LINES = 260_000


@pytest.mark.parametrize(
    ("last", "convert"), [("7", int), ("7.5", float), ("seven", str)], ids=["int", "float", "text"]
)
@pytest.mark.parametrize("steps", ['top(1, "i")', "limit(1)"])
def test_a_csv_that_streams_has_the_types_of_the_whole_file(rhaisin, last, convert, steps):
    lines = "".join(f"{i},{i % 9},some padding\n" for i in range(LINES))
    rhaisin.write("t.csv", f"i,v,pad\n{lines}{LINES},{last},x\n")
    code = f'Graph("t").{steps}.map(|r| #{{v: r.v}}).run("t.csv", #{{output: "out.json"}});'
    rhaisin.run(code)
    expected = convert(last if "top" in steps else "0")
    assert (rhaisin.folder / "out.json").read_text() == f'{{"v":{json.dumps(expected)}}}\n'


def test_a_csv_input_is_not_held(rhaisin):
    """The data folder cannot be made, so rows that do not fit in memory are an error."""
    rhaisin.write("t.csv", "i,k\n" + "".join(f"{i},key number {i % 3}\n" for i in range(LINES)))
    rhaisin.env["RHAISIN_DATA_DIR"] = str(rhaisin.folder / "t.csv/data")
    code = 'Graph("t").reduce(|rs| #{s: rs.sum("i")}, "k").run("t.csv")'
    expected = [{"s": sum(range(start, LINES, 3))} for start in range(3)]
    assert rhaisin.value(code, "--memory=200KB") == expected
    assert "cannot spill" in rhaisin.error('read_csv("t.csv")', "--memory=200KB")


def test_a_column_that_is_not_read_still_tells_the_decimal_sign(anywhere):
    anywhere.write("t.csv", "price;weight\n1,234;0,5\n2,000;12,25\n")
    code = 'Graph("t").map(|r| #{p: r.price}).run("t.csv")'
    assert anywhere.value(code) == [{"p": 1.234}, {"p": 2.0}]


@pytest.mark.parametrize("memory", ["1GB", "1KB"])
def test_typed_columns_survive_spilling_saving_and_indexing(rhaisin, memory):
    pq.write_table(typed_table().drop(["x"]), rhaisin.folder / "t.parquet")
    places = random.Random(1).sample(range(ROWS), 200)
    found = rhaisin.value(
        f"""let rows = read_parquet("t.parquet").save_as("t", "n").collect();
        {literal(places)}.map(|i| rows[i][1]).map(|r| [r.i, r.price, r.name, r.kind, r.day])""",
        f"--memory={memory}",
    )
    rows = typed_table().take(places).to_pylist()
    assert found == [
        [r["i"], r["price"] and float(r["price"]), r["name"], r["kind"], r["day"] and str(r["day"])]
        for r in rows
    ]
