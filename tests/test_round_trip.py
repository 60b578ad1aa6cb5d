"""What is written is read back with the same rows, and the same types where a format has them."""

import csv
import json
import math
import os
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(int(os.environ.get("ROUND_TRIP_SEEDS", 3)))
TABLES = 25

# Each could mislead a reader that guesses the layout.
PARTS = [
    *"ab|;,\t \n\"'\\#:=é😀[{<",
    "\r\n",
    "NA",
    "null",
    "sep=",
    "Total",
    "  ",
    "_x000D_",
    "<r>",
    "</r>",
]
NAMES = [
    "a",
    "b c",
    "1",
    "2020",
    "1.5",
    "x|y",
    "p;q",
    " pad",
    'q"',
    "# n",
    "NA",
    "é",
    "[n]",
    "sep=x",
]
FLOATS = [
    0.0,
    1.0,
    -2.5,
    1.234,
    1e-7,
    1e15,
    1e300,
    5e-324,
    0.1 + 0.2,
    math.inf,
    -math.inf,
    math.nan,
]
INTEGERS = [0, 1, -7, 1999, 10**12, 2**53 + 1, -(2**63) + 1, 2**63 - 1]
TIMES = {
    "date": ["2024-02-29", "1899-12-31", "9999-12-31", "1970-01-01"],
    "datetime": ["2024-01-31T00:00:00", "1969-12-31T23:59:59.5", "2024-01-31T10:00:00.000001"],
    "utc": ["2024-01-31T10:00:05Z", "2024-01-31T10:00:05.25Z", "9999-12-31T23:59:59Z"],
    "offsets": ["2024-01-31T10:00:00+01:00", "2024-07-31T10:00:00+02:00"],
}


def source(value):
    match value:
        case None:
            return "()"
        case float() if not math.isfinite(value):
            return {"inf": "INF", "-inf": "-INF", "nan": "(INF - INF)"}[str(value)]
        case list():
            return f"[{', '.join(map(source, value))}]"
        case dict():
            return "#{" + ", ".join(f"{source(k)}: {source(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def table(draw, ending, width=None):
    width = width or draw.choice([1, 1, 2, 3, 5])
    is_flat, is_text = ending in ("csv", "tsv", "xlsx"), ending in ("csv", "tsv")

    def text():
        return "".join(draw.choices(PARTS, k=draw.randint(1, 4)))

    kinds = [
        lambda: draw.choice(INTEGERS),
        lambda: draw.choice(FLOATS),
        lambda: draw.random() < 0.5,
        text,
        text,
        *(lambda own=own: draw.choice(own) for own in TIMES.values()),
    ]
    if ending != "xlsx" and not (is_text and width == 1):
        kinds.append(lambda: draw.choice(["", "x"]))
    if not is_text:
        kinds.append(lambda: draw.choice(["007", "12", "1.50", "true", "NaN"]))
    if ending in ("xlsx", "parquet", "arrow"):
        kinds.append(lambda: "31/01/2024")
    if not is_flat:
        kinds.append(lambda: [draw.choice([*INTEGERS, None]) for _ in range(draw.randint(0, 3))])
        kinds.append(lambda: {"p": text(), "q": [{"r": draw.choice(FLOATS)}]})
        kinds.append(
            lambda: {key: draw.randint(0, 9) for key in draw.sample("uvw", draw.randint(0, 3))}
        )
    columns, missing = (
        {name: draw.choice(kinds) for name in draw.sample(NAMES, width)},
        draw.choice([0, 0.4]),
    )
    rows = [
        {name: None if draw.random() < missing else cell() for name, cell in columns.items()}
        for _ in range(draw.choice([1, 2, 3, 12]))
    ]
    # CSV has no other way to tell a row of empty text from one of `()`.
    return [row for row in rows if not is_text or set(row.values()) != {""}] or table(
        draw, ending, width
    )


def round_trips(rhaisin, tables, path, options="#{}", arrange="rows"):
    """For each table, how it prints before and after."""
    script = f"""fn shown(rows) {{ `${{rows.columns()}} ${{rows.schema()}} ${{list({arrange})}}` }}
        let all = [];"""
    for number, rows in enumerate(tables):
        name = source(path.format(number))
        script += f"""let t = to_rows({source(rows)}); write(t, {name}, {options});
            all.push([shown(t), try_read({name})]);"""
    reader = "fn try_read(path) { try { return shown(read(path)); } catch (e) { return `${e}`; } }"
    return rhaisin.value(f"{reader}{script}\nall")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "ending", ["csv", "tsv", "json", "jsonl", "parquet", "arrow", "arrows", "xlsx"]
)
def test_what_is_written_is_read_back(rhaisin, ending, seed):
    draw = random.Random(f"{ending} {seed}")
    tables = [table(draw, ending) for _ in range(TABLES)]
    for number, (written, read) in enumerate(round_trips(rhaisin, tables, f"{{}}.{ending}")):
        assert read == written, number
        assert len(by_a_peer(rhaisin.folder / f"{number}.{ending}")) == len(tables[number])
    if ending in ("json", "jsonl"):
        spelled = partial(json.dumps, sort_keys=True)
        assert spelled(by_a_peer(rhaisin.folder / f"0.{ending}")) == spelled(tables[0])


