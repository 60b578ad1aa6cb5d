"""CSV and JSON as people save them: the right rows, or a message that names the remedy."""

import csv
import io
import json
import re

import pandas as pd
import pytest

NUTS = [{"item": "nut", "qty": 2}, {"item": "bolt", "qty": 3}]


def column(name, *cells):
    return [{name: cell} for cell in cells]


# The text, its rows, and what the note has.
FOUND = {
    "one column with semicolons": (
        "Tags\na; b\nc\nd; e\n",
        column("Tags", "a; b", "c", "d; e"),
        "",
    ),
    "one column with bars": (
        "genre\nPop|Rock\nJazz|Soul\n",
        column("genre", "Pop|Rock", "Jazz|Soul"),
        "",
    ),
    "one column of pairs": ("Range\n1;2\n3;4\n", column("Range", "1;2", "3;4"), ""),
    "one column with spaces": (
        "full name\nAnn Lee\nBo Ek\n",
        column("full name", "Ann Lee", "Bo Ek"),
        "",
    ),
    "a title above text": (
        "Our staff\nname;city\nAnn;Oslo\nBo;Rome\n",
        [{"name": "Ann", "city": "Oslo"}, {"name": "Bo", "city": "Rome"}],
        "`skip`",
    ),
    "blank lines in one column": (
        "x\n\n1\n2\n\n3\n\n\n",
        column("x", None, 1, 2, None, 3),
        "2 blank lines",
    ),
    "one column, double-spaced": ("x\r\r\n1\r\r\n3\r\r\n", column("x", 1, 3), ""),
    "aligned": ("item   qty\nnut      2\nbolt     3\n", NUTS, "`aligned`"),
    "aligned, with a title and a rule": (
        "Stock of the day\n\nitem  qty\n----  ---\nnut     2\nbolt    3\n",
        NUTS,
        "`skip`",
    ),
    "single spaces": (
        "Phone number\n555 1234\n555 9876\n",
        column("Phone number", "555 1234", "555 9876"),
        "`#{aligned: true}`",
    ),
    "a frame as pandas prints it": (
        "       city  pop\n0  New York  8.3\n1      Oslo  0.7\n",
        [
            {"column_1": 0, "city": "New York", "pop": 8.3},
            {"column_1": 1, "city": "Oslo", "pop": 0.7},
        ],
        "`aligned`",
    ),
    "psql": (" item | qty\n------+-----\n nut  |   2\n bolt |   3\n(2 rows)\n", NUTS, "`footer`"),
    "spaces before quotes": ('item, qty\n"nut", 2\n"bolt", "3"\n', NUTS, ""),
    "a last delimiter below the header": (
        "a,b\nx,y,\nz,w,\n",
        [{"a": "x", "b": "y"}, {"a": "z", "b": "w"}],
        "",
    ),
    "R's table with commas": (
        "a,b\nr1,x,y\nr2,z,w\n",
        [{"column_1": "r1", "a": "x", "b": "y"}, {"column_1": "r2", "a": "z", "b": "w"}],
        "column_1",
    ),
    "one column of addresses": (
        "number street\n12 Main\n7 High\n",
        column("number street", "12 Main", "7 High"),
        "",
    ),
    "a title above quotes": (
        'stock\nitem;kind\nnut;"a;b"\n',
        [{"item": "nut", "kind": "a;b"}],
        "`skip`",
    ),
    "fixed widths": (
        "city name    rain  days\nNew York     1200\n"
        "Los Angeles   380    36\nOslo                113\n",
        [
            {"city name": "New York", "rain": 1200, "days": None},
            {"city name": "Los Angeles", "rain": 380, "days": 36},
            {"city name": "Oslo", "rain": None, "days": 113},
        ],
        "`aligned`",
    ),
    "R's table": (
        '"item" "qty"\n"1" "nut" 2\n"2" "bolt" 3\n',
        [{"column_1": n + 1} | row for n, row in enumerate(NUTS)],
        "column_1",
    ),
    "R's table with tabs": (
        "item\tqty\na\tnut\t2\nb\tbolt\t3\n",
        [{"column_1": n} | row for n, row in zip("ab", NUTS, strict=True)],
        "column_1",
    ),
    "a footer": ("item,qty\nnut,2\nbolt,3\n(2 rows)\n", NUTS, '"(2 rows)"; `footer`'),
    "a footer with delimiters": (
        "item;qty\nnut;2\nbolt;3\n\nSource: shop; 2024\nAll rights reserved\n",
        NUTS,
        "2 lines",
    ),
    "a total": (
        "item,qty\nnut,2\nbolt,3\nTotal,5\n",
        [*NUTS, {"item": "Total", "qty": 5}],
        "`#{footer: 1}`",
    ),
    "a total without a label": (
        "item,qty\nnut,2\nbolt,3\n,5\n",
        [*NUTS, {"item": None, "qty": 5}],
        "`#{footer: 1}`",
    ),
    "a sum by chance": (
        "item,qty\nnut,2\nbolt,3\nnail,5\n",
        [*NUTS, {"item": "nail", "qty": 5}],
        "",
    ),
    "an inch mark": (
        'item,qty\n5" nail,2\n"C:\\",3\n',
        [{"item": '5" nail', "qty": 2}, {"item": "C:\\", "qty": 3}],
        "",
    ),
    "quotes everywhere": ('"item","qty"\n"nut","2"\n"",""\n"bolt","3"\n', NUTS, "1 empty row"),
    "letters that start a signature": ("BMI,MZ\n1,2\n", [{"BMI": 1, "MZ": 2}], ""),
}


