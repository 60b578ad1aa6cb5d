"""Spreadsheets and SQLite, against the libraries that Python has for them."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest
import xlwt

CELLS = [["item", "qty", "bought"], ["nut", 2, date(2024, 1, 31)], ["bolt", 3.5, date(2024, 2, 1)]]
ROWS = [
    {"item": "nut", "qty": 2.0, "bought": "2024-01-31"},
    {"item": "bolt", "qty": 3.5, "bought": "2024-02-01"},
]


def workbook(rhaisin, *sheets, name="f.xlsx"):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Sheet {number + 1}")
        for row in rows:
            sheet.append(row)
    book.save(rhaisin.folder / name)
    return book


LAID_OUT = {
    "clean": CELLS,
    "a title": [["Stock,\nby item"], [], *CELLS],
    "a title in the middle": [[None, "Stock"], *CELLS],
    "a margin": [["Stock"], *([None, *row] for row in CELLS)],
    "empty rows": [[], CELLS[0], [], CELLS[1], [" "], CELLS[2]],
    "an empty column": [[row[0], None, *row[1:]] for row in CELLS],
    "a footer": [*CELLS, [], ["Prices of 2024"]],
    "decimal commas in text": [CELLS[0], ["nut", "2,0", CELLS[1][2]], ["bolt", "3,5", CELLS[2][2]]],
    "a remark": [*CELLS, ["Source: the shop"]],
    "text for numbers and dates": [
        CELLS[0],
        ["nut", "2", "31.01.2024"],
        ["bolt", 3.5, "01.02.2024"],
    ],
}


@pytest.mark.parametrize("form", LAID_OUT)
def test_a_sheet_as_people_lay_it_out(rhaisin, form):
    workbook(rhaisin, LAID_OUT[form])
    assert rhaisin.rows('read("f.xlsx")')[0] == ROWS


def test_cells_keep_their_meaning(rhaisin):
    at, clock = datetime(2024, 1, 31, 10, 30), time(9, 5)
    cells = [
        ["zip", "at", "clock", "took", "ok", "x"],
        ["007", at, clock, timedelta(hours=30), True, "#DIV/0!"],
    ]
    workbook(rhaisin, [*cells, ["12", at.replace(hour=0, minute=0), None, None, False, 1.234]])
    rows, notes = rhaisin.rows('read("f.xlsx")')
    assert [[row[name] for name in cells[0]] for row in rows] == [
        ["007", "2024-01-31T10:30:00", "09:05:00", 108_000, True, None],
        ["12", "2024-01-31T00:00:00", None, None, False, 1.234],
    ]
    assert "#DIV/0! in F2" in notes


def test_sheets_are_chosen_by_name_or_number(rhaisin):
    workbook(rhaisin, [], CELLS, [["n"], [1], [2], [4], ["Total", 7]][:3])
    rows, notes = rhaisin.rows('read("f.xlsx")')
    assert rows == ROWS
    assert '"Sheet 2" of 3 sheets' in notes
    for sheet in ['"sheet 3"', "2"]:
        assert rhaisin.rows(f'read("f.xlsx", #{{sheet: {sheet}}})') == ([{"n": 1}, {"n": 2}], "")
    assert '"Sheet 1", "Sheet 2"' in rhaisin.error('read("f.xlsx", #{sheet: "Sales"})')


def test_a_total_gets_a_note_and_an_option(rhaisin):
    workbook(rhaisin, [*CELLS, ["Total", 5.5]])
    assert "`#{footer: 1}`" in rhaisin.rows('read("f.xlsx")')[1]
    assert rhaisin.rows('read("f.xlsx", #{footer: 1})') == (ROWS, "")


def test_the_older_formats(rhaisin):
    pd.DataFrame(CELLS[1:], columns=CELLS[0]).to_excel(rhaisin.folder / "f.ods", index=False)
    book = xlwt.Workbook()
    sheet, day = book.add_sheet("s"), xlwt.easyxf(num_format_str="DD.MM.YYYY")
    for row, cells in enumerate(CELLS):
        for place, cell in enumerate(cells):
            sheet.write(row, place, cell, *([day] if isinstance(cell, date) else []))
    book.save(rhaisin.folder / "f.xls")
    workbook(rhaisin, CELLS, name="misnamed.xls")
    for name in ["f.ods", "f.xls", "misnamed.xls"]:
        assert rhaisin.rows(f'read("{name}")') == (ROWS, "")
    assert "not written" in rhaisin.error('write([1], "f.ods")')


def test_text_is_never_a_formula(rhaisin):
    row = """#{"=1+1": "=SUM(A1)", link: "https://example.org", day: "2024-01-31",
        n: 2, x: 0.5, ok: true}"""
    rhaisin.run(f'write([{row}], "f.xlsx", #{{sheet: "Ann\'s"}});')
    header, cells = openpyxl.load_workbook(rhaisin.folder / "f.xlsx")["Ann's"].rows
    assert header[0].data_type == "s"
    assert [(cell.data_type, cell.value) for cell in cells] == [
        ("s", "=SUM(A1)"),
        ("s", "https://example.org"),
        ("d", datetime(2024, 1, 31)),
        ("n", 2),
        ("n", 0.5),
        ("b", True),
    ]
    assert cells[1].hyperlink is None


def test_rows_that_are_added_to_a_written_sheet_are_read(rhaisin):
    rhaisin.run('write([#{n: 1}], "f.xlsx");')
    book = openpyxl.load_workbook(rhaisin.folder / "f.xlsx")
    book.active.append([2])
    book.save(rhaisin.folder / "f.xlsx")
    assert rhaisin.value('read("f.xlsx")["n"]') == [1, 2]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0..1048576", "a sheet holds 1,048,575"),
        ('[#{a: pad_end("", 40000, "x")}]', 'row 0, column "a"'),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(rhaisin, rows, cause):
    assert cause in rhaisin.error(f'write({rows}, "f.xlsx")')
    assert not (rhaisin.folder / "f.xlsx").exists()


def test_a_workbook_that_expands_too_far_is_refused(rhaisin):
    workbook(rhaisin, CELLS)
    with zipfile.ZipFile(rhaisin.folder / "f.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/padding.xml", b" " * (300 << 20))
    assert "`max_size`" in rhaisin.error('read("f.xlsx")')
    assert rhaisin.rows('read("f.xlsx", #{max_size: 400_000_000})')[0] == ROWS


def test_a_cell_in_the_far_corner_costs_nothing(rhaisin):
    book = workbook(rhaisin, CELLS)
    book.active["XFD1048576"] = "stray"
    book.save(rhaisin.folder / "f.xlsx")
    assert rhaisin.rows('read("f.xlsx")')[0] == ROWS


@pytest.fixture
def database(rhaisin):
    with closing(sqlite3.connect(rhaisin.folder / "f.db")) as connection:
        connection.executescript("""
            CREATE TABLE "odd ""name"
                (n INTEGER, price DECIMAL(8, 2), ok BOOLEAN, at TEXT, bytes BLOB);
            INSERT INTO "odd ""name"
                VALUES (1, 2, 1, '2024-01-31 10:00:00', x'01'), (NULL, 2.5, 0, NULL, NULL);
            CREATE TABLE empty (a, b);
        """)
    return rhaisin.folder / "f.db"


def test_a_table_or_a_query(rhaisin, database):
    table = r'read("f.db", #{table: "odd \"name"})'
    assert rhaisin.rows(table)[0] == [
        {"n": 1, "price": 2.0, "ok": True, "at": "2024-01-31T10:00:00", "bytes": [1]},
        {"n": None, "price": 2.5, "ok": False, "at": None, "bytes": None},
    ]
    assert rhaisin.value(f"{table}.schema().price") == "f64"
    assert rhaisin.value('read("f.db", #{table: "empty"}).columns()') == ["a", "b"]
    query = (
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 10000) "
        "SELECT n, n FROM c"
    )
    assert rhaisin.value(f'read("f.db", #{{query: "{query}"}}).sum("n_2")') == 50_005_000
    assert "several tables" in rhaisin.error('read("f.db")')
    assert 'did you mean "empty"' in rhaisin.error('read("f.db", #{table: "emtpy"})')


@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE empty",
        "INSERT INTO empty VALUES (1, 2) RETURNING a",
        "VACUUM INTO 'copy.db'",
        "ATTACH 'new.db' AS new",
        "SELECT 1; DROP TABLE empty",
    ],
)
def test_a_database_is_only_read(rhaisin, database, query):
    before = database.read_bytes()
    assert "f.db" in rhaisin.error(f'read("f.db", #{{query: "{query}"}})')
    assert database.read_bytes() == before
    assert [path.name for path in rhaisin.folder.glob("*.db*")] == ["f.db"]


def test_an_endless_query_can_be_interrupted(kernel, database):
    query = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) FROM c"
    request = kernel.start(f'read("f.db", #{{query: "{query}"}})')
    while "read" not in str(kernel.receive("iopub", request)[1].get("data")):
        pass
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).reply["ename"] == "Interrupted"


def test_text_with_a_decimal_comma_leaves_numbers_as_they_are(rhaisin):
    workbook(rhaisin, [["a", "b"], ["1,5", 1.234]])
    assert rhaisin.rows('read("f.xlsx")')[0] == [{"a": 1.5, "b": 1.234}]


def test_a_damaged_database_is_refused(rhaisin, database):
    database.write_bytes(database.read_bytes().replace(b"(a, b)", b"(\xff, b)"))
    error = rhaisin.error('read("f.db", #{table: "empty"})')
    assert ("damaged" in error, "panicked" in error) == (True, False)


def test_what_the_rows_do_not_show_gets_a_note(rhaisin):
    workbook(rhaisin, [["a", "code", "twice"], [1, "1.10", "=A2*2"], [2, "12", "=A3*2"]])
    notes = rhaisin.rows('read("f.xlsx")')[1]
    assert [
        part for part in ["2 formulas such as that in C2", "text in column B"] if part not in notes
    ] == []
    assert rhaisin.value('read("f.xlsx", #{types: #{code: "string"}})["code"]') == ["1.10", "12"]
