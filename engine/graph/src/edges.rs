//! A graph's edges, which are numbered in the order of source and then target.

use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Text};

use crate::Weights;
use crate::adjacency::{Adjacency, Entry};
use crate::parallel::{STRIDE, ranges};
use crate::vertices::Labels;

/// Each edge is held once from each end, whether or not it has a direction.
pub(crate) struct Edges {
    pub(crate) is_directed: bool,
    pub(crate) forward: Adjacency,
    /// Lacks the loops of an undirected graph, so that a walk over both lists meets each loop once.
    pub(crate) backward: Adjacency,
    /// The edge of each entry of `backward`. Only columns and labels need it.
    backward_edges: OnceLock<Vec<u32>>,
    pub(crate) labels: Labels,
}

impl Edges {
    pub(crate) fn new(
        context: &Context,
        forward: Adjacency,
        labels: Labels,
        is_directed: bool,
        has_columns: bool,
    ) -> Result<Self> {
        let (backward, edges) = reverse(context, &forward, is_directed, has_columns)?;
        let backward_edges = if has_columns { edges.into() } else { OnceLock::new() };
        Ok(Self { is_directed, forward, backward, backward_edges, labels })
    }

    /// Of a graph without labels, whose lists have been made elsewhere.
    pub(crate) fn of_lists(
        [forward, backward]: [Adjacency; 2],
        backward_edges: Vec<u32>,
        is_directed: bool,
    ) -> Self {
        let backward_edges =
            if backward_edges.is_empty() { OnceLock::new() } else { backward_edges.into() };
        Self {
            is_directed,
            forward,
            backward,
            backward_edges,
            labels: Labels::new(Vec::new(), Vec::new()),
        }
    }

    pub(crate) fn known_backward_edges(&self) -> &[u32] {
        self.backward_edges.get().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn backward_edges(&self, context: &Context) -> Result<&[u32]> {
        if let Some(edges) = self.backward_edges.get() {
            return Ok(edges);
        }
        let (_, edges) = reverse(context, &self.forward, self.is_directed, true)?;
        Ok(self.backward_edges.get_or_init(|| edges))
    }
}

fn reverse(
    context: &Context,
    forward: &Adjacency,
    keeps_loops: bool,
    wants_edges: bool,
) -> Result<(Adjacency, Vec<u32>)> {
    let entries = |sources: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
        for source in sources {
            let all = forward.of(source).iter().zip(forward.span(source));
            let all = all.map(|(&from, edge)| Entry { from, to: source as u32, tag: edge as u32 });
            entries.extend(all.filter(|entry| keeps_loops || entry.from != entry.to));
        }
    };
    let vertices = forward.num_lists();
    Adjacency::build(context, vertices, ranges(vertices, STRIDE), entries, wants_edges)
}

pub(crate) struct EdgeColumn {
    pub(crate) name: Text,
    pub(crate) values: Column,
    pub(crate) weights: OnceLock<Weights>,
}

impl EdgeColumn {
    pub(crate) fn new(name: Text, values: Column) -> Arc<Self> {
        Arc::new(Self { name, values, weights: OnceLock::new() })
    }

    pub(crate) fn is_numeric(&self) -> bool {
        let is_plain = self.values.as_ints().is_some() || self.values.as_floats().is_some();
        is_plain || self.values.iter().all(|value| value.is_unit() || value.as_number().is_some())
    }
}
