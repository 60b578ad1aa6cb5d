"""Native code against portable code and Rhai's interpreter, on whole batches."""

import math
import random
import signal
import time

import pytest
from closure_generator import PRELUDE, Generator
from conftest import literal
from differential import SEEDS, calls, compare_all_ways, shown

INTS = ["0", "1", "-1", "2", "5", "-7", "64", "4294967296", "9223372036854775807", "LEAST"]
FLOATS = ["0.0", "-0.0", "0.5", "-2.5", "3.0", "1e-320", "1e18", "1e300", "INF", "-INF", "NAN"]
NUMBERS = "const LEAST = -9223372036854775807 - 1; const NAN = 0.0 / 0.0;"

PAIRS = [("n", "v.m"), ("x", "v.y"), ("x", "c"), ("n", "2.0"), ("x", "0")]

# A table is cut into 64 tasks, so this many rows make batches of several.
ROWS = 330


def batches(rng):
    """Tables of maps. Their columns are uniform, have gaps, or change type part of the way down."""

    def table(odd_values):
        def cell(usual):
            return rng.choice(odd_values if odd_values and rng.random() < 0.12 else usual)

        rows = (
            f"#{{n: {cell(INTS + INTS[:6] * 3)}, x: {cell(FLOATS)}, b: {cell(['true', 'false'])}}}"
            for _ in range(ROWS)
        )
        return f"parallelize([{', '.join(rows)}])"

    tables = map(table, [[], ["()"], ["()", "3", "1.5", "true", '"a"']])
    return f"{PRELUDE} {NUMBERS} let inputs = [{', '.join(tables)}];"


def forgiving(body, otherwise='"failed"'):
    """So that the rows after one that fails are compared too."""
    return f"{{ try {{ return {{ {body} }}; }} catch {{}} {otherwise} }}"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_closures_on_batches(rhaisin, seed):
    generator, cases = Generator(seed, numeric=True), []
    for _ in range(40):
        body = generator.body()
        calls = [f"t.map_values(|v| {code}).collect()" for code in [forgiving(body), f"{{{body}}}"]]
        cases.append(f"for t in inputs {{ {' '.join(map(shown, calls))} }}")
    _, native = compare_all_ways(rhaisin, batches(generator.rng), cases)
    assert native > 0.3 * 3 * ROWS * len(cases)


