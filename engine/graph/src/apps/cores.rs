//! Cores, by peeling off all the vertices of least degree at once.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::bfs::share_out;
use super::simple::{degrees, each_neighbour};
use crate::Graph;
use crate::parallel::{each_task, tabulate};

/// Loops and parallel edges do not count. In a directed graph, edges both in and out do.
pub fn core_number(context: &Context, graph: &Graph) -> Result<Column> {
    let count = graph.num_vertices();
    let degree = |vertex| degrees(graph, vertex)[usize::from(graph.is_directed())] as i64;
    let left: Vec<AtomicI64> =
        tabulate(context, count, degree)?.into_iter().map(Into::into).collect();
    let (mut cores, mut remaining) = (vec![0; count], (0..count).collect::<Vec<_>>());
    while let Some(core) = remaining.iter().map(|&v| left[v].load(Relaxed)).min() {
        let mut peeled: Vec<usize> =
            remaining.iter().copied().filter(|&v| left[v].load(Relaxed) == core).collect();
        while !peeled.is_empty() {
            peeled.iter().for_each(|&vertex| cores[vertex] = core);
            let edges = peeled.iter().map(|&vertex| graph.either().degree(vertex)).sum();
            let peel = |some: &[usize]| {
                let mut next = Vec::new();
                for &vertex in some {
                    each_neighbour(graph, vertex, |other, directions| {
                        let lost = if graph.is_directed() { directions.into() } else { 1 };
                        let before = left[other].fetch_sub(lost, Relaxed);
                        next.extend((before > core && before - lost <= core).then_some(other));
                    });
                }
                next
            };
            peeled = each_task(context, share_out(context, &peeled, edges), peel)?.concat();
        }
        remaining.retain(|&vertex| left[vertex].load(Relaxed) > core);
    }
    Ok(Column::from_ints(cores))
}

/// The vertices whose last result, their core number, is at least `k`, or else the greatest.
pub fn k_core(context: &Context, graph: &Graph, k: Option<i64>) -> Result<Graph> {
    let cores = graph.vertex_data()?.and_then(Column::as_ints).unwrap_or_default();
    let k = k.or_else(|| cores.iter().copied().max()).unwrap_or(0);
    graph.subgraph(context, |vertex| cores[vertex] >= k, |_, _| true)
}
