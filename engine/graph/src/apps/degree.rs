//! Degrees. A loop counts at both its ends, as in NetworkX.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::parallel::tabulate;
use crate::{Direction, EXACT, Graph, Weights};

pub fn degrees(
    context: &Context,
    graph: &Graph,
    direction: Direction,
    weights: Option<&Weights>,
) -> Result<Column> {
    let totals = strengths(context, graph, direction, weights)?;
    Ok(
        match weights.is_none_or(|w| w.are_integers)
            && totals.iter().all(|total| total.abs() < EXACT)
        {
            true => Column::from_ints(totals.into_iter().map(|total| total as i64).collect()),
            false => Column::from_floats(totals),
        },
    )
}

pub fn degree_centrality(context: &Context, graph: &Graph) -> Result<Column> {
    let others = graph.num_vertices() as f64 - 1.0;
    let share = |degree: f64| if others == 0.0 { 1.0 } else { degree / others };
    let degrees = strengths(context, graph, Direction::Both, None)?;
    Ok(Column::from_floats(degrees.into_iter().map(share).collect()))
}

/// The weight of each vertex's edges.
pub(crate) fn strengths(
    context: &Context,
    graph: &Graph,
    direction: Direction,
    weights: Option<&Weights>,
) -> Result<Vec<f64>> {
    let links = graph.links(direction);
    tabulate(context, graph.num_vertices(), |vertex| {
        let total = links.strength(vertex, weights);
        // An undirected loop is held once.
        let loops =
            (!graph.is_directed()).then(|| graph.edges.forward.between(vertex, vertex as u32));
        let weight = |edge| weights.and_then(|weights| weights.forward.get(edge)).unwrap_or(1.0);
        loops.into_iter().flatten().fold(total, |total, edge| total + weight(edge))
    })
}
