//! Numbers about a whole graph, as NetworkX defines them.

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Numbering, Result, Value, compare_keys};

use crate::apps::degrees;
use crate::parallel::each_range;
use crate::{Direction, Graph, Weights};

impl Graph {
    pub fn density(&self) -> f64 {
        let pairs = self.num_vertices() as f64 * (self.num_vertices() as f64 - 1.0);
        let ends = self.num_edges() as f64 * if self.is_directed() { 1.0 } else { 2.0 };
        if pairs > 0.0 { ends / pairs } else { 0.0 }
    }

    /// Of the groups that a vertex column names.
    pub fn modularity(
        &self,
        context: &Context,
        column: &str,
        weights: Option<&Weights>,
        resolution: f64,
    ) -> Result<f64> {
        let (groups, count) = numbered(&self.complete_column(column)?);
        crate::apps::modularity(context, self, weights, resolution, groups, count)
    }

    /// The correlation along the edges of a column, or else of the degrees. It is `()` if there is none,
    /// as when all are equal.
    pub fn assortativity(
        &self,
        context: &Context,
        column: Option<&str>,
        is_discrete: Option<bool>,
    ) -> Result<Value> {
        let values = match column {
            Some(name) => [self.complete_column(name)?, self.complete_column(name)?],
            None => [
                degrees(context, self, Direction::Out, None)?,
                degrees(context, self, Direction::In, None)?,
            ],
        };
        let numbers =
            |values: &Column| values.iter().map(|v| v.as_number()).collect::<Option<Vec<_>>>();
        let is_discrete =
            is_discrete.unwrap_or_else(|| column.is_some() && self.names_groups(&values[0]));
        let coefficient = match (numbers(&values[0]), numbers(&values[1])) {
            (Some(from), Some(to)) if !is_discrete => self.correlation(context, [&from, &to])?,
            _ => {
                let (groups, count) = numbered(&Column::concat(&values));
                self.agreement(context, groups.split_at(self.num_vertices()), count)?
            }
        };
        Ok(Some(coefficient).filter(|x| x.is_finite()).into())
    }

    /// Whether each value is the id of a vertex that has that value, and some are shared. The labels of
    /// components and communities are so, or nearly.
    pub fn names_groups(&self, values: &Column) -> bool {
        let sample = (0..values.len()).step_by(1 + values.len() / 1024).map(|v| (v, values.get(v)));
        let leader = |value: &Value| {
            let mut found = self.vertices.named(value).filter(|_| matches!(value, Value::Int(_)));
            found.find(|&v| compare_keys(&values.get(v), value).is_eq())
        };
        let leaders =
            Vec::from_iter(sample.map(|(vertex, value)| leader(&value).map(|v| v != vertex)));
        2 * leaders.iter().flatten().count() > leaders.len() && leaders.contains(&Some(true))
    }

    fn complete_column(&self, name: &str) -> Result<Column> {
        let values = self.vertex_values(name.strip_prefix("v.").unwrap_or(name))?;
        let Some(vertex) = values.iter().position(|value| value.is_unit()) else {
            return Ok(values);
        };
        let id = Abbreviated(self.vertices.name(vertex), 60);
        Err(Error::new(format!("the vertex {id} has no value in `{name}`"))
            .with_help("`filter_vertices` leaves out those that have none"))
    }

    /// Adds up terms of each edge's two ends. An undirected edge counts both ways.
    fn edge_sums<const N: usize>(
        &self,
        context: &Context,
        terms: impl Fn(usize, usize) -> [f64; N] + Sync,
    ) -> Result<[f64; N]> {
        let add = |a: [f64; N], b: [f64; N]| std::array::from_fn(|term| a[term] + b[term]);
        let sums = each_range(context, self.num_vertices(), |sources| {
            let edges = sources.flat_map(|from| self.outward().of(from).map(move |to| (from, to)));
            edges.map(|(from, to)| terms(from, to)).fold([0.0; N], add)
        })?;
        Ok(sums.into_iter().fold([0.0; N], add))
    }

    fn correlation(&self, context: &Context, [x, y]: [&[f64]; 2]) -> Result<f64> {
        // Taking off one edge's values first makes a column of equal values exactly 0.
        let Some(from) = (0..x.len()).find(|&v| self.outward().degree(v) > 0) else {
            return Ok(f64::NAN);
        };
        let origin = [x[from], self.outward().of(from).next().map_or(0.0, |to| y[to])];
        let at = |from: usize, to: usize| [x[from] - origin[0], y[to] - origin[1]];
        let means = self.edge_sums(context, at)?.map(|sum| sum / self.outward().len() as f64);
        let [product, x, y] = self.edge_sums(context, |from, to| {
            let [x, y] = [0, 1].map(|end| at(from, to)[end] - means[end]);
            [x * y, x * x, y * y]
        })?;
        Ok(product / (x * y).sqrt())
    }

    /// Newman's coefficient for categories.
    fn agreement(&self, context: &Context, (x, y): (&[u32], &[u32]), count: usize) -> Result<f64> {
        let total = self.outward().len() as f64;
        let [alike] = self.edge_sums(context, |from, to| [f64::from(x[from] == y[to])])?;
        let mut ends = vec![[0.0; 2]; count];
        for vertex in 0..self.num_vertices() {
            ends[x[vertex] as usize][0] += self.outward().degree(vertex) as f64;
            ends[y[vertex] as usize][1] += self.inward().degree(vertex) as f64;
        }
        let by_chance = ends.iter().map(|[from, to]| from * to).sum::<f64>() / total / total;
        Ok((alike / total - by_chance) / (1.0 - by_chance))
    }
}

/// Equal values get equal numbers, from 0 up to the count.
pub(crate) fn numbered(values: &Column) -> (Vec<u32>, usize) {
    let (mut numbering, mut numbers) = (Numbering::default(), Vec::new());
    numbering.number_all(values, &mut numbers);
    (numbers, numbering.len())
}