@pytest.mark.parametrize("reader", ["read", "read_csv"])
@pytest.mark.parametrize("form", FOUND)
def test_layouts_are_found(rhaisin, form, reader):
    text, expected, note = FOUND[form]
    rhaisin.write("f.csv", text)
    rows, notes = rhaisin.rows(f'{reader}("f.csv")')
    assert rows == expected
    assert note in notes if note else notes == ""


# The text, the message's option, and the rows that it gives.
SETTLED = {
    "a short row": ("a,b,c\n1,2,3\n4,5\n7,8,9\n", "ragged", [[1, 2, 3], [4, 5, None], [7, 8, 9]]),
    "a file cut short": ("a,b\n1,2\n3", "ragged", [[1, 2], [3, None]]),
    "a long row": ("a,b\n1,2\n3,4,5\n6,7\n", "ragged", [[1, 2, None], [3, 4, 5], [6, 7, None]]),
    "escaped quotes": ('a,b\n1,"say \\"hi\\" now"\n', "escape", [[1, 'say "hi" now']]),
    "an escaped last quote": ('a,b\n1,"5\\""\n2,"C:\\\\"\n', "escape", [[1, '5"'], [2, "C:\\"]]),
    "an escape that never closes": ('a,b\n1,"5\\""\n', "escape", [[1, '5"']]),
    "an escaped delimiter": (
        "a,b\n1,x\\,y\n2,C:\\temp\n3,z\n",
        "escape",
        [[1, "x,y"], [2, "C:\\temp"], [3, "z"]],
    ),
    "money": ('a\n"$1,200.50"\n(€3)\n7.5%\n', "types", [[1200.5], [-3.0], [0.075]]),
    "money with a decimal comma": (
        "a;b\n1.200 €;x\n3,50 €;y\n",
        "types",
        [[1200.0, "x"], [3.5, "y"]],
    ),
    "ambiguous dates": (
        "a,b\n01/02/2024 10:30,1\n03/02/2024,2\n",
        "types",
        [["2024-02-01T10:30:00", 1], ["2024-02-03", 2]],
    ),
    "a last minus": ("a\n8.5-\n3\n", "types", [[-8.5], [3.0]]),
    "numbers for dates": ("OrderDate\n45322\n45323\n", "types", [["2024-01-31"], ["2024-02-01"]]),
    "a total": ("a,b\nx,2\ny,3\nSum,5\n", "footer", [["x", 2], ["y", 3]]),
}


@pytest.mark.parametrize("reader", ["read", "read_csv"])
@pytest.mark.parametrize("form", SETTLED)
def test_the_option_that_a_message_gives_settles_it(rhaisin, form, reader):
    text, option, expected = SETTLED[form]
    rhaisin.write("f.csv", text)
    options = re.search(f"`(#{{{option}:.*?}})`", rhaisin.call("-e", f'{reader}("f.csv");').stderr)[
        1
    ]
    rows, notes = rhaisin.rows(f'{reader}("f.csv", {options})')
    assert ([list(row.values()) for row in rows], notes) == (expected, "")


@pytest.mark.parametrize("escapes", [False, True])
def test_quotes_and_a_footer_in_a_file_of_many_chunks(rhaisin, escapes):
    texts = [f'line {n}\n"with" a, b\\' * (n % 3 + 1) for n in range(60_000)]
    text, dialect = io.StringIO(), {"escapechar": "\\", "doublequote": False} if escapes else {}
    csv.writer(text, **dialect).writerows([["n", "text"], *enumerate(texts)])
    rhaisin.write("f.csv", text.getvalue() + "\nSource: a test\n")
    options = r'#{escape: "\\"}' if escapes else "#{}"
    assert rhaisin.value(f'read("f.csv", {options})["text"]') == texts


