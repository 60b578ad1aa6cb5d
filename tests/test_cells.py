"""The compiled loops and calls of cells, against Rhai's own interpreter."""

import json
import math
import operator
import random
import re

import pytest
from differential import SEEDS, compare_all_ways, first_difference, shown
from program_generator import SHARING_PRELUDE, START, STATE, Packing, Sharing, mixed_program

WAYS = {
    "interpreted": {"RHAISIN_INTERPRET": "true"},
    "portable": {"RHAISIN_NATIVE": "never"},
    "native": {"RHAISIN_NATIVE": "always"},
    "default": {},
}


def transcript(answer):
    # Native code does not tell a string from a map that it is compared with, and gives no note.
    printed = re.sub(r"note: [^\n]*\n *-->.*?= help: [^\n]*\n", "", answer.printed, flags=re.S)
    lines = [printed, *answer.reply.get("traceback", [])]
    lines += [result["data"]["text/plain"] for result in answer.of("execute_result")]
    # Rhai names closures anew in each process.
    return [re.sub(r"anon\$\w+", "", line) for line in lines]


@pytest.fixture
def compare(rhaisin, open_kernel):
    """Runs cells in every way, and gives the interpreter's answers."""

    def run(cells):
        plain, answers = dict(rhaisin.env), {}
        for way, settings in WAYS.items():
            rhaisin.env = plain | settings
            kernel = open_kernel()
            answers[way] = [kernel.run(cell) for cell in cells]
            for index, pair in enumerate(zip(answers["interpreted"], answers[way], strict=True)):
                expected, found = map(transcript, pair)
                same, code = found == expected, "\n".join(cells[max(0, index - 1) : index + 1])
                assert same, f"{way}: {code}\n{first_difference(found, expected)}"
        return answers["interpreted"]

    return run


def share_of_errors(answers):
    return sum(answer.reply["status"] == "error" for answer in answers) / len(answers)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(compare, seed):
    assert 0 < share_of_errors(compare(list(mixed_program(seed, 100)))) < 0.5


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_that_share_and_change_nested_values(compare, seed):
    assert share_of_errors(compare(list(Sharing(seed).cells(40)))) < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_on_long_arrays_of_one_type(compare, seed):
    assert share_of_errors(compare(list(Packing(seed).cells(40)))) < 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_random_closures_that_share_and_change_nested_values(rhaisin, seed):
    generator = Sharing(seed)
    bodies = [re.sub(r"\b(print|debug)\(", "same(", generator.body()) for _ in range(30)]
    cases = [shown(f"list(t.map_values(|k| {{ {START} n = k; {b} {STATE} }}))") for b in bodies]
    compare_all_ways(rhaisin, f"{SHARING_PRELUDE} let t = parallelize(0..3);", cases)


