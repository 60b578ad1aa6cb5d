"""The explorer of tables, in a browser and held to pandas."""

import io
import re

import pandas as pd
import pytest
from conftest import FLIGHTS as PATH
from lab import CHROMIUM
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

FLIGHTS = pd.read_csv(PATH).astype({"dep_delay": "Int64"})
READ = f'let flights = read("{PATH}"); flights'


class Explorer:
    def __init__(self, notebook, code):
        self.page = notebook.page
        self.output = notebook.run(code)
        self.root = self.output.locator(".rhaisin-Explorer")
        self.status = self.root.get_by_role("status")
        expect(self.root.get_by_role("grid")).to_be_visible()

    def header(self, name):
        return self.root.get_by_role("columnheader").filter(has_text=re.compile(f"^{name}"))

    def expect_row(self, number, rows, line=0):
        cells = ["()" if pd.isna(cell) else str(cell) for cell in rows.iloc[number]]
        found = self.root.locator("tbody tr").nth(line).locator("th, td")
        expect(found).to_have_text([f"{number:,}", *cells])

    def copied(self, action):
        action()
        expect(self.root.get_by_role("alert")).to_have_text("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")


def test_scrolling_sorting_searching_and_filtering(open_notebook):
    notebook = open_notebook()
    explorer, mouse = Explorer(notebook, READ), notebook.page.mouse
    root = explorer.root
    explorer.expect_row(0, FLIGHTS)
    missing = f"i64 · {FLIGHTS.dep_delay.isna().mean():.0%} missing"
    expect(explorer.header("dep_delay")).to_contain_text(missing)
    expect(explorer.header("distance").get_by_role("img")).to_have_attribute("title", "80 to 4983")

    root.locator("tbody td").first.hover()
    mouse.wheel(0, 24 * 500)
    explorer.expect_row(500, FLIGHTS)
    root.locator(".rhaisin-scroll").evaluate("bar => { bar.scrollTop = bar.scrollHeight }")
    explorer.expect_row(len(FLIGHTS) - 1, FLIGHTS, line=-1)
    root.get_by_label("Go to row").fill("12,345")
    root.get_by_label("Go to row").press("Enter")
    explorer.expect_row(12345, FLIGHTS)

    for _ in range(2):
        explorer.header("dep_delay").get_by_role("img").click()
    rows = FLIGHTS.sort_values("dep_delay", ascending=False, kind="stable")
    explorer.expect_row(0, rows)
    root.get_by_label("Search").fill("mia")
    rows = rows[rows.dest == "MIA"]
    expect(explorer.status).to_have_text(f"{len(rows)} of 21,049 rows")
    root.get_by_label("Filter origin").click()
    for origin in ["JFK", "EWR"]:
        count = (rows.origin == origin).sum()
        root.get_by_role("checkbox", name=re.compile(f"^{origin} ?{count}$")).check()
    root.get_by_role("button", name="Apply").click()
    root.get_by_label("Filter dep_delay").click()
    root.get_by_label("From").fill("10")
    root.get_by_label("To", exact=True).fill("99.5")
    root.get_by_label("From").press("Enter")
    rows = rows[rows.origin.isin(["JFK", "EWR"]) & rows.dep_delay.between(10, 99.5)]
    expect(explorer.status).to_have_text(f"{len(rows)} of 21,049 rows")
    explorer.expect_row(3, rows, line=3)

    verbs = explorer.copied(root.get_by_role("button", name="Copy as code").click)
    output = notebook.run(f"print(flights{verbs}.dep_delay)")
    expect(output).to_have_text(str(rows.dep_delay.tolist()))


