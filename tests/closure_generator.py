"""Seeded random closures. Most are well typed, so that they get past their first line."""

import random
import re

LEAVES = {
    "int": ["0", "1", "2", "3", "7", "-1", "-4", "63", "9223372036854775807", "c", "global::K"],
    "float": ["0.0", "-0.0", "0.5", "2.0", "-3.25", "1e300", "INF", "(0.0 / 0.0)"],
    "bool": ["true", "false"],
    "str": ['""', '"a"', '"a b  c"', '" Héllo, 世界 "', '"12"', '"1.5"', "word"],
    "array": ["[]", "[3, 1, 2]", '["b", "a"]', "[1.5, (), 'x']", "numbers"],
    "map": ["#{}", '#{n: 1, s: "x"}', "lookup"],
    "other": ["()", "'a'", "(1..3)", "v.missing"],
}
FIELDS = {"int": "v.n", "float": "v.x", "bool": "v.b", "str": "v.s", "array": "v.a", "map": "v"}

# In a form, `<type>` stands for an expression, and `<type x:t>` for one that can use a variable.
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
NUMERIC_FORMS = {
    "int": [
        *(f"(<int> {op} <int>)" for op in "+ + - * / % & | ^ << >> **".split()),
        *"-(<int>)|abs(<int>)|sign(<float>)|to_int(<float>)|twice(<int>)|fib(<int> % 6)".split("|"),
        *(f"(<int> {op})" for op in ["% 7", "/ 2", "/ -3", "% -1", "** 2", "** 3", "* 2"]),
        "[<int>, <int>, <int>][<int> % 4]",
        "numbers[<int> % 4]",
        "#{p: <int>, q: <any>}.p",
        "same(<int>).tripled()",
        "min(<int>, <int>)",
        "max(<int>, <int>)",
        "(v.missing ?? <int>)",
        "(v.n ?? <int>)",
        "(switch <int> { 0 => <int>, 1 | 2 => <int>, 3..8 if <bool> => <int>, _ => <int> })",
    ],
    "float": [
        *(f"(<float> {op} <float>)" for op in "+ - * / % **".split()),
        *(f"(<int> {op} <float>)" for op in "+ - * /".split()),
        *(f"{f}(<float>)" for f in "sqrt exp ln sin cos floor ceiling round abs fraction".split()),
        *"-(<float>)|to_float(<int>)|(<float> ** <int>)|twice(<float>)|PI()".split("|"),
        "max(<float>, <int>)",
        "min(<float>, <float>)",
        "atan(<float>, <float>)",
        "(v.x ?? <float>)",
        "(<float>).int",
    ],
    "bool": [
        *(f"(<{t}> {op} <{t}>)" for t in ["int", "float", "any"] for op in COMPARISONS),
        *(f"(<bool> {op} <bool>)" for op in ["&&", "||", "^"]),
        *"!(<bool>)|(<any> == ())|(<any> != ())|is_nan(<float>)|(<int>).is_odd".split("|"),
        "(<int> < <float>)",
        "(<int> in 0..5)",
        "(<int> in <int>..=<int>)",
        "is_finite(<float>)",
        "is_zero(<float>)",
        "(<any> in [1, 0.5, ()])",
        "(<int> in [1, 2, 7])",
    ],
}
OTHER_FORMS = {
    "int": [
        *"(<array>).len()|len(<str>)|(<str>).len|(<map>).len()|parse_int(<str>)".split("|"),
        "(<str>).index_of(<str>)",
        "(<array>).index_of(<int>)",
        "same(<array>).index_of(|e| <bool e:any>)",
        "same(<array>).reduce(|t, e| <int t:int e:int>, <int>)",
        "adder.call(<int>)",
    ],
    "float": ["parse_float(<str>)"],
    "bool": [
        *(f"(<str> {op} <str>)" for op in COMPARISONS),
        *"(<any> in <array>)|(<str> !in <map>)|(<str> in <str>)|is_empty(<array>)".split("|"),
        *(f"(<str>).{method}(<str>)" for method in ["starts_with", "ends_with", "contains"]),
        *(f"same(<array>).{method}(|e| <bool e:any>)" for method in ["some", "all"]),
    ],
    "str": [
        *"(<str> + <any>)|(<any> + <str>)|`<${<any>}>`|to_string(<any>)|type_of(<any>)".split("|"),
        *"(<str>).to_upper()|to_lower(<str>)|(<str>)[1..3]|to_hex(<int>)|to_json(<any>)".split("|"),
        "(<str>).sub_string(<int>, <int>)",
        "(<str>).sub_string(<int>)",
        '(switch <any> { "a" => <str>, () => <str>, [] => <str>, 2.0 => <str>, _ => <str> })',
    ],
    "array": [
        *"[<any>, <any>]|[<int>, <int>, <int>]|(<array> + <array>)|words(<str>)".split("|"),
        *"(<str>).split()|(<str>).split(<str>)|(<map>).keys()|values(<map>)".split("|"),
        "(<str>).to_chars()",
        "(<array>).extract(<int>, <int>)",
        "same(<array>).map(|e| <any e:any>)",
        "same(<array>).map(|e, i| <int i:int>)",
        "(<array>).map(twice)",
        "v.a.map(|e| [e, c])",
        "(<array>).map(|| this)",
        "same(<array>).filter(|e| <bool e:any>)",
        "same(<array>).zip(<array>, |p, q| <any p:any q:any>)",
    ],
    "map": ["#{z: <any>, n: <int>}", "(<map> + <map>)"],
    "other": [
        *"(<array>)[<int>]|(<str>)[<int>]|(<map>)[<str>]|(<map>).n|same(<any>)?.n".split("|"),
        *"(<array>).get(<int>)|same(<any>)?[0]|(<array>).pop()|(<map>).get(<str>)".split("|"),
        "same(<array>).find(|e| <bool e:any>)",
    ],
}
CHANGES = {
    "int": ["@ = <int>", "@ += <int>", "@ -= <int>", "@ *= <int>", "@ %= <int>", "@ = <any>"],
    "float": ["@ = <float>", "@ += <float>", "@ *= <int>", "@ /= <float>"],
    "bool": ["@ = <bool>", "@ |= <bool>"],
    "str": [
        "@ += <any>",
        "@.trim()",
        "@.make_upper()",
        '@.replace(<str>, "")',
        '@.replace("a", "üb")',
        "@.crop(<int>)",
    ],
    "array": [
        *"@.push(<any>)|push(@, <int>)|@ += <any>|@[<int>] = <any>|@.sort()|@.dedup()".split("|"),
        *"@.reverse()|@.remove(<int>)|@.shift()|@.truncate(<int>)|@[0] += <int>".split("|"),
        "@.insert(<int>, <any>)",
        "@.pad(3, <any>)",
        "@.retain(|e| <bool e:any>)",
        "@.for_each(|| this = <any>)",
        "@.sort(|p, q| if p < q { -1 } else if p > q { 1 } else { 0 })",
        "@.grow(<any>)",
    ],
    "map": ["@.n = <any>", "@[<str>] = <any>", "@.n += <int>", "@.remove(<str>)", "@ += <map>"],
}