# Each is long enough to go from the interpreter through portable code to native code.
PROGRAMS = {
    "an error in a late round": [
        "let a = []; let n = 0; for i in 0..90000 { a.push(i); n += 1; n += 9 / (60000 - i); }",
        "[n, a.len(), a[-1]]",
    ],
    "an error deep in calls": [
        "fn inner(a, k) { let s = 0; for i in 0..k { s += a[i]; } s }",
        """fn outer(a) {
            let s = 0; for k in 0..400 { if k % 99 == 0 { print(k); } s += inner(a, k); } s
        }""",
        "let total = 1; total = outer(list(0..300));",
        "total",
    ],
    "an error that is caught again and again": [
        "let good = []; let bad = 0;",
        """for i in 0..20000 {
            try { good.push(parse_int(if i % 7 == 0 { "x" } else { `${i}` })); } catch { bad += 1; }
        }""",
        "[good.len(), good.sum(), bad]",
    ],
    "types that change late": [
        "let a = list(0..50000); a[45000] = 0.5; a[49000] = `x`; let s = 0;",
        "for i in 0..a.len() { s += a[i]; if i % 11000 == 0 { print(s); } } s",
    ],
    "effects before a failure": [
        "let t = parallelize([0]); for i in 0..30000 { t.put(0, t.get(0) + 1); 1 / (20000 - i); }",
        "t.get(0)",
    ],
    "variables that closures share": [
        "let k = 1; let a = list(0..2000); let get = || [k, a[0], a.len()]; let inc = || k += 1;",
        "for i in 0..50000 { k += 1; a[0] += 2; } get.call()",
        "let seen = 0; for i in 0..5000 { k += 1; seen += get.call()[0] % 3; } seen",
        "for i in 0..5000 { inc.call(); } k",
        "let all = []; for i in 0..5000 { all.push(get); } k = -1; all[77].call()",
        "let fs = []; for i in 0..5000 { fs.push(|| i); } fs[3].call()",
        'let q = Graph("t").map(|r| #{k: k}); let s = 0;',
        "for i in 0..30 { k = i; s += q.run(#{t: [#{}]})[0].k; } s",
    ],
    "a closure that a function makes": [
        "fn adder(n) { for i in 0..2 { n += 0; } let m = n; |x| x + m } let fs = [];",
        "for i in 0..20000 { fs.push(adder(i)); } let s = 0; for f in fs { s = f.call(s); } s",
    ],
    "early returns": [
        "fn find(a, x) { eval(``); for (y, i) in a { if y == x { return i; } } -1 }",
        "let a = list(0..40000); [find(a, 39000), find(a, -1)]",
        "for i in 0..90000 { if i == 70000 { return i * 2; } } 0",
        "let found = loop { if a.pop() == 50 { break a.len(); } }; found",
    ],
    "every kind of loop": [
        "let s = 0; let i = 0;",
        "do { i += 1; if i % 2 == 0 { continue; } s += i; } while i < 40001; s",
        "do { i -= 1; } until i < 5; for (c, n) in `héllo` { s += n + c.to_int(); } [s, i]",
        "for x in range(90000, 0, -3) { s += x; } s",
        "for x in 9223372036854775805..=9223372036854775807 { s ^= x; } s",
        "for r in to_rows(list(0..9000).map(|n| #{n: n})) { s -= r.n; } s",
        "for [k, v] in 0..2 {}",
        "for x in 5 { s = 0; }",
        "while s { }",
    ],
    "methods and constants": [
        "const K = [3, 1, 2]; const N = 40000; fn scaled(x) { x * global::K[1] + this.n }",
        "let m = #{n: 1}; let s = 0;",
        "for i in 0..N { s += m.scaled(i) + K.map(|x| x * i).sum(); } s",
        "for i in 0..N { if i == 30000 { K.push(1); } s += N.to_float().to_int(); }",
        "const K = [0, 5]; for i in 0..N { s += m.scaled(1); } s",
    ],
    "the limit on calls": [
        "fn down(n) { if n == 0 { 0 } else { 1 + down(n - 1) } }",
        "fn across(n) { if n == 0 { 0 } else { [n].map(|k| across(k - 1))[0] + 1 } }",
        *(f"let s = 0; for i in 0..12 {{ s += down({n}); }} s" for n in [900, 999, 1000]),
        *(f"across({n})" for n in [100, 333, 500, 1000]),
    ],
    "sorting by a closure": [
        "let rows = list(0..3000).map(|n| #{n: n, k: n * 7919 % 101, s: `${n % 13}`}); let w = -2;",
        *(
            f"rows.sort(|a, b| {comparer}); rows.map(|r| r.n).extract(1000, 9)"
            for comparer in ["a.k - b.k", "b.s < a.s", "w * a.k / 3.0 - b.k * w / 3.0", "b.s - a.k"]
        ),
    ],
    "the order of columns": [
        "let counts = #{}; for i in 0..50000 { counts[`k${9 - i % 9}`] = i; } [counts]",
        "let rows = list(0..30000).map(|n| #{z: n, a: 1});",
        "rows.for_each(|| { this.y = 1; this.b = 2; }); rows",
        "list(0..9000).map(|n| fit_line([0, 1], [0, n]))",
        'rows.std("typo")',
    ],
    "imports": [
        'import "shapes" as shapes; let s = 0; for i in 0..40000 { s += shapes::area(i); } s',
        'for i in 0..3 { import "shapes" as own; for j in 0..20000 { s += own::area(j); } } s',
        "for i in 0..40000 { s += shapes::area(if i < 30000 { i } else { () }); }",
    ],
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(rhaisin, compare, name):
    rhaisin.write("shapes.rhai", "const SIDES = 4; fn area(n) { n * n % 7 * global::SIDES }")
    answers = compare(PROGRAMS[name])
    assert any(answer.reply["status"] == "ok" and answer.outputs for answer in answers)


ARRAY_CALLS = """chop(@) set(@,9) pad(@,0) truncate(@) splice(@,@,[8]) splice(1..@,[8,9]) drain(@,@)
    drain(1..=@) retain(@,@) retain(0..@) index_of(2,@) order() order_desc() sort_desc() pop()
    drain(|x|x>@) retain(|x,i|i!=@) reduce_rev(|t,x,i|`${t}${x}${i}`,@) zip([@,5],|a,b,i|a*b+i)
    times(@)*2.5 minus([0.5,1.5,@])/@"""
TEXT_CALLS = """set(@,'ß') pad(@,'é') pad(@,"xy") truncate(@) pop() pop(@) remove("l") remove('é')
    index_of("l",@) index_of('l',@) index_of("",@) split("l",@) split('l',@) split("",@)
    split_rev("l") split_rev('l',@) split_rev("") sub_string(@,@) get(@) crop(@,@)
    get(0)?.to_upper()"""
ITEM_STATEMENTS = """x[i] x[i..j] x[i..=j] x[i..] x[i]=true x[i]=300 x[i]='ß' x[i..j]=5
    x[i..=j]="ab" x[i..j]+=1 x[i]|=true x[i]+=250 x-"l" x-'é' x-="l" x-='l'"""
MAP_CALLS = """fill_with(#{a:@,z:@}) set("q",@) map(|k,v|k+v) filter(|k,v|v>@) map(|k|this)"""


def test_rhais_functions_on_arrays_strings_and_maps(rhaisin):
    subjects = {
        ARRAY_CALLS: "[[], [2], [3, 1, 2], [1.5, -0.0, 0.0]]",
        TEXT_CALLS: '["", "l", "héllo wörld", "hello", "ßl"]',
        MAP_CALLS: "[#{}, #{b: 2, a: 1}]",
    }
    cases = []
    for calls, values in subjects.items():
        for call in calls.split():
            code = call.replace("@", "i", 1).replace("@", "j")
            body = f"try {{ let result = x.{code}; return [result, x]; }} catch {{ }}"
            closure = f"|v| {{ let x = v.x; let i = v.i; let j = v.j; {body} }}"
            cases.append(shown(f"list(inputs({values}).map_values({closure}))"))
    for code in ITEM_STATEMENTS.split():
        body = f"try {{ let result = {{ {code} }}; return [result, x]; }} catch {{ }}"
        closure = f"|v| {{ let x = v.x; let i = v.i; let j = v.j; {body} }}"
        values = '["", "l", "héllo wörld", -77, blob(3, 9)]'
        cases.append(shown(f"list(inputs({values}).map_values({closure}))"))
    setup = """fn inputs(values) {
        let all = [];
        for x in values { for i in [-9, -2, 0, 1, 2, 9] { for j in [-1, 0, 2] {
            all.push(#{x: x, i: i, j: j});
        } } }
        parallelize(all)
    }"""
    compare_all_ways(rhaisin, setup, cases)


@pytest.mark.parametrize("way", ["--interpret", "--native=never", "--native=always"])
@pytest.mark.parametrize("width", [2, 5, 12, 300])
def test_sums_of_vectors_are_exact(rhaisin, way, width):
    rng = random.Random(width)

    def number(spread):
        return rng.choice([rng.gauss(0, 1), rng.randint(-9, 9) / 4]) * 2.0 ** rng.randint(0, spread)

    w = [number(0) for _ in range(width)]
    rows = [[number(spread) for _ in range(width)] for spread in [0, 3, 50, 300] * 50]
    rows += [[x, *[2.0**-53] * (width - 2), -0.0] for x in [1.0, -1.0, 2.0**-1070]]
    rows += [[0.0, *[-0.0] * (width - 1)], [-0.0] * width]
    gaps = [[a - b for a, b in zip(x, w, strict=True)] for x in rows]
    expected = [
        [math.fsum(x), math.fsum(map(operator.mul, x, w)), math.fsum(g * g for g in gap), min(x)]
        for x, gap in zip(rows, gaps, strict=True)
    ]
    for row in expected:
        row[2] = math.sqrt(row[2])
    work = "|x| [x.sum(), x.zip(w, |a, b| a * b).sum(), distance(x, w), x.min(), dot(w, x)]"
    rhaisin.write("rows.json", json.dumps([{"x": x} for x in [w, *rows]]))
    setup = 'let rows = list(read("rows.json")).map(|r| r.x); let w = rows.shift();'
    table = f"list(parallelize(rows).map_values({work})).map(|pair| pair[1])"
    for found in rhaisin.value(f"{setup}\n[{table}, rows.map({work})]", way):
        assert found == [[*row, row[1]] for row in expected]
        assert str(found[-2][::3] + found[-1][::3]) == "[0.0, 0.0, -0.0, -0.0]"


LONG_TEXT = 'let text = ""; text.pad(40000000, "ab, é1 ");'


@pytest.mark.parametrize(
    ("setup", "work"),
    [
        (LONG_TEXT, r"regex(`\w+`).find_all(text).len()"),
        (LONG_TEXT, r"regex(`\b\w{1,9}\b.{50}z`).is_match(text)"),
    ],
)
def test_long_searches_stop_at_an_interrupt(kernel, setup, work):
    """In a debug build, each would outlast the client's patience."""
    kernel.run(setup)
    request = kernel.start(work)
    kernel.wait_for_work(0.5)
    kernel.manager.interrupt_kernel()
    assert "interrupted" in kernel.finish(request).error


@pytest.mark.parametrize("method", ["retain", "drain"])
def test_sifting_an_array_gives_what_a_filter_gives(any_mode, method):
    found = any_mode.value(f"""let a = list(0..3000); let out = a.{method}(|x, i| (x + i) % 3 == 0);
        let b = [1, 2, "x", 3, 4]; try {{ b.{method}(|x| x % 2 == 0); }} catch {{ }}
        [a, out, b]""")
    thirds, others = [n for n in range(3000) if n % 3 == 0], [n for n in range(3000) if n % 3]
    kept = (
        [thirds, others, [2, "x", 3, 4]] if method == "retain" else [others, thirds, [1, "x", 3, 4]]
    )
    assert found == kept


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "work",
    [
        "loop { n += 1; m.list[n % 3] = n; m.n = n; }",
        "fn step(k) { this.list[k % 3] = k; this.n = k; } while true { n += 1; m.step(n); }",
        "fn run() { loop { let k = this.n + 1; this.list[k % 3] = k; this.n = k; } } m.run();",
        "list(0..99).for_each(|| loop { n += 1; m.list[n % 3] = n; m.n = n; });",
    ],
)
def test_an_interrupted_cell_keeps_what_it_had_done(rhaisin, open_kernel, way, work):
    rhaisin.env |= WAYS[way]
    kernel = open_kernel()
    kernel.run("let n = 0; let m = #{n: 0, list: list(-2000..0)}; let peek = || m.n;")
    request = kernel.start(work)
    kernel.wait_for_work(0.7)
    kernel.manager.interrupt_kernel()
    assert "interrupted" in kernel.finish(request).error
    checks = """[m.n > 100, m.list.max() - m.n in 0..=1,
        n == 0 || n - m.n in 0..=1, peek.call() == m.n]"""
    assert kernel.run(checks).result == "[true, true, true, true]"