def test_the_keyboard_does_it_all(open_notebook):
    notebook = open_notebook()
    explorer, keyboard = Explorer(notebook, READ), notebook.page.keyboard
    explorer.root.get_by_role("grid").focus()
    for key in ["End", "ArrowUp", "Enter"]:
        keyboard.press(key)
    rows = FLIGHTS.sort_values("distance", kind="stable")
    explorer.expect_row(0, rows)
    for key in ["d", "d", "Shift+ArrowLeft", "Shift+ArrowLeft", "Shift+PageDown", "Shift+PageDown"]:
        keyboard.press(key)
    text = explorer.copied(lambda: keyboard.press("Control+c"))
    copied = pd.read_csv(io.StringIO(text), sep="\t", dtype={"dep_delay": "Int64"})
    assert copied.equals(rows.iloc[:20, -3:].reset_index(drop=True))
    keyboard.press("Control+End")
    explorer.expect_row(len(rows) - 1, rows, line=-1)
    keyboard.press("f")
    keyboard.type("4000\n")
    expect(explorer.status).to_have_text(f"{(rows.distance >= 4000).sum()} of 21,049 rows")
    keyboard.type("/ewr")
    found = rows[(rows.distance >= 4000) & (rows.origin == "EWR")]
    expect(explorer.status).to_have_text(f"{len(found)} of 21,049 rows")
    expect(notebook.cells).to_have_count(2)


def test_the_code_for_pairs_keeps_a_field_named_key(open_notebook):
    notebook, pairs = open_notebook(), '[["a", #{key: 3}], ["b", #{key: 1}]]'
    explorer = Explorer(notebook, pairs)
    explorer.root.get_by_label("Search").fill("b")
    expect(explorer.status).to_have_text("1 of 2 rows")
    verbs = explorer.copied(explorer.root.get_by_role("button", name="Copy as code").click)
    expect(notebook.run(f"print({pairs}{verbs}.key)")).to_have_text("[1]")


def test_cells_stay_text_and_open_in_full(open_notebook):
    markup = "<img src=x onerror=alert(1)> $a$"
    code = f'let s = "{markup}"; s.pad(300, "y"); [#{{"<b>": s, nested: list(100..140)}}]'
    explorer = Explorer(open_notebook(), code)
    expect(explorer.header("<b>")).to_be_visible()
    explorer.root.locator("tbody td").first.dblclick()
    expect(explorer.root.locator("pre")).to_have_text(markup.ljust(300, "y"))
    explorer.root.locator("tbody td").last.dblclick()
    expect(explorer.root.locator("pre")).to_contain_text("138,\n    139,\n]")
    expect(explorer.root.locator("img")).to_have_count(0)


def test_a_huge_table_opens_and_its_work_holds_up_no_cell(open_notebook):
    notebook = open_notebook()
    explorer = Explorer(notebook, "parallelize(0..30_000_000)")
    explorer.root.get_by_role("grid").press("Control+End")
    expect(explorer.root.locator("tbody td").last).to_have_text("29999999")
    explorer.root.get_by_label("Search").fill("12345678")
    cancel = explorer.root.get_by_role("button", name="Cancel")
    expect(cancel).to_be_visible()
    expect(notebook.run("6 * 7")).to_contain_text("42")
    cancel.click()
    expect(explorer.root.get_by_role("alert")).to_have_text("Stopped.")
    notebook.run("loop {}")
    explorer.root.get_by_role("grid").press("Control+Home")
    expect(explorer.root.locator("tbody td").first).to_have_text("0")
    expect(notebook.page.get_by_text("Rhaisin | Busy")).to_be_visible()
    notebook.command("notebook:interrupt-kernel")


def test_it_outlives_a_reload_but_not_its_kernel(open_notebook):
    notebook = open_notebook()
    explorer = Explorer(notebook, READ)
    (saved,) = notebook.save().cells[0].outputs
    assert len(str(saved.data["application/vnd.rhaisin.table+json"])) < 50
    notebook.page.reload()
    explorer.expect_row(0, FLIGHTS)
    notebook.command("kernelmenu:restart")
    notebook.page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(explorer.root).to_have_count(0)
    expect(explorer.output.get_by_text("shows more")).to_be_visible()
    notebook.wait_until_idle()
    Explorer(notebook, "[#{a: 1}]")


def test_the_rows_are_freed_with_their_output(open_notebook):
    notebook = open_notebook()
    explorer = Explorer(notebook, READ)
    (saved,) = notebook.save().cells[0].outputs
    notebook.command("notebook:clear-all-cell-outputs")
    expect(explorer.root).to_have_count(0)
    notebook.page.wait_for_timeout(1500)
    restore = (
        "output => jupyterapp.shell.currentWidget.content.widgets[0].model.outputs.add(output)"
    )
    notebook.page.evaluate(restore, saved)
    expect(explorer.output.get_by_text("shows more")).to_be_visible()
    Explorer(notebook, "flights")
    expect(explorer.root).to_have_count(0)
