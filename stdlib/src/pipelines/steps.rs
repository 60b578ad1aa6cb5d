//! The steps of a `Graph` that have one input.

use rhai::Dynamic;
use rhaisin_exec::{Fold, Operator, Order, Step, Top};
use rhaisin_value::{Error, Result, Text, counted};

use super::{Callback, add, columns};
use crate::registry::Call;
use crate::{Function, Group, Parameter};

pub(super) fn functions() -> Vec<Function> {
    let step = |name, run| Function::new(Group::Steps, name, run);
    vec![
        step("map", |call| add(call, Operator::Step(Step::Map(Callback::of(call, "mapper")?)), None))
            .calls("mapper", &["row"])
            .summary("Makes rows of each row.")
            .details("The closure returns an array of rows, one row, or `()` for none.")
            .example(
                "Graph(\"docs\").map(|row| words(row.text).map(|w| #{word: w}))\n    .run([#{text: \"To be\"}])",
                r#"[#{word: "to"}, #{word: "be"}]"#,
            ),
        step("filter", |call| add(call, Operator::Step(Step::Filter(Callback::of(call, "test")?)), None))
            .calls("test", &["row"])
            .summary("Keeps the rows for which the closure is true.")
            .example(r#"Graph("t").filter(|row| row.n > 1).run([#{n: 1}, #{n: 2}])"#, "[#{n: 2}]"),
        step("select", |call| add(call, Operator::Step(Step::Select(some_columns(call)?)), None))
            .takes_nameable("columns", None)
            .summary("Keeps some columns, in the order given.")
            .example(r#"Graph("t").select(["a"]).run([#{a: 1, b: 2}, #{b: 3}])"#, "[#{a: 1}, #{a: ()}]"),
        step("sort", sort)
            .takes_nameable("columns", Some("key"))
            .option("reverse", "false", "Sorts from the greatest down. An array has a choice for each column.")
            .summary("Sorts by one column or an array of them.")
            .details("Equal rows keep their order. Values order as the keys of a table do, with `()` first.")
            .example(r#"Graph("t").sort("n", #{reverse: true}).run([#{n: 1}, #{n: 2}])"#, "[#{n: 2}, #{n: 1}]"),
        step("fold", fold)
            .calls("add", &["state", "row"])
            .takes(&["initial"])
            .options([Parameter::new(
                "merge",
                "()",
                "Combines two states, and lets the fold run in parallel. Each batch of rows then starts from `initial`, so merging with that must change nothing.",
            )
            .closure(&["a", "b"])])
            .summary("Folds all rows, in order, into one.")
            .example("Graph(\"t\").fold(|state, row| #{n: state.n + row.n}, #{n: 0})\n    .run([#{n: 1}, #{n: 2}])", "[#{n: 3}]"),
        step("reduce", |call| {
            add(call, Operator::Reduce { reducer: Callback::of(call, "reducer")?, key: columns(call, "key")? }, None)
        })
            .calls("reducer", &["rows"])
            .takes_nameable("key", None)
            .summary("Makes rows of each key's rows.")
            .details(
                "The key is one column or an array of them. The input need not be sorted, and keys come in
                the order of their first rows. The closure returns as that of `map` does.",
            )
            .example(
                "Graph(\"t\").reduce(|rows| #{k: rows[0].k, n: rows.len()}, \"k\")\n    .run([#{k: 7}, #{k: 2}, #{k: 7}])",
                "[#{k: 7, n: 2}, #{k: 2, n: 1}]",
            ),
        step("distinct", |call| add(call, Operator::Distinct(optional_columns(call, "columns")?), None))
            .option("columns", "()", "Compares only these.")
            .summary("Keeps the first of each set of equal rows.")
            .example(r#"Graph("t").distinct("k").run([#{k: 1, n: 5}, #{k: 1, n: 6}])"#, "[#{k: 1, n: 5}]"),
        step("limit", |call| add(call, Operator::Limit(call.get("n")?), None))
            .takes(&["n"])
            .summary("Keeps the first rows, and stops reading soon after them.")
            .example("let n = 0;\nGraph(\"t\").limit(2).run(|| { n += 1; #{n: n} })", "[#{n: 1}, #{n: 2}]"),
        step("top", top)
            .takes(&["n", "column"])
            .option("key", "()", "One column or an array of them. Each key then keeps `n` rows.")
            .summary("Keeps the rows that are greatest in a column, from the greatest down.")
            .details("Of equal rows the earlier wins. Keys come in the order of their first rows.")
            .example(r#"Graph("t").top(2, "n").run([#{n: 5}, #{n: 1}, #{n: 9}])"#, "[#{n: 9}, #{n: 5}]"),
    ]
}

fn sort(call: &Call) -> Result<Dynamic> {
    let (columns, mut reversed) = (some_columns(call)?, call.get::<Vec<bool>>("reverse")?);
    if let [all] = reversed[..] {
        reversed.resize(columns.len(), all);
    } else if reversed.len() != columns.len() {
        let (choices, columns) =
            (counted(reversed.len(), "choice"), counted(columns.len(), "column"));
        return Err(Error::new(format!("`reverse` has {choices} for {columns}")));
    }
    add(call, Operator::Sort(Order { columns, reversed }), None)
}

fn fold(call: &Call) -> Result<Dynamic> {
    let merge =
        (!call.dynamic("merge").is_unit()).then(|| Callback::of(call, "merge")).transpose()?;
    add(
        call,
        Operator::Fold(Fold {
            add: Callback::of(call, "add")?,
            initial: Some(call.value("initial")?),
            merge,
            partitions: None,
        }),
        None,
    )
}

fn top(call: &Call) -> Result<Dynamic> {
    let (column, key) = (call.get::<String>("column")?.into(), optional_columns(call, "key")?);
    add(
        call,
        Operator::Top(Top { count: call.get("n")?, column, key: key.unwrap_or_default() }),
        None,
    )
}

fn some_columns(call: &Call) -> Result<Vec<Text>> {
    Some(columns(call, "columns")?)
        .filter(|names| !names.is_empty())
        .ok_or_else(|| Error::new("name at least one column"))
}

fn optional_columns(call: &Call, name: &str) -> Result<Option<Vec<Text>>> {
    (!call.dynamic(name).is_unit()).then(|| columns(call, name)).transpose()
}
