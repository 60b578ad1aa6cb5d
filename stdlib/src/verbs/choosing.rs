//! The verbs that choose rows, or put them in order.

use rhai::Dynamic;
use rhaisin_closure::Subject;
use rhaisin_exec::operators::{Purpose, Reshape, Slice};
use rhaisin_exec::{Operator, Order, Step, Top};
use rhaisin_store::Table;
use rhaisin_value::{Error, Result, key_hash};

use super::grouping::{beside_group, sees_group};
use super::{Chain, Groups, verb};
use crate::pipelines::Graph;
use crate::registry::Call;
use crate::{Function, Group, Handle, Parameter};

const N: Parameter = Parameter::new("n", "5", "How many rows.");

pub(super) fn functions() -> Vec<Function> {
    vec![
        verb("filter", filter)
            .also_on::<Groups>()
            .calls("test", &["r"])
            .summary("Keeps the rows for which the closure is true.")
            .details(
                "A row whose test gives `()` is dropped. A closure `|r, g|` also gets the row's group, or
                all the rows, and each summary of that is computed once.",
            )
            .example("to_rows([#{n: 1}, #{n: ()}, #{n: 5}]).filter(|r| r.n * 2 > 4)", "[#{n: 5}]")
            .example("to_rows([#{n: 1}, #{n: 5}]).filter(|r, g| r.n > g.mean(\"n\"))", "[#{n: 5}]"),
        verb("sort_by", sort_by)
            .takes(&["columns"])
            .option("reverse", "false", "Sorts from the greatest down. An array has a choice for each column.")
            .summary("Sorts by one column, an array of them, or what a closure gives.")
            .details("Equal rows keep their order, and `()` comes last in either direction.")
            .example("[#{n: ()}, #{n: 1}, #{n: 2}].sort_by(\"n\", #{reverse: true})", "[#{n: 2}, #{n: 1}, #{n: ()}]"),
        // An array's own `reverse` works in place.
        Function::new(Group::Verbs, "reverse", |call| Chain::of(call)?.end(Operator::Slice(Slice::Reverse)))
            .also_on::<Table>()
            .also_on::<Graph>()
            .gives(Handle::Rows)
            .summary("The rows from the last to the first.")
            .example("to_rows([#{n: 1}, #{n: 2}]).reverse()", "[#{n: 2}, #{n: 1}]"),
        verb("head", |call| ends(call, true))
            .also_on::<Groups>()
            .options([N])
            .summary("The first rows, or those of each group.")
            .details("`rows[a..b]` gives any other range of rows.")
            .example("[#{n: 1}, #{n: 2}].head(1)", "[#{n: 1}]"),
        verb("tail", |call| ends(call, false))
            .also_on::<Groups>()
            .options([N])
            .summary("The last rows, or those of each group.")
            .example("[#{n: 1}, #{n: 2}].tail(1)", "[#{n: 2}]"),
        verb("top", |call| extremes(call, true))
            .also_on::<Groups>()
            .takes(&["n", "column"])
            .summary("The rows that are greatest in a column, from the greatest down.")
            .details("It also takes several columns or a closure, and groups. Of equal rows the earlier wins, and `()` loses.")
            .example("to_rows([#{n: 5}, #{n: 1}, #{n: 9}]).top(2, \"n\")", "[#{n: 9}, #{n: 5}]"),
        verb("bottom", |call| extremes(call, false))
            .also_on::<Groups>()
            .takes(&["n", "column"])
            .summary("The rows that are least in a column, from the least up.")
            .details("It also takes several columns or a closure, and groups. Of equal rows the earlier wins, and `()` loses.")
            .example("[#{n: 5}, #{n: ()}, #{n: 1}].bottom(1, \"n\")", "[#{n: 1}]"),
        verb("sample", sample)
            .option("n", "()", "How many rows.")
            .option("fraction", "()", "Or else which share of the rows, from 0 to 1.")
            .option("seed", "()", "A number. The same seed picks the same positions.")
            .summary("Some rows at random, in their order and none twice.")
            .details("`group_by(..).top(n, |r| random())` draws from each group.")
            .example("to_rows(0..100).sample(#{n: 10, seed: 1}).len()", "10"),
        verb("distinct", distinct)
            .option("columns", "()", "Compares only these.")
            .summary("Keeps the first of each set of equal rows.")
            .example("[#{k: 1, n: 5}, #{k: 1, n: 6}].distinct(\"k\")", "[#{k: 1, n: 5}]"),
        verb("drop_nulls", drop_nulls)
            .option("columns", "()", "Looks only at these.")
            .summary("Drops the rows that have a `()`.")
            .example("[#{a: 1, b: ()}, #{a: (), b: 2}].drop_nulls(\"a\")", "[#{a: 1, b: ()}]"),
    ]
}

