//! From blocks of vertices and edges, in any order, to a graph.

mod fields;
mod ids;
mod rows;
mod types;

use indexmap::{IndexMap, IndexSet};
use rhaisin_context::Context;
use rhaisin_value::{Column, ColumnBuilder, Error, Result, Text, Value, thousands};

pub use self::fields::Fields;
pub(crate) use self::fields::{EDGE_ENDS, ORIGIN, VERTEX_IDS, is_one_of};
use self::ids::Numbered;
pub(crate) use self::rows::Collector;
pub(crate) use self::types::Conversion;
use crate::adjacency::{Adjacency, Entry};
use crate::edges::Edges;
use crate::vertices::Labels;
use crate::{Graph, Properties, UNLABELLED, Weight};

/// Vertices and edges are numbered in 32 bits.
const MAX_ITEMS: usize = u32::MAX as usize - 1;
const MAX_LABELS: usize = u16::MAX as usize;

pub(crate) struct VertexBlock {
    pub(crate) label: Text,
    pub(crate) ids: Column,
    pub(crate) properties: Properties,
}

pub(crate) struct EdgeBlock {
    /// Of the edges, of their sources and of their targets.
    pub(crate) labels: [Text; 3],
    pub(crate) ends: [Column; 2],
    pub(crate) properties: Properties,
}

impl VertexBlock {
    pub(crate) fn unlabelled(ids: Column, properties: Properties) -> Self {
        Self { label: UNLABELLED.into(), ids, properties }
    }
}

impl EdgeBlock {
    pub(crate) fn unlabelled(ends: [Column; 2], properties: Properties) -> Self {
        Self { labels: [UNLABELLED; 3].map(Text::from), ends, properties }
    }
}

#[derive(Default)]
pub struct Builder {
    pub(crate) vertices: Vec<VertexBlock>,
    pub(crate) edges: Vec<EdgeBlock>,
    /// What a file says of its edges.
    pub(crate) is_directed: Option<bool>,
    /// The edges are lists of neighbours, which name an undirected edge from both ends.
    pub(crate) has_lists: bool,
    /// It has only some of the rows, which cannot tell how a column is to be converted.
    pub(crate) is_partial: bool,
}

impl Builder {
    /// Starts with all that a graph has.
    pub fn of(graph: &Graph) -> Self {
        let (vertices, edges) = (&graph.vertices, &graph.edges);
        let mut builder = Self { is_directed: Some(graph.is_directed()), ..Self::default() };
        let mut by_label = vec![Vec::new(); vertices.labels.names.len()];
        (0..graph.num_vertices()).for_each(|v| by_label[vertices.labels.number(v)].push(v as u32));
        for (label, rows) in vertices.labels.names.iter().zip(by_label) {
            let properties =
                graph.vertex_columns.iter().map(|(name, c)| (name.clone(), c.take(&rows)));
            let (label, ids) = (label.clone(), vertices.ids.take(&rows));
            builder.vertices.push(VertexBlock { label, ids, properties: properties.collect() });
        }
        let ends = [&edges.forward.sources(), &edges.forward.targets];
        let mut by_labels = IndexMap::<_, Vec<u32>, foldhash::fast::RandomState>::default();
        for edge in 0..graph.num_edges() {
            let [from, to] = ends.map(|ends| vertices.labels.number(ends[edge] as usize));
            by_labels.entry([edges.labels.number(edge), from, to]).or_default().push(edge as u32);
        }
        by_labels.sort_unstable_keys();
        for ([label, from, to], rows) in by_labels {
            let names = &vertices.labels.names;
            let ids = |ends: &Vec<u32>| {
                vertices.ids.take(&rows.iter().map(|&edge| ends[edge as usize]).collect::<Vec<_>>())
            };
            let properties =
                graph.edge_columns.iter().map(|c| (c.name.clone(), c.values.take(&rows)));
            builder.edges.push(EdgeBlock {
                labels: [&edges.labels.names[label], &names[from], &names[to]].map(Text::clone),
                ends: ends.map(ids),
                properties: properties.collect(),
            });
        }
        builder
    }

    /// Edges that come with vertices are those vertices' lists of neighbours.
    pub fn of_columns(vertices: (Column, Properties), edges: ([Column; 2], Properties)) -> Self {
        Self {
            has_lists: !vertices.0.is_empty() && !edges.0[0].is_empty(),
            vertices: vec![VertexBlock::unlabelled(vertices.0, vertices.1)],
            edges: vec![EdgeBlock::unlabelled(edges.0, edges.1)],
            ..Self::default()
        }
    }

    /// Adds all of another builder, with labels for its vertices, and for its edges and their ends.
    pub fn add_labelled(&mut self, mut other: Self, vertices: &str, edges: [&str; 3]) {
        other.vertices.iter_mut().for_each(|block| block.label = vertices.into());
        other.edges.iter_mut().for_each(|block| block.labels = edges.map(Text::from));
        self.add(other);
    }

    pub fn add(&mut self, other: Self) {
        self.vertices.extend(other.vertices);
        self.edges.extend(other.edges);
        self.is_directed = self.is_directed.or(other.is_directed);
        self.has_lists |= other.has_lists;
    }

