//! Closeness, as NetworkX defines it.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::paths::Paths;
use crate::parallel::ranges;
use crate::{Graph, Weights};

/// The searches in a task.
const SOURCES: usize = 16;

/// By the distances to each vertex, scaled by the share of the graph that can reach it.
pub fn closeness_centrality(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
) -> Result<Column> {
    let count = graph.num_vertices();
    let closeness = |paths: &mut Paths, vertex| {
        paths.search(context, vertex)?;
        let total: f64 = paths.order.iter().map(|&other| paths.distances[other]).sum();
        let others = (paths.order.len() - 1) as f64;
        Ok(if total > 0.0 { others / total * (others / (count - 1) as f64) } else { 0.0 })
    };
    let scores = context.outcomes(
        ranges(count, SOURCES),
        || Paths::new(count, graph.inward(), weights),
        |paths, vertices| vertices.map(|vertex| closeness(paths, vertex)).collect(),
    );
    Ok(Column::from_floats(scores.collect::<Result<Vec<Vec<_>>>>()?.concat()))
}