# `<type>` is as in the generator, with the row in `v` and a total in `a`.
OPERATIONS = [
    "t.filter(|k, v| <bool>).collect()",
    "t.map(|k, v| [<int>, <any>]).collect()",
    "t.flat_map(|k, v| if <bool> { [[k, <any>], [<float>, v]] } else if <bool> { [] }).collect()",
    "t.map_reduce(|k, v| [[k % 7, <any>]], |a, b| { let v = b; b = <bool>; a ?? v }).collect()",
    "t.map_reduce(|k, v| [[v.b, v]], |a, v| #{n: <int>, x: a.x + <float>, b: <bool>}).collect()",
    "t.map_reduce(|k, v| [[k % 3, [v.n, v.x]]], |a, b| [a[0] ^ b[0], max(a[1], b[1])]).collect()",
    "t.join(inputs[0], |v, w| [<any>, w.n]).collect()",
    "t.reduce(|a, v| if <bool> { v } else { a })",
    "t.repartition(3).reduce(|a, v| { a.x = <float>; a.n = <int>; a })",
    "t.aggregate(0, |a, v| <any a:any>, |a, b| [a, b])",
    "t.aggregate([0, 0], |a, v| [a[0] + 1, a[1] + <float>], |a, b| [a[0] + b[0], a[1] + b[1]])",
    "run(t, |g| g.filter(|v| <bool>))",
    'run(t, |g| g.map(|v| { v.y = <any>; if <bool> { v.remove("x"); } v }))',
    "run(t, |g| g.map(|v| if <bool> { [v + #{y: <any>}, #{z: 1}] } else if <bool> { v }))",
    "run(t, |g| g.map(|v| numbers.map(|e| #{y: <any e:int>, b: v.b})))",
    "run(t, |g| g.fold(|a, v| { a.s += <float>; a.c += 1; a }, #{c: 0, s: 0}))",
    'run(t, |g| g.reduce(|r| { let s = 0; for v in r { s += <int> % 9; } #{s: s} }, ["b"]))',
    """run(t, |g| g.reduce(|r| {
        let v = r[-1]; let best = r.find(|v| <bool>) ?? r.get(1);
        [#{last: <any>, best: best, rows: r.len()}, #{sum: r.map(|v| <float>).sum()}]
    }, ["n"]))""",
    'run(t, |g| g.sort("n").reduce(|r| { let x = r[0].x; r.map(|v| #{y: <any>, first: x}) }, "n"))',
    "t.map_values(|v| { for (e, i) in [<any>, v] { if <bool e:any> { break i; } } }).collect()",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_closures_in_every_operation(rhaisin, seed):
    generator = Generator(seed, numeric=True)
    filled = (generator.fill(form, {}, 1) for form in OPERATIONS * 3)
    cases = [f"for t in inputs {{ {shown(code)} }}" for code in filled]
    run = 'fn run(t, steps) { to_json(steps.call(Graph::from_iter("t")).run(#{t: t})) }'
    _, native = compare_all_ways(rhaisin, run + batches(generator.rng), cases)
    assert native > 0.1 * 3 * ROWS * len(cases)


VERTEX_STEPS = [
    "u.value = <any>",
    "u.value = (u.value ?? 0) + messages.len()",
    "for m in messages { if <bool m:any> { u.value = m; } }",
    "u.value = [messages.get(0), u.in_degree, u.params.p, u.label]",
    "if <bool> { u.send_to_all(<any>); }",
    "for e in u.edges { if <bool> { u.send(e.target, e.value + <float>); } }",
    "u.value = u.in_edges.reduce(|s, e| s + e.source * u.superstep, 0)",
    "u.send(<int> % 40, u.id)",
    'u.aggregate("most", <float>); u.value = u.aggregated("most")',
    "if <bool> { u.vote_to_halt(); }",
    "u.value = #{k: <int>}; u.value.k += 1",
    "u.value = messages",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_vertex_programs(rhaisin, seed):
    generator, cases = Generator(seed, numeric=True), []
    rng = generator.rng
    vertices = [{"id": n, "n": n % 5, "x": n / 4 - 1, "b": n % 3 == 0} for n in range(30)]
    edges = [[rng.randrange(30), rng.randrange(30), rng.random()] for _ in range(70)]
    setup = f"{PRELUDE} let g = load_from({literal({'vertices': vertices, 'edges': edges})});"
    for _ in range(30):
        row = ", ".join(f'{name}: u.column("{name}")' for name in "nxb")
        steps = "; ".join(generator.fill(step, {}, 1) for step in rng.sample(VERTEX_STEPS, 3))
        compute = f"|u, messages| {forgiving(f'let v = #{{{row}}}; {steps};', 'u.value = 0')}"
        combine = rng.choice(["()", '"min"', '"overwrite"', "|a, b| if a < b { b } else { a }"])
        init = rng.choice(["()", "|u| u.id", "|u| u.send_to_all(1)"])
        options = f'combine: {combine}, init: {init}, aggregators: #{{most: "max"}}'
        app = f"vertex_app({compute}, #{{{options}}})"
        cases.append(shown(f"{app}.call(g, #{{max_round: 3, p: 2}}).to_numpy()"))
    _, native = compare_all_ways(rhaisin, setup, cases)
    assert native > len(vertices) * len(cases)


def test_every_operator_on_every_pair_of_edge_cases(rhaisin):
    def near(x):
        return [x + n * math.ulp(x) for n in (-2, -1, -0.5, 1, 2, 3)]

    close = [f"{y:.17e}" for x in (1.0, -1.5, 2.0**-52, 0.0) for y in (x, *near(x))]
    kinds = [INTS, FLOATS + close, ["()", "true", "false", '"a"', "'a'", "2", "2.0", "[2]"]]
    pairs = [[f"[{a}, {b}]" for a in x for b in y] for x in kinds for y in kinds]
    tables = (f"parallelize([{', '.join(p)}].map(|p| #{{a: p[0], b: p[1]}}))" for p in pairs)
    operators = "+ - * / % ** << >> & | ^ == != < <= > >= ??".split()
    bodies = [f"v.a {op} v.b" for op in operators] + ["min(v.a, v.b)", "max(v.a, v.b)"]
    bodies += [f"v.a {op} {b}" for op in operators[-7:-1] for b in ["1.0", "0.0", "0", "limit"]]
    functions = "- abs sign to_int to_float sqrt floor ceiling round int is_zero is_nan is_even"
    bodies += [f"{name}(v.a)" for name in functions.split()]
    cases = [
        f"for t in inputs {{ {shown(f't.map_values(|v| {forgiving(body)}).collect()')} }}"
        for body in bodies
    ]
    setup = f"{NUMBERS} let limit = -1.5; let inputs = [{', '.join(tables)}];"
    _, native = compare_all_ways(rhaisin, setup, cases)
    assert native > 0.5 * sum(map(len, pairs)) * len(cases)


NATIVE = [
    "|v| v.n * c + 1",
    "|v| { let s = 0; for i in 0..100 { s += (v.n * i) % 7; } s }",
    "|v| { let s = 0; let i = 0; while s < 9 { i += 1; s += v.x * i + 0.5; } s }",
    "|v| #{total: v.n + v.x, big: v.n > 1 && v.s in lookup, s: v.s}",
    "|v| { v.extra = fib(v.n % 9) + adder.call(1); v }",
    "|v| (v.gap ?? 0) + numbers[v.n % 3] + lookup.n",
    '|v| if v.s == "a" || v.s.len() > 3 { v.x.sqrt().ln() } else { -v.x ** 2 }',
    '|v| switch v.n { 1 => "one", 2..5 => "few", _ => `${v.n}!` }',
    '|v| switch v.s { "a" => 1, _ => 2 }',
    "|v| v.a.filter(|e| e > c).reduce(|sum, e| sum + e, 0) + v.a.sum()",
    "|v| { let counts = [0, 0, 0]; for e in v.a { counts[e % 3] += 1; } counts }",
    "|v| { let n = 0; for c in v.s.chars() { for d in v.s { if c == d { n += 1; } } } n }",
    "|v| haversine([v.x, 1], [0, 0]) > 100 && table.get(0) == 7",
]


@pytest.mark.parametrize("closure", NATIVE)
def test_everyday_closures_run_every_row_natively(rhaisin, closure):
    rng = random.Random(0)
    rows = [
        {"n": n, "x": rng.random(), "s": rng.choice("ab"), "gap": n % 3 or None, "a": [n, 2, 5]}
        for n in range(200)
    ]
    setup = f"{PRELUDE} let table = parallelize([7]); let t = parallelize({literal(rows)});"
    case = shown(f"t.map_values({closure}).collect()")
    assert compare_all_ways(rhaisin, setup, [case]) == (0, len(rows))
    assert rhaisin.value(f"{setup}\nexplain({closure})") == "compiled to native code"


@pytest.mark.parametrize(
    ("closure", "expected"),
    [
        (
            "|v| { if v < 0 { print(v); } v }",
            "compiled to native code, but portable for rows that reach `print`;"
            " calls `print` through Rhai",
        ),
        ("|v| { let a = []; for i in 0..v { a.push(`${i}`); } a }", "compiled to native code"),
        ("|v| { v.sort(|a, b| a - b); v }", "compiled to portable code: native code lacks `sort`"),
        ('|v| eval("v")', "interpreted: `eval` cannot be compiled"),
    ],
)
def test_explain_names_what_holds_a_closure_back(rhaisin, closure, expected):
    assert rhaisin.value(f"explain({closure})").split(" (line")[0] == expected


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("parallelize(0..100).map_values(|v| v + 1)", 0),
        ("parallelize(0..50000).map_values(|v| v + 1)", 50000),
        ("parallelize([50000]).map_values(|v| { let s = 0; for i in 0..v { s += i; } s })", 1),
        # The rows beside one that is given up stay native.
        ("parallelize(0..50000).map_values(|v| if v % 1000 == 5 { to_hex(v) } else { v })", 49950),
    ],
)
def test_native_code_is_for_work_that_repays_it(rhaisin, work, expected):
    assert calls(rhaisin.call(stdin=f":time\n{work};"), "native code") == expected


