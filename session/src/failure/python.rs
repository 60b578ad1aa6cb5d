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
    ("title", "Rhai calls it `to_title`"),
    ("zfill rjust ljust", "`pad_start` and `pad_end` fill a text"),
    ("cumsum", "it is called `cum_sum`"),
    ("ffill", "it is called `fill_forward`"),
    ("cut", "`bin(x, edges)` names a number's interval"),
    ("strftime", "`format_time(time, format)` writes a time"),
    ("strptime", "`to_datetime(text, format)` reads a time"),
    ("DataFrame", "`to_rows(#{a: [1, 2], b: [3, 4]})` makes rows of arrays"),
    ("append extend", "`push(item)` adds an item to an array, and `append(array)` many"),
    ("enumerate", "`for (item, index) in array` counts the items"),
    ("items", "a map has `keys()` and `values()`"),
    ("range", "a range is written `0..n`"),
    ("isna isnull notna", "a missing value is `()`: test with `x == ()`"),
    ("savefig", "`picture.save(path)` writes a file"),
    ("show", "`display(x)` shows a value, and a cell shows its last one"),
    ("isinstance type", "`type_of(x)` names a value's type"),
];

/// The members of a frame in pandas, Polars and dplyr.
const OF_ROWS: &Advice = &[
    ("limit slice_head", "`head(n)` gives the first rows"),
    ("shape size height n nrow", "`len()` gives the number of rows, and `columns()` their names"),
    ("dtypes info glimpse", "`schema()` gives each column's type, and `describe()` more"),
    ("groupby", "it is called `group_by`"),
    ("agg", "write `summarize(|g| #{total: g.sum(\"x\")})`"),
    ("transform over", "after `group_by`, `derive(|r, g| ..)` and `window(|g| ..)` keep every row"),
    ("value_counts", "it is called `counts`"),
    ("nunique n_unique n_distinct", "it is called `count_distinct`"),
    ("var", "it is called `variance`"),
    (
        "sort sort_values arrange order_by",
        "write `sort_by(\"x\")`, or `sort_by(\"x\", #{reverse: true})`",
    ),
    ("nlargest top_k slice_max", "write `top(n, \"x\")`"),
    ("nsmallest bottom_k slice_min", "write `bottom(n, \"x\")`"),
    ("apply assign with_columns mutate", "`derive(|r| #{total: r.a + r.b})` adds columns"),
    ("query loc where", "write `filter(|r| r.x > 0)`"),
    ("iloc slice", "`rows[i]` gives a row, and `rows[a..b]` some"),
    ("drop_duplicates unique", "it is called `distinct`"),
    ("dropna drop_na", "it is called `drop_nulls`"),
    ("fillna fill_null replace_na", "write `fill_nulls(#{x: 0})`"),
    ("astype", "write `cast(#{x: \"float\"})`"),
    (
        "merge left_join inner_join merge_asof join_asof",
        "write `join(other, #{on: \"id\", how: \"left\"})`",
    ),
    ("append vstack bind_rows", "it is called `concat`"),
    ("pivot_table pivot_wider crosstab unstack", "it is called `pivot`"),
    ("melt pivot_longer stack", "it is called `unpivot`"),
    (
        "shift cumsum ffill",
        "`window(|g| #{before: g.column(\"x\").lag()})` sees a row's neighbours",
    ),
    ("resample", "write `group_by(|r| #{month: floor_time(r.time, \"month\")})`"),
    ("reset_index set_index", "rows have no index, and the keys of groups are columns"),
    ("plot", "the kind is an option: `plot(rows, #{kind: \"bar\"})`"),
    ("to_csv", "`write_csv(rows, path)` writes a file"),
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

pub(super) fn of_rows(member: &str) -> Option<String> {
    find(OF_ROWS, member)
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
            (Some("f"), Some((_, TokenKind::Text)), _) => {
                "a template is written `text ${x}`, in backticks"
            }
            (None, Some(("%", _)), _) => {
                "commands start with `:`, such as `:time`; `:help` lists them"
            }
            (_, Some(("for", _)), Some("[")) => "write `array.filter(|x| ..).map(|x| ..)`",
            (_, Some((":", _)), Some("[")) => {
                "a slice is `rows[1..3]`, `text[1..3]` or `array.extract(start, length)`"
            }
            _ => return near.find_map(|token| word(token.text)),
        };
    Some(advice.to_owned())
}