def test_an_interrupted_loop_has_done_what_it_printed(kernel):
    request = kernel.start("let n = 0; loop { n += 1; if n % 100000 == 0 { print(n); } }")
    kernel.wait_for_work(0.7)
    kernel.manager.interrupt_kernel()
    printed = list(map(int, kernel.finish(request).printed.split()))
    assert printed == list(range(printed[0], printed[-1] + 1, 100000))
    assert 0 <= int(kernel.run("n").result) - printed[-1] <= 100000


def test_a_variable_that_compiled_code_left_is_seen_by_every_tool(kernel):
    kernel.run("let rows = []; for i in 0..40000 { rows.push(#{height: i}); }")
    assert re.search(r"rows.*array.*height: 0", kernel.run(":vars").result)
    assert "push" in kernel.ask("complete_request", code="rows.pu", cursor_pos=7).reply["matches"]
    code = "rows.map(|r| r.he"
    assert kernel.ask("complete_request", code=code, cursor_pos=17).reply["matches"] == ["height"]
    assert "39,800 more" in kernel.run("?rows").result
    assert kernel.run("parallelize([7]).map_values(|i| rows[i].height).get(0)").result == "7"


def test_time_tells_of_each_loop_and_closure(rhaisin):
    script = """:time
        let s = 0; for i in 0..200000 { s += i; }
        for i in 0..2000 { s += eval("i"); }
        let t = parallelize(0..20000).map_values(|v| { let a = [v]; a.sort(|p, q| p - q); a });"""
    report = rhaisin.call(stdin=script).stderr
    assert re.search(r"^line 2, `for`: \S+ native, \S+ portable", report, re.M)
    assert re.search(r"^line 3, `for`: \S+ interpreted.*; `eval` cannot be compiled", report, re.M)
    assert re.search(
        r"^line 4, closure: 20,000 calls portable; native code lacks `sort`$", report, re.M
    )
    assert re.search(r"^line 4, `map_values`: \S+ in the library$", report, re.M)
    assert re.search(r"^the rest: \S+\ntook ", report, re.M)
    assert "`for`" not in rhaisin.call("--interpret", stdin=script).stderr