def test_rows_that_are_given_up_print_once_and_in_order(rhaisin):
    code = "parallelize(0..30000).map_values(|v| { if v % 7000 == 1 { print(v); } v });"
    assert rhaisin.run(code).split() == ["1", "7001", "14001", "21001", "28001"]


def test_a_reducer_prints_in_the_order_of_the_rows(any_mode):
    add = "|a, b| { if b % 500 == 0 { print(b); } a + b }"
    code = f"parallelize(0..2000).map_reduce(|k, v| [[v % 7, v]], {add});"
    assert any_mode.run(code).split() == ["500", "1000", "1500"]


def test_a_vertex_computes_before_the_next_one_fails_to_start(any_mode):
    app = 'vertex_app(|v, m| print(v.id), #{init: |v| if v.id == 3 { throw "late" }})'
    result = any_mode.call("-e", app + ".call(load_from(#{vertices: [1, 2, 3]}))")
    assert result.stdout == "1\n2\n" and "late" in result.stderr


CUBE = "let r = []; r.pad(30, 0); let q = []; q.pad(30, r); let cube = []; cube.pad(30, q);"
CORNERS = [
    *(
        f"t.map_values(|v| {{ let m = #{{a: #{{}}}}; {place}.become(v); m }}).collect()"
        for place in ["m.a", "m.b", 'm["b"]', "m.a.b"]
    ),
    "t.aggregate(cube, |h, v| { h[v][v][v] += 1; h }, |a, b| a)[2][2]",
    "t.map_values(|v| { let a = [v];" + "a = [a, a, a, a];" * 8 + "a.len }).collect()",
    "t.map_values(|v| { let a = [v, v];" + "a[v % 2] = a;" * 12 + "a.len }).collect()",
    "t.map_values(|v| switch v {" + "".join(f"{n} => -{n}," for n in range(200)) + "}).collect()",
    "t.map_values(|v| { for i in 0..3 { while (if i == v { break 7; } else { false }) {} } })"
    ".get(1)",
]


