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


def test_the_columns_and_their_types_are_those_of_all_rows(rhaisin):
    lines = ['{"n": "many", "rare": 1}' if n == 50 else f'{{"n": {n}}}' for n in range(100)]
    (rhaisin.folder / "a.jsonl").write_text("\n".join(lines))
    for code in ['read("a.jsonl")', 'list(read("a.jsonl"))']:
        caption, _, names, types, *_ = rhaisin.run(code).splitlines()
        assert caption == "100 rows × 2 columns"
        assert "rare" in names
        assert types.split()[1] != "i64"


def test_what_was_asked_for_is_shown_and_what_is_cut_says_so(rhaisin):
    rows = "let rows = list(0..20000).map(|n| #{v: `v${n}`});"
    for code, count in [("parallelize(rows).take(40)", 40), ("rows.head(200)", 200)]:
        drawn = rhaisin.run(rows + code)
        assert (len(re.findall(r"v\d+", drawn)), "display(" in drawn) == (count, False)
    assert "display(" in rhaisin.run(rows + "rows")
    assert "10,000" in rhaisin.call("-e", rows + "display(rows, #{rows: 20000})").stderr
    wide = "let row = #{}; for i in 0..60 { row[`c${i}`] = i; } [row].describe()"
    assert len(set(re.findall(r"c\d+", rhaisin.run(wide)))) == 60


def test_an_empty_result_has_its_columns(rhaisin):
    (rhaisin.folder / "a.csv").write_text("fig,plum\n1,2\n")
    drawn = rhaisin.run('read("a.csv").filter(|r| r.fig > 1)')
    assert drawn.startswith("0 rows × 2 columns")
    assert re.search("fig.*plum", drawn)


def test_the_points_of_floats_are_aligned(rhaisin):
    drawn = rhaisin.run("[#{x: 173.29999999999998}, #{x: 92.3}, #{x: 183.0}]")
    assert re.findall(r"│ (.*\d\.\d.*) │", drawn) == ["173.3", " 92.3", "183.0"]


def test_right_to_left_text_is_isolated(rhaisin):
    assert "\u2068שלום\u2069" in rhaisin.run('[#{a: "שלום", b: 1}]')


def test_a_long_cell_can_be_seen_whole(rhaisin):
    rhaisin.env["COLUMNS"] = "400"
    rows = 'let s = ""; s.pad(300, "y"); let rows = [#{s: s}];'
    assert "chars" in rhaisin.run(rows + "rows").splitlines()[-1]
    assert "y" * 300 in rhaisin.run(rows + "display(rows, #{chars: 300})")


def test_a_field_named_key_is_told_from_the_key(rhaisin):
    assert re.search(r"key_ +┆ +key ", rhaisin.run('[["a", #{key: 3}]]'))