@pytest.mark.parametrize("late", [0, 150000])
@pytest.mark.parametrize(
    ("work", "operation"),
    [
        ("text[-1] = 'x'", "assigning an item (string, i64)"),
        ("try { list[9] } catch { }", "indexing (array, i64)"),
        ("try { list - 1 } catch { }", "`-`"),
        ("try { parse_int(text) } catch { }", "`parse_int`"),
    ],
)
def test_time_names_what_the_interpreter_took_over(rhaisin, work, operation, late):
    script = f""":time
        let text = "ab"; let list = [1];
        for i in 0..200000 {{ if i == {late} + 999 {{ {work}; }} }}"""
    assert f"; the interpreter took over at {operation}\n" in rhaisin.call(stdin=script).stderr


def test_long_arrays_of_one_type_are_unboxed(rhaisin):
    """As Rhai's values, the three would take 190 MB, and with a tag for each item 290 MB."""
    script = """let flags = []; flags.pad(10000000, true); let xs = [];
        for i in 0..1000000 { flags[7 * i] = false; xs.push(i / 2.0); }
        let ys = xs.map(|x| 2 * x); let answer = [flags.count(), xs.plus(ys).sum(), ys[-1]];
        answer"""
    found = rhaisin.value(script, "--max-memory", "100MB")
    assert found == [9_000_000, 1.5 * sum(range(1_000_000)), 999_999.0]


def test_explain_tells_of_each_loop_and_call_in_some_code(rhaisin):
    code = """fn f(n) { n + 1 }
        while n < 9 { n = f(n); }
        for row in rows {
            eval(row);
            rows.retain(|r| r > n);
        }"""
    assert rhaisin.value(f"explain({json.dumps(code)})").split("\n") == [
        "line 2, `while`: compiled to native code",
        "line 2, statement: compiled to native code",
        "line 3, `for`: interpreted: `eval` cannot be compiled (line 4, position 13)",
        "line 5, statement: compiled, but portable code runs `retain`",
    ]
    assert "syntax error" in rhaisin.error('explain("for {")')
