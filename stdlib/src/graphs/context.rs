//! The apps whose result is no column of the graph, and the context that they return.

use std::sync::Arc;

use rhai::Dynamic;
use rhaisin_graph::pattern::Matches;
use rhaisin_graph::{Properties, apps, as_rows};
use rhaisin_value::{Column, Error, Result, Value, thousands};

use super::output::{NPY_PATH, array, rows};
use crate::registry::{Argument, Call};
use crate::{Function, Group, Handle, Parameter};

/// What scripts call a context.
#[derive(Clone)]
pub(crate) enum Outcome {
    Matches(Arc<Matches>),
    Number(&'static str, f64),
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::ContextApps, "pattern_match", pattern_match)
            .takes_nameable("pattern", None)
            .option("limit", "()", "The most matches to find.")
            .options([Parameter::new("where", "()", "`|m| ..` tests a match. `m.a` is the row of the vertex or the edge called `a`.").closure(&["m"])])
            .gives(Handle::Context)
            .summary("Finds a pattern, such as \"(a:person)-[:knows]->(b), (b)--(c)\".")
            .details(
                "Its variables take different vertices, and each assignment is one row. `(a {city: 'Oslo'})` and
                `-[r {seats: 4}]->` ask for properties, and `-[*1..3]->` for a path of so many edges.",
            )
            .example(
                "load_from(#{edges: [[1, 2], [2, 3], [3, 4]]})\n    .pattern_match(\"(a {id: 1})-[*..3]->(b)\", #{where: |m| m.b.id > 2}).to_tensor(\"r.b\")",
                "[3, 4]",
            )
            .example(
                "load_from(#{edges: [[1, 2], [2, 3]]}).pattern_match(\"(a)-->(b)-->(c)\").to_tensor(\"\")",
                "[[1, 2, 3]]",
            ),
        Function::new(Group::ContextApps, "avg_clustering", |call| {
            let mean = apps::average_clustering(&call.library.context, &call.receiver()?)?;
            Ok(Dynamic::from(Outcome::Number(call.name(), mean)))
        })
        .gives(Handle::Context)
        .summary("The mean clustering coefficient of the vertices.")
        .example("load_from(#{edges: [[1, 2], [2, 3], [3, 1]]}).avg_clustering().to_tensor(\"\")", "[0.5]"),
        Function::new(Group::Context, "to_tensor", to_tensor)
            .alias("to_numpy")
            .option("selector", "\"\"", "\"\" for whole rows, \"r.a\" for one variable's ids, or \"r.a.age\" for a column of its vertices.")
            .options([NPY_PATH])
            .summary("The result as an array.")
            .example("load_from(#{edges: [[1, 2]]}).pattern_match(\"(a)--(b)\").to_tensor(\"r.b\")", "[2, 1]"),
        Function::new(Group::Context, "to_dataframe", |call| {
            let outcome = call.receiver::<Outcome>()?;
            rows(call, as_rows(outcome.columns(0..outcome.len())))
        })
        .gives(Handle::Rows)
        .summary("The result as `Rows`.")
        .example("load_from(#{edges: [[1, 2]]}).pattern_match(\"(a)-->(b)\").to_dataframe()", "[#{a: 1, b: 2}]"),
    ]
}

fn pattern_match(call: &Call) -> Result<Dynamic> {
    let (pattern, limit) = (call.get::<String>("pattern")?, call.get("limit")?);
    let test = (!call.dynamic("where").is_unit())
        .then(|| call.verb_closure(&call.pointer("where")?, &["m"]));
    let (context, test) = (&call.library.context, test.transpose()?);
    let matches = Matches::find(context, &call.receiver()?, &pattern, limit, test.as_ref())?;
    Ok(Dynamic::from(Outcome::Matches(matches.into())))
}

fn to_tensor(call: &Call) -> Result<Dynamic> {
    let (outcome, selector) = (call.receiver::<Outcome>()?, call.get::<String>("selector")?);
    let column = match (&outcome, selector.as_str()) {
        (Outcome::Number(_, number), "" | "r") => Column::from_floats(vec![*number]),
        (Outcome::Matches(_), "" | "r") => {
            let columns = outcome.columns(0..outcome.len());
            (0..outcome.len())
                .map(|row| columns.iter().map(|(_, ids)| ids.get(row)).collect::<Value>())
                .collect()
        }
        (Outcome::Matches(matches), _) if let Some(name) = selector.strip_prefix("r.") => {
            matches.column(name)?
        }
        _ => {
            return Err(Error::new(format!("{selector:?} is no selector of this context"))
                .with_help("write \"\" for all of it, or \"r.a\" for a pattern's variable `a`"));
        }
    };
    array(call, &column)
}

impl Outcome {
    pub(super) fn len(&self) -> usize {
        if let Self::Matches(matches) = self { matches.count() } else { 1 }
    }

    pub(super) fn columns(&self, rows: std::ops::Range<usize>) -> Properties {
        match self {
            Self::Matches(matches) => matches.columns(rows),
            Self::Number(name, number) => {
                vec![((*name).into(), Column::from_floats(vec![*number; rows.len()]))]
            }
        }
    }

    pub(super) fn summary(&self) -> String {
        match (self, self.len()) {
            (Self::Number(name, number), _) => format!("context · {name} {number:?}"),
            (_, count) => format!(
                "context · {} match{}",
                thousands(count),
                if count == 1 { "" } else { "es" }
            ),
        }
    }
}

impl Argument for Outcome {
    const EXPECTED: &'static str = "a context";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|outcome| outcome.clone())
    }
}
