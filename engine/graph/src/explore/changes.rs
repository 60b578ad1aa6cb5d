//! A graph after the changes that a vertex program has asked for.

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Record, Result, Text, Value};
use serde::{Deserialize, Serialize};

use crate::build::Collector;
use crate::{Builder, Graph, UNLABELLED};

/// Each vertex is an id or a `[label, id]`, and each record has an edge's columns.
#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// Of parallel edges, the one with this number.
    SetEdge([Value; 2], usize, Record),
    RemoveEdges([Value; 2]),
    RemoveVertex(Value),
    AddVertex(Value),
    AddEdge([Value; 2], Record),
}

impl Graph {
    /// Whatever the order of the requests, they are met in that of [`Request`], as in Giraph. A vertex
    /// goes with its edges, and an edge creates its ends. Asking for what is so already does nothing.
    pub fn changed(&self, context: &Context, requests: &[Request]) -> Result<Self> {
        let find = |name: &Value| self.vertices.named(name).next();
        let between = |[from, to]: &[Value; 2]| {
            find(from).zip(find(to)).into_iter().flat_map(|(from, to)| self.edges_between(from, to))
        };
        let mut is_kept = [vec![true; self.num_vertices()], vec![true; self.num_edges()]];
        let mut columns = IndexMap::<Text, Vec<Value>>::new();
        for request in requests {
            context.interrupt().check()?;
            match request {
                Request::SetEdge(ends, number, row)
                    if let Some(edge) = between(ends).nth(*number) =>
                {
                    for (name, value) in row.iter() {
                        let old = || match self.edge_column(name) {
                            Ok(column) => column.values.iter().collect(),
                            Err(_) => vec![Value::Unit; self.num_edges()],
                        };
                        columns.entry(name.clone()).or_insert_with(old)[edge] = value.clone();
                    }
                }
                Request::RemoveEdges(ends) => {
                    between(ends).for_each(|edge| is_kept[1][edge] = false)
                }
                Request::RemoveVertex(name) if let Some(vertex) = find(name) => {
                    is_kept[0][vertex] = false
                }
                _ => {}
            }
        }
        let columns = columns.into_iter().map(|(name, values)| (name, Column::from_iter(values)));
        let mut graph = self.with_edge_columns(columns.collect())?;
        if is_kept.iter().any(|is_kept| is_kept.contains(&false)) {
            graph =
                graph.subgraph(context, |vertex| is_kept[0][vertex], |_, edge| is_kept[1][edge])?;
        }

        let mut added = IndexMap::<[Text; 3], Collector>::new();
        let edge_label = match &self.edges.labels.names[..] {
            [only] => only.clone(),
            _ => UNLABELLED.into(),
        };
        for request in requests {
            context.interrupt().check()?;
            match request {
                Request::AddVertex(name) if !graph.has_vertex(name) => {
                    let (label, id) = self.label_and_id(name)?;
                    added.entry([edge_label.clone(), label.clone(), label]).or_default().vertex(id);
                }
                Request::AddEdge([from, to], row) => {
                    let (from, to) = (self.label_and_id(from)?, self.label_and_id(to)?);
                    let rows = added.entry([edge_label.clone(), from.0, to.0]).or_default();
                    rows.edge(from.1, to.1);
                    row.iter().for_each(|(name, value)| rows.set_on_edge(name, value.clone()));
                }
                _ => {}
            }
        }
        if added.is_empty() {
            return Ok(graph);
        }
        let mut builder = Builder::of(&graph);
        for (labels, rows) in added {
            builder.add_labelled(rows.finish(), &labels[1], labels.each_ref().map(Text::as_str));
        }
        let Self { computed_edge_columns, result, .. } = graph;
        Ok(Self { computed_edge_columns, result, ..builder.finish(context, None)? })
    }

    /// Of a vertex that the graph has, or could be given.
    pub(crate) fn label_and_id(&self, name: &Value) -> Result<(Text, Value)> {
        let (vertices, labels) = (&self.vertices, &self.vertices.labels);
        if self.has_vertex(name) {
            let vertex = self.find_vertex(name)?;
            return Ok((labels.name(vertex).clone(), vertices.ids.get(vertex)));
        }
        let refuse = |help: &str| {
            let name = Abbreviated(name, 60);
            Err(Error::new(format!("the graph has no vertex {name}, and cannot be given it"))
                .with_help(help))
        };
        let (label, id) = match (name.as_pair(), &labels.names[..]) {
            (Some((Value::Str(label), id)), _) => (label, id),
            (_, [only]) => (only, name),
            _ => return refuse("its vertices have several labels, so write `[label, id]`"),
        };
        // Ids are in the order of their types, so one of each type is at an end.
        let ends = [0, self.num_vertices().saturating_sub(1)].into_iter().take(self.num_vertices());
        let mut known =
            ends.map(|vertex| matches!(vertices.ids.get(vertex), Value::Str(_))).peekable();
        match id {
            Value::Int(_) | Value::Str(_) if known.peek().is_none() => {
                Ok((label.clone(), id.clone()))
            }
            Value::Int(_) if known.clone().all(|is_text| is_text) => refuse("its ids are strings"),
            Value::Str(_) if known.all(|is_text| !is_text) => refuse("its ids are integers"),
            Value::Int(_) | Value::Str(_) => Ok((label.clone(), id.clone())),
            _ => refuse("an id is an integer or a string"),
        }
    }

    /// The vertex that has the label and the id of one of another graph.
    pub(crate) fn counterpart(&self, other: &Self, vertex: usize) -> Option<usize> {
        let (id, label) = (other.vertices.ids.get(vertex), other.vertices.labels.name(vertex));
        self.vertices.named(&id).find(|&own| self.vertices.labels.name(own) == label)
    }
}
