//! Topological order, by Kahn's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Result};

use crate::Graph;
use crate::parallel::tabulate;

impl Graph {
    pub fn is_dag(&self, context: &Context) -> Result<bool> {
        Ok(self.is_directed() && self.peel_sources(context)?.0.len() == self.num_vertices())
    }

    /// Of the vertices that could come next, it is always the least.
    pub fn topological_order(&self, context: &Context) -> Result<Column> {
        if !self.is_directed() {
            return Err(Error::new("an undirected graph has no topological order"));
        }
        let (order, waiting) = self.peel_sources(context)?;
        let is_left = |&vertex: &usize| waiting[vertex] > 0;
        let Some(mut vertex) = (0..waiting.len()).find(is_left) else {
            return Ok(self.vertices.names(&order));
        };
        // Each vertex that is left has an edge from another, so going backwards must come round.
        let mut trail = IndexSet::new();
        while trail.insert(vertex) {
            vertex = self.inward().of(vertex).find(is_left).unwrap_or(vertex);
        }
        let cycle = trail.iter().skip_while(|&&other| other != vertex).chain([&vertex]);
        let mut names = Vec::from_iter(cycle.map(|&v| self.vertices.name(v).to_string()));
        names.reverse();
        Err(Error::new(format!("the graph has a cycle: {}", Abbreviated(names.join(" → "), 200)))
            .with_help("`scc` labels the vertices that lie on cycles together"))
    }

    /// The vertices that no cycle leads to, and for each vertex how many edges from others are left.
    fn peel_sources(&self, context: &Context) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut waiting =
            tabulate(context, self.num_vertices(), |v| self.inward().degree(v) as u32)?;
        let sources = (0..waiting.len()).filter(|&vertex| waiting[vertex] == 0);
        let (mut ready, mut order) = (BinaryHeap::from_iter(sources.map(Reverse)), Vec::new());
        while let Some(Reverse(vertex)) = ready.pop() {
            context.interrupt().check()?;
            order.push(vertex as u32);
            for next in self.outward().of(vertex) {
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(Reverse(next)));
            }
        }
        Ok((order, waiting))
    }
}
