//! A graph in fragments, for machines that each hold a few. Nothing here knows how they talk.
//!
//! A fragment owns the vertices in one range of ids, and has every edge at those. The other ends are
//! its ghosts (Fan and others, GRAPE, 2017). It is an ordinary [`Graph`], numbered in the order of its
//! ids. So its own vertices are neighbours, as are the ghosts of each other fragment, and every list of
//! neighbours has the order that it has in the whole.

mod algorithm;
mod border;
mod cdlp;
mod degree;
mod pagerank;
mod part;
mod paths;
mod sketch;
mod triangles;
mod wcc;

use std::ops::Range;

use rhaisin_context::Context;
use rhaisin_value::{Batch, Column, Result, Value};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::algorithm::{Algorithm, Inbox, Outbox};
pub use self::cdlp::Cdlp;
pub use self::degree::Degree;
pub use self::pagerank::PageRank;
pub use self::part::{Cuts, IdSample, Part};
pub use self::paths::Paths;
pub use self::sketch::{Sketch, Survey, WeightColumn};
pub use self::triangles::Triangles;
pub use self::wcc::Wcc;
use crate::adjacency::Adjacency;
use crate::edges::Edges;
use crate::raw::Raw;
use crate::vertices::{Labels, Vertices};
use crate::{Graph, Properties, as_rows};

pub struct Fragment {
    /// Its vertex columns travel apart from it, as [`Self::vertex_rows`].
    pub(crate) graph: Graph,
    pub(crate) ranges: Ranges,
}

/// Which fragment owns each of the vertices that one of them has.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ranges {
    pub(crate) index: usize,
    /// Where those of each fragment start, and then the end.
    starts: Vec<u32>,
}

impl Ranges {
    pub(crate) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn of(&self, fragment: usize) -> Range<usize> {
        self.starts[fragment] as usize..self.starts[fragment + 1] as usize
    }

    pub(crate) fn own(&self) -> Range<usize> {
        self.of(self.index)
    }

    /// How many vertices there are, with the ghosts.
    pub(crate) fn vertices(&self) -> usize {
        self.starts[self.count()] as usize
    }

    /// The other fragments that it has ghosts of.
    pub(crate) fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).filter(|&other| other != self.index && !self.of(other).is_empty())
    }

    pub(crate) fn owner(&self, vertex: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= vertex) - 1
    }

    /// Each owner of some vertices once. Those are in order.
    pub(crate) fn owners(&self, mut vertices: &[u32]) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let owner = self.owner(*vertices.first()? as usize);
            vertices =
                &vertices[vertices.partition_point(|&vertex| vertex < self.starts[owner + 1])..];
            Some(owner)
        })
    }
}

impl Fragment {
    pub(crate) fn new(graph: Graph, cuts: &Cuts, index: usize) -> Self {
        Self { ranges: Ranges { index, starts: cuts.starts(&graph) }, graph }
    }

    /// The id and the columns of each of its own vertices, keyed by the id.
    pub fn vertex_rows(&self) -> Batch {
        let own = self.ranges.own();
        Batch {
            keys: self.graph.vertices.ids.slice(own.clone()),
            values: as_rows(self.graph.vertex_rows(own)),
        }
    }

    /// The edges that leave its own vertices, so many at a time.
    pub fn edge_rows(&self, count: usize) -> impl Iterator<Item = Column> {
        let edges = self.own_edges();
        let rows = move |start: usize| {
            as_rows(self.graph.some_edge_rows(start..edges.end.min(start + count), |_| true))
        };
        self.own_edges().step_by(count).map(rows)
    }

    /// Each edge belongs to the fragment of its source.
    pub(crate) fn own_edges(&self) -> Range<usize> {
        let (own, lists) = (self.ranges.own(), &self.graph.edges.forward);
        if own.is_empty() { 0..0 } else { lists.span(own.start).start..lists.span(own.end - 1).end }
    }

    pub(crate) fn own_vertex(&self, id: &Value) -> Option<usize> {
        self.graph.vertices.named(id).next().filter(|vertex| self.ranges.own().contains(vertex))
    }

    pub fn mutual_pairs(&self, context: &Context) -> Result<usize> {
        self.graph.mutual_pairs_from(context, self.ranges.own())
    }
}

impl Serialize for Fragment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Graph { vertices, edges, edge_columns, .. } = &self.graph;
        let mut fields = serializer.serialize_tuple(6)?;
        fields.serialize_element(&self.ranges)?;
        fields.serialize_element(&vertices.ids)?;
        fields.serialize_element(&[&edges.forward, &edges.backward])?;
        fields.serialize_element(&Raw(edges.known_backward_edges().to_vec()))?;
        fields.serialize_element(&edges.is_directed)?;
        fields.serialize_element(&Vec::from_iter(
            edge_columns.iter().map(|c| (&c.name, &c.values)),
        ))?;
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Fragment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (ranges, ids, lists, backward_edges, is_directed, columns) =
            <(Ranges, Column, [Adjacency; 2], Raw<u32>, bool, Properties)>::deserialize(
                deserializer,
            )?;
        let vertices = Vertices::new(ids, Labels::new(Vec::new(), Vec::new()));
        let edges = Edges::of_lists(lists, backward_edges.0, is_directed);
        Ok(Self { graph: Graph::new(vertices, edges, Vec::new(), columns), ranges })
    }
}
