"""The REPL in a pseudo-terminal, read off an emulated screen."""

import time

import pexpect
import pyte
import pytest


class Terminal:
    def __init__(self, rhaisin, columns=80, **env):
        self.screen = pyte.Screen(columns, 100)
        self.stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            rhaisin.command[0],
            cwd=rhaisin.folder,
            env=rhaisin.env | env,
            dimensions=(100, columns),
            encoding="utf-8",
        )
        self.screen.write_process_input = self.process.send
        self.cell = 1
        self.wait_for("[1]")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.text:
            assert time.monotonic() < deadline, self.text
            try:
                self.stream.feed(self.process.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                pass

    def enter(self, keys):
        """Types up to the end of a cell, and gives the screen from its prompt on."""
        self.process.send(keys)
        self.cell += 1
        self.wait_for(f"\n[{self.cell}]")
        return self.text.split(f"[{self.cell - 1}] ")[-1].rsplit("\n", 1)[0]

    def colours(self):
        return {cell.fg for row in self.screen.buffer.values() for cell in row.values()}


@pytest.fixture
def open_terminal(rhaisin):
    terminals = []
    yield lambda **options: terminals.append(Terminal(rhaisin, **options)) or terminals[-1]
    for terminal in terminals:
        terminal.process.close(force=True)


def test_unfinished_input_goes_on_to_the_next_line(open_terminal):
    terminal = open_terminal()
    terminal.enter("fn f(x) {\rx + 1\r}\r")
    assert terminal.enter("f(1) +\r40\r").endswith("\n42")
    terminal.enter("[1, 2]\r")
    assert terminal.enter(".len()\r").endswith("\n2")


def test_tab_completes(open_terminal):
    terminal = open_terminal()
    terminal.enter("let numbers = paral\t([7, 8]);\r")
    assert terminal.enter("numb\t.cou\t()\r") == "numbers.count()\n2"


def test_history_outlives_the_process(open_terminal):
    first = open_terminal()
    first.enter("6 * 7\r")
    first.process.sendeof()
    assert first.process.wait() == 0
    assert open_terminal().enter("\x1b[A\r") == "6 * 7\n42"


def test_ctrl_c_drops_a_line_or_stops_a_cell(open_terminal):
    terminal = open_terminal()
    terminal.enter("let x = 5;\r")
    terminal.process.send("junk\x03")
    terminal.wait_for("junk\n[2]")
    terminal.process.send('print("run" + "ning"); loop {}\r')
    terminal.wait_for("running")
    assert "interrupted" in terminal.enter("\x03")
    assert terminal.enter("x\r") == "x\n5"


def test_input_asks_and_leaves_ctrl_c_working(open_terminal):
    terminal = open_terminal()
    terminal.process.send('input("Na" + "me? ").len()\r')
    terminal.wait_for("Name?")
    assert terminal.enter("Ada\r").endswith("\n3")
    terminal.process.send('print("run" + "ning"); loop {}\r')
    terminal.wait_for("running")
    assert "interrupted" in terminal.enter("\x03")


def test_a_long_cell_has_a_bar_that_leaves_no_trace(rhaisin, open_terminal):
    terminal = open_terminal()
    terminal.process.send("parallelize(0..100_000).map_values(|n| { sleep(0.002); n })\r")
    terminal.wait_for("% · 1.")
    assert terminal.text.count("% ·") == 1
    assert "░" not in terminal.enter("\x03")
    piped = rhaisin.call("-e", "parallelize([1]).map_values(|n| { sleep(1); n }).count()")
    assert (piped.stdout, piped.stderr) == ("1\n", "")


def test_pictures_and_help_show_in_the_terminal(open_terminal):
    terminal = open_terminal(columns=50)
    shown = terminal.enter("plot(list(0..50).map(|x| x * x))\r")
    assert any("⠁" <= character <= "⣿" for character in shown)
    assert "Example:" in terminal.enter("?take\r")


def test_commands(rhaisin, open_terminal):
    rhaisin.write("lib.rhai", 'let loaded = table("saved", "n"); fn helper() { 1 }')
    terminal = open_terminal()
    assert ":reset" in terminal.enter(":help\r")
    terminal.enter(":load lib.rhai\r")
    assert "helper()" in terminal.enter(":vars\r")
    assert "saved" in terminal.enter(":tables\r")
    assert "took" in terminal.enter(":time loaded.count()\r")
    terminal.enter(":reset\r")
    assert "no variable `loaded`" in terminal.enter("loaded\r")
    terminal.process.send(":quit\r")
    assert terminal.process.wait() == 0


def test_tables_fit_the_terminal_with_wide_characters(open_terminal):
    terminal = open_terminal(columns=50)
    terminal.enter('let s = ""; s.pad(40, "漢"); let row = #{};\r')
    terminal.enter("for i in 0..30 { row[`c${i}`] = s; } [row]\r")
    rows = [row for row in terminal.screen.buffer.values() if row[0].data in "┌│╞└"]
    edges = {max(x for x, cell in row.items() if cell.data in set("┐│╡┘")) for row in rows}
    assert len(rows) == 6
    assert len(edges) == 1
    assert "漢" in terminal.text


def test_code_is_coloured_unless_no_color_is_set(open_terminal):
    coloured, plain = open_terminal(), open_terminal(NO_COLOR="1")
    for terminal in (coloured, plain):
        terminal.enter('let x = "a" + nothing;\r')
    assert {"magenta", "green"} <= coloured.colours()
    assert plain.colours() == {"default"}
