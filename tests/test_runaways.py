"""Scripts that would exhaust the stack or the memory."""

import time

import pytest

DEEP = "a value nests more than 10,000 levels deep"
LONG = "a string must be under 1 GiB"
MEMORY = "out of memory"


def in_closure(code):
    return f"parallelize([0]).map_values(|v| {{ {code} }})"


def survives(kernel, code):
    kernel.run('let kept = parallelize([7]); let note = "kept";')
    error = kernel.run(code).error
    assert kernel.run("[kept.get(0), note]").result == '[7, "kept"]'
    return error


ANYWHERE = {
    "f(0)": "calls nest too deeply",
    "g(0)": "calls nest too deeply",
    'let s = "eval(s)"; eval(s)': "calls nest too deeply",
    'import "cycle" as m; 0': "imports nest too deeply",
    "let f = || 0; loop { let g = f; f = || g.call(); }": DEEP,
    'let f = Fn("x"); loop { f = Fn("x").curry(take(f)); }': DEEP,
    "list(0..1_000_000_000_000)": "a list holds at most 200,000,000 items",
    "parallelize(0..1_000_000_000_000)": "a range of more than",
    "let a = []; loop { a = [take(a)]; }": DEEP,
    "let a = #{}; loop { a = #{next: take(a)}; }": DEEP,
    "let a = []; a.pad(1 << 40, 0); 0": MEMORY,
    "let a = []; a.pad(1 << 20, blob(1 << 20)); 0": MEMORY,
    "blob(1 << 60)": MEMORY,
    "let b = blob(); b.pad(1 << 60, 1); 0": MEMORY,
    "let s = `x`; s.pad(1 << 60, 'x'); 0": LONG,
    'let s = `x`; s.pad(5, ""); 0': "cannot be padded with nothing",
    'let s = ""; s.pad(1 << 20, "x"); let t = s; s.replace("x", t); 0': LONG,
    'let s = ""; s.pad(1 << 20, "x"); list(0..99999).join(s)': LONG,
    "let a = [1]; loop { a += a; }": MEMORY,
    "let a = [1]; loop { a = [a, a]; }": DEEP,
    'let a = [1]; loop { a = [a, a]; eval("0"); }': MEMORY,
    "let a = []; loop { a.push(list(0..99)); }": MEMORY,
    'let m = #{s: "x"}; loop { m.s += m.s; }': MEMORY,
}


@pytest.mark.parametrize("place", [str, in_closure])
def test_a_runaway_ends_in_an_error_with_the_variables_intact(rhaisin, open_kernel, place):
    rhaisin.env["RHAISIN_MAX_MEMORY"] = "20MB"
    kernel = open_kernel()
    rhaisin.write("cycle.rhai", 'import "cycle" as m;')
    kernel.run("fn f(n) { f(n + 1) } fn g(n) { parallelize([n]).map_values(|v| g(v)) }")
    for code, message in ANYWHERE.items():
        assert message in survives(kernel, "{ " + place(code) + " }"), code


def test_a_library_that_adds_itself(rhaisin):
    rhaisin.write("self.rhai", 'add_lib("self.rhai");')
    assert "calls nest too deeply" in rhaisin.error('add_lib("self.rhai")')


def test_a_closure_that_reaches_itself_is_no_runaway(rhaisin):
    code = "let m = #{n: 0}; m.f = || m; for i in 0..20_000 { m.n += 1; } m.n"
    assert rhaisin.value(code) == 20_000


def test_a_string_doubled_for_ever(kernel):
    assert survives(kernel, 'let s = "x"; loop { s += s; }') == LONG
    assert kernel.run("s.bytes()").result == str(1 << 30)


def test_what_filled_the_memory_can_be_read_and_freed(rhaisin, open_kernel):
    rhaisin.env["RHAISIN_MAX_MEMORY"] = "100MB"
    kernel = open_kernel()
    assert MEMORY in survives(kernel, "let a = []; loop { a.push(blob(1_000_000)); }")
    assert kernel.run("a.len() in 80..100").result == "true"
    assert MEMORY in kernel.run("blob(60_000_000).len()").error
    assert kernel.run("a = (); blob(60_000_000).len()").result == "60000000"


def test_values_that_share_their_parts(rhaisin, open_kernel):
    rhaisin.env["RHAISIN_MAX_MEMORY"] = "20MB"
    kernel, vast = open_kernel(), "let a = [1]; for i in 0..100 { a = [a, a]; }"
    assert "too large" in survives(kernel, in_closure(f"{vast} a"))
    for use in ["a == a", "a.to_string()", "switch a { 1 => 1 }"]:
        assert MEMORY in survives(kernel, in_closure(f"{vast} {use}"))


def test_a_reducer_that_nests(any_mode):
    assert " levels deep" in any_mode.error("parallelize(0..1_000_000).reduce(|a, b| [a, b]);")