def test_corners_that_random_closures_do_not_reach(rhaisin):
    setup = f"fn become(x) {{ this = x }} {CUBE} let t = parallelize(0..4);"
    compare_all_ways(rhaisin, setup, list(map(shown, CORNERS)))


def test_code_that_is_used_again_sees_new_captured_values(rhaisin):
    code = """let t = parallelize(0..20000);
        [1, 2.5, 3, "x"].map(|c| t.map_values(|v| v + c).get(10))"""
    assert rhaisin.value(code) == [11, 12.5, 13, "10x"]


def test_more_closures_than_are_kept_compiled(rhaisin):
    closures = ", ".join(f"|v| v + {n}" for n in [*range(300), 0])
    code = f"let t = parallelize([1]);\n[{closures}].map(|f| t.map_values(f).get(0))"
    assert rhaisin.value(code, "--native=always") == [*range(1, 301), 1]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ("parallelize([long]).map(|k, v| [v, k])", "the key"),
        ("parallelize([deep]).map_values(|v| #{inner: v})", "nests more than 128"),
        ("parallelize([1]).map_values(|v| pattern)", "cannot be stored"),
        ("parallelize([5000]).map_values(|v| depth(v))", "too deep"),
    ],
)
def test_native_code_keeps_to_the_limits(rhaisin, work, message):
    setup = """let long = ""; long.pad(600, "x"); let pattern = regex("a");
        let deep = 1; for i in 0..128 { deep = [deep]; }
        fn depth(n) { if n == 0 { 0 } else { 1 + depth(n - 1) } }"""
    assert message in rhaisin.error(setup + work, "--native=always")


def test_squares_are_the_same_to_the_bit(rhaisin):
    code = """let t = parallelize(1..200000).map_values(|n| sin(n * 1.0) * 2.0 ** (n % 399 - 199));
        let two = 2; t.filter(|k, x| (x ** 2 - x ** two).sign() != 0).count()"""
    assert rhaisin.value(code) == 0


