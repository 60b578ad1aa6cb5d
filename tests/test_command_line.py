"""The options and the subcommands of the program."""

import json
import subprocess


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
        "  = help: test the divisor first, as in `if b != 0 { a / b }`; with floats, the result is "
        "`inf` or NaN\n"
    )


def test_install_writes_a_kernelspec_with_the_flags(rhaisin):
    assert rhaisin.call("install", "--prefix", "here", "--threads=3").returncode == 0
    spec = json.loads(
        (rhaisin.folder / "here/share/jupyter/kernels/rhaisin/kernel.json").read_text()
    )
    assert spec["interrupt_mode"] == "message"
    assert {"kernel", "{connection_file}", "--threads=3"} <= set(spec["argv"])


def test_shell_completions(rhaisin):
    rhaisin.write("completions", rhaisin.call("completions", "bash").stdout)
    script = """source completions; COMP_WORDS=(rhaisin run --ec); COMP_CWORD=2
        _rhaisin rhaisin --ec run; echo $COMPREPLY"""
    assert subprocess.check_output(["bash", "-c", script], cwd=rhaisin.folder) == b"--echo\n"