def by_a_peer(path):
    match path.suffix:
        case ".csv" | ".tsv":
            with path.open(newline="") as file:
                return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))[1:]
        case ".json":
            return json.loads(path.read_text())
        case ".jsonl":
            return [json.loads(line) for line in path.read_text().splitlines()]
        case ".xlsx":
            book = openpyxl.load_workbook(path)
            ((sheet, cells),) = book.defined_names["rhaisin_rows"].destinations
            return book[sheet][cells][1:]
    return arrow_table(path)


def arrow_table(path):
    if path.suffix == ".parquet":
        return pq.read_table(path)
    table = (pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream)(path).read_all()
    table.validate(full=True)
    return table


def save(table, path, **options):
    if path.suffix == ".parquet":
        return pq.write_table(table, path, row_group_size=2, **options)
    new = pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        return writer.write_table(table, max_chunksize=2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_partitions_are_read_back(rhaisin, ending, seed):
    draw, tables = random.Random(f"{ending} {seed}"), []
    keys = [
        INTEGERS,
        FLOATS[:7],
        [True, False],
        ["1", "02"],
        ["true"],
        ["1.5", "nan"],
        *TIMES.values(),
    ]
    keys += [["a/b", "..", "", " ", "%41", "é=", "__HIVE_DEFAULT_PARTITION__"]]
    for _ in range(10):
        own = [*draw.choice(keys), None]
        tables.append([{"n": n, "k": draw.choice(own)} for n in range(draw.randint(1, 9))])
    options = '#{partition_by: "k"}'
    for written, read in round_trips(
        rhaisin, tables, f"{{}}.{ending}", options, 'rows.sort_by("n")'
    ):
        assert read == written


OURS = [
    ("csv", [{"genres": "Action|Comedy"}, {"genres": "Drama|War"}, {"genres": "Horror|Sci-Fi"}]),
    ("csv", [{"a": "x"}, {"a": " "}, {"a": "y"}]),
    ("csv", [{"a": 1, "b": 2}, {"a": None, "b": None}]),
    ("csv", [{"a": None}, {"a": 1}, {"a": None}]),
    ("csv", [{"street number": "Main 5"}, {"street number": "High 7"}]),
    ("csv", [{"1": 5, "2": 6}]),
    ("json", [[1, 2]]),
    ("json", [[{"a": 1}, {"a": 2}]]),
    ("json", [[]]),
]


@pytest.mark.parametrize(("kind", "rows"), OURS)
@pytest.mark.parametrize("name", ["f.jsonl", "f"])
def test_the_first_writers_are_read_back(rhaisin, kind, rows, name):
    code = f'write_{kind}({source(rows)}, "{name}"); list(read_{kind}("{name}")).map(|row| row[1])'
    assert rhaisin.value(code) == rows


def test_a_lone_object_that_is_written_stays_one_row(rhaisin):
    rows = [{"id": 1, "items": [{"a": 1}, {"a": 2}]}]
    assert rhaisin.value(f'write_json({source(rows)}, "f.json"); list(read("f.json"))') == rows
    assert json.loads((rhaisin.folder / "f.json").read_text()) == rows[0]


NOON, FAR = datetime(2024, 7, 1, 12, 0, 5), datetime(9999, 12, 31, 23, 59, 59)
LONG = Decimal("12345678901234567890.123456789012345678")
TYPED = {
    pa.int8(): [-128, 5],
    pa.int32(): [7, 2**31 - 1],
    pa.uint8(): [255, 0],
    pa.uint32(): [2**32 - 1, 1],
    pa.uint64(): [2**64 - 1, 1],
    pa.float32(): [0.1, math.inf],
    pa.string(): ["2024-01-31", "2024-02-01"],
    pa.large_string(): ["", "x" * 20_000],
    pa.string_view(): ["a rather long text", ""],
    pa.binary(): [b"\x00\xff", b""],
    pa.binary(2): [b"ab", b"cd"],
    pa.date32(): [date(1, 1, 1), date(9999, 12, 31)],
    pa.time32("ms"): [time(1, 2, 3, 4000), time()],
    pa.time64("ns"): [time(23, 59, 59, 999_999), time()],
    pa.timestamp("s", "Asia/Kolkata"): [NOON, datetime(1850, 1, 1)],
    pa.timestamp("ms"): [NOON, FAR],
    pa.timestamp("us", "UTC"): [NOON, FAR],
    pa.timestamp("us", "Europe/Oslo"): [NOON, FAR],
    pa.timestamp("ns", "-03:30"): [1, 1_700_000_000_123_456_789],
    pa.duration("ms"): [timedelta(seconds=1.5), timedelta(days=-400)],
    pa.duration("ns"): [200 * 86_400 * 10**9 + 1, -1],
    pa.decimal128(10, 2): [Decimal("1.10"), Decimal("-99999999.99")],
    pa.decimal128(20, 0): [Decimal(10**19), Decimal(3)],
    pa.decimal128(38, 18): [LONG, Decimal("-1.5")],
    pa.decimal128(38, 10): [Decimal("123456789.5"), Decimal(0)],
    pa.decimal256(50, 18): [LONG, Decimal(1)],
    pa.dictionary(pa.int8(), pa.string()): ["b", "a"],
    pa.list_(pa.date32()): [[date(2024, 1, 31), None], []],
    pa.large_list(pa.uint64()): [[2**64 - 1, 1], [2]],
    pa.list_(pa.float32(), 2): [[1.5, 2.5], [0.0, None]],
    pa.map_(pa.string(), pa.int16()): [[("b", 1), ("a", None)], []],
    pa.map_(pa.int32(), pa.string()): [[(2, "x"), (1, "y")], []],
    pa.struct({"at": pa.timestamp("ms", "UTC"), "sum": pa.decimal128(38, 18)}): [
        {"at": NOON.replace(tzinfo=UTC), "sum": LONG},
        {"at": None, "sum": Decimal(2)},
    ],
    pa.null(): [None, None],
}


def typed(ending):
    """pyarrow's Parquet has no fixed lists that are missing."""

    def gap(kind, cells):
        return cells[0] if pa.types.is_fixed_size_list(kind) and ending == "parquet" else None

    columns = {
        str(kind): pa.array([*cells, gap(kind, cells)], kind) for kind, cells in TYPED.items()
    }
    return pa.table({"n": [2, 3, 1], **columns})


def assert_same(ours, theirs):
    assert ours.column_names == theirs.column_names
    for name in theirs.column_names:
        own, other = ours[name].combine_chunks(), theirs[name].combine_chunks()
        assert own.type == other.type
        if pa.types.is_dictionary(own.type):
            own, other = own.dictionary_decode(), other.dictionary_decode()
        assert own.equals(other), name


@pytest.mark.parametrize("ending", ["parquet", "arrow", "arrows"])
def test_types_come_back(any_mode, ending):
    path = any_mode.folder / f"in.{ending}"
    save(typed(ending), path)
    given = arrow_table(path)
    steps = {
        "": given,
        ".head(0)": given.slice(0, 0),
        '.sort_by("n")': pa.concat_tables([given.slice(2), given.slice(0, 2)]),
        '.filter(|r| r.n > 1).derive(|r| #{m: 1}).drop("m")': given.slice(0, 2),
        '.rename(#{uint8: "u"}).select("u")': pa.table({"u": given["uint8"]}),
        '.join([#{n: 3}], #{on: "n"})': given.slice(1, 1),
        ".to_table()": given,
    }
    script = (f'write(read("{path.name}"){step}, "{n}.{ending}");' for n, step in enumerate(steps))
    any_mode.run("".join(script))
    for number, expected in enumerate(steps.values()):
        assert_same(arrow_table(any_mode.folder / f"{number}.{ending}"), expected)


def test_types_come_back_through_the_first_reader_and_writer(both_modes):
    save(typed("parquet"), both_modes.folder / "in.parquet")
    both_modes.run('write_parquet(read_parquet("in.parquet"), "out.parquet");')
    given, written = (pq.read_table(both_modes.folder / f"{n}.parquet") for n in ("in", "out"))
    assert_same(written, given)


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_an_empty_file_keeps_its_types(rhaisin, ending):
    save(typed(ending).slice(0, 0), rhaisin.folder / f"in.{ending}")
    schema = rhaisin.value(f'let t = read("in.{ending}"); write(t, "out.{ending}");\nt.schema()')
    assert (schema["int8"], schema["date32[day]"], schema["large_string"]) == (
        "i64",
        "date",
        "string",
    )
    assert_same(*(arrow_table(rhaisin.folder / f"{n}.{ending}") for n in ("out", "in")))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "arrows"])
