//! A part of a graph that is small enough to draw.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::Graph;

impl Graph {
    /// So many vertices, with the edges among them. It starts from the vertex of the highest
    /// priority, or else degree, and always adds the highest beside those it has, so that the part
    /// hangs together.
    pub fn grown_part(
        &self,
        context: &Context,
        count: usize,
        priorities: Option<&Column>,
    ) -> Result<Self> {
        let links = self.either();
        let priority = |vertex: usize| match priorities {
            Some(column) => {
                column.get(vertex).as_number().filter(|x| !x.is_nan()).unwrap_or(f64::MIN)
            }
            None => links.degree(vertex) as f64,
        };
        let mut ranked: Vec<(f64, usize)> =
            (0..self.num_vertices()).map(|v| (priority(v), v)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranks = vec![0; ranked.len()];
        ranked.iter().enumerate().for_each(|(rank, &(_, vertex))| ranks[vertex] = rank);

        let (mut is_kept, mut beside, mut starts) =
            (vec![false; ranked.len()], BinaryHeap::new(), 0..ranked.len());
        for _ in 0..count {
            context.interrupt().check()?;
            let near = std::iter::from_fn(|| beside.pop()).map(|Reverse(rank)| rank);
            let mut candidates = near.chain(&mut starts).map(|rank: usize| ranked[rank].1);
            let Some(vertex) = candidates.find(|&vertex| !is_kept[vertex]) else { break };
            is_kept[vertex] = true;
            beside.extend(links.of(vertex).filter(|&v| !is_kept[v]).map(|v| Reverse(ranks[v])));
        }
        self.subgraph(context, |vertex| is_kept[vertex], |_, _| true)
    }

    /// The places of each edge's two ends among the vertices.
    pub fn edge_ends(&self) -> Vec<[usize; 2]> {
        let edges = &self.edges.forward;
        edges
            .sources()
            .iter()
            .zip(&edges.targets)
            .map(|(&a, &b)| [a as usize, b as usize])
            .collect()
    }
}
