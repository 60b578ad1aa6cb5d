//! A property graph in memory.
//!
//! Vertices are numbered in the order of their ids, and each edge is held once from each end, in
//! compressed sparse rows.

use std::fmt;
use std::sync::Arc;

use rhaisin_value::{Column, Error, Record, Result, Text, Value, counted, thousands};
use serde::{Deserialize, Serialize};

use crate::Properties;
use crate::adjacency::Links;
use crate::edges::{EdgeColumn, Edges};
use crate::vertices::Vertices;

/// Vertices and edges with labels and columns. Clones share all of it.
#[derive(Clone)]
pub struct Graph {
    pub(crate) vertices: Arc<Vertices>,
    pub(crate) edges: Arc<Edges>,
    pub(crate) vertex_columns: Properties,
    pub(crate) edge_columns: Vec<Arc<EdgeColumn>>,
    /// The edge columns that apps added, which are never taken for weights unasked.
    pub(crate) computed_edge_columns: Vec<Text>,
    pub(crate) result: Vec<Text>,
    /// What the last app found about the whole graph.
    pub report: Record,
}

impl Graph {
    pub(crate) fn new(
        vertices: Vertices,
        edges: Edges,
        vertex_columns: Properties,
        edge_columns: Properties,
    ) -> Self {
        let edge_columns =
            edge_columns.into_iter().map(|(name, values)| EdgeColumn::new(name, values));
        Self {
            vertices: vertices.into(),
            edges: edges.into(),
            vertex_columns,
            edge_columns: edge_columns.collect(),
            computed_edge_columns: Vec::new(),
            result: Vec::new(),
            report: Record::default(),
        }
    }

    pub fn num_vertices(&self) -> usize {
        self.vertices.ids.len()
    }

    pub fn num_edges(&self) -> usize {
        self.edges.forward.targets.len()
    }

    pub fn is_directed(&self) -> bool {
        self.edges.is_directed
    }

    /// The vertex columns that the last app added.
    pub fn result(&self) -> &[Text] {
        &self.result
    }

    /// The vertex with an id, or with a `[label, id]`.
    pub fn find_vertex(&self, name: &Value) -> Result<usize> {
        self.vertices.find(name)
    }

    /// As [`Self::find_vertex`], where it is no error that there is none.
    pub(crate) fn find_vertex_if_any(&self, name: &Value) -> Result<Option<usize>> {
        match self.vertices.named(name).next() {
            Some(_) if self.vertices.share_ids => self.find_vertex(name).map(Some),
            found => Ok(found),
        }
    }

    /// Each label with the number of vertices that have it, and the same for edges.
    pub fn label_counts(&self) -> [Vec<(&Text, usize)>; 2] {
        [(&self.vertices.labels, self.num_vertices()), (&self.edges.labels, self.num_edges())].map(
            |(labels, total)| if labels.are_given() { labels.counts(total) } else { Vec::new() },
        )
    }

    pub fn size(&self) -> Size {
        Size {
            is_directed: self.is_directed(),
            vertices: self.num_vertices(),
            edges: self.num_edges(),
        }
    }

    /// The same graph with an app's columns, which replace any of their names.
    pub fn with_result(&self, columns: Properties, report: Record) -> Result<Self> {
        let result: Vec<Text> = columns.iter().map(|(name, _)| name.clone()).collect();
        if result.iter().any(|name| name == "id") {
            return Err(Error::new("a column cannot be called `id`, as `v.id` is the vertex's id"));
        }
        let kept = self.vertex_columns.iter().filter(|(name, _)| !result.contains(name)).cloned();
        Ok(Self { vertex_columns: kept.chain(columns).collect(), result, report, ..self.clone() })
    }

    /// As [`Self::with_result`], but only the first column is `v.data`.
    pub fn with_results(&self, columns: Properties, report: Record) -> Result<Self> {
        let mut graph = self.with_result(columns, report)?;
        graph.result.truncate(1);
        Ok(graph)
    }

    pub(crate) fn with_edge_column(mut self, name: &Text, values: Column) -> Self {
        self.edge_columns.retain(|column| column.name != *name);
        self.edge_columns.push(EdgeColumn::new(name.clone(), values));
        self.computed_edge_columns.push(name.clone());
        self
    }

    /// The edges that leave each vertex.
    pub(crate) fn outward(&self) -> Links<'_> {
        Links { backward: self.either().backward.filter(|_| !self.is_directed()), ..self.either() }
    }

    /// The edges that reach each vertex.
    pub(crate) fn inward(&self) -> Links<'_> {
        Links { forward: self.either().forward.filter(|_| !self.is_directed()), ..self.either() }
    }

    pub(crate) fn either(&self) -> Links<'_> {
        Links { forward: Some(&self.edges.forward), backward: Some(&self.edges.backward) }
    }
}

/// It prints such as `directed graph · 5 vertices · 7 edges`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Size {
    pub is_directed: bool,
    pub vertices: usize,
    pub edges: usize,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_directed { "directed" } else { "undirected" };
        let vertices = if self.vertices == 1 { "vertex" } else { "vertices" };
        write!(
            f,
            "{kind} graph · {} {vertices} · {}",
            thousands(self.vertices),
            counted(self.edges, "edge")
        )
    }
}
