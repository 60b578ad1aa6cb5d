//! Graphs that have some of another's vertices and edges.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, sort_ranks};

use super::Direction;
use crate::adjacency::{Adjacency, Entry};
use crate::apps::{Forest, strong_components, weak_components};
use crate::edges::{EdgeColumn, Edges};
use crate::parallel::{STRIDE, ranges};
use crate::vertices::{Labels, Vertices};
use crate::{Graph, Weight};

/// With fewer than one in so many vertices, a table of them all would cost more than the rest.
const SPARSE_SHARE: usize = 64;

impl Graph {
    /// `keeps_edge` is asked, with its source, about each edge between vertices that are kept.
    pub fn subgraph(
        &self,
        context: &Context,
        keeps_vertex: impl Fn(usize) -> bool,
        keeps_edge: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Self> {
        let kept = (0..self.num_vertices()).filter(|&v| keeps_vertex(v)).map(|v| v as u32);
        self.restricted(context, &kept.collect::<Vec<_>>(), keeps_edge)
    }

    /// Some vertices, in any order, with the edges among them.
    pub fn induced(&self, context: &Context, mut vertices: Vec<u32>) -> Result<Self> {
        vertices.sort_unstable();
        vertices.dedup();
        self.restricted(context, &vertices, |_, _| true)
    }

    pub fn ego(
        &self,
        context: &Context,
        centre: usize,
        radius: usize,
        direction: Direction,
    ) -> Result<Self> {
        let (mut found, mut start) = (vec![centre as u32], 0);
        let mut seen = HashSet::from_iter([centre]);
        for _ in 0..radius {
            let frontier = std::mem::replace(&mut start, found.len())..found.len();
            if frontier.is_empty() {
                break;
            }
            for place in frontier {
                context.interrupt().check()?;
                let neighbours = self.links(direction).of(found[place] as usize);
                found.extend(neighbours.filter(|&v| seen.insert(v)).map(|v| v as u32));
            }
        }
        self.induced(context, found)
    }

    /// Of equally large ones, that with the least id.
    pub fn largest_component(&self, context: &Context, is_strong: bool) -> Result<Self> {
        let roots = if is_strong { strong_components } else { weak_components }(context, self)?;
        let mut sizes = vec![0_u32; roots.len()];
        roots.iter().for_each(|&root| sizes[root as usize] += 1);
        let largest = (0..sizes.len()).min_by_key(|&root| Reverse(sizes[root]));
        self.subgraph(context, |v| Some(roots[v] as usize) == largest, |_, _| true)
    }

    /// A tree for each component, by Kruskal's algorithm, whatever the directions.
    pub fn spanning_tree(
        &self,
        context: &Context,
        weight: &Weight,
        is_maximum: bool,
    ) -> Result<Self> {
        let mut order = Vec::from_iter(0..self.num_edges() as u32);
        if let Some(column) = self.weight_column(weight)? {
            let weights = self.weights_of(context, column)?;
            if weights.least.is_nan() {
                return Err(Error::new(format!("`{}` has NaN, which has no rank", column.name)));
            }
            let sign = if is_maximum { -1.0 } else { 1.0 };
            let ranked = order.iter().map(|&edge| {
                let weight = sign * weights.forward.get(edge as usize).unwrap_or(1.0) + 0.0;
                // With the bits of a negative float flipped, and the sign of any other, they sort.
                (if weight < 0.0 { !weight.to_bits() } else { weight.to_bits() | 1 << 63 }, edge)
            });
            order = sort_ranks(ranked.collect()).into_iter().map(|(_, edge)| edge).collect();
        }
        let (sources, forest) = (self.edges.forward.sources(), Forest::new(self.num_vertices()));
        let mut is_kept = vec![false; order.len()];
        for edge in order.into_iter().map(|edge| edge as usize) {
            context.interrupt().check()?;
            is_kept[edge] = forest.join(sources[edge], self.edges.forward.targets[edge]);
        }
        self.subgraph(context, |_| true, |_, edge| is_kept[edge])
    }

    /// Keeps only some labels of vertices and of edges, if they are given.
    pub fn project(
        &self,
        context: &Context,
        vertex_labels: Option<&[String]>,
        edge_labels: Option<&[String]>,
    ) -> Result<Self> {
        let kept = |labels: &Labels, names: Option<&[String]>, kind| match names {
            Some(names) => labels.mask(names, kind),
            None => Ok(vec![true; labels.names.len()]),
        };
        let (vertices, edges) = (&self.vertices.labels, &self.edges.labels);
        let kept = [kept(vertices, vertex_labels, "vertex")?, kept(edges, edge_labels, "edge")?];
        let mut graph = self.subgraph(
            context,
            |v| kept[0][vertices.number(v)],
            |_, e| kept[1][edges.number(e)],
        )?;
        // The columns of the other labels go with them.
        let has_values = |values: &Column| values.iter().any(|value| !value.is_unit());
        let result = graph.result.clone();
        graph.vertex_columns.retain(|(name, values)| result.contains(name) || has_values(values));
        graph.edge_columns.retain(|column| has_values(&column.values));
        Ok(graph)
    }

    pub fn reverse(&self, context: &Context) -> Result<Self> {
        if !self.is_directed() {
            return Ok(self.clone());
        }
        let (forward, edges) = self.relisted(context, |from, to| [to, from])?;
        self.with_edges(context, forward, &edges, true)
    }

    /// Each edge of an undirected graph in both directions, and a loop once.
    pub fn with_both_directions(&self, context: &Context) -> Result<Self> {
        let (links, count) = (self.outward(), self.num_vertices());
        let backward_edges = self.edges.backward_edges(context)?;
        let entries = |sources: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
            let mut edges = Vec::new();
            for source in sources {
                links.add_edges(source, backward_edges, &mut edges);
                let entry =
                    |(to, tag): (usize, u32)| Entry { from: source as u32, to: to as u32, tag };
                entries.extend(links.of(source).zip(edges.drain(..)).map(entry));
            }
        };
        let (forward, edges) =
            Adjacency::build(context, count, ranges(count, STRIDE), entries, true)?;
        self.with_edges(context, forward, &edges, true)
    }

