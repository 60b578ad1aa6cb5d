//! Loading: each reader makes a part of its rows, and sends each edge to the owners of both its ends.

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Result, Value, compare_keys};
use serde::{Deserialize, Serialize};

use super::{Fragment, Sketch, Survey};
use crate::build::{EdgeBlock, VertexBlock, joined};
use crate::{Builder, Graph, Properties};

/// How many ids a part offers for choosing the cuts.
const SAMPLED_IDS: usize = 256;

/// Some vertices and edges without labels, in the order in which they were given.
#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    ids: Column,
    vertex_columns: Properties,
    ends: [Column; 2],
    edge_columns: Properties,
    has_lists: bool,
}

/// What is known of the ids in some parts. Each end of an edge counts.
#[derive(Default, Serialize, Deserialize)]
pub struct IdSample {
    /// Each with how many it stands for.
    ids: Vec<(Value, f64)>,
    count: usize,
    texts: usize,
    first_text: Option<Value>,
}

/// The least id of each fragment after the first.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cuts {
    ids: Vec<Value>,
    are_text: bool,
}

impl Part {
    pub fn of(builder: &Builder) -> Self {
        let Builder { vertices, edges, .. } = builder;
        let ends = |end: usize| Column::concat(edges.iter().map(|block| &block.ends[end]));
        Self {
            ids: Column::concat(vertices.iter().map(|block| &block.ids)),
            vertex_columns: joined(
                vertices.iter().map(|block| (&block.properties, block.ids.len())),
            )
            .collect(),
            ends: [ends(0), ends(1)],
            edge_columns: joined(
                edges.iter().map(|block| (&block.properties, block.ends[0].len())),
            )
            .collect(),
            has_lists: builder.has_lists,
        }
    }

    /// The vertices of a fragment and the edges that leave them, without the vertices' columns.
    pub fn of_fragment(fragment: &Fragment) -> Self {
        let (graph, edges) = (&fragment.graph, fragment.own_edges());
        let (ids, lists) = (&graph.vertices.ids, &graph.edges.forward);
        Self {
            ids: ids.slice(fragment.ranges.own()),
            ends: [
                ids.take(&lists.sources_of(edges.clone())),
                ids.take(&lists.targets[edges.clone()]),
            ],
            edge_columns: graph
                .edge_columns
                .iter()
                .map(|c| (c.name.clone(), c.values.slice(edges.clone())))
                .collect(),
            ..Self::default()
        }
    }

    pub fn has_lists(&self) -> bool {
        self.has_lists
    }

    pub fn survey(&self) -> Survey {
        Survey::of((self.ids.len(), &self.vertex_columns), (self.ends[0].len(), &self.edge_columns))
    }

    pub fn sample(&self) -> IdSample {
        let (all, mut sample) = ([&self.ids, &self.ends[0], &self.ends[1]], IdSample::default());
        sample.count = all.iter().map(|ids| ids.len()).sum();
        // A stride might keep step with the rows, and a task must give the same each time.
        let mut rng = fastrand::Rng::with_seed(sample.count as u64);
        for ids in all.into_iter().filter(|ids| !ids.is_empty()) {
            let drawn = (SAMPLED_IDS * ids.len()).div_ceil(sample.count);
            let weight = ids.len() as f64 / drawn as f64;
            sample.ids.extend((0..drawn).map(|_| (ids.get(rng.usize(..ids.len())), weight)));
            if ids.as_ints().is_none() {
                let mut texts = ids.iter().filter(|id| matches!(id, Value::Str(_))).peekable();
                sample.first_text = sample.first_text.or(texts.peek().cloned());
                sample.texts += texts.count();
            }
        }
        sample
    }

    /// What each fragment gets of it.
    pub fn split<'a>(&'a self, cuts: &Cuts) -> impl Iterator<Item = Option<Self>> + use<'a> {
        let [ids, from, to] = [&self.ids, &self.ends[0], &self.ends[1]].map(|ids| cuts.typed(ids));
        let mut rows = vec![[Vec::new(), Vec::new()]; cuts.count()];
        cuts.owners(&ids)
            .into_iter()
            .zip(0..)
            .for_each(|(owner, row)| rows[owner as usize][0].push(row));
        for ((from, to), row) in cuts.owners(&from).into_iter().zip(cuts.owners(&to)).zip(0..) {
            rows[from as usize][1].push(row);
            if to != from {
                rows[to as usize][1].push(row);
            }
        }
        let take = |columns: &Properties, rows: &[u32]| {
            columns.iter().map(|(name, column)| (name.clone(), column.take(rows))).collect()
        };
        rows.into_iter().map(move |[vertices, edges]| {
            (!vertices.is_empty() || !edges.is_empty()).then(|| Self {
                ids: ids.take(&vertices),
                vertex_columns: take(&self.vertex_columns, &vertices),
                ends: [from.take(&edges), to.take(&edges)],
                edge_columns: take(&self.edge_columns, &edges),
                has_lists: false,
            })
        })
    }

    /// With `has_lists`, an undirected edge that is named from both ends is one.
    fn join(
        context: &Context,
        parts: impl Iterator<Item = Result<Self>>,
        sketch: &Sketch,
        has_lists: bool,
    ) -> Result<Graph> {
        let mut builder = Builder { has_lists, is_partial: true, ..Builder::default() };
        for part in parts {
            let Self { ids, vertex_columns, ends, edge_columns, .. } = part?;
            builder.vertices.push(VertexBlock::unlabelled(ids, vertex_columns));
            builder.edges.push(EdgeBlock::unlabelled(ends, edge_columns));
        }
        builder.finish(context, Some(sketch.size().is_directed))
    }
}

