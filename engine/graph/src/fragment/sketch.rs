//! What is known of a graph without its fragments: its size, and the names and the types of its columns.

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Column, Record, Result, Text, Value};
use serde::{Deserialize, Serialize};

use super::Fragment;
use crate::adjacency::Adjacency;
use crate::build::Conversion;
use crate::edges::{EdgeColumn, Edges};
use crate::vertices::{Labels, Vertices};
use crate::weights::note_missing_weights;
use crate::{Graph, Properties, Size, Weight, Weights};

/// Of some vertices, and then of some edges.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey([Items; 2]);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Items {
    count: usize,
    columns: IndexMap<Text, Values>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Values {
    /// One of each sort that it has.
    examples: Vec<Value>,
    present: usize,
    bytes: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sketch {
    is_directed: bool,
    survey: Survey,
    result: Vec<Text>,
    pub report: Record,
}

/// The edge column that an app weighs edges by.
#[derive(Clone, Serialize, Deserialize)]
pub struct WeightColumn {
    name: Text,
    pub(super) are_integers: bool,
}

impl Survey {
    pub(super) fn of(vertices: (usize, &Properties), edges: (usize, &Properties)) -> Self {
        let values = |column: &Column| {
            let (mut examples, is_plain) =
                (Vec::new(), column.as_ints().is_some() || column.as_floats().is_some());
            Conversion::add_examples(
                &mut examples,
                column.iter().take(if is_plain { 1 } else { usize::MAX }),
            );
            let missing = column.presence().map_or(0, |present| present.null_count());
            Values { examples, present: column.len() - missing, bytes: column.bytes() }
        };
        Self([vertices, edges].map(|(count, columns)| Items {
            count,
            columns: columns.iter().map(|(name, column)| (name.clone(), values(column))).collect(),
        }))
    }

    pub fn add(&mut self, later: Self) {
        for (all, more) in self.0.iter_mut().zip(later.0) {
            all.count += more.count;
            for (name, more) in more.columns {
                let values = all.columns.entry(name).or_default();
                Conversion::add_examples(&mut values.examples, more.examples.into_iter());
                (values.present, values.bytes) =
                    (values.present + more.present, values.bytes + more.bytes);
            }
        }
    }
}

/// What building a graph takes at its peak, for a vertex and for an edge, beside twice their columns.
const BUILDING_BYTES: [usize; 2] = [32, 48];

impl Sketch {
    pub fn new(is_directed: bool, survey: Survey) -> Self {
        Self { is_directed, survey, result: Vec::new(), report: Record::default() }
    }

    /// The same app's result, after the fragments have changed.
    pub fn with_survey(&self, survey: Survey) -> Self {
        Self { survey, ..self.clone() }
    }

    pub fn size(&self) -> Size {
        let [vertices, edges] = self.survey.0.each_ref().map(|items| items.count);
        Size { is_directed: self.is_directed, vertices, edges }
    }

    /// About how much memory it takes to build the whole graph.
    pub fn building_bytes(&self) -> usize {
        let bytes = |(items, each): (&Items, usize)| {
            items.count * each
                + 2 * items.columns.values().map(|values| values.bytes).sum::<usize>()
        };
        self.survey.0.iter().zip(BUILDING_BYTES).map(bytes).sum()
    }

    /// A graph of one vertex with the same columns, which so answers all questions about those.
    pub fn stand_in(&self) -> Graph {
        let [vertices, edges] = &self.survey.0;
        let count = edges.columns.values().map(|values| values.examples.len()).max().unwrap_or(0);
        let loops = || Adjacency::of_lists(0..1, |_, list| list.resize(count, 0));
        let column = |(name, Values { examples, .. }): (&Text, &Values)| {
            let values = (0..count).map(|edge| examples.get(edge).cloned().unwrap_or_default());
            (name.clone(), Conversion::of(examples).apply(values.collect()))
        };
        let graph = Graph::new(
            Vertices::new(Column::from_ints(vec![0]), Labels::new(Vec::new(), Vec::new())),
            Edges::of_lists([loops(), loops()], Vec::new(), self.is_directed),
            vertices.columns.keys().map(|name| (name.clone(), Column::nulls(1))).collect(),
            edges.columns.iter().map(column).collect(),
        );
        Graph { result: self.result.clone(), report: self.report.clone(), ..graph }
    }

    /// As [`Graph::with_result`]. Only so many of the columns are `v.data`.
    pub fn with_result(&self, names: &[Text], shown: usize, report: Record) -> Result<Self> {
        let columns = names.iter().map(|name| (name.clone(), Column::nulls(1))).collect();
        let (mut sketch, mut result) =
            (self.clone(), self.stand_in().with_result(columns, Record::default())?.result);
        let Items { count, columns } = &mut sketch.survey.0[0];
        columns.retain(|name, _| !names.contains(name));
        let values = Values { bytes: size_of::<i64>() * *count, ..Values::default() };
        columns.extend(names.iter().map(|name| (name.clone(), values.clone())));
        result.truncate(shown);
        Ok(Self { result, report, ..sketch })
    }

    /// As [`Graph::weights`], though only the fragments can refuse a weight.
    pub fn weight_column(
        &self,
        context: &Context,
        weight: &Weight,
    ) -> Result<Option<WeightColumn>> {
        let (graph, edges) = (self.stand_in(), &self.survey.0[1]);
        Ok(graph.weight_column(weight)?.map(|EdgeColumn { name, values, .. }| {
            note_missing_weights(context, name, edges.count - edges.columns[name].present);
            WeightColumn {
                name: name.clone(),
                are_integers: !values.iter().any(|v| matches!(v, Value::Float(_))),
            }
        }))
    }

    /// Gives a graph the columns of [`Fragment::vertex_rows`], for its vertices from `first` on.
    pub fn with_vertex_rows(&self, graph: &Graph, rows: &Column, first: usize) -> Result<Graph> {
        let column = |name: &Text| {
            let own = if rows.is_empty() { Column::default() } else { rows.field(name)? };
            let parts = [
                Column::nulls(first),
                own,
                Column::nulls(graph.num_vertices() - first - rows.len()),
            ];
            Ok((name.clone(), Column::concat(parts.iter().filter(|part| !part.is_empty()))))
        };
        let vertex_columns = self.survey.0[0].columns.keys().map(column).collect::<Result<_>>()?;
        Ok(Graph {
            vertex_columns,
            result: self.result.clone(),
            report: self.report.clone(),
            ..graph.clone()
        })
    }

    /// A fragment that has been without vertices has lost their columns.
    pub(crate) fn complete_vertices(&self, graph: &mut Graph) {
        let own = |name| {
            graph
                .vertex_column(name)
                .map_or_else(|_| Column::nulls(graph.num_vertices()), Column::clone)
        };
        graph.vertex_columns =
            self.survey.0[0].columns.keys().map(|name| (name.clone(), own(name))).collect();
    }

    pub(super) fn convert_vertices(&self, graph: &mut Graph) {
        let own = |name: &Text| graph.vertex_column(name).ok().cloned();
        graph.vertex_columns = self.survey.0[0].converted(graph.num_vertices(), own).collect();
    }
}

impl Items {
    /// Every column in its place and with its type, of which some items may lack a few.
    fn converted(
        &self,
        count: usize,
        own: impl Fn(&Text) -> Option<Column>,
    ) -> impl Iterator<Item = (Text, Column)> {
        self.columns.iter().map(move |(name, values)| {
            let own = own(name).map(|column| Conversion::of(&values.examples).apply(column));
            (name.clone(), own.unwrap_or_else(|| Column::nulls(count)))
        })
    }
}

impl Fragment {
    /// With the edge columns of the whole graph.
    pub fn conformed(mut self, sketch: &Sketch) -> Self {
        let own = |name: &Text| Some(self.graph.edge_column(name).ok()?.values.clone());
        let columns = sketch.survey.0[1].converted(self.graph.num_edges(), own);
        self.graph.edge_columns =
            columns.map(|(name, values)| EdgeColumn::new(name, values)).collect();
        self
    }

    pub fn with_vertex_rows(self, sketch: &Sketch, rows: &Column) -> Result<Self> {
        Ok(Self {
            graph: sketch.with_vertex_rows(&self.graph, rows, self.ranges.own().start)?,
            ..self
        })
    }

    pub fn survey(&self) -> Survey {
        let (vertices, edges) = (self.ranges.own(), self.own_edges());
        let of_vertices = self
            .graph
            .vertex_columns
            .iter()
            .map(|(name, c)| (name.clone(), c.slice(vertices.clone())));
        let of_edges =
            self.graph.edge_columns.iter().map(|c| (c.name.clone(), c.values.slice(edges.clone())));
        Survey::of((vertices.len(), &of_vertices.collect()), (edges.len(), &of_edges.collect()))
    }

    /// With `are_shares`, no weight may be infinite.
    pub(super) fn weights(
        &self,
        context: &Context,
        column: Option<&WeightColumn>,
        are_shares: bool,
    ) -> Result<Option<&Weights>> {
        let Some(WeightColumn { name, .. }) = column else { return Ok(None) };
        let column = self.graph.edge_column(name)?;
        let weights = self.graph.weights_of(context, column)?;
        self.graph.check_sign(column, weights)?;
        if are_shares {
            self.graph.check_finite(context, &Weight::Column(name.clone()))?;
        }
        Ok(Some(weights))
    }
}