def test_a_filter_of_a_filter_keeps_every_field(rhaisin):
    # A task must have most of a block for the fields to be gathered late.
    code = """let t = parallelize(0..200000).map_values(|n| #{n: n, z: #{s: `${n}`, b: n > 9}});
        for m in 2..12 { t = t.filter(|k, r| r.n % (7 * m) != 1); }
        t.filter(|k, r| k % 101 == 0).collect()"""
    kept = [n for n in range(0, 200000, 101) if all(n % (7 * m) != 1 for m in range(2, 12))]
    expected = [[n, {"n": n, "z": {"s": str(n), "b": n > 9}}] for n in kept]
    assert rhaisin.value(code) == rhaisin.value(code, "--memory=1KB") == expected


def test_sums_of_floats_are_the_same_to_the_bit(rhaisin):
    # Each task makes more pairs than it sorts at once.
    pairs = "many.map(|i| [i % 5, 1.0 / (v + i + 1)])"
    setup = "let many = []; for i in 0..3000 { many.push(i); }"
    code = f"{setup}\nparallelize(0..128).map_reduce(|k, v| {pairs}, |a, b| a + b).collect()"
    assert rhaisin.value(code, "--native=always") == rhaisin.value(code, "--native=never")


@pytest.mark.parametrize(
    "body", ["while v > 0 { v += 0; }", "for i in 0..v { for j in 0..9 { v ^= j; } }", "fib(90)"]
)
def test_a_native_loop_can_be_interrupted(rhaisin, body):
    closure = f"|v| {{ {body}; v }}"
    code = f"{PRELUDE} print(explain({closure})); parallelize([1 << 62]).map_values({closure})"
    process = rhaisin.start("-e", code)
    try:
        assert "portable" not in process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=30)[1]
    finally:
        process.kill()


@pytest.mark.parametrize("seed", SEEDS)
def test_vector_instructions_on_edge_cases_in_any_lane(rhaisin, seed):
    """A morsel has enough rows here for several rounds of the vector loop, and a few more."""
    rng, count = random.Random(seed), 64 * 19

    def column(usual, rare):
        return [rng.choice(rare if rng.random() < 0.03 else usual) for _ in range(count)]

    ints = [*INTS, "2251799813685247", "2251799813685248", "-2251799813685249", "9007199254740993"]
    columns = [column(INTS[:7], ints) for _ in "nm"] + [column(FLOATS, FLOATS) for _ in "xy"]
    columns += [column(["()", "3", "-4"], ints), column(["true", "false"], ["true"])]
    rows = [
        f"#{{n: {n}, m: {m}, x: {x}, y: {y}, gaps: {gaps}, on: {on}}}"
        for n, m, x, y, gaps, on in zip(*columns, strict=True)
    ]
    numbers = ["v.n + v.m", "v.n - v.m", "-v.n", "v.n & v.m ^ 5", "v.n + 0.5", "v.x / v.n"]
    numbers += ["sqrt(v.x) * v.y - c", "-abs(v.x)", "max(v.x, v.y)", "min(v.n, v.m)"]
    numbers += ["v.x * (v.gaps ?? 1)", "if v.on { v.n } else { v.m }", "v.on"]
    tests = [f"v.{a} {op} {b}" for op in "< <= == != >= >".split() for a, b in PAIRS]
    tests += ["v.n > 0 && v.x < 1.0 || !(v.m == 2)", "if v.n > 0 { v.x > 0.0 } else { flag }"]
    tests += ["v.gaps == ()", "v.on && v.gaps != ()", "!v.on || v.x > 0.0", "v.on == (v.n > 0)"]
    bodies = [
        *numbers,
        *tests,
        "if v.x > v.y { v.n + 1 } else { v.m }",
        "#{a: v.n + 1, b: v.x < c}",
    ]
    cases = [shown(f"list(t.map_values(|v| {forgiving(body)}))") for body in bodies]
    cases += [shown(f"t.filter(|k, v| {test}).take(9999, true)") for test in tests]
    cases += [shown('list(Graph("t").map(|v| #{sum: v.x + v.y, n: v.n}).run(t))')]
    setup = f"{NUMBERS} let c = 0.5; let flag = true; let t = parallelize([{', '.join(rows)}]);"
    _, native = compare_all_ways(rhaisin, setup, cases)
    assert native > 0.8 * count * len(cases)