def test_an_empty_result_keeps_its_columns(rhaisin, ending):
    empty = 'to_rows([#{n: 1, day: "2024-01-31"}]).filter(|r| r.n > 1)'
    assert rhaisin.value(f'write({empty}, "f.{ending}"); read("f.{ending}").columns()') == [
        "n",
        "day",
    ]
    if ending in ("parquet", "arrows"):
        assert arrow_table(rhaisin.folder / f"f.{ending}").schema.types == [pa.int64(), pa.date32()]


def test_a_type_gives_way_to_values_that_it_cannot_hold(rhaisin):
    columns = {"u": pa.array([200], pa.uint8()), "x": pa.array([0.5], pa.float32())}
    save(
        pa.table(columns | {"d": [Decimal("1.10")], "day": [date(2024, 1, 1)]}),
        rhaisin.folder / "in.parquet",
    )
    changed = 'map(|r| #{u: r.u * 2, x: r.x / 5.0, d: r.d / 8.0, day: r.day + "?"})'
    rhaisin.run(f'write(read("in.parquet").{changed}, "out.parquet");')
    expected = [{"u": 400, "x": 0.1, "d": 1.1 / 8, "day": "2024-01-01?"}]
    assert pq.read_table(rhaisin.folder / "out.parquet").to_pylist() == expected


