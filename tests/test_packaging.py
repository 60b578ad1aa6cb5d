"""Each way to install, used from a folder outside the checkout.

The builds are unoptimised and share the checkout's `target`, so that they take seconds. They
move the binary out of it, so `tests/run` runs this file last and alone.
"""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import nbformat
from conftest import ROOT
from nbformat.v4 import new_code_cell, new_notebook


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def run_the_tour(rhaisin, program):
    """`rhaisin lab` supplies the tour, so that it comes from the binary too."""
    rhaisin.write("bin/jupyter-lab", "#!/bin/sh").chmod(0o755)
    rhaisin.env |= {"PATH": str(rhaisin.folder / "bin"), "JUPYTER_DATA_DIR": "jupyter"}
    rhaisin.command = [str(program)]
    assert rhaisin.call("lab").returncode == 0
    result = rhaisin.call("run", "tour.ipynb", "--output", "done.ipynb")
    assert result.returncode == 0, result.stderr
    cells = nbformat.read(rhaisin.folder / "done.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_cargo_install(rhaisin):
    root = rhaisin.folder / "cargo"
    run("cargo", "install", "--path", ROOT, "--locked", "--offline", "--debug", "--root", root)
    run_the_tour(rhaisin, root / "bin/rhaisin")


def test_the_workspace_has_one_program():
    """With another outside hidden folders, `cargo install --git` would ask which is meant."""
    metadata = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=ROOT))
    targets = [
        target
        for package in metadata["packages"]
        if not Path(package["manifest_path"]).parent.name.startswith(".")
        for target in package["targets"]
    ]
    assert [target["name"] for target in targets if "bin" in target["kind"]] == ["rhaisin"]


def test_a_wheel_is_enough_for_jupyter(rhaisin):
    out, prefix = rhaisin.folder / "wheels", rhaisin.folder / "env"
    run(sys.executable, "-m", "maturin", "build", "--out", out, cwd=ROOT)
    (wheel,) = out.iterdir()
    venv.create(prefix)
    run(sys.executable, "-m", "pip", "--python", prefix / "bin/python", "install", wheel)
    shutil.rmtree(out)
    run_the_tour(rhaisin, prefix / "bin/rhaisin")

    env = rhaisin.env | {"JUPYTER_PATH": str(prefix / "share/jupyter"), "JUPYTER_DATA_DIR": "none"}
    jupyter, options = [sys.executable, "-m", "jupyter"], {"env": env, "cwd": rhaisin.folder}
    assert str(prefix) in run(*jupyter, "kernelspec", "list", **options)
    run(*jupyter, "nbconvert", "--execute", "--inplace", "tour.ipynb", **options)
    assert (prefix / "share/jupyter/labextensions/rhaisin/package.json").exists()

    (env["PYTHONPATH"],) = map(str, prefix.glob("lib/python*/site-packages"))
    html = run(*jupyter, "nbconvert", "--to", "html", "--stdout", "tour.ipynb", **options)
    assert '<span class="si">${</span>' in html
    kernel = {"kernelspec": {"name": "rhaisin", "display_name": "Rhaisin", "language": "rhai"}}
    cells = [new_code_cell("let n = 1;", metadata={"tags": ["parameters"]}), new_code_cell("n + 2")]
    nbformat.write(new_notebook(cells=cells, metadata=kernel), rhaisin.folder / "in.ipynb")
    run(sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "n", "40", **options)
    (output,) = nbformat.read(rhaisin.folder / "out.ipynb", 4).cells[-1].outputs
    assert output.data["text/plain"] == "42"
