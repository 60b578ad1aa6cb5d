//! Communities by label propagation, as LDBC Graphalytics defines it.

use std::cmp::Reverse;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::Graph;
use crate::parallel::each_range;

pub fn cdlp(context: &Context, graph: &Graph, most_rounds: usize) -> Result<Column> {
    let (links, count) = (graph.either(), graph.num_vertices());
    let mut labels: Vec<u32> = (0..count as u32).collect();
    for _ in 0..most_rounds {
        let next = each_range(context, count, |vertices| {
            let mut votes = Vec::new();
            let elect = |vertex: usize| {
                votes.clear();
                votes.extend(links.of(vertex).map(|neighbour| labels[neighbour]));
                commonest(&mut votes).unwrap_or(labels[vertex])
            };
            vertices.map(elect).collect::<Vec<_>>()
        })?;
        let before = std::mem::replace(&mut labels, next.concat());
        if before == labels {
            break;
        }
    }
    Ok(graph.vertices.names(&labels))
}

/// A tie goes to the least.
pub(crate) fn commonest(items: &mut [u32]) -> Option<u32> {
    items.sort_unstable();
    items.chunk_by(PartialEq::eq).min_by_key(|same| Reverse(same.len())).map(|same| same[0])
}
