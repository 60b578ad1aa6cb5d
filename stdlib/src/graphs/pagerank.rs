//! PageRank's options.

use rhai::Dynamic;
use rhaisin_graph::{Graph, apps};
use rhaisin_value::{Abbreviated, Error, Record, Result, Text, Value};

use super::analytics::convergence;
use super::weights::weights;
use super::with_column;
use crate::Parameter;
use crate::registry::Call;

/// PageRank gets a note if its last round has moved more of all the rank.
const SETTLED: f64 = 1e-4;
pub(super) const PERSONALIZE: Parameter = Parameter::new(
    "personalize",
    "()",
    "Where the random jumps land: an id, an array of ids, a map of ids to shares, or a vertex column of shares, as in \"v.NAME\".",
)
.alias("personalization");

pub(super) fn pagerank(call: &Call) -> Result<Dynamic> {
    let (damping, context, graph) =
        (damping(call)?, &call.library.context, call.receiver::<Graph>()?);
    let (weights, jumps) = (weights(call, &graph)?, jumps(call, &graph)?);
    let (ranks, change) =
        apps::pagerank(context, &graph, weights, damping, jumps.as_deref(), convergence(call)?)?;
    note_unsettled(call, change);
    with_column(call, ranks, Record::default()).map(Dynamic::from)
}

pub(super) fn damping(call: &Call) -> Result<f64> {
    match call.get::<f64>("delta")? {
        damping @ 0.0..=1.0 => Ok(damping),
        other => Err(Error::new(format!("`delta` must be from 0 to 1, but is {other}"))),
    }
}

pub(super) fn note_unsettled(call: &Call, change: f64) {
    if change > SETTLED
        && ["max_round", "tolerance"].iter().all(|name| call.dynamic(name).is_unit())
    {
        call.library.context.notice(&format!(
            "`pagerank` stops after 10 rounds, and the last moved {:.2}% of the rank; \
             `#{{max_round: 100}}` lets it settle",
            change * 100.0
        ));
    }
}

/// Each vertex's share of PageRank's jumps, unless all are equal.
fn jumps(call: &Call, graph: &Graph) -> Result<Option<Vec<f64>>> {
    let shares = match &call.value(PERSONALIZE.name)? {
        Value::Unit => return Ok(None),
        given @ Value::Str(name)
            if !graph.has_vertex(given)
                && let Ok(column) =
                    graph.vertex_values(name.strip_prefix("v.").unwrap_or(name)) =>
        {
            column.iter().enumerate().collect()
        }
        given => {
            named_shares(given, |name| Ok(graph.has_vertex(name)), |name| graph.find_vertex(name))?
        }
    };
    let mut jumps = vec![0.0; graph.num_vertices()];
    normalised(shares)?.into_iter().for_each(|(vertex, share)| jumps[vertex] += share);
    Ok(Some(jumps))
}

/// What `find` makes of each vertex that is given, with its share.
pub(super) fn named_shares<V>(
    given: &Value,
    has: impl Fn(&Value) -> Result<bool>,
    find: impl Fn(&Value) -> Result<V>,
) -> Result<Vec<(V, Value)>> {
    let of_one = |name: &Value| Ok((find(name)?, Value::Int(1)));
    match given {
        Value::Array(names) if !has(given)? => names.iter().map(of_one).collect(),
        Value::Record(shares) => {
            // A map's keys are text, whatever the ids are.
            let find = |name: &Text| match name.parse().map(Value::Int) {
                Ok(number) if has(&number)? => find(&number),
                _ => find(&name.clone().into()),
            };
            shares.iter().map(|(name, share)| Ok((find(name)?, share.clone()))).collect()
        }
        _ => Ok(vec![of_one(given)?]),
    }
}

/// Shares that add up to 1.
pub(super) fn normalised<V>(shares: Vec<(V, Value)>) -> Result<Vec<(V, f64)>> {
    let number = |(vertex, share): (V, Value)| {
        let number = match share {
            Value::Unit | Value::Bool(false) => Some(0.0),
            Value::Bool(true) => Some(1.0),
            _ => share.as_number().filter(|share| (0.0..f64::INFINITY).contains(share)),
        };
        number.map(|number| (vertex, number)).ok_or_else(|| {
            Error::new(format!(
                "a share in `personalize` must be 0 or more, but is {}",
                Abbreviated(&share, 60)
            ))
        })
    };
    let shares = shares.into_iter().map(number).collect::<Result<Vec<_>>>()?;
    match shares.iter().map(|(_, share)| share).sum::<f64>() {
        0.0 => Err(Error::new("`personalize` gives no vertex a share")),
        total => Ok(shares.into_iter().map(|(vertex, share)| (vertex, share / total)).collect()),
    }
}
