"""The manual's code and links. `session/tests/examples.rs` runs the reference page's code."""

import re
import shutil
import sys

import pytest
from conftest import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# A `text` block straight after the code is what it shows.
BLOCK = re.compile(r"^```rhai\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
BLOCKS = {
    f"{name}-{number}": block
    for name, path in PAGES.items()
    if name != "reference.md"
    for number, block in enumerate(BLOCK.findall(path.read_text()), 1)
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_runs_as_it_would_in_a_checkout(rhaisin, name):
    shutil.copytree(ROOT / "notebooks", rhaisin.folder / "notebooks")
    code, shown = BLOCKS[name]
    rhaisin.env |= {"COLUMNS": "80", "PYSPARK_PYTHON": sys.executable}
    result = rhaisin.call(stdin=code)
    assert (result.returncode, result.stderr) == (0, "")
    assert not shown or result.stdout == shown


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for file, anchor in re.findall(r"\]\((?!https:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
