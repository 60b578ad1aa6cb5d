import json

import pytest


def test_code_comes_from_a_flag_a_file_or_a_pipe(rhaisin):
    rhaisin.write("scripts/helper.rhai", "fn double(x) { x * 2 }")
    rhaisin.write("scripts/main.rhai", '#!/usr/bin/env rhaisin\nimport "helper" as h; h::double(4)')
    assert rhaisin.call("-e", "-1 + 3").stdout == "2\n"
    assert rhaisin.call("run", "scripts/main.rhai").stdout == "8\n"
    assert rhaisin.run('print("a"); "b"') == 'a\n"b"\n'
    assert rhaisin.run("1;") == rhaisin.run("()") == ""


def test_exit_status_tells_a_scripts_error_from_misuse(rhaisin):
    failed = rhaisin.call("-e", 'print("before"); throw "oops"')
    assert (failed.returncode, failed.stdout) == (1, "before\n")
    assert "oops" in failed.stderr
    assert rhaisin.call("run", "missing.rhai").returncode == 1
    for misuse in (["--nonsense"], ["--threads=0"], ["--memory=lots"], ["-e", "1", "run", "x"]):
        assert rhaisin.call(*misuse).returncode == 2


def test_an_error_marks_the_spot_and_names_the_row(rhaisin):
    assert rhaisin.error("let t = parallelize([1, 0]);\nt.map_values(|v| 1 / v)") == (
        "error: division by zero: 1 / 0\n"
        " --> stdin:2:20\n"
        "  |\n"
        "2 | t.map_values(|v| 1 / v)\n"
        "  |                    ^\n"
        "  |\n"
        "  = row: key 1, value 0\n"
    )


HINTS = {
    "let f = |x| x; f(1)": "`f.call(..)`",
    "let y = 1; fn f() { y } f()": "a `fn` sees no outer variable",
    "#{default: 1}": "needs quotes",
    "let a = 1\nlet b = 2": "ends with `;`",
    "True": "`true`",
    "None": "`()`",
    "parallelize(0..3, partition=4)": "#{partition: ..}",
    "let total = 1; totl": "did you mean `total`?",
    "paralelize([1])": "did you mean `parallelize`?",
    "fn f() { f() } f()": "does a recursion lack its end?",
    ":varz": "did you mean `:vars`?",
}


@pytest.mark.parametrize("code", HINTS)
def test_errors_give_advice(rhaisin, code):
    assert HINTS[code] in rhaisin.error(code)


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


def test_install_writes_a_kernelspec_with_the_flags(rhaisin):
    assert rhaisin.call("install", "--prefix", "here", "--threads=3").returncode == 0
    spec = json.loads(
        (rhaisin.folder / "here/share/jupyter/kernels/rhaisin/kernel.json").read_text()
    )
    assert spec["interrupt_mode"] == "message"
    assert {"kernel", "{connection_file}", "--threads=3"} <= set(spec["argv"])