impl Fragment {
    /// `sketch` is that of all the parts that were split.
    pub fn of_parts(
        context: &Context,
        parts: impl Iterator<Item = Result<Part>>,
        (sketch, has_lists): (&Sketch, bool),
        (cuts, index): (&Cuts, usize),
    ) -> Result<Self> {
        let mut graph = Part::join(context, parts, sketch, has_lists)?;
        sketch.convert_vertices(&mut graph);
        Ok(Self::new(graph, cuts, index).conformed(sketch))
    }
}

impl Sketch {
    /// The whole graph without its vertex columns, of [`Part::of_fragment`] for each fragment.
    pub fn join(
        &self,
        context: &Context,
        parts: impl Iterator<Item = Result<Part>>,
    ) -> Result<Graph> {
        Part::join(context, parts, self, false)
    }
}

impl IdSample {
    pub fn add(&mut self, later: Self) {
        self.ids.extend(later.ids);
        (self.count, self.texts) = (self.count + later.count, self.texts + later.texts);
        self.first_text = self.first_text.take().or(later.first_text);
    }

    /// For at most so many fragments, each with about as many ends of edges.
    pub fn cuts(self, context: &Context, fragments: usize) -> Cuts {
        if let Some(first) = self.first_text.as_ref().filter(|_| 2 * self.texts < self.count) {
            context
                .notice(&format!("the id {} is a string, so all ids are", Abbreviated(first, 40)));
        }
        let mut cuts = Cuts { ids: Vec::new(), are_text: self.first_text.is_some() };
        let mut ids =
            Vec::from_iter(self.ids.into_iter().map(|(id, weight)| (cuts.typed_id(id), weight)));
        ids.sort_by(|a, b| compare_keys(&a.0, &b.0));
        let (share, mut before) = (self.count as f64 / fragments as f64, 0.0);
        for same in ids.chunk_by(|a, b| compare_keys(&a.0, &b.0).is_eq()) {
            if before >= share * cuts.count() as f64 && cuts.count() < fragments {
                cuts.ids.push(same[0].0.clone());
            }
            before += same.iter().map(|(_, weight)| weight).sum::<f64>();
        }
        cuts
    }
}

impl Cuts {
    pub fn count(&self) -> usize {
        self.ids.len() + 1
    }

    pub(crate) fn owner(&self, id: &Value) -> usize {
        self.ids.partition_point(|least| compare_keys(least, id).is_le())
    }

    fn owners(&self, ids: &Column) -> Vec<u32> {
        let cuts = Column::from_iter(self.ids.iter().cloned());
        match (ids.as_ints(), cuts.as_ints()) {
            (Some(ids), Some(cuts)) => {
                ids.iter().map(|id| cuts.partition_point(|least| least <= id) as u32).collect()
            }
            _ => ids.iter().map(|id| self.owner(&id) as u32).collect(),
        }
    }

    /// Where the vertices of each fragment start among those of a graph, and then the end.
    pub(super) fn starts(&self, graph: &Graph) -> Vec<u32> {
        let later = self.ids.iter().map(|least| graph.vertices.first_not_below(least));
        [0].into_iter()
            .chain(later)
            .chain([graph.num_vertices()])
            .map(|start| start as u32)
            .collect()
    }

    /// If any id is a string, all are.
    fn typed(&self, ids: &Column) -> Column {
        match if self.are_text { ids.is_all_text() } else { ids.as_ints().is_some() } {
            true => ids.clone(),
            false => ids.iter().map(|id| self.typed_id(id)).collect(),
        }
    }

    fn typed_id(&self, id: Value) -> Value {
        match id {
            Value::Str(_) => id,
            _ if self.are_text => id.to_string().into(),
            Value::Float(x) => Value::Int(x as i64),
            _ => id,
        }
    }
}
