//! Questions about one vertex, whose time does not depend on the size of the graph.

use rhaisin_value::{Record, Value};

use crate::Graph;
use crate::adjacency::Links;

/// Which edges of a vertex are followed. All three are the same in an undirected graph.
#[derive(Clone, Copy)]
pub enum Direction {
    Out,
    In,
    Both,
}

impl Direction {
    pub const NAMED: [(&str, Self); 3] =
        [("out", Self::Out), ("in", Self::In), ("both", Self::Both)];

    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Out => Self::In,
            Self::In => Self::Out,
            Self::Both => Self::Both,
        }
    }
}

impl Graph {
    pub(crate) fn links(&self, direction: Direction) -> Links<'_> {
        match direction {
            Direction::Out => self.outward(),
            Direction::In => self.inward(),
            Direction::Both => self.either(),
        }
    }

    /// Each neighbour once, in the order of the ids.
    pub fn neighbours(&self, vertex: usize, direction: Direction) -> Value {
        self.names_of(&self.links(direction).distinct(vertex))
    }

    pub fn has_edge(&self, from: usize, to: usize) -> bool {
        self.edges_between(from, to).next().is_some()
    }

    /// In the order in which [`Self::outward`] has them.
    pub(crate) fn edges_between(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        let lists = &self.edges.forward;
        let back = (!self.is_directed() && from != to).then(|| lists.between(to, from as u32));
        lists.between(from, to as u32).chain(back.unwrap_or_default())
    }

    pub fn has_vertex(&self, name: &Value) -> bool {
        self.vertices.named(name).next().is_some()
    }

    pub fn vertex_row(&self, vertex: usize) -> Record {
        let labels = &self.vertices.labels;
        let has_label =
            labels.are_given() && !self.vertex_columns.iter().any(|(name, _)| name == "label");
        let label = has_label.then(|| ("label".into(), labels.name(vertex).clone().into()));
        let columns =
            self.vertex_columns.iter().map(|(name, column)| (name.clone(), column.get(vertex)));
        [("id".into(), self.vertices.ids.get(vertex))]
            .into_iter()
            .chain(label)
            .chain(columns)
            .collect()
    }

    pub(crate) fn edge_row(&self, edge: usize) -> Record {
        let columns = self.some_edge_rows(edge..edge + 1, |_| true);
        columns.into_iter().map(|(name, column)| (name, column.get(0))).collect()
    }

    /// An array of the vertices' ids.
    pub(crate) fn names_of(&self, vertices: &[u32]) -> Value {
        vertices.iter().map(|&vertex| self.vertices.name(vertex as usize)).collect()
    }
}
