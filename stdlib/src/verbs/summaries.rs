//! The summaries of `Rows`, tables and groups, as plans.

use rhai::Dynamic;
use rhaisin_closure::Aggregated;
use rhaisin_exec::operators::{Reshape, VALUE};
use rhaisin_exec::{Operator, Step};
use rhaisin_summary::{Aggregate, Summary};
use rhaisin_value::{Error, Record, Result, Shape, Text, Type, Value};

use super::Chain;
use super::chain::rows_of;
use super::reading::types;
use crate::Library;
use crate::registry::{Argument, Call};
use crate::rows::{Relation, Rows};

/// The matrix of more columns would take an accumulator for too many pairs.
const MAX_CORRELATED: usize = 100;

pub(crate) fn summarise(call: &Call) -> Result<Dynamic> {
    let share = (call.name() == "quantile").then(|| call.value("p")).transpose()?;
    let (summary, _) = Summary::called(call.name(), share.as_slice())?;
    let parameters: &[_] = if summary.columns() == 1 { &["column"] } else { &["x", "y"] };
    let (mut chain, aggregate) = (Chain::grouped(call)?, Aggregate::Summary(summary));
    let is_given = |name: &&str| !call.dynamic(name).is_unit();
    if !parameters.iter().any(is_given) {
        match summary {
            Summary::Correlation | Summary::Covariance if chain.key.is_empty() => {
                return matrix(call, aggregate);
            }
            Summary::Count if !chain.key.is_empty() => {
                return by_group(chain, vec![("count".into(), length())]);
            }
            Summary::Count if only_column(&chain).is_none() => {
                return call.result(rows_of(call, "data", call.subject())?.len()?);
            }
            _ => {}
        }
    }
    let (mut fields, mut is_several) = (Vec::new(), call.dynamic(parameters[0]).is_array());
    for name in parameters {
        if is_given(name) || parameters.len() > 1 {
            fields.extend(chain.columns_or_closure(name)?);
        } else if let Some(only) = only_column(&chain) {
            fields.push(only);
        } else {
            (fields, is_several) = (suitable_columns(&mut chain, summary)?, true);
        }
    }
    let has_closure = parameters.iter().any(|name| call.dynamic(name).is_fnptr());
    let of = |fields: &[Text]| Aggregated {
        view: 0,
        fields: fields.to_vec(),
        aggregate: aggregate.clone(),
    };
    let outputs = match parameters.len() {
        2 if fields.len() > 2 => {
            return Err(Error::new(format!("`{}` takes two columns", call.name())));
        }
        1 if !has_closure => fields.chunks(1).map(|field| (field[0].clone(), of(field))).collect(),
        _ => vec![(call.name().into(), of(&fields))],
    };
    if !chain.key.is_empty() {
        return by_group(chain, outputs);
    } else if is_several {
        return call.result(of_all(call.library, &chain.relation, outputs)?);
    }
    let compute = || one(call.library, &chain.relation, summary, of(&fields));
    call.result(match Rows::read(call.subject()).filter(|_| !has_closure) {
        Some(rows) => rows.summary(&of(&fields), compute)?,
        None => compute()?,
    })
}

fn by_group(chain: Chain, outputs: Vec<(Text, Aggregated)>) -> Result<Dynamic> {
    let key = chain.key.clone();
    if let Some((name, _)) = outputs.iter().find(|(name, _)| key.contains(name)) {
        return Err(Error::new(format!("the column {:?} is a key of the groups", name.as_str()))
            .with_help("`summarize` can give its summary another name"));
    }
    chain.end(Operator::Summarize { key, outputs })
}

/// The column that a summary is of when none is named, if there is no choice.
fn only_column(chain: &Chain) -> Option<Text> {
    let Some(names) = &chain.relation.names else { return Some(VALUE.into()) };
    let others = Vec::from_iter(names.names().filter(|name| !chain.key.contains(name)));
    match others[..] {
        [only] => Some(only.clone()),
        [key, value] if key == "key" && value == VALUE => Some(value.clone()),
        _ => None,
    }
}

/// All the columns that a summary can be of, but for the keys of the groups.
fn suitable_columns(chain: &mut Chain, summary: Summary) -> Result<Vec<Text>> {
    let names = chain.relation.names.clone().unwrap_or_default();
    let mut columns = match summary {
        _ if chain.graph.is_some() => Vec::new(),
        Summary::Min | Summary::Max | Summary::CountDistinct | Summary::Mode => {
            names.names().cloned().collect()
        }
        _ => numeric_columns(chain.learn_types(names.names().cloned().collect())?),
    };
    columns.retain(|name| !chain.key.contains(name));
    if columns.is_empty() {
        return Err(Error::new(format!("`{}` needs a column or a closure", chain.call.name()))
            .with_help(names.advice("")));
    }
    Ok(columns)
}

