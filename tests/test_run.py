"""`rhaisin run`: notebooks without Python, parameters and demos."""

import os
import subprocess

import nbclient
import nbformat
import pytest
from conftest import BINARY, ROOT
from nbconvert import ScriptExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


def run_notebook(rhaisin, cells, *flags):
    rhaisin.write("work/in.ipynb", nbformat.writes(new_notebook(cells=cells)))
    rhaisin.env["PATH"] = ""
    result = rhaisin.call("run", "work/in.ipynb", "--output", "out.ipynb", *flags)
    notebook = nbformat.read(rhaisin.folder / "out.ipynb", nbformat.NO_CONVERT)
    nbformat.validate(notebook)
    return result, notebook.cells


def test_a_notebook_runs_in_its_folder_and_is_written_with_outputs(rhaisin):
    rhaisin.write("work/n.csv", "n\n1\n2\n")
    codes = ['let t = read_csv("n.csv"); print("a"); print("b"); eprint("c"); t', "", "plot(t)"]
    note = new_markdown_cell("# Title", metadata={"kept": 1})
    result, (first, table, empty, picture) = run_notebook(
        rhaisin, [note, *map(new_code_cell, codes)]
    )
    assert result.returncode == 0
    assert first == note
    assert [cell.execution_count for cell in (table, empty, picture)] == [1, None, 2]
    printed, warned, shown = table.outputs
    assert (printed.name, printed.text, warned.name) == ("stdout", "a\nb\n", "stderr")
    assert "<table" in shown.data["text/html"]
    assert set(picture.outputs[0].data) == {"image/png", "text/plain"}


def test_a_failure_stops_a_notebook_unless_it_is_expected(rhaisin):
    expected = new_code_cell('throw "first"', metadata={"tags": ["raises-exception"]})
    stale = new_code_cell("3", outputs=[nbformat.v4.new_output("stream", text="old")])
    result, cells = run_notebook(rhaisin, [expected, new_code_cell("1 / 0"), stale])
    assert result.returncode == 1
    assert "cell 2:1:3" in result.stderr
    assert [[output.output_type for output in cell.outputs] for cell in cells] == [
        ["error"],
        ["error"],
        [],
    ]


def test_parameters_are_written_into_the_notebook(rhaisin):
    cells = [new_code_cell("let least = 1;"), new_code_cell("least + extra")]
    _, cells = run_notebook(rhaisin, cells, "--param", "least=40", "--param", "extra=2")
    assert [cell.source for cell in cells[:2]] == ["let extra = 2;", "let least = 40;"]
    assert cells[2].outputs[0].data["text/plain"] == "42"


@pytest.mark.parametrize(
    ("default", "given", "shown"),
    [
        ("1", "-5", "-5"),
        ("0.5", "2", "2.0"),
        ('"a"', "12", '"12"'),
        ("false", "True", "true"),
        ("[]", '[1, "a"]', '[1, "a"]'),
        ("()", 'x"; throw 1; "', r'"x\"; throw 1; \""'),
        ("()", "[print(1)]", '"[print(1)]"'),
    ],
)
def test_a_parameter_is_data_of_its_defaults_type(rhaisin, default, given, shown):
    rhaisin.write("s.rhai", f"let p = {default};\np")
    assert rhaisin.call("run", "s.rhai", "--param", f"p={given}").stdout == f"{shown}\n"


@pytest.mark.parametrize(("default", "given"), [("60", "3O"), ("0.5", "1,5"), ("[1]", "1,2")])
def test_text_is_refused_where_the_default_is_none(rhaisin, default, given):
    rhaisin.write("s.rhai", f"let p = {default};")
    result = rhaisin.call("s.rhai", "--param", f"p={given}")
    assert result.returncode == 1
    assert "`--param p` must be" in result.stderr


def test_a_parameter_that_nothing_uses_is_refused(rhaisin):
    rhaisin.write("s.rhai", 'let least = 1; print("ran")')
    result = rhaisin.call("run", "s.rhai", "--param", "laest=2")
    assert (result.returncode, result.stdout) == (1, "")
    assert "did you mean `least`?" in result.stderr


def test_echo_shows_each_statement_before_its_result(rhaisin):
    rhaisin.write("s.rhai", 'let x = twice(2);\nfn twice(n) { n * 2 }\nprint("a;b");\nx + 1')
    assert rhaisin.call("run", "s.rhai", "--echo").stdout.split("\n") == [
        "> let x = twice(2);",
        "> fn twice(n) { n * 2 }",
        '> print("a;b");',
        "a;b",
        "> x + 1",
        "5",
        "",
    ]