def test_only_write_takes_text_for_dates(rhaisin):
    rhaisin.run(
        'let t = [#{d: "2024-01-31"}]; write(t, "new.parquet"); write_parquet(t, "old.parquet");'
    )
    types = [pq.read_schema(rhaisin.folder / f"{n}.parquet").types for n in ("new", "old")]
    assert types == [[pa.date32()], [pa.string()]]


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_compressed_arrow_files_are_read(rhaisin, compression):
    save(
        pa.table({"n": range(5), "s": list("abcde")}),
        rhaisin.folder / "f.feather",
        compression=compression,
    )
    assert rhaisin.value('read("f.feather").filter(|r| r.n > 2)["s"]') == ["d", "e"]


def test_wide_decimals_keep_their_digits_when_stored_and_in_text(rhaisin):
    save(pa.table({"x": [Decimal("1.5"), LONG]}), rhaisin.folder / "in.parquet")
    rhaisin.run('read("in.parquet").to_table().save_as("t", "n");')
    rhaisin.run('write(table("t", "n"), "out.parquet"); write(table("t", "n"), "out.csv");')
    rhaisin.run('write(table("t", "n"), "out.xlsx");')
    assert openpyxl.load_workbook(rhaisin.folder / "out.xlsx").active["A3"].value == str(LONG)
    assert pq.read_table(rhaisin.folder / "out.parquet")["x"].to_pylist() == [Decimal("1.5"), LONG]
    assert (rhaisin.folder / "out.csv").read_text().split()[2] == str(LONG)


def test_the_bounds_of_text_are_those_of_pyarrow(rhaisin):
    draw = random.Random(1)
    words = [None, *("".join(draw.choices("abé😀", k=draw.randint(1, 6))) for _ in range(9000))]
    columns = {"few": draw.choices(words[:20], k=9000), "many": draw.choices(words, k=9000)}
    pq.write_table(pa.table(columns), rhaisin.folder / "in.parquet")
    rhaisin.run('write(read("in.parquet"), "out.parquet");')
    given, written = (
        pq.read_metadata(rhaisin.folder / f"{n}.parquet").row_group(0) for n in ("in", "out")
    )
    for place in range(2):
        assert written.column(place).statistics.equals(given.column(place).statistics)
