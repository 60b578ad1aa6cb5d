//! The verbs that turn rows into columns, and columns into rows.

use rhai::Dynamic;
use rhaisin_closure::Aggregated;
use rhaisin_exec::operators::{Pivot, Reshape};
use rhaisin_exec::{Operator, Order, Step};
use rhaisin_summary::{Aggregate, Summary};
use rhaisin_value::{Error, Result, Text, check_value};

use super::{Chain, verb};
use crate::registry::Call;
use crate::{Function, Parameter};

pub(super) fn functions() -> Vec<Function> {
    vec![
        verb("pivot", pivot)
            .option("index", "()", "The columns that tell the new rows apart. Without it, all the others do.")
            .option("columns", "()", "The column whose values name the new columns, of which there may be 1,000.")
            .option("values", "()", "The column that fills them. `combine: \"count\"` needs none.")
            .options([Parameter::new(
                "combine",
                "()",
                "Makes one value of those that share a cell: \"sum\", \"mean\", \"count\", \"first\", \"last\", any other summary, or a closure that gets their array. Without it, that is an error.",
            )
            .closure(&["values"])])
            .option("fill", "()", "What stands in place of `()` in the new columns.")
            .summary("Spreads the values of a column out into columns.")
            .details("Rows and columns come in the order of their first appearance.")
            .example(
                "[#{id: 1, k: \"a\", n: 2}, #{id: 1, k: \"b\", n: 3}]\n    .pivot(#{index: \"id\", columns: \"k\", values: \"n\"})",
                "[#{id: 1, a: 2, b: 3}]",
            ),
        verb("unpivot", unpivot)
            .option("index", "()", "The columns that are repeated on each new row. Without it, all the others are.")
            .option("columns", "()", "The columns that become rows. Without it, all the others do.")
            .option("name", r#""name""#, "What the column of their names is called.")
            .option("value", r#""value""#, "What the column of their values is called.")
            .summary("Makes a row of each cell in some columns.")
            .example(
                "[#{id: 1, a: 2, b: 3}].unpivot(#{index: \"id\"})",
                "[#{id: 1, name: \"a\", value: 2}, #{id: 1, name: \"b\", value: 3}]",
            ),
        verb("explode", |call| Chain::of(call)?.end_reshaped(Reshape::Explode(call.get::<String>("column")?.into())))
            .takes(&["column"])
            .summary("Makes a row of each item in a column of arrays.")
            .details("An empty array gives one row with `()`.")
            .example("[#{k: 1, n: [5, 6]}].explode(\"n\")", "[#{k: 1, n: 5}, #{k: 1, n: 6}]"),
        verb("unnest", |call| Chain::of(call)?.end_reshaped(Reshape::Unnest(call.get::<String>("column")?.into())))
            .takes(&["column"])
            .summary("Makes a column of each field in a column of maps.")
            .example("[#{k: 1, at: #{x: 5, y: 6}}].unnest(\"at\")", "[#{k: 1, x: 5, y: 6}]"),
    ]
}

fn pivot(call: &Call) -> Result<Dynamic> {
    let mut chain = Chain::of(call)?;
    let given = |name| Ok::<_, Error>(call.get::<Option<String>>(name)?.map(Text::from));
    let (aggregate, names, values) = (combining(call)?, given("columns")?, given("values")?);
    let is_count = matches!(aggregate, Some(Aggregate::Len | Aggregate::Summary(Summary::Count)));
    let Some(names) = names.filter(|_| values.is_some() || is_count) else {
        return Err(Error::new("`pivot` needs `columns` and `values`")
            .with_help("write `#{index: \"day\", columns: \"city\", values: \"rain\"}`"));
    };
    chain.relation.require(values.iter().chain([&names]))?;
    let index = match chain.optional_columns("index")? {
        Some(index) => index,
        None => others(&chain, &Vec::from_iter(values.iter().chain([&names]).cloned()))?,
    };
    if index.contains(&names) {
        return Err(Error::new(format!(
            "{:?} cannot be both in `index` and `columns`",
            names.as_str()
        )));
    }
    let mut pivot =
        Pivot { index, names, values: values.clone().unwrap_or_default(), labels: Vec::new() };
    if let Some(aggregate) = aggregate {
        let aggregate = if values.is_some() { aggregate } else { Aggregate::Len };
        let combined = Aggregated { view: 0, fields: values.into_iter().collect(), aggregate };
        let key = pivot.index.iter().chain([&pivot.names]).cloned().collect();
        pivot.values = "(values)".into();
        chain.push(Operator::Summarize { key, outputs: vec![(pivot.values.clone(), combined)] })?;
        if call.dynamic("combine").is_fnptr() {
            let combine = call.verb_closure(&call.pointer("combine")?, &["values"])?;
            chain.push(Operator::Step(Step::Update(combine, pivot.values.clone())))?;
        }
    }
    let (index, fill) = (pivot.index.clone(), call.value("fill")?);
    chain.push(Operator::Pivot(pivot))?;
    if fill.is_unit() {
        return chain.finish();
    }
    check_value(&fill).and_then(|_| chain.learn_names())?;
    let filled = others(&chain, &index)?.into_iter().map(|name| (name, fill.clone()));
    chain.end_filled(filled.collect())
}

fn combining(call: &Call) -> Result<Option<Aggregate>> {
    let given = call.dynamic("combine");
    if given.is_fnptr() {
        return Ok(Some(Aggregate::Head(usize::MAX, Order::default())));
    }
    let named = |name: String| match name.as_str() {
        "first" => Ok(Aggregate::First),
        "last" => Ok(Aggregate::Last),
        "len" => Ok(Aggregate::Len),
        _ => Summary::named(&name)
            .filter(|summary| summary.columns() == 1)
            .map(Aggregate::Summary)
            .ok_or_else(|| {
                call.refuse(
                    "combine",
                    "\"first\", \"last\", a summary such as \"sum\", or a closure",
                    given,
                )
            }),
    };
    call.get::<Option<String>>("combine")?.map(named).transpose()
}

fn unpivot(call: &Call) -> Result<Dynamic> {
    let chain = Chain::of(call)?;
    let columns = chain.optional_columns("columns")?;
    let index = match (chain.optional_columns("index")?, &columns) {
        (None, Some(columns)) => others(&chain, columns)?,
        (index, _) => index.unwrap_or_default(),
    };
    let names = [call.get::<String>("name")?.into(), call.get::<String>("value")?.into()];
    chain.end_reshaped(Reshape::Unpivot { index, columns, names })
}

/// All the columns but some.
fn others(chain: &Chain, some: &[Text]) -> Result<Vec<Text>> {
    if chain.graph.is_some() && chain.relation.names.is_none() {
        return Err(Error::new("a `Graph` does not know its columns before it runs")
            .with_help("name them, as `select` does"));
    }
    Ok(chain
        .relation
        .names
        .iter()
        .flat_map(|names| names.names())
        .filter(|name| !some.contains(name))
        .cloned()
        .collect())
}