/// A column with no values counts, so that a filter which keeps no row causes no error.
fn numeric_columns(types: Vec<(Text, Type)>) -> Vec<Text> {
    let is_numeric = |(name, found): (Text, Type)| {
        (found.family() == Type::Number || matches!(found, Type::Bool | Type::Null)).then_some(name)
    };
    types.into_iter().filter_map(is_numeric).collect()
}

fn length() -> Aggregated {
    Aggregated { view: 0, fields: Vec::new(), aggregate: Aggregate::Len }
}

pub(crate) fn count_rows(library: &Library, rows: &Rows) -> Result<usize> {
    let count =
        rows.summary(&length(), || value_of(library, &rows.relation(library)?, length()))?;
    Ok(if let Value::Int(count) = count { count as usize } else { 0 })
}

/// A summary of all the rows.
pub(super) fn one(
    library: &Library,
    rows: &Relation,
    summary: Summary,
    wanted: Aggregated,
) -> Result<Value> {
    let present = || {
        rows.step(Step::Select(wanted.fields.clone()))?
            .step(Step::Reshape(Reshape::DropNulls(None)))
    };
    match summary {
        // One accumulator can neither share its work nor spill.
        Summary::CountDistinct => value_of(
            library,
            &present()?.then(&Operator::Distinct(Some(wanted.fields.clone())), None, None)?,
            length(),
        ),
        // An accumulator takes only numbers, and these two also take arrays of them.
        Summary::Sum | Summary::Mean => value_of(library, rows, wanted.clone()).or_else(|error| {
            let first = present().and_then(|all| all.then(&Operator::Limit(1), None, None));
            if !first
                .and_then(|first| types(library, &first, false))
                .is_ok_and(|types| types[0].1 == Type::Array)
            {
                return Err(error);
            }
            let arrays =
                present()?.run(library)?.held.columns().map(|rows| rows?.field(&wanted.fields[0]));
            summary.of(arrays.collect::<Result<Vec<_>>>()?.iter().flat_map(|column| column.iter()))
        }),
        _ => value_of(library, rows, wanted),
    }
}

fn value_of(library: &Library, rows: &Relation, wanted: Aggregated) -> Result<Value> {
    Ok(of_all(library, rows, vec![(VALUE.into(), wanted)])?.values()[0].clone())
}

pub(super) fn of_all(
    library: &Library,
    rows: &Relation,
    outputs: Vec<(Text, Aggregated)>,
) -> Result<Record> {
    let made =
        rows.then(&Operator::Summarize { key: Vec::new(), outputs }, None, None)?.run(library)?;
    made.held.run().row(0, &library.context)?.1.as_row().cloned()
}

/// A summary of each pair of the columns that have numbers.
fn matrix(call: &Call, aggregate: Aggregate) -> Result<Dynamic> {
    let (library, rows) =
        (call.library, rows_of(call, "data", call.subject())?.relation(call.library)?);
    let names = numeric_columns(types(library, &rows, rows.files().is_some())?);
    if !(1..=MAX_CORRELATED).contains(&names.len()) {
        let message = format!(
            "the matrix is of 1 to {MAX_CORRELATED} columns of numbers, and there are {}",
            names.len()
        );
        return Err(Error::new(message).with_help("`select` or `cast` the columns first"));
    }
    let label = |a: usize, b: usize| Text::from(format!("{} {}", a.max(b), a.min(b)));
    let pairs = (0..names.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let outputs = pairs.map(|(a, b)| {
        (
            label(a, b),
            Aggregated {
                view: 0,
                fields: vec![names[a].clone(), names[b].clone()],
                aggregate: aggregate.clone(),
            },
        )
    });
    let cells = of_all(library, &rows, outputs.collect())?;
    let first = Shape::from_iter(names.iter().cloned()).unused("column");
    let row = |(a, name): (usize, &Text)| {
        let cells = names
            .iter()
            .enumerate()
            .map(|(b, other)| (other.clone(), cells.get(&label(a, b)).cloned().into()));
        Value::from(Record::from_iter(
            [(first.clone(), name.clone().into())].into_iter().chain(cells),
        ))
    };
    let rows = call.result(Value::from_iter(names.iter().enumerate().map(row)))?;
    rows_of(call, "data", &rows).map(Dynamic::from)
}
