//! A graph's edges, which are numbered in the order of source and then target, and their weights.

use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value};

use crate::adjacency::{Adjacency, Entry};
use crate::parallel::{STRIDE, ranges, tabulate};
use crate::vertices::Labels;
use crate::{Graph, WEIGHT};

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
        vertices: usize,
        forward: Adjacency,
        labels: Labels,
        is_directed: bool,
        has_columns: bool,
    ) -> Result<Self> {
        let (backward, edges) = reverse(context, vertices, &forward, is_directed, has_columns)?;
        let backward_edges = if has_columns { edges.into() } else { OnceLock::new() };
        Ok(Self { is_directed, forward, backward, backward_edges, labels })
    }

    pub(crate) fn backward_edges(&self, context: &Context, vertices: usize) -> Result<&[u32]> {
        if let Some(edges) = self.backward_edges.get() {
            return Ok(edges);
        }
        let (_, edges) = reverse(context, vertices, &self.forward, self.is_directed, true)?;
        Ok(self.backward_edges.get_or_init(|| edges))
    }
}

fn reverse(
    context: &Context,
    vertices: usize,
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
    Adjacency::build(context, vertices, ranges(vertices, STRIDE), entries, wants_edges)
}

pub(crate) struct EdgeColumn {
    pub(crate) name: Text,
    pub(crate) values: Column,
    weights: OnceLock<Weights>,
}

impl EdgeColumn {
    pub(crate) fn new(name: Text, values: Column) -> Arc<Self> {
        Arc::new(Self { name, values, weights: OnceLock::new() })
    }

    fn is_numeric(&self) -> bool {
        let is_plain = self.values.as_ints().is_some() || self.values.as_floats().is_some();
        is_plain || self.values.iter().all(|value| value.is_unit() || value.as_number().is_some())
    }
}

/// Which edge column an app weighs edges by.
pub enum Weight {
    None,
    /// `weight`, else the only numeric column, else none.
    Usual,
    Column(Text),
}

/// A column as floats, beside the entries of each list. An edge without a value weighs 1.
pub struct Weights {
    pub(crate) forward: Vec<f64>,
    pub(crate) backward: Vec<f64>,
    pub(crate) are_integers: bool,
    pub(crate) mean: f64,
    /// The first edge whose weight is negative or NaN.
    unusable: Option<usize>,
}

impl Graph {
    pub(crate) fn weight_column(&self, weight: &Weight) -> Result<Option<&EdgeColumn>> {
        Ok(match weight {
            Weight::None => None,
            Weight::Column(name) => Some(self.edge_column(name)?),
            Weight::Usual => self.edge_column(WEIGHT).ok().or_else(|| {
                let mut numeric = self.edge_columns.iter().filter(|column| {
                    !self.computed_edge_columns.contains(&column.name) && column.is_numeric()
                });
                numeric.next().filter(|_| numeric.next().is_none()).map(|column| &**column)
            }),
        })
    }

    /// What [`crate::adjacency::Links::with_values`] needs for a column, if there is one.
    pub(crate) fn backward_edges_for(
        &self,
        context: &Context,
        column: Option<&Column>,
    ) -> Result<&[u32]> {
        column.map_or(Ok(&[]), |_| self.edges.backward_edges(context, self.num_vertices()))
    }

    /// Refuses weights that are negative.
    pub fn weights(&self, context: &Context, weight: &Weight) -> Result<Option<&Weights>> {
        let Some(column) = self.weight_column(weight)? else { return Ok(None) };
        let weights = self.weights_of(context, column)?;
        match weights.unusable {
            Some(edge) => Err(self.bad_weight(column, edge, "a number of 0 or more")),
            None => Ok(Some(weights)),
        }
    }

    pub(crate) fn weights_of<'a>(
        &self,
        context: &Context,
        column: &'a EdgeColumn,
    ) -> Result<&'a Weights> {
        if let Some(weights) = column.weights.get() {
            return Ok(weights);
        }
        let values = &column.values;
        let number = |value: Value| if value.is_unit() { Some(1.0) } else { value.as_number() };
        if !column.is_numeric() {
            let edge = values.iter().position(|value| number(value).is_none()).unwrap_or(0);
            return Err(self.bad_weight(column, edge, "a number"));
        }
        let forward = tabulate(context, values.len(), |e| number(values.get(e)).unwrap_or(1.0))?;
        let edges = self.edges.backward_edges(context, self.num_vertices())?;
        let backward = tabulate(context, edges.len(), |entry| forward[edges[entry] as usize])?;
        let are_integers =
            values.as_ints().is_some() || !values.iter().any(|v| matches!(v, Value::Float(_)));
        let finite_sum: f64 = forward.iter().filter(|weight| weight.is_finite()).sum();
        let mean = finite_sum / forward.len().max(1) as f64;
        let unusable = forward.iter().position(|weight| weight.is_nan() || *weight < 0.0);
        Ok(column.weights.get_or_init(|| Weights {
            forward,
            backward,
            are_integers,
            mean,
            unusable,
        }))
    }

    #[cold]
    fn bad_weight(&self, column: &EdgeColumn, edge: usize, wanted: &str) -> Error {
        let ends = [self.edges.forward.sources()[edge], self.edges.forward.targets[edge]];
        let [from, to] = ends.map(|end| Abbreviated(self.vertices.name(end as usize), 60));
        let (name, value) = (&column.name, Abbreviated(column.values.get(edge), 60));
        let kind = if value.0.as_number().is_some_and(|x| x < 0.0) { "negative " } else { "" };
        Error::new(format!("the edge from {from} to {to} has the {kind}weight {value}"))
            .with_help(format!(
                "each value of `{name}` must be {wanted}; the option `weight` names another column, \
                 or is `false` for none"
            ))
    }
}