fn filter(call: &Call) -> Result<Dynamic> {
    let chain = Chain::grouped(call)?;
    if sees_group(&chain, "test") {
        return beside_group(chain, "test", Purpose::Filter);
    }
    let test = chain.closure("test", &[Subject::Whole])?;
    chain.end(Operator::Step(Step::Filter(test)))
}

fn sort_by(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let columns = chain.columns_or_closure("columns")?;
    let reversed = call.directions(columns.len())?;
    chain.end(Operator::Sort(Order { columns, reversed, nulls_last: true }))
}

fn ends(call: &Call, is_first: bool) -> Result<Dynamic> {
    let (chain, count) = (Chain::grouped(call)?, call.get("n")?);
    let operator = match (chain.key.clone(), is_first) {
        (key, true) if key.is_empty() => Operator::Limit(count),
        (key, false) if key.is_empty() => Operator::Slice(Slice::Tail(count)),
        (key, _) => Operator::Top(Top { count, order: is_first.then(Order::default), key }),
    };
    chain.end(operator)
}

fn extremes(call: &Call, are_greatest: bool) -> Result<Dynamic> {
    let (mut chain, count) = (Chain::grouped(call)?, call.get("n")?);
    let columns = chain.columns_or_closure("column")?;
    let order = Order { reversed: vec![are_greatest; columns.len()], columns, nulls_last: true };
    if chain.key.is_empty() {
        // The optimiser makes a top of these, unless the rows are too many for one.
        chain.push(Operator::Sort(order))?;
        return chain.end(Operator::Limit(count));
    }
    let top = Top { count, order: Some(order), key: chain.key.clone() };
    chain.end(Operator::Top(top))
}

fn sample(call: &Call) -> Result<Dynamic> {
    let (n, fraction) = (call.dynamic("n"), call.get::<Option<f64>>("fraction")?);
    let size = match (n.as_float().ok(), n.is_unit(), fraction) {
        (Some(share), _, None) | (_, true, Some(share)) if (0.0..=1.0).contains(&share) => {
            Err(share)
        }
        (_, true, Some(share)) => {
            return Err(Error::new(format!("`fraction` must be from 0 to 1, but is {share}")));
        }
        (_, false, None) => Ok(call.get("n")?),
        _ => {
            return Err(Error::new("`sample` takes either `n` or `fraction`")
                .with_help("write `sample(100)` or `sample(#{fraction: 0.1, seed: 1})`"));
        }
    };
    let seed = match call.get::<Option<f64>>("seed")? {
        Some(_) => key_hash(&call.value("seed")?, 0),
        None => fastrand::u64(..),
    };
    Chain::of(call)?.end(Operator::Slice(Slice::Sample(size, seed)))
}

fn distinct(call: &Call) -> Result<Dynamic> {
    let chain = Chain::of(call)?;
    let all = || chain.relation.names.as_ref().map(|names| names.names().cloned().collect());
    let columns = chain.optional_columns("columns")?.or_else(all);
    chain.end(Operator::Distinct(columns))
}

fn drop_nulls(call: &Call) -> Result<Dynamic> {
    Chain::of(call)?.end_reshaped(Reshape::DropNulls(call.optional_columns("columns")?))
}
