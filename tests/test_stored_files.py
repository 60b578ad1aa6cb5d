"""Tables and graphs that are old, newer or damaged."""

import random
import shutil
import struct

import pytest
from conftest import ROOT
from fixtures.format_2 import typed_rows

FORMAT_1 = ROOT / "tests/fixtures/format-1"
FORMAT_2 = ROOT / "tests/fixtures/format-2"
OPEN = 'let t = table("t", "n");'
PAGE = 4096


def test_tables_of_format_1_open(rhaisin):
    shutil.copytree(FORMAT_1 / "tables", rhaisin.folder / "data/tables")
    assert rhaisin.value("tables().map(|t| [t.name, t.partitions, t.rows])") == [
        ["floats", 1, 3],
        ["mixed", 3, 8],
        ["records", 2, 5000],
    ]
    records = [
        [n, {"n": n % 100 if n % 7 else None, "inner": {"flag": n % 2}}] for n in range(5000)
    ]
    assert rhaisin.value('list(table("records", "fixture"))') == records
    assert rhaisin.value('list(table("floats", "fixture"))') == [[0, 0.25], [1, None], [2, -1.5]]
    rhaisin.run("""let t = table("mixed", "fixture");
        let keys = [(), true, -2, 0.5, "é", blob(2, 7), [1, "a"], #{k: 1}];
        assert_eq(list(t), keys.map(|key, index| [key, [key, index, 'c', false]]));
        for (key, index) in keys { assert_eq(t.delete(key)[1], index); }""")


@pytest.mark.parametrize("memory", ["1GB", "1KB"])
def test_a_table_of_format_1_takes_rows_of_format_2(rhaisin, memory):
    shutil.copytree(FORMAT_1 / "tables", rhaisin.folder / "data/tables")
    rhaisin.run('table("records", "fixture").put(5000, #{n: "text", inner: true});')
    code = 'let t = table("records", "fixture"); [t.count(), t.get(1), t.get(5000)]'
    expected = [5001, {"n": 1, "inner": {"flag": 1}}, {"n": "text", "inner": True}]
    assert rhaisin.value(code, f"--memory={memory}") == expected


def test_a_table_of_format_2_opens(rhaisin):
    shutil.copytree(FORMAT_2 / "tables", rhaisin.folder / "data/tables")
    assert rhaisin.value('list(table("typed", "fixture"))') == typed_rows()


def test_a_graph_of_format_2_opens(rhaisin):
    found = rhaisin.value(f"""let g = load_from("{FORMAT_2}/people.graph");
        ["v.id", "v:person.name", "v:person.adult", "e.dst"].map(|name| g.to_numpy(name))""")
    assert found == [["a", "b"], ["Ada", "Bo"], [True, False], ["b"]]


def test_a_graph_of_format_1_opens(rhaisin):
    columns = ["v.id", "v.data", "v:person.name", "v:film.year", "e.src", "e.dst", "e:likes.weight"]
    assert rhaisin.value(f"""let g = load_from("{FORMAT_1}/people.graph");
        [{", ".join(f'g.to_numpy("{name}")' for name in columns)}]""") == [
        [1, 2, "x"],
        [0.5, 1.0, 0.5],
        ["Ada", "Bo"],
        [1999],
        [1, 2],
        [2, "x"],
        [4.0],
    ]


@pytest.fixture
def table_file(rhaisin):
    """Has two levels of pages, values on pages of their own, and free pages."""
    rhaisin.run("""
        fn row(n) { let s = ""; s.pad(if n % 9 == 0 { 9000 } else { 700 }, `${n}`); s }
        let t = parallelize(0..60).map_values(row).save_as("t", "n");
        for n in 0..60 { t.put(row(n).sub_string(0, 400), n); t.put(n, row(n)); }
        t.put(1, t.get(1));""")
    (path,) = rhaisin.folder.glob("data/tables/n/t/*.mdb")
    return path


