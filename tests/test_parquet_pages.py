"""Columns of numbers in each way that Parquet can lay out their pages, beside Arrow's reading."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 21_011
LAYOUTS = {
    "dictionary": {},
    "plain": {"use_dictionary": False},
    "a dictionary that overflows": {"dictionary_pagesize_limit": 2000},
    "small pages": {"data_page_size": 1, "write_batch_size": 37},
    "version 2": {"data_page_version": "2.0", "data_page_size": 3000},
    "version 2, plain": {"data_page_version": "2.0", "use_dictionary": False},
    "version 1.0 of the format": {"version": "1.0", "coerce_timestamps": "us"},
    "small row groups": {"row_group_size": 4099, "compression": "none"},
    "other encodings": {
        "use_dictionary": False,
        "column_encoding": {"wide": "DELTA_BINARY_PACKED", "x": "BYTE_STREAM_SPLIT"},
    },
}


def table(rows):
    draw = random.Random(rows)

    def column(kind, value, missing=0.0):
        return pa.array([None if draw.random() < missing else value(i) for i in range(rows)], kind)

    columns = {
        "one": column(pa.int64(), lambda i: 7),
        "none": column(pa.int64(), lambda i: 7, 1.0),
        "runs": column(pa.int32(), lambda i: i // 500 - 9 if i // 1500 % 2 else None),
        "narrow": column(pa.int32(), lambda i: draw.randint(-(2**31), 2**31 - 1), 0.001),
        "wide": column(pa.int64(), lambda i: draw.randint(-(2**63), 2**63 - 1), 0.5),
        "x": column(pa.float64(), lambda i: draw.randint(-300, 300) / 8, 0.1),
        "price": column(pa.decimal128(12, 2), lambda i: Decimal(draw.randint(-9, 999)) / 4, 0.1),
        "day": column(pa.date32(), lambda i: draw.randint(-900, 900), 0.9),
        "at": column(pa.timestamp("us"), lambda i: draw.randint(0, 10**9) * 10**6, 0.1),
        "text": column(pa.string(), lambda i: f"t{i % 11}"),
    }
    required = pa.field("id", pa.int64(), nullable=False)
    return pa.table(columns).append_column(required, column(pa.int64(), lambda i: i))


def plain(value):
    if isinstance(value, dt.date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value


def expected(path):
    columns = pq.read_table(path).to_pydict()
    return {name: [plain(value) for value in values] for name, values in columns.items()}


COLUMNS = "let all = #{}; for name in t.columns() { all[name] = t[name]; } all"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_shows(rhaisin, layout):
    path = rhaisin.folder / "t.parquet"
    pq.write_table(table(ROWS), path, store_decimal_as_integer=True, **LAYOUTS[layout])
    assert rhaisin.value(f'let t = read("t.parquet"); {COLUMNS}') == expected(path)


@pytest.mark.parametrize("layout", ["dictionary", "version 2", "a dictionary that overflows"])
def test_threads_share_one_large_row_group(rhaisin, layout):
    draw, path = random.Random(1), rhaisin.folder / "t.parquet"
    numbers = [None if draw.random() < 0.1 else draw.randint(0, 999) for _ in range(600_011)]
    pq.write_table(pa.table({"n": numbers, "i": range(len(numbers))}), path, **LAYOUTS[layout])
    weighted = sum(i * n for i, n in enumerate(numbers) if n is not None)
    assert rhaisin.value('read("t.parquet").sum(|r| r.i * r.n)', "--threads=5") == weighted


@pytest.mark.parametrize("layout", ["dictionary", "version 2", "plain"])
def test_a_damaged_page_gives_rows_or_an_error(rhaisin, layout):
    path, draw = rhaisin.folder / "t.parquet", random.Random(2)
    pq.write_table(table(60).drop(["text"]), path, compression="none", **LAYOUTS[layout])
    sound = path.read_bytes()
    pages = len(sound) - 8 - int.from_bytes(sound[-8:-4], "little")
    for number in range(300):
        damaged = bytearray(sound)
        damaged[draw.randrange(4, pages)] = draw.choice([0, 1, 0x7F, 0xFF])
        rhaisin.write(f"{number}.parquet", bytes(damaged))
    result = rhaisin.call(
        stdin="""for n in 0..300 {
            try { print(list(read(`${n}.parquet`)).len()); } catch (error) { print(error); } }"""
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "internal" not in result.stdout
    assert 0 < result.stdout.splitlines().count("60") < 300