def test_a_long_row_far_down_adds_its_column(rhaisin):
    rhaisin.write("f.csv", "a,b\n" + "1,2\n" * 400_000 + "1,2,x\n")
    code = 'let t = read("f.csv", #{ragged: true}); [t[0], t[-1].column_3]'
    assert rhaisin.value(code) == [{"a": 1, "b": 2, "column_3": None}, "x"]


SPELLINGS = ["%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d-%b-%Y", '"%B %d, %Y"', "%Y-%m-%d"]


@pytest.mark.parametrize("clock", ["", " %H:%M"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_in_any_one_spelling_are_dates(rhaisin, spelling, clock):
    times = pd.to_datetime(["2024-02-01 09:30", "2023-12-25 18:00"])
    spelling = spelling[:-1] + clock + '"' if spelling.endswith('"') else spelling + clock
    cells = list(times.strftime(spelling))
    rhaisin.write("f.csv", f"day,n\n{cells[0]},1\n,2\n{cells[1]},4\n")
    rhaisin.write(
        "f.json", json.dumps(column("day", cells[0].strip('"'), None, cells[1].strip('"')))
    )
    first, last = times.strftime("%Y-%m-%dT%H:%M:%S" if clock else "%Y-%m-%d")
    for name in ["f.csv", "f.json"]:
        assert rhaisin.rows(f'read("{name}").select("day")') == (
            column("day", first, None, last),
            "",
        )
    rows, notes = rhaisin.rows('read_csv("f.csv")')
    assert rows[0]["day"] == cells[0].strip('"')
    assert ("sort wrongly" in notes) == (not spelling.startswith("%Y-"))


@pytest.mark.parametrize(
    ("last", "first"),
    [("01/13/2024", "2024-01-02"), ("13/01/2024", "2024-02-01"), ("soon", "01/02/2024")],
)
def test_the_last_date_of_a_file_decides_for_the_first(anywhere, last, first):
    anywhere.write("parts/1.csv", "day\n" + "01/02/2024\n" * 100_000)
    anywhere.write("parts/2.csv", f"day\n{last}\n")
    assert anywhere.value('read("parts")[0].day') == first


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["01/02/2024", "03/02/2024"], None, '"2024-02-01" or "2024-01-02"'),
        (["31.01.2024", "01.02.2024", "unknown"], None, '"unknown" is no date'),
        (["1/31/24", "12/1/99"], ["2024-01-31", "1999-12-01"], "two digits"),
        (["1.5", '"2,5"'], ["1.5", "2,5"], "with a decimal comma"),
        (["1.2.10", "1.3.11"], None, ""),
        (["x", "NA", "Na", "null"], ["x", None, "Na", None], '2 cells such as "null"'),
    ],
)
def test_a_doubtful_column_gets_a_note(rhaisin, cells, expected, note):
    rhaisin.write("f.csv", "\n".join(["a", *cells]))
    rows, notes = rhaisin.rows('read("f.csv")')
    assert rows == column("a", *(expected or cells))
    assert note in notes if note else notes == ""


def test_marks_in_text_can_be_kept(rhaisin):
    rhaisin.write("f.csv", "land\nNO\nNA\n")
    kept = column("land", "NO", "NA")
    assert rhaisin.rows('read("f.csv", #{nulls: []})') == (kept, "")
    rows, notes = rhaisin.rows('read_csv("f.csv")')
    assert rows == kept
    assert '`#{nulls: ["NA"]}`' in notes


@pytest.mark.parametrize(
    ("cells", "kind", "parts"),
    [
        ("01/02/2024", "date", ["could be", "%m/%d/%Y"]),
        ("2024-01-31\nsoon", "date", ['"soon"', "nulls"]),
        ("31/01/2024\n01/31/2024", "%d/%m/%Y", ['"01/31/2024"', "%d/%m/%Y"]),
        ("$5\nfree", "number", ['"free"', "nulls"]),
        ("$5", "float", ['"number"']),
    ],
)
def test_a_cell_that_is_not_of_its_type_is_named(rhaisin, cells, kind, parts):
    rhaisin.write("f.csv", f"a\n{cells}\n")
    error = rhaisin.error(f'read("f.csv", #{{types: #{{a: "{kind}"}}}})')
    assert [part for part in parts if part not in error] == []


