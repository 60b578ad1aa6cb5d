"""The extension for JupyterLab, and what the kernel's messages become there, in a browser."""

import re

import pytest
from lab import CHROMIUM
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

CODE = """// remark
:time
let city = #{name: "Oslo", size: 7}; /* outer /* inner */ still */ plain;
`before ${city.items.map(|item| `${item}`)} after` + #"raw " text"# + 42"""

# Each with the variable of the theme that gives its colour.
COLOURS = {
    "remark": "comment",
    ":time": "keyword",
    "let": "keyword",
    "name": "property",
    "Oslo": "string",
    "7": "number",
    "still": "comment",
    "plain": None,
    "before": "string",
    "items": "property",
    "item|": "def",
    "after": "string",
    "text": "string",
    "42": "number",
}

# The colour of each character in an editor, and those of the theme.
READ_COLOURS = """(editor, names) => {
    const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT), colours = [];
    while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        colours.push(...Array(data.length).fill(getComputedStyle(parentElement).color));
    }
    const probe = document.body.appendChild(document.createElement('span'));
    return [editor.textContent, colours, names.map(name => {
        probe.style.color = `var(--jp-mirror-editor-${name}-color)`;
        return getComputedStyle(name ? probe : editor).color;
    })];
}"""

SLOW = "parallelize(0..10_000).map_values(|n| { sleep(0.02); n })"


def check_colours(editor):
    expect(editor.locator("span", has_text="42")).to_be_visible()
    text, colours, expected = editor.evaluate(READ_COLOURS, list(COLOURS.values()))
    assert {word: colours[text.index(word)] for word in COLOURS} == dict(
        zip(COLOURS, expected, strict=True)
    )


@pytest.mark.parametrize("theme", ["JupyterLab Dark", "JupyterLab Light"])
def test_cells_and_files_are_coloured(lab, open_notebook, theme):
    notebook = open_notebook(CODE)
    notebook.command("apputils:change-theme", theme=theme)
    expect(notebook.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
    check_colours(notebook.cells.first.locator(".cm-content"))
    (lab[0] / "a.rhai").write_text(CODE)
    notebook.command("docmanager:open", path="a.rhai")
    check_colours(notebook.page.locator(".jp-FileEditor .cm-content"))


def test_typing_indents_and_comments(open_notebook):
    notebook = open_notebook()
    notebook.type("")
    keyboard = notebook.page.keyboard
    keyboard.type("rows\n.map(|r| #{\na: 1,\nb: `x`\n})\n.head();\nlast", delay=20)
    keyboard.press("Control+/")
    assert notebook.save().cells[0].source.splitlines() == [
        *["rows", "    .map(|r| #{", "        a: 1,", "        b: `x`", "    })", "    .head();"],
        "// last",
    ]


def test_completion_and_help_follow_the_receiver(open_notebook):
    notebook = open_notebook()
    page = notebook.page
    expect(
        notebook.run('let people = to_rows([#{"home town": "Oslo", hobby: 1}]); 7')
    ).to_contain_text("7")
    cell = notebook.type("people.map(|p| p.ho")
    page.keyboard.press("Tab")
    page.locator(".jp-Completer-item", has_text="home town").click()
    expect(cell.locator(".cm-content")).to_have_text('people.map(|p| p["home town"]')
    page.keyboard.insert_text(" + p.hobby")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(".jp-Tooltip")).to_contain_text("column hobby: i64, such as 1")


def test_skipped_cells_have_no_number_and_an_export_has_tables(lab, open_notebook):
    notebook = open_notebook("[#{degrees: 1}]", "sleep(0.3); missing", "2")
    notebook.command("notebook:run-all-cells")
    expect(notebook.cells.locator(".jp-InputPrompt")).to_have_text(["[1]:", "[2]:", "[ ]:", "[ ]:"])
    notebook.save()
    page = notebook.page.context.browser.new_page()
    page.goto(
        f"{lab[1]['url']}nbconvert/html/{notebook.path.name}?sanitize_html=true&token={lab[1]['token']}"
    )
    expect(page.locator("table tr")).to_have_text(["degrees", "i64", "1"])
    assert "<" not in page.locator(".jp-RenderedHTML").first.inner_text()
    page.close()


def test_a_bar_is_never_saved_and_goes_with_a_restart(open_notebook):
    notebook = open_notebook()
    notebook.run(f'print("first"); {SLOW}')
    expect(notebook.cells.first).to_contain_text(re.compile(r"map_values.*[1-9]\d?%"))
    assert [output.output_type for output in notebook.save().cells[0].outputs] == ["stream"]
    notebook.command("kernelmenu:restart")
    notebook.page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(notebook.cells.first).not_to_contain_text("%")


def test_quit_shuts_the_kernel_down(open_notebook):
    notebook = open_notebook()
    notebook.run(":quit")
    expect(notebook.page.locator(".jp-KernelName:visible")).to_have_text("No Kernel")
    expect(notebook.page.locator(".jp-Dialog")).to_have_count(0)
    notebook.command("launcher:create")
    logo = notebook.page.locator(".jp-LauncherCard[title=Rhaisin] img").first
    expect(logo).to_have_js_property("naturalWidth", 64)
