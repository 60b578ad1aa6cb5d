"""Seeded random programs of several cells."""

import random
import re

from closure_generator import PRELUDE, Generator

ROW = 'let v = #{n: 2, x: 0.5, b: true, s: "a b", a: [1, 2, 3]};'
LOCALS = (
    f'{ROW} let c = 3; let word = "wörd"; let numbers = [5, 6, 5]; let lookup = #{{a: 1, n: 2}};'
)


def mixed_program(seed, cells):
    """The statements of `Generator`, at the top of cells and in functions."""
    generator, scope = Generator(seed), {}
    yield PRELUDE + ROW
    for number in range(cells):
        rng, known = generator.rng, {name: scope[name] for name in list(scope)[-4:]}
        code = generator.statement(known, 2, False) + generator.statements(known, 2, False)
        if rng.random() < 0.4:
            target = rng.choice(list(known))
            body = generator.statements({"xthis": known[target], "xp": "int"}, 2, False)
            body = f"{LOCALS} let adder = |n| n + 3; {body.replace('xthis', 'this')} xp"
            code += f" fn f{number}(xp) {{ {body} }} {target}.f{number}(2);"
        yield f"for round in 0..3 {{ {code} }}" if rng.random() < 0.3 else code
        scope |= known
        yield "".join(f"try {{ debug({name}); }} catch {{ }}" for name in known)


# These keep arrays long enough for their indexes, so that most cells get to their end.
FORMS = {
    "int": ["n", "1", "2", "(<int> + <int>) % 100", "<rec>.n", "<row>.len()", "depth(<grid>)"],
    "place": ["0", "1", "2", "-1", "(<int>) % 3", "(n % 3)"],
    "text": [
        *['"a long text, kept on the heap"', '"k"', "s", "<rec>.s", "`${<int>}-${<int>}`"],
        '(<text> + "!").sub_string(0, 30)',
        "{ s += `.`; s.sub_string(-20) }",
    ],
    "item": ["<int>", "<text>", "<rec>", "<row>[<place>]", "0.5", "()", "'c'", "[<int>]"],
    "row": [
        *["r", "m.row", "<grid>[<place>]", "[<item>, <item>, <item>]", "same(<row>)"],
        "same(<row>).map(|e| <item e:item>)",
        "same(<row>).zip(<row>, |p, q| <item p:item q:item>)",
        "(<row> + <row>).extract(0, 4)",
        "same(<row>).reduce(|t, e| { t.push(e); t }, [])",
        "grown(<row>, <item>)",
        "{ <change>; <row> }",
        "(if <test> { <row> } else { <row> })",
        "copied(<row>, 2)",
    ],
    "grid": ["g", "h", "[<row>, <row>, <row>]", "same(<grid>).map(|e| <row e:row>)"],
    "rec": ["u", "m.rec", "#{n: <int>, s: <text>}", "#{s: <text>, n: 1, a: 0, b: 0, c: <item>}"],
    "test": ["<int> % 2 == 0", "<text> < <text>", "<item> == <item>", "<text> in m", "n > 40"],
    "@row": ["r", "m.row", "g[<place>]", "h[<place>]"],
    "@grid": ["g", "h"],
    "@rec": ["u", "m.rec"],
    "@text": ["s", "u.s", "m.rec.s"],
    "@int": ["n", "u.n", "m.rec.n"],
    "change": [
        *(f"<@{kind}> = <{kind}>" for kind in ["row", "row", "grid", "rec", "text", "int"]),
        *["<@row>[<place>] = <item>", "<@row>.push(<item>)", "<@grid>.push(<row>)"] * 2,
        *["<@int> += 1", "<@text> += <int>", "<@row> += [<item>]", "<@row>.reverse()"],
        *["<@row>.truncate(3)", "<@grid>.truncate(3)", "<@row>.insert(1, <item>)"],
        *["m[<text> + 1] = <item>", "m.remove(<text> + 1)", "<@rec>.more = <item>"],
        *["<@row>.rotate(<item>)", "<@grid>.rotate(<row>)", "<@int>.bump()", "<@row>.fill(2)"],
        "<@row>.for_each(|| if n % 2 == 0 { this = 7; })",
        "<@row>.sort(|p, q| type_of(p) < type_of(q))",
        "m.count = (m.count ?? 0) + 1",
        "print(<item>)",
    ],
}
SHARING_PRELUDE = """
fn same(x) { x }
fn grown(row, item) { row.push(item); row.extract(-3) }
fn copied(row, n) { if n == 0 { return row; } row[0] = n; copied(row, n - 1) }
fn depth(x) { if type_of(x) == "array" && x.len() > 0 { 1 + depth(x[0]) } else { 0 } }
fn rotate(item) { let first = this.shift(); this.push(item); first }
fn bump() { this = (this + 1) % 100; }
fn fill(n) { if n >= 0 { this[n] = `${n}`; this.fill(n - 1); } }
"""
START = """let n = 1; let s = "text"; let r = [1, "two", 3.0]; let u = #{n: 1, s: "u"};
let g = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]; let h = g; let m = #{row: r, rec: u};"""
STATE = "[n, s, r, u, g, h, m]"