PRELUDE = """
const K = 5;
let c = 3; let word = "wörd"; let numbers = [5, 6, 5]; let lookup = #{a: 1, n: 2};
let adder = |n| n + c;
fn same(x) { x }
fn twice(n) { n + n }
fn fib(n) { if n >= 2 { fib(n - 1) + fib(n - 2) } else { n } }
fn tripled() { this *= 3; this - 1 }
fn grow(item) { this.push(item); }
"""


class Generator:
    """With `numeric`, closures keep to numbers, booleans and fields."""

    def __init__(self, seed, numeric=False):
        self.rng, self.numeric, self.names = random.Random(seed), numeric, 0
        self.types = list(NUMERIC_FORMS if numeric else LEAVES)

    def closure(self):
        return f"|v| {{ {self.body()} }}"

    def body(self, **scope):
        statements = self.statements(scope, 2, in_loop=False)
        results = [*scope, self.expression("any", scope, 3)]
        fields = ", ".join(f"r{index}: {result}" for index, result in enumerate(results))
        return f"{statements} {self.rng.choice([f'#{{{fields}}}', results[-1]])}"

    def expression(self, kind, scope, depth):
        rng = self.rng
        if rng.random() < 0.02:
            # The call hides a wrong type from the parser.
            return f"same({self.expression('any', scope, depth)})"
        if kind == "any":
            kind = rng.choice(self.types)
        if depth == 0 or rng.random() < 0.2:
            near = [name for name, known in scope.items() if known in (kind, "any")]
            near += [FIELDS[kind]] if kind in FIELDS else []
            return rng.choice(near if near and rng.random() < 0.65 else LEAVES[kind])
        forms = NUMERIC_FORMS.get(kind, []) + ([] if self.numeric else OTHER_FORMS[kind])
        branch = f"(if <bool> {{ <{kind}> }} else {{ <{kind}> }})"
        return self.fill(branch if rng.random() < 0.1 else rng.choice(forms), scope, depth - 1)

    def fill(self, form, scope, depth):
        def hole(match):
            kind, *variables = match[1].split()
            return self.expression(kind, scope | dict(v.split(":") for v in variables), depth)

        return re.sub(r"<([a-z]+(?: \w:\w+)*)>", hole, form)

    def statements(self, scope, depth, in_loop):
        return " ".join(self.statement(scope, depth, in_loop) for _ in range(self.rng.randrange(4)))

    def statement(self, scope, depth, in_loop):
        rng, self.names = self.rng, self.names + 1
        name, roll = f"x{self.names}", rng.random()
        changeable = [known for known in scope if known.startswith("x")]

        def block(variables=(), in_loop=in_loop):
            return f"{{ {self.statements(scope | dict(variables), depth - 1, in_loop)} }}"

        if roll < 0.3 or not changeable:
            kind = rng.choice([kind for kind in self.types if kind in CHANGES])
            value = self.expression(kind, scope, 2)
            scope[name] = kind
            return f"let {name} = {value};"
        if roll < 0.65 or depth == 0:
            target = rng.choice(changeable)
            return (
                self.fill(rng.choice(CHANGES[scope[target]]).replace("@", target), scope, 1) + ";"
            )
        test, item = self.expression("bool", scope, 2), f"i{self.names}"
        jump = rng.choice(["return <any>", "throw <any>"] + ["break", "continue"] * 3 * in_loop)
        choices = [
            f"if {test} {block()} else {block()}",
            f"if {test} && <bool> {{ {jump}; }}",
            f"for {item} in 0..(<int> % 5) {block({item: 'int'}, True)}",
            f"for ({item}, j) in numbers {block({item: 'int', 'j': 'int'}, True)}",
            f"let {item} = 0; do {{ {item} += 1; if {item} > 3 {{ break; }} {block((), True)} }}"
            f" until {test};",
            f"for {item} in range(4, -2, -2) {block({item: 'int'}, True)}",
            f"let {item} = 0; while {item} < 4 && {test} {{ {item} += 1; {block((), True)} }}",
        ]
        if not self.numeric:
            choices += [
                f"for ({item}, j) in <array> {block({item: 'any', 'j': 'int'}, True)}",
                f"try {{ {block()} throw <int>; }} catch (e) {block()}",
                "print(<any>);",
            ]
        return self.fill(rng.choice(choices), scope, 1)