def test_formulas_get_a_note_or_an_escape(both_modes):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", " =1", "a=b"]
    rows = f'{json.dumps(cells)}.map(|cell| #{{"=a": cell, n: -1}})'
    assert "escape_formulas" in both_modes.error(f'write({rows}, "f.csv"); throw 1')
    assert "note" not in both_modes.error(
        'write_csv([#{a: "-", b: "+47 1234", c: -1}], "g.csv"); throw 1'
    )
    both_modes.run(f'write_csv({rows}, "f.csv", #{{escape_formulas: true}});')
    written = list(csv.reader((both_modes.folder / "f.csv").open()))
    assert written == [["'=a", "n"], *([f"'{cell}", "-1"] for cell in cells[:-1]), ["a=b", "-1"]]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_as_pandas_writes_it(rhaisin, orient, indent):
    options = {"index": False} if orient == "table" else {}
    pd.DataFrame(NUTS).to_json(rhaisin.folder / "f.json", orient=orient, indent=indent, **options)
    rows, notes = rhaisin.rows('read("f.json")')
    assert (rows, "note" in notes) == (NUTS, orient != "records")


def test_the_labels_of_a_frame_become_a_column(rhaisin):
    pd.DataFrame(NUTS, index=["p", "q"]).to_json(rhaisin.folder / "f.json")
    assert rhaisin.value('read("f.json")["index"]') == ["p", "q"]


def test_wrapped_rows(rhaisin):
    many = [{"n": n, "text": f'"[{n},'} for n in range(80_000)]
    rhaisin.write("one.json", json.dumps({"ok": True, "data": {"tags": ["a"], "items": many}}))
    assert rhaisin.rows('read("one.json")')[0] == many
    rhaisin.write("two.json", json.dumps({"nuts": NUTS, "pages": [{"n": 1}], "none": []}))
    assert '"nuts", "pages"' in rhaisin.error('read("two.json")')
    assert rhaisin.rows('read_json("two.json", #{field: "nuts"})') == (NUTS, "")
    assert rhaisin.value(
        '[read_json("two.json").count(), read("two.json", #{field: "none"}).len()]'
    ) == [1, 0]
    assert 'rows in "nuts"' in rhaisin.error('read("two.json", #{field: "nut"})')


@pytest.mark.parametrize("reader", ["read", "read_json"])
@pytest.mark.parametrize("form", ["lines", "array", "values"])
def test_json_as_python_writes_it(rhaisin, reader, form):
    rows = [
        {"x": x, "s": s} for x, s in [("nan", "\ud83d"), ("inf", "a\ude00😀"), ("-inf", "\\ud83d")]
    ]
    rows = [row | {"x": float(row["x"])} for row in rows]
    each = [json.dumps(row, indent=1 if form == "values" else None) for row in rows]
    rhaisin.write("f.json", json.dumps(rows) if form == "array" else "\n".join(each))
    read, notes = rhaisin.rows(f'to_rows({reader}("f.json")).map(|r| #{{x: `${{r.x}}`, s: r.s}})')
    assert read == [
        {"x": "NaN", "s": "\ufffd"},
        {"x": "inf", "s": "a\ufffd😀"},
        {"x": "-inf", "s": "\\ud83d"},
    ]
    assert "surrogate" in notes


def test_only_read_fills_the_gaps_of_json(rhaisin):
    rhaisin.write("f.jsonl", '{"a": 1}\n{"b": 2, "a": 3, "a": 4}\n{"a": 18446744073709551615}\n')
    long = {"a": "18446744073709551615"}
    assert rhaisin.value('list(read_json("f.jsonl")).map(|row| row[1])') == [
        {"a": 1},
        {"a": 4, "b": 2},
        long,
    ]
    rows, notes = rhaisin.rows('read("f.jsonl")')
    assert rows == [{"a": 1, "b": None}, {"a": 4, "b": 2}, long | {"b": None}]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('[{"a": 1},\n {"a": 2},\n]', "line 3, column 1"),
        ('[{"a": 1},\n {"a": 2}', "line 2, column 10"),
        ('[{"a": 1}] x', "line 1"),
        ('{"a": 1,\n "b" 2}', "line 2, column 6"),
        ("[" * 500, "recursion limit"),
    ],
)
def test_broken_json_names_the_place(rhaisin, text, place):
    rhaisin.write("f.json", text)
    assert place in rhaisin.error('read("f.json")')


def test_single_spaces_separate_cells_in_a_text_file(rhaisin):
    rhaisin.write("f.txt", "item qty\nnut 2\nbolt 3\n")
    assert rhaisin.rows('read("f.txt")')[0] == NUTS


def test_a_header_may_be_longer_than_the_sample(rhaisin):
    row = {f"a rather long name of the column {n}": n for n in range(9000)}
    rhaisin.write("f.csv", ",".join(row) + "\n" + ",".join(map(str, row.values())))
    assert rhaisin.rows('read("f.csv")')[0] == [row]


def test_an_empty_page_has_no_rows(rhaisin):
    rhaisin.write("f.json", '{"count": 0, "results": []}')
    assert rhaisin.rows('read("f.json")')[0] == []