USE = f"""{OPEN} print([t.count(), t.get(0), t.get(59), list(t)]);
    t.put(9, t.get(9)); t.save_as("t", "n"); print(list(t));"""


def damaged(original, rng):
    ends = [0, 1, 100, PAGE, 2 * PAGE, *(rng.randrange(len(original)) for _ in range(25))]
    yield from (original[:end] for end in [*ends, len(original) - PAGE, len(original) - 1])
    for _ in range(40):
        start, length = rng.randrange(0, len(original), PAGE), rng.choice([1, 16, PAGE])
        start += rng.randrange(32) * (length == 1)
        junk = rng.choice([bytes(length), rng.randbytes(length)])
        yield original[:start] + junk + original[start + length :]


def test_a_damaged_table_gives_its_rows_or_an_error_that_names_it(rhaisin, table_file):
    original, refused = table_file.read_bytes(), 0
    expected = rhaisin.run(USE)
    for content in damaged(original, random.Random(7)):
        table_file.write_bytes(content)
        result = rhaisin.call("-e", USE)
        assert expected.startswith(result.stdout)
        if result.returncode:
            assert (result.returncode, result.stderr[:18]) == (1, "error: table n/t: ")
            assert result.stdout or table_file.read_bytes() == content
            refused += 1
    assert refused > 40


@pytest.mark.parametrize("length", [0, PAGE, 2 * PAGE, 9 * PAGE])
def test_a_table_cut_short_under_a_kernel(kernel, table_file, length):
    original = table_file.read_bytes()
    kernel.run(f"{OPEN} let rows = t.collect();")
    with table_file.open("r+b") as file:
        file.truncate(length)
        for code in [
            "t.get(59)",
            "list(rows)",
            "t.put(0, 0)",
            'parallelize([1]).save_as("t", "n")',
        ]:
            assert kernel.run(code).error == "table n/t: its file is cut short"
        file.write(original)
    assert kernel.run("t.count() == rows.len()").result == "true"


def test_a_damaged_table_hides_no_other_and_can_be_removed(rhaisin, table_file):
    table_file.write_bytes(b"not a table" * 1000)
    result = rhaisin.call("-e", 'table("u", "n"); print(tables().map(|t| t.name));')
    assert (result.stdout, "n/t" in result.stderr) == ('["u"]\n', True)
    assert "cleanup(" in rhaisin.error(OPEN)
    assert rhaisin.value(f'cleanup("t", "n", #{{persistent: true}}); {OPEN} t.count()') == 0


def test_a_table_of_a_newer_format_is_refused_and_left_alone(rhaisin):
    rhaisin.run('parallelize([1]).save_as("t", "n");')
    (path,) = rhaisin.folder.glob("data/tables/n/t/*.mdb")
    newer = path.read_bytes().replace(b"m" + struct.pack("<I", 2), b"m" + struct.pack("<I", 3))
    path.write_bytes(newer)
    for code in [OPEN, 'parallelize([2]).save_as("t", "n")']:
        assert "table n/t: it has format version 3" in rhaisin.error(code)
    assert path.read_bytes() == newer


def test_a_damaged_or_newer_graph_gives_an_error_that_names_it(rhaisin):
    original = (FORMAT_1 / "people.graph").read_bytes()
    contents = [original[:end] for end in range(len(original))]
    contents += [
        original[:at] + bytes([original[at] ^ 4]) + original[at + 1 :]
        for at in range(len(original))
    ]
    for number, content in enumerate(contents):
        rhaisin.write(f"{number}.graph", content)
    errors = rhaisin.value(f"""let errors = [];
        for n in 0..{len(contents)} {{
            try {{ load_from(`${{n}}.graph`); errors.push("loaded"); }}
            catch (e) {{ errors.push(e); }}
        }}
        errors""")
    assert [e for n, e in enumerate(errors) if not e.startswith(f"{n}.graph: ")] == []
    assert "format version 5" in errors[len(original) + 16]
