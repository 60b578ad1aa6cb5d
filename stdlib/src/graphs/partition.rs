//! The partitioners of a graph.

use rhai::{Dynamic, FnPtr};
use rhaisin_graph::Graph;
use rhaisin_graph::apps::{self, MAX_PARTS, Partitioner};
use rhaisin_value::{Error, Result, thousands};

use super::{INTO, column_name};
use crate::callback::Callback;
use crate::registry::Call;
use crate::{Function, Group, Handle};

pub(super) const LIBRARY_PREFIX: &str = "gar_partitioner:";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Apps, "partition", partition)
            .option(
                "partitioner",
                "\"HashingPartitioner\"",
                "Or \"range\", which keeps the order of the ids; \"2d\", which also puts each edge on a
                grid; \"min_cut\", which cuts few edges; \"gar_partitioner:FILE:NAME\"; or a closure
                `|v, parts| ..` from a vertex's columns and `degree` to its part.",
            )
            .option("parts", "4", "How many parts there are.")
            .options([INTO])
            .gives(Handle::PropertyGraph)
            .summary("Gives each vertex a part, from 0.")
            .details(
                "The graph's `report` has the `sizes`, the `balance`, which is the largest size over the
                mean, and the `cut`, which counts the edges between parts.",
            )
            .example("load_from(#{edges: [[1, 2], [2, 3], [3, 4]]}).partition(\"range\", 2).report.cut", "1"),
    ]
}

pub(super) fn built_in<'a>(name: &str) -> Option<Partitioner<'a>> {
    Some(match name.to_lowercase().as_str() {
        "hashingpartitioner" | "hash" => Partitioner::Hash,
        "range" => Partitioner::Range,
        "2d" => Partitioner::Grid,
        "min_cut" => Partitioner::MinCut,
        _ => return None,
    })
}

fn partition(call: &Call) -> Result<Dynamic> {
    let parts = call.get::<usize>("parts")?;
    if !(1..=MAX_PARTS).contains(&parts) {
        return Err(Error::new(format!(
            "`parts` must be from 1 to {}, but is {parts}",
            thousands(MAX_PARTS)
        )));
    }
    let run = |partitioner: &Partitioner| {
        let graph = call.receiver::<Graph>()?;
        apps::partition(&call.library.context, &graph, partitioner, parts, &column_name(call)?)
            .map(Dynamic::from)
    };
    let callback = if call.dynamic("partitioner").is::<FnPtr>() {
        Callback::of(call, "partitioner")?
    } else {
        let name = call.get::<String>("partitioner")?;
        match (built_in(&name), name.strip_prefix(LIBRARY_PREFIX)) {
            (Some(partitioner), _) => return run(&partitioner),
            (None, Some(member)) => call.library.libraries.function(call, member, &[2])?,
            (None, None) => {
                call.library.libraries.own_or_added(call, &name, 2).ok_or_else(|| {
                    Error::new(format!("there is no partitioner {name:?}")).with_help(
                        "there are \"HashingPartitioner\", \"range\", \"2d\" and \"min_cut\"",
                    )
                })?
            }
        }
    };
    run(&Partitioner::Closure(&callback.compile(call, &["v", "parts"])?))
}
