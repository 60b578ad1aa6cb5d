"""The REPL in a pseudo-terminal, read off an emulated screen."""

import base64
import re
import time

import pexpect
import pyte
import pytest


class Terminal:
    def __init__(self, rhaisin, columns=80, arguments=(), cell=1, **env):
        self.screen = pyte.Screen(columns, 100)
        self.stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            rhaisin.command[0],
            list(arguments),
            cwd=rhaisin.folder,
            env=rhaisin.env | env,
            dimensions=(100, columns),
            encoding="utf-8",
        )
        self.screen.write_process_input = self.process.send
        self.cell, self.received = cell, ""
        self.wait_for(f"[{cell}]")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.text:
            assert time.monotonic() < deadline, self.text
            try:
                received = self.process.read_nonblocking(65536, 0.1)
                self.received += received
                self.stream.feed(received)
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


def test_blocks_indent_themselves_and_alt_enter_adds_a_line(open_terminal):
    terminal = open_terminal()
    shown = terminal.enter("let f = |x| {\rif x {\r[\r1\r]\r}\r};\x1b\rf.call(true)\r")
    assert shown.splitlines() == [
        *["let f = |x| {", "    if x {", "        [", "            1", "        ]", "    }", "};"],
        *["f.call(true)", "[1]"],
    ]
    assert terminal.enter("{ `a\r}`.len() }\r").endswith("\n3")
    assert "error" in terminal.enter("{ 1 +\r\r\r")


def test_save_writes_a_script_that_gives_the_same(rhaisin, open_terminal):
    terminal = open_terminal()
    cells = ["fn f() { 1 }", "let a = [f()]", ".map(|n| n + 1);", "oops", "fn f() { 5 }", ":vars"]
    for cell in [*cells, ":time a[0] + f()", "-ans"]:
        terminal.enter(cell + "\r")
    assert "not the name of a script" in terminal.enter(":save data.csv\r")
    assert "saved the 6 cells" in terminal.enter(":save s.rhai\r")
    rhaisin.write("mine.rhai", "1")
    assert "did not write" in terminal.enter(":save mine.rhai\r")
    result = rhaisin.call("s.rhai")
    assert (result.stdout, result.stderr) == ("7\n-7\n", "")
    assert open_terminal().enter(":load s.rhai\r").endswith("\n7\n-7")


def test_edit_runs_what_the_editor_leaves(rhaisin, open_terminal):
    terminal = open_terminal(EDITOR="sed -i s/oops/20/", VISUAL="")
    terminal.enter("oops + 1\r")
    assert terminal.enter(":edit\r") == ":edit\n> 20 + 1\n21"
    assert terminal.enter("\x1b[A * 2\r") == "20 + 1 * 2\n22"
    rhaisin.write("a; b.rhai", "oops * 3")
    assert terminal.enter(":edit a; b.rhai\r").endswith("\n60")
    assert "nothing was run" in open_terminal(VISUAL="false").enter(":edit\r")


def test_view_scrolls_sorts_and_searches(open_terminal):
    terminal = open_terminal(columns=70)
    wide = "`${r.value} and a text that is too long for its column`"
    terminal.enter(
        f"let t = to_rows(0..5000).derive(|r| #{{a: {wide}, b: {wide}, z: -r.value}});\r"
    )
    steps = [
        (":view t\r", "5,000 rows · column 1 of 4"),
        ("jj ", "value: 98"),
        ("G", "value: 4999"),
        ("$", "z: -4999"),
        ("sj", "z: -4998"),
        ("s", "z: 0"),
        ("/123 AND\r", '5 of 5,000 rows have "123 AND"'),
        ("G", "z: -4123"),
        ('/"${\r', "0 of 5,000"),
        ("\x1b", "5,000 rows · column 4"),
    ]
    for keys, shown in steps:
        terminal.process.send(keys)
        terminal.wait_for(shown)
    terminal.process.send("q6 * 7\r")
    terminal.wait_for("[3]")
    assert terminal.received.count("\x1b[?1049h") == terminal.received.count("\x1b[?1049l") == 1


def test_a_data_file_opens_the_prompt(rhaisin, open_terminal):
    rhaisin.write("rain.txt", "city;mm\nOslo;763\n")
    terminal = open_terminal(arguments=["rain.txt"], cell=2)
    assert "Oslo" in terminal.text
    assert terminal.enter('rain.sum("m\t")\r').endswith("\n763")


@pytest.mark.parametrize(
    ("env", "pattern"),
    [
        ({"TERM": "xterm-kitty"}, r"\x1b_G[^;]*;(.*?)\x1b\\"),
        ({"TERM_PROGRAM": "iTerm.app"}, r"\x1b]1337;File=inline=1[^:]*:(.*?)\x07"),
    ],
)
def test_a_terminal_that_shows_images_gets_the_png(rhaisin, open_terminal, env, pattern):
    terminal = open_terminal(**env)
    terminal.process.send('let p = plot([1, 4, 9]); p.save("p.png"); display(p); 6 * 7\r')
    terminal.process.expect("42\r\n")
    sent = base64.b64decode("".join(re.findall(pattern, terminal.process.before)))
    assert sent == (rhaisin.folder / "p.png").read_bytes()


def test_a_terminal_that_says_it_has_sixels_gets_them(open_terminal):
    terminal = open_terminal()
    terminal.process.send("plot([1, 4, 9])\r")
    terminal.process.expect_exact("\x1b[c")
    terminal.process.send("\x1b[?62;4;22c")
    terminal.process.expect(r'\x1bP[\d;]*q"1;1;640;\d+#')


def test_lines_that_are_typed_ahead_all_run(open_terminal):
    terminal = open_terminal()
    terminal.process.send("sleep(0.3)\r1 + 1\r2 + 2\r20 * 21\r")
    terminal.wait_for("420")
