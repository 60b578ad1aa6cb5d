//! What Rhai has in place of habits from Python, pandas and IPython.

use crate::scan::{Token, TokenKind};

/// Each is some words, and the advice for any of them.
type Advice = [(&'static str, &'static str)];

const WORDS: &Advice = &[
    ("True", "Rhai writes `true`"),
    ("False", "Rhai writes `false`"),
    ("None null nil", "Rhai writes `()` for no value"),
    ("lambda", "a closure is written `|x| x + 1`"),
    ("def", "a function is written `fn name(x) { x + 1 }`"),
    ("elif", "Rhai writes `else if`"),
    ("and", "Rhai writes `&&`"),
    ("or", "Rhai writes `||`"),
    ("not", "Rhai writes `!`, and `!in` for `not in`"),
    ("is", "compare with `==`, as in `x == ()`"),
    ("str", "`to_string(x)` makes a string"),
    ("float", "`to_float(x)` converts a number, and `parse_float(text)` a string"),
    ("int", "`to_int(x)` converts a number, and `parse_int(text)` a string"),
    ("exit quit", "`:quit` ends the session"),
    (
        "pandas pd polars numpy np networkx nx plt",
        "this is Rhai, and tables, graphs and plots are built in: `help()` lists them",
    ),
];

const FUNCTIONS: &Advice = &[
    ("lower", "Rhai calls it `to_lower`"),
    ("upper", "Rhai calls it `to_upper`"),
    ("strip", "`text.trim()` removes spaces in place"),
    ("append extend", "`push(item)` adds an item to an array, and `append(array)` many"),
    ("sorted", "`array.sort()` sorts in place"),
    ("enumerate", "`for (item, index) in array` counts the items"),
    ("items", "a map has `keys()` and `values()`"),
    ("range", "a range is written `0..n`"),
    ("format", "a template is written `text ${x}`, in backticks"),
    ("isna isnull notna", "a missing value is `()`: test with `x == ()`"),
    ("savefig", "`picture.save(path)` writes a file"),
    ("show", "`display(x)` shows a value, and a cell shows its last one"),
    ("isinstance type", "`type_of(x)` names a value's type"),
];

const OF_TABLES: &Advice = &[
    ("head limit", "`take(n)` gives a table's first rows"),
    ("len shape size", "`count()` gives the number of rows"),
    ("columns dtypes schema info", "`describe()` lists a table's columns"),
    (
        "groupby group_by value_counts",
        "`map_reduce` groups a table, and so does the `reduce` of a `Graph(..)`",
    ),
    (
        "sum mean min max median",
        "`describe()` summarises each column, and `reduce` computes any total",
    ),
    (
        "sort sort_values top distinct select",
        "this is a step of a pipeline, as in `Graph(\"t\").select(columns).sort(column).run(table)`",
    ),
    ("apply assign with_columns", "`map_values(|row| ..)` changes each row"),
    ("merge", "`join` combines two tables by key, and the `join` of a `Graph(..)` by columns"),
    ("plot", "the kind is an option: `plot(table, #{kind: \"bar\"})`"),
    ("to_csv", "`write_csv(table, path)` writes a file"),
];

fn find(advice: &Advice, word: &str) -> Option<String> {
    let found = advice.iter().find(|(words, _)| words.split(' ').any(|known| known == word));
    found.map(|(_, advice)| (*advice).to_owned())
}

pub(super) fn word(word: &str) -> Option<String> {
    find(WORDS, word)
}

pub(super) fn function(name: &str) -> Option<String> {
    find(FUNCTIONS, name).or_else(|| word(name))
}

pub(super) fn of_table(member: &str) -> Option<String> {
    find(OF_TABLES, member)
}

/// For a syntax error at `current`, inside `bracket`.
pub(super) fn syntax(
    before: &[Token],
    current: Option<&Token>,
    bracket: Option<&str>,
) -> Option<String> {
    let mut near = current.into_iter().chain(before.iter().rev().take(2));
    let advice =
        match (before.last().map(|token| token.text), current.map(|t| (t.text, t.kind)), bracket) {
            (Some("f"), Some((_, TokenKind::Text)), _) => return find(FUNCTIONS, "format"),
            (None, Some(("%", _)), _) => {
                "commands start with `:`, such as `:time`; `:help` lists them"
            }
            (_, Some(("for", _)), Some("[")) => "write `array.filter(|x| ..).map(|x| ..)`",
            (_, Some((":", _)), Some("[")) => {
                "a slice is `array.extract(start, length)`, or `text[1..3]`"
            }
            _ => return near.find_map(|token| word(token.text)),
        };
    Some(advice.to_owned())
}