    /// Keeps one edge for each pair that an undirected list of neighbours names from both ends.
    pub fn deduplicate_lists(self, context: &Context, is_directed: Option<bool>) -> Result<Self> {
        match self.has_lists && is_directed == Some(false) {
            true => self.finish(context, is_directed).map(|graph| Self::of(&graph)),
            false => Ok(self),
        }
    }

    /// Edges are directed unless the caller or a file says otherwise.
    pub fn finish(mut self, context: &Context, is_directed: Option<bool>) -> Result<Graph> {
        let is_directed = is_directed.or(self.is_directed).unwrap_or(true);
        self.vertices.retain(|block| !block.ids.is_empty());
        self.edges.retain(|block| !block.ends[0].is_empty());
        check_count(self.edges.iter().map(|block| block.ends[0].len()).sum(), MAX_ITEMS, "edges")?;
        let Numbered { vertices, listed, ends } = ids::number(context, &mut self)?;
        let count = vertices.ids.len();

        let labels: IndexSet<&Text> = self.edges.iter().map(|block| &block.labels[0]).collect();
        check_count(labels.len(), MAX_LABELS, "edge labels")?;
        let has_columns = self.edges.iter().any(|block| !block.properties.is_empty());
        let (sizes, mut next) = (ends.iter().map(Vec::len).collect::<Vec<_>>(), 0);
        let groups = ends.into_iter().map(|ends| {
            next += ends.len() as u32;
            (next - ends.len() as u32, ends)
        });
        let entries = |(first, ends): (u32, Vec<[u32; 2]>), entries: &mut Vec<Entry>| {
            entries.extend(ends.iter().zip(first..).map(|(&[from, to], tag)| Entry {
                from,
                to,
                tag,
            }));
        };
        let (forward, order) =
            Adjacency::build(context, count, groups, entries, has_columns || labels.len() > 1)?;
        let mut numbers = Vec::new();
        for (block, &size) in self.edges.iter().zip(&sizes).filter(|_| labels.len() > 1) {
            let number = labels.get_index_of(&block.labels[0]).unwrap_or_default();
            numbers.extend(std::iter::repeat_n(number as u16, size));
        }
        let labels = Labels { names: labels.into_iter().cloned().collect(), numbers }.take(&order);

        let blocks = self.edges.iter().map(|block| &block.properties).zip(sizes);
        let typed = |column| {
            if self.is_partial { column } else { Conversion::of_column(&column).apply(column) }
        };
        let edge_columns =
            joined(blocks).map(|(name, column)| (name, typed(column).take(&order))).collect();
        let graph = Graph::new(
            vertices,
            Edges::new(context, forward, labels, is_directed, has_columns)?,
            vertex_columns(&self.vertices, &listed, count, typed),
            edge_columns,
        );
        let graph =
            if self.has_lists && !is_directed { without_mirrors(context, &graph)? } else { graph };
        // A graph that has been loaded should answer at once. A bad weight is for its app to report.
        let _ = (!self.is_partial).then(|| graph.weights(context, &Weight::Usual));
        context.interrupt().check().map(|()| graph)
    }
}

fn check_count(count: usize, most: usize, items: &str) -> Result<()> {
    match count <= most {
        true => Ok(()),
        false => Err(Error::new(format!("a graph can have at most {} {items}", thousands(most)))),
    }
}

/// Each property of all the blocks, with `()` for the rows of a block that lacks it.
pub(crate) fn joined<'a>(
    blocks: impl Iterator<Item = (&'a Properties, usize)> + Clone,
) -> impl Iterator<Item = (Text, Column)> {
    let names: IndexSet<&Text> =
        blocks.clone().flat_map(|(all, _)| all).map(|(name, _)| name).collect();
    let total = blocks.clone().map(|(_, rows)| rows).sum();
    names.into_iter().map(move |name| {
        let mut values = ColumnBuilder::with_capacity(total);
        for (properties, rows) in blocks.clone() {
            match properties.iter().find(|(known, _)| known == name) {
                Some((_, column)) => values.append(column),
                None => (0..rows).for_each(|_| values.push(Value::Unit)),
            }
        }
        (name.clone(), values.finish())
    })
}

/// A vertex that is listed more than once keeps the first value that it is given in each column.
fn vertex_columns(
    blocks: &[VertexBlock],
    listed: &[Vec<u32>],
    count: usize,
    typed: impl Fn(Column) -> Column,
) -> Properties {
    let blank = Properties::new();
    let blocks = blocks.iter().map(|block| (&block.properties, block.ids.len()));
    let gather = |(name, column): (Text, Column)| {
        let (none, column) = (column.len() - 1, typed(column));
        let mut rows = vec![none as u32; count];
        for (&vertex, row) in listed.iter().rev().flat_map(|b| b.iter().rev()).zip((0..none).rev())
        {
            if !column.get(row).is_unit() {
                rows[vertex as usize] = row as u32;
            }
        }
        (name, column.take(&rows))
    };
    joined(blocks.chain([(&blank, 1)])).map(gather).collect()
}

/// Drops each edge to an earlier vertex that has its match in an edge from there.
fn without_mirrors(context: &Context, graph: &Graph) -> Result<Graph> {
    let lists = &graph.edges.forward;
    graph.subgraph(
        context,
        |_| true,
        |source, edge| {
            let target = lists.targets[edge];
            let copies_before = edge - lists.between(source, target).start;
            target as usize >= source
                || copies_before >= lists.between(target as usize, source as u32).len()
        },
    )
}
