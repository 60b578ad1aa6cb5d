"""Tables as text."""

import re


def test_tables_are_drawn_with_shape_types_and_columns_in_their_order(rhaisin):
    assert rhaisin.run('parallelize([#{z: 1.5, a: "x"}, #{z: 20.0, a: ()}]).collect()') == (
        "2 rows × 3 columns\n"
        "┌─────┬──────┬────────┐\n"
        "│ key ┆    z ┆ a      │\n"
        "│ i64 ┆  f64 ┆ string │\n"
        "╞═════╪══════╪════════╡\n"
        "│   0 ┆  1.5 ┆ x      │\n"
        "│   1 ┆ 20.0 ┆ ()     │\n"
        "└─────┴──────┴────────┘\n"
    )


def test_long_tables_show_head_and_tail(rhaisin):
    drawn = rhaisin.run("parallelize(0..100000)")
    assert drawn.startswith("100,000 rows")
    assert "99999" in drawn
    assert drawn.count("\n") < 20


def test_control_characters_never_reach_the_terminal(rhaisin):
    shown = rhaisin.run(r'display("\x1b[2J"); [#{"\x1b[1m": "\x1b[2J\r\u202e"}]')
    assert not set(shown + rhaisin.error(r'throw "\x1b[2J"')) & set("\x1b\r\u202e")


def test_hundreds_of_columns_fit_and_more_can_be_asked_for(rhaisin):
    rhaisin.env["COLUMNS"] = "80"
    wide = "let row = #{}; for i in 100..400 { row[`c${i}`] = [i, #{i: i}]; } let rows = [row];"
    usual, whole = (rhaisin.run(wide + code) for code in ("rows", "display(rows, #{columns: 300})"))
    assert usual.startswith("1 row × 300 columns")
    assert usual.count("\n") < 20
    assert set(re.findall(r"c(\d+)", whole)) == {str(i) for i in range(100, 400)}
    assert max(map(len, (usual + whole).splitlines())) <= 80


def test_more_rows_can_be_asked_for(rhaisin):
    drawn = rhaisin.run("display(parallelize(0..100).map_values(|n| `v${n}`), #{rows: 100})")
    assert re.findall(r"v(\d+)", drawn) == [str(n) for n in range(100)]
