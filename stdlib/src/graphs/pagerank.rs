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
    let damping = call.get::<f64>("delta")?;
    if !(0.0..=1.0).contains(&damping) {
        return Err(Error::new(format!("`delta` must be from 0 to 1, but is {damping}")));
    }
    let (context, graph) = (&call.library.context, call.receiver::<Graph>()?);
    let (weights, jumps) = (weights(call, &graph)?, jumps(call, &graph)?);
    let (ranks, change) =
        apps::pagerank(context, &graph, weights, damping, jumps.as_deref(), convergence(call)?)?;
    if change > SETTLED
        && ["max_round", "tolerance"].iter().all(|name| call.dynamic(name).is_unit())
    {
        context.notice(&format!(
            "`pagerank` stops after 10 rounds, and the last moved {:.2}% of the rank; \
             `#{{max_round: 100}}` lets it settle",
            change * 100.0
        ));
    }
    with_column(call, ranks, Record::default()).map(Dynamic::from)
}

/// Each vertex's share of PageRank's jumps, unless all are equal.
fn jumps(call: &Call, graph: &Graph) -> Result<Option<Vec<f64>>> {
    let given = call.value(PERSONALIZE.name)?;
    let of_one = |name: &Value| Ok((graph.find_vertex(name)?, Value::Int(1)));
    let shares: Vec<(usize, Value)> = match &given {
        Value::Unit => return Ok(None),
        _ if graph.has_vertex(&given) => vec![of_one(&given)?],
        Value::Str(name)
            if let Ok(column) = graph.vertex_values(name.strip_prefix("v.").unwrap_or(name)) =>
        {
            column.iter().enumerate().collect()
        }
        Value::Array(names) => names.iter().map(of_one).collect::<Result<_>>()?,
        Value::Record(shares) => {
            // A map's keys are text, whatever the ids are.
            let find = |name: &Text| match name.parse().map(Value::Int) {
                Ok(number) if graph.has_vertex(&number) => graph.find_vertex(&number),
                _ => graph.find_vertex(&name.clone().into()),
            };
            shares
                .iter()
                .map(|(name, share)| Ok((find(name)?, share.clone())))
                .collect::<Result<_>>()?
        }
        other => vec![of_one(other)?],
    };
    let mut jumps = vec![0.0; graph.num_vertices()];
    for (vertex, share) in shares {
        let number = match share {
            Value::Unit | Value::Bool(false) => Some(0.0),
            Value::Bool(true) => Some(1.0),
            _ => share.as_number().filter(|share| (0.0..f64::INFINITY).contains(share)),
        };
        let refuse = || {
            Error::new(format!(
                "a share in `personalize` must be 0 or more, but is {}",
                Abbreviated(&share, 60)
            ))
        };
        jumps[vertex] += number.ok_or_else(refuse)?;
    }
    match jumps.iter().sum::<f64>() {
        0.0 => Err(Error::new("`personalize` gives no vertex a share")),
        total => Ok(Some(jumps.into_iter().map(|share| share / total).collect())),
    }
}