NESTING = [
    'Graph("t").fold(|s, r| #{n: r, prev: s}, #{}).run(0..3000000)',
    'Graph("t").fold(|s, r| #{a: 1, b: 2, c: 3, d: 4, e: 5, prev: s}, #{}).run(0..3000000)',
    "parallelize(0..3000000).map_reduce(|k, v| [[0, v]], |a, b| [b, b, b, b, b, a])",
    "list(0..1000000).reduce(|s, x| [x, x, x, x, x, s], [])",
    'let a = []; loop { a = [1, 2, 3, 4, 5, take(a)]; eval("0"); }',
    "let a = []; let wide = list(0..100000); for i in 0..3000000 { a = [wide, a]; }",
    "let a = list(0..100000); for i in 0..3000000 { a[99999] = [a[99999]]; }",
    'fn grow() { loop { this = [take(this)]; eval("0"); } } let a = []; a.grow()',
    in_closure("let a = []; loop { a = [v, v, v, v, v, a]; }"),
]


@pytest.mark.parametrize("code", NESTING)
def test_no_way_of_nesting_escapes_the_check(rhaisin, code):
    assert " levels deep" in rhaisin.error(f"{code};")


@pytest.mark.parametrize("link", ['Graph("t").map(|r| last)', "vertex_app(|v, messages| last)"])
def test_a_chain_of_handles_is_dropped_without_recursion(rhaisin, link):
    """The limit makes the stack small enough for a short chain to overflow it."""
    rhaisin.command = ["sh", "-c", 'ulimit -d 400000; exec "$@"', "sh", *rhaisin.command]
    code = f"let a = 0; for i in 0..90_000 {{ let last = a; a = {link}; }} a = 0;\na"
    assert rhaisin.value(code, "--max-memory=250MB") == 0


def test_a_deep_value_can_be_shown_saved_and_dropped(kernel):
    assert survives(kernel, "let a = []; for i in 0..100_000 { a = [take(a)]; }") == DEEP
    for code in ["a", "to_json(a)", "kept.put(0, a)", "parallelize([a])"]:
        assert "nest" in survives(kernel, code), code
    assert "nest" in survives(kernel, "kept.map_values(|v| a)")
    assert kernel.run("print(a)").printed.startswith("[" * 10_000)
    assert kernel.run("a == a").result == "true"
    assert kernel.run(":vars").reply["status"] == "ok"
    assert kernel.run("a = 1; a").result == "1"


@pytest.mark.parametrize("opening", ["[", "(", "- ", "{", "#{a: ", "|x| ", "`${", "if true { "])
def test_deep_source_is_refused(kernel, opening):
    code = opening * 100_000
    assert "complex" in survives(kernel, code + "1")
    assert kernel.ask("is_complete_request", code=code).reply["status"] != "error"
    assert kernel.ask("complete_request", code=code, cursor_pos=len(code)).reply["status"] == "ok"


CROSS = """let t = parallelize(0..100_000).map_values(|v| #{n: v});
    Graph("t").join("t", #{strategy: "cross"})
"""


@pytest.mark.parametrize(
    "code",
    [
        CROSS + ".run(#{t: t})",
        CROSS + ".filter(|r| false).run(#{t: t})",
        CROSS + '.sort("n").run(#{t: t})',
        """let t = parallelize(0..100_000).map_values(|v| #{n: 1});
           Graph("t").join("t", "n").run(#{t: t})""",
        """let t = parallelize(0..100_000).map_values(|v| #{n: 1});
           Graph("t").join("t", "n", "full").run(#{t: t})""",
        "let t = parallelize(0..100_000); t.flat_map(|k, v| list(t).map(|p| [[k, p[0]], 1]))",
        "loop { print(1234567890) }",
        "parallelize(0..100_000_000).map_values(|v| print(v))",
    ],
)
def test_endless_work_can_be_interrupted(rhaisin, open_kernel, code):
    rhaisin.env["RHAISIN_MEMORY"] = "50MB"
    kernel = open_kernel()
    kernel.run("let kept = 7;")
    request = kernel.start(code)
    time.sleep(1)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).error == "interrupted"
    assert kernel.run("kept").result == "7"


def test_a_million_prints_arrive_in_few_messages(kernel):
    answer = kernel.run("for i in 0..1_000_000 { print(i) }")
    assert answer.printed == "".join(f"{i}\n" for i in range(1_000_000))
    assert len(answer.outputs) < 10_000


def test_the_checked_functions_give_rhai_s_results(any_mode):
    body = """let a = [1]; a.pad(3, [2]); a.pad(-1, 0); let b = blob(1, 258); b.pad(2, -1);
        let s = "é"; s.pad(4, "ab"); s.pad(5, 'ü'); s.pad(0, "");
        let r = "a.a"; r.replace("a", "bb"); r.replace('.', ""); r.replace("", "-");
        [a, b.to_array(), blob(-1).len(), s, r]"""
    expected = [[1, [2], [2]], [2, 255], 0, "éabaü", "-b-b-b-b-"]
    code = f"[{{ {body} }}, {in_closure(body)}.get(0)]".replace("\n", " ")
    assert any_mode.value(code) == [expected] * 2