    /// The edges by the ends that `ends_of` gives them, and the old number of each.
    pub(super) fn relisted(
        &self,
        context: &Context,
        ends_of: impl Fn(u32, u32) -> [u32; 2] + Sync,
    ) -> Result<(Adjacency, Vec<u32>)> {
        let (old, count) = (&self.edges.forward, self.num_vertices());
        let entries = |sources: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
            for source in sources {
                entries.extend(old.span(source).map(|edge| {
                    let [from, to] = ends_of(source as u32, old.targets[edge]);
                    Entry { from, to, tag: edge as u32 }
                }));
            }
        };
        Adjacency::build(context, count, ranges(count, STRIDE), entries, true)
    }

    /// The same vertices, with edges that have the labels and columns of the old `edges`.
    pub(super) fn with_edges(
        &self,
        context: &Context,
        forward: Adjacency,
        edges: &[u32],
        is_directed: bool,
    ) -> Result<Self> {
        let (labels, has_columns) = (self.edges.labels.take(edges), !self.edge_columns.is_empty());
        let take = |old: &std::sync::Arc<EdgeColumn>| {
            EdgeColumn::new(old.name.clone(), old.values.take(edges))
        };
        Ok(Self {
            edges: Edges::new(context, forward, labels, is_directed, has_columns)?.into(),
            edge_columns: context.run(&self.edge_columns, |old| Ok(take(old)))?,
            // What an app found about the whole may no longer hold.
            report: Default::default(),
            ..self.clone()
        })
    }

    /// `kept` is in order.
    fn restricted(
        &self,
        context: &Context,
        kept: &[u32],
        keeps_edge: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Self> {
        let (mut table, mut hashed) = (Vec::new(), HashMap::default());
        if kept.len() < self.num_vertices() / SPARSE_SHARE {
            hashed.extend(kept.iter().copied().zip(0..));
        } else {
            table.resize(self.num_vertices(), None);
            kept.iter().zip(0..).for_each(|(&old, new)| table[old as usize] = Some(new));
        }
        let renumbered = |old: u32| {
            table.get(old as usize).copied().unwrap_or_else(|| hashed.get(&old).copied())
        };
        let old = &self.edges.forward;
        let entries = |sources: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
            for (from, source) in sources.map(|new| (new as u32, kept[new] as usize)) {
                entries.extend(old.span(source).filter_map(|edge| {
                    let to = renumbered(old.targets[edge])?;
                    keeps_edge(source, edge).then_some(Entry { from, to, tag: edge as u32 })
                }));
            }
        };
        let (forward, edges) =
            Adjacency::build(context, kept.len(), ranges(kept.len(), STRIDE), entries, true)?;
        let graph = self.with_edges(context, forward, &edges, self.is_directed())?;
        if kept.len() == self.num_vertices() {
            return Ok(graph);
        }
        let columns = self.vertex_columns.iter().map(|(name, all)| (name.clone(), all.take(kept)));
        let vertices = Vertices::new(self.vertices.ids.take(kept), self.vertices.labels.take(kept));
        Ok(Self { vertices: vertices.into(), vertex_columns: columns.collect(), ..graph })
    }
}
