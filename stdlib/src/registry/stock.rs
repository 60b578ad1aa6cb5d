//! Help on the commonest of Rhai's own functions, which bring none.

use super::Example;

/// A signature, a summary, an example and its result.
const PAGES: &[[&str; 4]] = &[
    ["print(value)", "Prints a line.", "print(`2 + 3 = ${2 + 3}`)", "()"],
    ["type_of(value)", "The name of its type.", "type_of(1.5)", r#""f64""#],
    ["to_string(value)", "A value as text.", "to_string(12)", r#""12""#],
    ["to_int(x)", "A float without its fraction, as an integer.", "to_int(2.9)", "2"],
    [
        "to_float(n)",
        "An integer as a float. Two integers divide to an integer.",
        "to_float(1) / 2",
        "0.5",
    ],
    ["parse_int(text)", "The integer that a text spells.", r#"parse_int("42")"#, "42"],
    ["parse_float(text)", "The float that a text spells.", r#"parse_float("1e3")"#, "1000.0"],
    ["abs(x)", "A number without its sign.", "abs(-3)", "3"],
    ["floor(x)", "The whole number at or below a number, in its type.", "floor(-1.5)", "-2.0"],
    ["ceiling(x)", "The whole number at or above a number, in its type.", "ceiling(1.2)", "2.0"],
    ["sqrt(x)", "The square root of a number.", "sqrt(9.0)", "3.0"],
    ["exp(x)", "e to the power of a number. `x ** y` is any power.", "exp(0.0)", "1.0"],
    ["ln(x)", "The natural logarithm of a number.", "ln(1.0)", "0.0"],
    ["log(x [, base])", "The logarithm of a number, to base 10 or another.", "log(100, 10)", "2.0"],
    ["min(a, b)", "The lesser of two values.", "min(2, 7)", "2"],
    ["max(a, b)", "The greater of two values.", "max(2, 7)", "7"],
    [
        "range(from, to [, step])",
        "What a `for` can count through, as `from..to` is.",
        "list(range(0, 9, 4))",
        "[0, 4, 8]",
    ],
    ["len(value)", "The length of a text, an array or a map.", r#""abc".len()"#, "3"],
    [
        "contains(value, part)",
        "Whether a text, an array or a map has a part, item or key. `part in value` is the same.",
        "[1, 2].contains(2)",
        "true",
    ],
    [
        "index_of(value, part)",
        "Where a text or an array first has a part, or -1.",
        r#""abc".index_of("c")"#,
        "2",
    ],
    ["to_lower(text)", "A text in lower case.", r#""Ab".to_lower()"#, r#""ab""#],
    ["to_upper(text)", "A text in upper case.", r#""Ab".to_upper()"#, r#""AB""#],
    [
        "starts_with(text, start)",
        "Whether a text starts so.",
        r#""plum".starts_with("pl")"#,
        "true",
    ],
    ["ends_with(text, end)", "Whether a text ends so.", r#""plum".ends_with("um")"#, "true"],
    [
        "sub_string(text, start [, length])",
        "A part of a text. `text[1..3]` is one too.",
        r#""plum".sub_string(1, 2)"#,
        r#""lu""#,
    ],
    [
        "split(text [, separator])",
        "The parts between spaces or separators.",
        r#""a,b".split(",")"#,
        r#"["a", "b"]"#,
    ],
    [
        "trim(text)",
        "Removes the spaces around a text in place, and gives `()`.",
        r#"let s = " a "; s.trim(); s"#,
        r#""a""#,
    ],
    [
        "replace(text, old, new)",
        "Replaces each match in place, and gives `()`.",
        r#"let s = "a-b"; s.replace("-", "+"); s"#,
        r#""a+b""#,
    ],
    ["push(array, item)", "Adds an item at the end.", "let a = [1]; a.push(2); a", "[1, 2]"],
    [
        "append(array, other)",
        "Adds the items of another array.",
        "let a = [1]; a.append([2, 3]); a",
        "[1, 2, 3]",
    ],
    ["pop(array)", "Removes the last item and gives it.", "let a = [1, 2]; a.pop()", "2"],
    [
        "remove(value, place)",
        "Removes an index of an array or a key of a map, and gives what it held.",
        r#"let m = #{a: 1, b: 2}; m.remove("a"); m"#,
        "#{b: 2}",
    ],
    [
        "extract(array, start [, length])",
        "A part of an array.",
        "[5, 6, 7].extract(1, 2)",
        "[6, 7]",
    ],
    [
        "reverse(array)",
        "Turns an array round in place, and gives `()`.",
        "let a = [1, 2]; a.reverse(); a",
        "[2, 1]",
    ],
    [
        "sort(array [, |a, b| ..])",
        "Sorts in place, and gives `()`. The closure gives a number below 0 to put `a` first.",
        "let a = [1, 3, 2]; a.sort(|x, y| y - x); a",
        "[3, 2, 1]",
    ],
    [
        "map(array, |item [, index]| ..)",
        "An array of the closure's results.",
        "[1, 2].map(|x| x * 10)",
        "[10, 20]",
    ],
    [
        "filter(array, |item| ..)",
        "The items for which the closure is true.",
        "[1, 2, 3].filter(|x| x != 2)",
        "[1, 3]",
    ],
    [
        "reduce(array, |total, item| .., initial)",
        "Folds the items into one value. Without `initial`, the total starts as `()`.",
        "[1, 2].reduce(|total, x| total + x, 10)",
        "13",
    ],
    [
        "some(array, |item| ..)",
        "Whether the closure is true for any item.",
        "[1, 2].some(|x| x > 1)",
        "true",
    ],
    [
        "all(array, |item| ..)",
        "Whether the closure is true for every item.",
        "[1, 2].all(|x| x > 1)",
        "false",
    ],
    [
        "zip(array, other, |a, b| ..)",
        "Combines the items at each place.",
        "[1, 2].zip([10, 20], |a, b| a + b)",
        "[11, 22]",
    ],
    ["keys(map)", "The names in a map, sorted.", "#{b: 1, a: 2}.keys()", r#"["a", "b"]"#],
    [
        "values(map)",
        "The values in a map, by their sorted names.",
        "#{b: 1, a: 2}.values()",
        "[2, 1]",
    ],
    [
        "call(closure, arguments..)",
        "Calls the closure in a variable.",
        "let twice = |x| 2 * x; twice.call(4)",
        "8",
    ],
];

pub fn stock_examples() -> impl Iterator<Item = Example> {
    PAGES.iter().map(|&[_, _, code, result]| Example { code, result })
}

pub(super) fn page(name: &str) -> Option<String> {
    let &[signature, summary, code, result] =
        PAGES.iter().find(|page| page[0].split('(').next() == Some(name))?;
    let about = super::help::wrap(&format!("{summary} It is one of Rhai's own functions."), "");
    Some(format!("{signature}\n\n{about}{}", Example { code, result }.section()))
}