class Sharing:
    """Statements that copy the parts of nested values to each other, and change them."""

    forms, start, state = FORMS, START, STATE

    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), 0

    def fill(self, form, scope, depth):
        def hole(match):
            kind, *variables = match[1].split()
            inner = scope | dict(variable.split(":") for variable in variables)
            near = [name for name, known in inner.items() if known == kind.lstrip("@")]
            near = [name for name in near if kind[0] != "@" or name[0] == "x"]
            if near and self.rng.random() < 0.5:
                return self.rng.choice(near)
            forms = self.forms[kind][: None if depth > 0 or kind[0] == "@" else 3]
            return self.fill(self.rng.choice(forms), inner, depth - 1)

        return re.sub(r"<(@?[a-z]+(?: \w:\w+)*)>", hole, form)

    def block(self, scope, depth, in_loop):
        count = self.rng.randint(1, 4)
        return " ".join(self.statement(scope, depth, in_loop) for _ in range(count))

    def statement(self, scope, depth, in_loop):
        rng, self.names = self.rng, self.names + 1
        name, kind = f"x{self.names}", rng.choice(["row", "row", "grid", "rec", "text", "item"])
        if (roll := rng.random()) < 0.25:
            declaration = self.fill(f"let {name} = <{kind}>;", scope, 2)
            scope[name] = kind
            return declaration
        if roll < 0.35 and scope:
            return f"debug({rng.choice(list(scope))});"
        if roll < 0.7 or depth == 0:
            return self.fill("<change>;", scope, 3)

        def block(in_loop=True, **more):
            return "{ " + self.block(scope | more, depth - 1, in_loop) + " }"

        jumps = ["throw <item>", "r[9] = 0", *["break", "continue"] * 2 * in_loop]
        choices = [
            lambda: f"for {name} in 0..3 {block(**{name: 'int'})}",
            lambda: f"for {name} in same(<row>).extract(0, 3) {block(**{name: 'item'})}",
            lambda: (
                f"for ({name}, j) in <@grid> {{ if j > 2 {{ break; }} {block(**{name: 'row'})} }}"
            ),
            lambda: f"if <test> {block(in_loop)} else {block(in_loop)}",
            lambda: f"if <test> && <test> {{ {rng.choice(jumps)}; }}",
            lambda: f"try {block(in_loop)} catch (e) {{ debug(e); }}",
        ]
        return self.fill(rng.choice(choices)(), scope, 1)

    def body(self):
        return f"for round in 0..6 {{ {self.block({}, 2, True)} }}"

    def cells(self, count):
        yield SHARING_PRELUDE
        for number in range(count):
            if number % 4 == 0:
                yield self.start
            if self.rng.random() < 0.3:
                yield f"fn f() {{ {self.start} {self.body()} {self.state} }} debug(f());"
            else:
                yield self.body()
                yield f"debug({self.state});"


class Packing(Sharing):
    """The same, on arrays that are long enough to be packed, and mostly keep to one type."""

    start = f"""{START} r = []; r.pad(40, 0.5); let k = []; for i in 0..50 {{ k.push(i * i % 7); }}
        let b = k.map(|x| x > 2); g = [r, k, k.map(|x| x / 4.0)]; h = [k, b, r]; m.row = k;
        let y = blob(4, 9);"""
    state = "[n, s, r, k, b, g, h, m, y]"
    forms = FORMS | {
        "int": ["n", "1", "k[<place>]", "k.sum() % 90", "k.len()", "n[1..4]", "y[<place>]"],
        "float": ["0.25", "r[<place>]", "-0.0", "r.mean()", "r.max()", "norm(r) % 9", "r.get(-2)"],
        "item": ["<int>", "<float>", "b[<place>]", "<row>[<place>]", "n[<place>]"],
        "row": [
            *["r", "k", "b", "m.row", "<grid>[<place>]", "same(<row>)", "{ <change>; <row> }"],
            *["(r * <int>)", "r.minus(r / 2)", "k.plus(k)", "k.times(0.5)", "<row>.order_desc()"],
            "same(<row>).map(|e| <item e:item>)",
            "same(<row>).filter(|e, i| i < 36 || <test>)",
            "same(<row>).zip(<row>, |p, q| <item p:item q:item>)",
            "(<row> + <row>).extract(2, 45)",
            *["list(<int> % 50..40)", "list(-3..=<int> % 50)", "list(<row>)"],
        ],
        "test": ["<int> % 2 == 0", "b[<place>]", "<row> == <row>", "<item> in <row>", "n > 40"],
        "@row": ["m.row", "g[<place>]", "h[<place>]"],
        "change": [
            *["r[<place>] = <float>", "k[<place>] = <int>", "b[<place>] = <test>"] * 3,
            *["r.push(<float>)", "k.push(<int>)", "b.push(<test>)", "<@row>[<place>] = <item>"],
            *["r[<place>] += <int>", "r[<place>] *= <float>", "k[<place>] -= <int>"],
            *["k[<place>] %= 5", "b[<place>] ^= <test>", "k[<place>][2] = <test>"],
            *["<@row> = <row>", "<@row>.push(<item>)", "<@row>.pop()", "<@row>.sort()"],
            *["<@row>.truncate(35)", "<@row>.set(<place>, <item>)", "<@row>.pad(60, <item>)"],
            *["<@row> += <row>.extract(0, 5)", "<@row>.rotate(<item>)", "k[<place>].bump()"],
            *["n[2] = <test>", "n[0..=1] = <int>", "y[<place>] += <int>", "n = <int> % 100"],
            *["s[1..2] = <int>", 's -= "1"', "s = s - '2' + `t`", "s[<int> % 2] = 'é'"],
            "for e in <row> { if e == <item> { n += 1; } }",
            "print([r.min(), k.max()])",
            "for e in y { n = (n + e.to_int()) % 100; }",
            "print([r.dot(r), k.std(), b.sum(), b.count(), k.index_of(<int>), r.median()])",
        ],
    }
