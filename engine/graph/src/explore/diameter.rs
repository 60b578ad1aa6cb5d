//! The diameter, from as few searches as bounds on the eccentricities allow (Takes and Kosters, 2011).

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Error, Result, Value};

use crate::apps::distances;
use crate::{Direction, EXACT, Graph, Weights};

impl Graph {
    pub fn diameter(&self, context: &Context, weights: Option<&Weights>) -> Result<Value> {
        let count = self.num_vertices();
        // For each vertex, bounds on the distance from it to the farthest.
        let (mut lower, mut upper) = (vec![0.0_f64; count], vec![f64::INFINITY; count]);
        let (mut longest, mut is_central) = (0.0_f64, true);
        let mut next = (0..count).max_by_key(|&vertex| self.either().degree(vertex));
        while let Some(vertex) = next {
            let from = self.all_distances(context, vertex, Direction::Out, weights)?;
            let to = match self.is_directed() {
                true => &self.all_distances(context, vertex, Direction::In, weights)?,
                false => &from,
            };
            let farthest = from.iter().copied().fold(0.0, f64::max);
            longest = to.iter().copied().fold(longest.max(farthest), f64::max);
            for other in 0..count {
                lower[other] = lower[other].max(to[other]).max(farthest - from[other]);
                upper[other] = upper[other].min(to[other] + farthest);
            }
            // Far vertices raise the longest distance, and central ones lower the bounds.
            is_central = !is_central;
            let key = |v: usize| if is_central { lower[v] } else { -upper[v] };
            let open = (0..count).filter(|&v| upper[v] > longest);
            next = open.min_by(|&a, &b| key(a).total_cmp(&key(b)));
        }
        let is_whole = weights.is_none_or(|weights| weights.are_integers) && longest < EXACT;
        Ok(if is_whole { Value::Int(longest as i64) } else { longest.into() })
    }

    fn all_distances(
        &self,
        context: &Context,
        vertex: usize,
        direction: Direction,
        weights: Option<&Weights>,
    ) -> Result<Vec<f64>> {
        let distances = distances(context, self, vertex, direction, weights)?;
        let Some(other) = distances.iter().position(|d| d.is_infinite()) else {
            return Ok(distances);
        };
        let ends =
            if matches!(direction, Direction::Out) { [vertex, other] } else { [other, vertex] };
        let [from, to] = ends.map(|end| Abbreviated(self.vertices.name(end), 60));
        let option = if self.is_directed() { "#{strong: true}" } else { "" };
        Err(Error::new(format!("no path leads from {from} to {to}, so the diameter is infinite"))
            .with_help(format!("take that of `largest_component({option})`")))
    }
}
