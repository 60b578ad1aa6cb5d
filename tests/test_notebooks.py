"""The notebooks run, and show what they have saved."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from conftest import ROOT


def results(path):
    cells = nbformat.read(path, 4).cells
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    return [essence(output.data) for output in outputs if output.get("data")]


def printed(path):
    cells = nbformat.read(path, 4).cells
    return [output.get("text", "") for cell in cells for output in cell.get("outputs", [])]


def essence(data):
    """A layout's last digits differ from machine to machine, so a picture counts by its title."""
    return data["text/plain"].split("\n")[0] if "image/png" in data else data["text/plain"]


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("notebooks/*.ipynb")))
def test_a_notebook_gives_the_results_that_it_is_saved_with(jupyter_path, tmp_path, name):
    shutil.copytree(ROOT / "notebooks", tmp_path, dirs_exist_ok=True)
    command = ["-m", "jupyter", "nbconvert", "--execute", "--inplace", tmp_path / name]
    env = os.environ | {"RHAISIN_DATA_DIR": str(tmp_path / "data")}
    subprocess.run([sys.executable, *command], env=env, check=True)
    assert results(tmp_path / name) == results(ROOT / "notebooks" / name) != []
    assert [text for text in printed(tmp_path / name) if "note: " in text] == []