def test_a_script_runs_by_its_first_line(rhaisin):
    script = rhaisin.write("demo", "#!/usr/bin/env rhaisin\nlet n = 1;\nn * 2")
    script.chmod(0o755)
    env = rhaisin.env | {"PATH": f"{BINARY.parent}{os.pathsep}{os.defpath}"}
    assert subprocess.check_output([script, "--param", "n=4"], env=env) == b"8\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "no notebook"),
        ('{"nbformat": 3, "worksheets": []}', "format 4"),
        ('{"nbformat": 4, "cells": [7]}', "format 4"),
        ('{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "R"}}}', "not Rhai"),
    ],
)
def test_a_file_that_is_no_rhai_notebook_is_named_and_left(rhaisin, content, message):
    file = rhaisin.write("n.ipynb", content)
    result = rhaisin.call("n.ipynb", "--output", "n.ipynb")
    assert (result.returncode, file.read_text()) == (1, content)
    assert message in result.stderr
    assert "n.ipynb" in result.stderr


def test_a_notebook_that_jupyter_exports_runs_as_a_script(rhaisin):
    tour = ROOT / "notebooks/tour.ipynb"
    script = rhaisin.write("tour.rhai", ScriptExporter().from_filename(tour)[0])
    exported, original = rhaisin.call(script), rhaisin.call(tour)
    assert (exported.returncode, exported.stdout) == (0, original.stdout)
    assert "runs as the cells of a notebook" in exported.stderr


def test_a_script_is_cut_into_cells_only_if_it_could_not_run_whole(rhaisin):
    cells = ["fn f() { 1 }", "fn f() { 2 }", "f()", "[ans, 5]", ".len()", "-ans", "// a\n?f", "ans"]
    script = "\n\n".join(cells)
    assert rhaisin.run(script).splitlines() == [
        *["2", "[2, 5]", "2", "-2", "fn f(), defined in stdin", "-2"]
    ]
    assert "stdin:18:1" in rhaisin.error(script + "\n\nmissing")
    assert rhaisin.run("1\n\nif true { exit(); }\n\n2\n\nprint(3)") == "1\n"
    whole = rhaisin.call(stdin="let a = [f()];\n\nfn f() { 7 }\n\na\n\n[0]\n\n- 1")
    assert (whole.stdout, whole.stderr) == ("6\n", "")
    assert ";" in rhaisin.error("let a = 1\nlet b = 2")
    valid = "print(f());\nif #{} == #{} && true { }\n\n// In[2]:\nprint(2);\n\nfn f() { 1 }"
    assert rhaisin.run(valid) == "1\n2\n"
    cut = rhaisin.write("cut.rhai", "1 + 1\n\nlet n = 1\n\n(n + 1) * 2")
    assert rhaisin.call(cut, "--param", "n=5").stdout == "2\n12\n"


def test_a_data_file_in_the_place_of_a_command_is_read(rhaisin):
    rhaisin.write("Sales 2024.csv", "n\n1\n2\n")
    rhaisin.write("if.json", '[{"n": 5}]')
    rhaisin.write('2 "b".csv', "n\n7\n")
    code = '[sales_2024, data_if, data_2_b].map(|rows| rows.sum("n"))'
    files = ["Sales 2024.csv", "if.json", '2 "b".csv']
    assert rhaisin.call(*files, "-e", code).stdout == "[3, 5, 7]\n"
    assert rhaisin.call(*files, stdin=code).stdout == "[3, 5, 7]\n"
    assert rhaisin.call(rhaisin.write("script.txt", "6 * 7")).stdout == "42\n"


def test_a_named_output_is_replaced_as_in_jupyter(rhaisin, jupyter_path):
    code = 'for n in 0..3 { display(n, #{id: "a"}); display(-1); }'
    notebook = new_notebook(cells=[new_code_cell(code), new_code_cell('display(9, #{id: "a"})')])
    nbformat.write(notebook, rhaisin.folder / "in.ipynb")
    rhaisin.call("run", "in.ipynb", "--output", "out.ipynb")
    nbclient.execute(notebook, kernel_name="rhaisin")
    for done in [notebook, nbformat.read(rhaisin.folder / "out.ipynb", 4)]:
        shown = [[output.data["text/plain"] for output in cell.outputs] for cell in done.cells]
        assert shown == [["2", "-1", "-1", "-1"], ["9"]]
