"""The kernel in JupyterLab, in a browser."""

import re

import nbformat
import pytest
from lab import CHROMIUM, Notebook, browse, serve, write_notebook
from playwright.sync_api import expect


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_a_session_in_jupyterlab(rhaisin):
    with serve(rhaisin) as server, browse(height=2400) as page:
        # The tour was put there unsigned, so its saved outputs are not trusted.
        tour = Notebook(page, server, "tour.ipynb")
        expect(tour.cells.locator("td b", has_text="degrees").first).to_be_visible()
        expect(tour.cells.locator("img").first).to_have_js_property("naturalWidth", 1280)

        write_notebook(rhaisin.folder / "new.ipynb")
        notebook = Notebook(page, server, "new.ipynb")

        table = notebook.run(
            "let squares = parallelize(0..9).map_values(|n| #{sq: n * n}); squares"
        )
        expect(table.get_by_role("grid").locator("tbody tr").last).to_have_text("864")
        picture = notebook.run("plot(squares, #{height: 200})").locator("img")
        expect(picture).to_have_js_property("naturalWidth", 1280)
        expect(picture).to_be_visible()

        cell = notebook.type("squares.cou")
        page.keyboard.press("Tab")
        page.locator(".jp-Completer-item[data-value=count]").click()
        expect(cell.locator(".cm-content")).to_have_text("squares.count")
        page.keyboard.press("Shift+Tab")
        expect(page.locator(".jp-Tooltip")).to_contain_text("The number of rows")
        page.keyboard.insert_text("()")
        expect(notebook.run()).to_contain_text("9")

        notebook.run("parallelize(0..10_000).map_values(|n| { sleep(0.02); n })")
        slow = notebook.cells.nth(notebook.cells.count() - 2)
        expect(slow).to_contain_text(re.compile(r"map_values.*[1-9]\d?%"))
        page.get_by_role("button", name="Interrupt the kernel").click()
        expect(slow).to_contain_text("interrupted")
        expect(slow).not_to_contain_text("%")
        expect(notebook.run("squares.get(7).sq")).to_contain_text("49")

        page.get_by_role("button", name="Restart the kernel", exact=True).click()
        with page.expect_response(re.compile("/restart")):
            page.locator(".jp-Dialog .jp-mod-accept").click()
        notebook.wait_until_idle()
        expect(notebook.run("squares")).to_contain_text("there is no variable `squares`")


def test_lab_says_what_to_install(rhaisin):
    rhaisin.env["PATH"] = str(rhaisin.folder)
    result = rhaisin.call("lab")
    assert result.returncode == 1
    assert "pip install jupyterlab" in result.stderr
    assert list(rhaisin.folder.iterdir()) == []


def test_lab_opens_the_tour_only_where_there_is_no_notebook(rhaisin):
    rhaisin.write("bin/jupyter-lab", '#!/bin/sh\necho "$@"').chmod(0o755)
    rhaisin.env |= {"PATH": str(rhaisin.folder / "bin"), "JUPYTER_DATA_DIR": "jupyter"}
    assert rhaisin.call("lab", "--port", "9").stdout == "tour.ipynb --port 9\n"
    assert (rhaisin.folder / "jupyter/kernels/rhaisin/kernel.json").exists()
    tour = rhaisin.write("tour.ipynb", "changed")
    assert rhaisin.call("lab").stdout == "\n"
    assert rhaisin.call("lab", "tour.ipynb").stdout == "tour.ipynb\n"
    assert tour.read_text() == "changed"
    assert rhaisin.call("lab", "new.ipynb").stdout == "new.ipynb\n"
    nbformat.validate(nbformat.read(rhaisin.folder / "new.ipynb", 4))
