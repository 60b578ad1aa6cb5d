//! The steps of a `Graph` that have one input.

use rhai::Dynamic;
use rhaisin_exec::{Fold, Operator, Order, Step, Top};
use rhaisin_value::Result;

use super::{Graph, Kept, add};
use crate::registry::{Argument, Call};
use crate::verbs::takes;
use crate::{Function, Group, Parameter};

pub(super) fn functions() -> Vec<Function> {
    let step = |name, run| Function::new(Group::Steps, name, run);
    vec![
        step("map", |call| add(call, Operator::Step(Step::Map(Kept::of(call, "mapper")?)), None))
            .calls("mapper", &["row"])
            .summary("Makes rows of each row.")
            .details("The closure returns an array of rows, one row, or `()` for none.")
            .example(
                "Graph(\"docs\").map(|row| words(row.text).map(|w| #{word: w}))\n    .run([#{text: \"To be\"}])",
                r#"[#{word: "to"}, #{word: "be"}]"#,
            ),
        step("filter", |call| add(call, Operator::Step(Step::Filter(Kept::of(call, "test")?)), None))
            .calls("test", &["row"])
            .or_verb(|call, given| is_grouped(given[0]) || takes(call, given[1], 2))
            .summary("Keeps the rows for which the closure is true.")
            .example(r#"Graph("t").filter(|row| row.n > 1).run([#{n: 1}, #{n: 2}])"#, "[#{n: 2}]"),
        step("select", |call| add(call, Operator::Step(Step::Select(call.some_columns("columns")?)), None))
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
            add(call, Operator::Reduce { reducer: Kept::of(call, "reducer")?, key: call.columns("key")?, keeps_key: false }, None)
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
        step("distinct", |call| add(call, Operator::Distinct(call.optional_columns("columns")?), None))
            .option("columns", "()", "Compares only these.")
            .summary("Keeps the first of each set of equal rows.")
            .example(r#"Graph("t").distinct("k").run([#{k: 1, n: 5}, #{k: 1, n: 6}])"#, "[#{k: 1, n: 5}]"),
        step("limit", |call| add(call, Operator::Limit(call.get("n")?), None))
            .takes(&["n"])
            .summary("Keeps the first rows, and stops reading soon after them.")
            .example("let n = 0;\nGraph(\"t\").limit(2).run(|| { n += 1; #{n: n} })", "[#{n: 1}, #{n: 2}]"),
        step("top", top)
            .takes(&["n", "column"])
            .or_verb(|_, given| given.len() == 3 && (is_grouped(given[0]) || given[2].is_array() || given[2].is_fnptr()))
            .option("key", "()", "One column or an array of them. Each key then keeps `n` rows.")
            .summary("Keeps the rows that are greatest in a column, from the greatest down.")
            .details("Of equal rows the earlier wins. Keys come in the order of their first rows.")
            .example(r#"Graph("t").top(2, "n").run([#{n: 5}, #{n: 1}, #{n: 9}])"#, "[#{n: 9}, #{n: 5}]"),
    ]
}

fn sort(call: &Call) -> Result<Dynamic> {
    let columns = call.some_columns("columns")?;
    let reversed = call.directions(columns.len())?;
    add(call, Operator::Sort(Order { columns, reversed, nulls_last: false }), None)
}

fn fold(call: &Call) -> Result<Dynamic> {
    let merge = (!call.dynamic("merge").is_unit()).then(|| Kept::of(call, "merge")).transpose()?;
    add(
        call,
        Operator::Fold(Fold {
            add: Kept::of(call, "add")?,
            initial: Some(call.value("initial")?),
            merge,
            partitions: None,
        }),
        None,
    )
}

fn top(call: &Call) -> Result<Dynamic> {
    let order = Some(Order::by(call.get::<String>("column")?.into(), true));
    let key = call.optional_columns("key")?.unwrap_or_default();
    add(call, Operator::Top(Top { count: call.get("n")?, order, key }), None)
}

fn is_grouped(graph: &Dynamic) -> bool {
    Graph::read(graph).is_some_and(|graph| graph.state().1.is_some())
}
