"""JupyterLab as `rhaisin lab` starts it, in headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# Nothing but the page on loopback is to be reached.
QUIET_SERVER = [
    "--ip=127.0.0.1",
    "--no-browser",
    "--allow-root",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=60_000)


@contextmanager
def serve(rhaisin):
    """Gives the server's address and token."""
    home = rhaisin.folder / ".jupyter"
    env = {k: v for k, v in rhaisin.env.items() if not k.startswith("JUPYTER")}
    env |= {f"JUPYTER_{name}_DIR": str(home) for name in ("DATA", "CONFIG", "RUNTIME")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    command = [*rhaisin.command, "lab", "--expose-app-in-browser", *QUIET_SERVER]
    with subprocess.Popen(command, cwd=rhaisin.folder, env=env) as server:
        try:
            while not (home / f"jpserver-{server.pid}-open.html").exists():
                assert server.poll() is None
                time.sleep(0.1)
            yield json.loads((home / f"jpserver-{server.pid}.json").read_text())
        finally:
            server.terminate()


@contextmanager
def browse(width=1100, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_BROWSER)
        viewport = {"width": width, "height": height}
        yield browser.new_page(viewport=viewport, permissions=["clipboard-read"])
        browser.close()


def write_notebook(path, *cells):
    kernel = {"name": "rhaisin", "display_name": "Rhaisin", "language": "rhai"}
    cells = [nbformat.v4.new_code_cell(code) for code in [*cells, ""]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


class Notebook:
    def __init__(self, page, server, name):
        self.page = page
        page.goto(f"{server['url']}lab/tree/{name}?token={server['token']}&reset")
        self.cells = page.locator(".jp-NotebookPanel:visible .jp-CodeCell")
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.get_by_text("Rhaisin | Idle")).to_be_visible()

    def command(self, name, **arguments):
        """Starts one of those in JupyterLab's menus."""
        self.page.evaluate("given => { jupyterapp.commands.execute(...given) }", [name, arguments])

    def save(self):
        def is_saving(response):
            return response.request.method == "PUT" and "/contents/" in response.url

        with self.page.expect_response(is_saving):
            self.command("docmanager:save")
        return nbformat.read(self.path, 4)

    def type(self, code):
        """Puts code in the last cell, and gives that cell."""
        cell = self.cells.nth(self.cells.count() - 1)
        cell.locator(".cm-content").click()
        self.page.keyboard.insert_text(code)
        return cell

    def run(self, code=""):
        """Gives the cell's outputs."""
        count = self.cells.count()
        cell = self.type(code) if code else self.cells.nth(count - 1)
        self.page.keyboard.press("Shift+Enter")
        expect(self.cells).to_have_count(count + 1)
        return cell.locator(".jp-OutputArea")
