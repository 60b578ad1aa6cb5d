//! The adjacency matrix, for multiplying by it again and again.
//!
//! A product spends its time fetching the neighbours' values. Most edges lead to a few hubs, so their
//! values are laid side by side, where they stay in the cache (Faldu, Diamond and Grot, 2019).

use rhaisin_context::Context;
use rhaisin_value::Result;

use crate::Weights;
use crate::adjacency::{Links, counting_sort};
use crate::parallel::{STRIDE, each_task, ranges, update};

const DEGREE_CLASSES: usize = 32;

pub(super) struct Matrix<'a> {
    links: Links<'a>,
    weights: Option<&'a Weights>,
    /// The vertex whose value each place holds.
    order: Vec<u32>,
    values: Vec<f64>,
    /// For each [`STRIDE`] of vertices, the places of their neighbours.
    places: Vec<Vec<u32>>,
}

impl<'a> Matrix<'a> {
    /// The second links are the reverse of the first.
    pub(super) fn new(
        context: &Context,
        [links, reverse]: [Links<'a>; 2],
        vertices: usize,
        weights: Option<&'a Weights>,
    ) -> Result<Self> {
        // Within a class the vertices keep their order, which may itself suit the cache.
        let mean = links.len().div_ceil(vertices.max(1)).max(1);
        let class = |&vertex: &u32| {
            let doublings = (reverse.degree(vertex as usize) / mean + 1).ilog2() as usize;
            DEGREE_CLASSES.saturating_sub(doublings + 1)
        };
        let (mut order, mut place_of) = (vec![0; vertices], Vec::from_iter(0..vertices as u32));
        counting_sort(place_of.iter(), DEGREE_CLASSES, class, |at, &vertex| order[at] = vertex);
        order.iter().zip(0..).for_each(|(&vertex, place)| place_of[vertex as usize] = place);
        let places = each_task(context, ranges(vertices, STRIDE), |some| {
            let mut places = Vec::with_capacity(some.clone().map(|v| links.degree(v)).sum());
            for list in some.flat_map(|vertex| links.lists(vertex)) {
                places.extend(list.iter().map(|&neighbour| place_of[neighbour as usize]));
            }
            places
        })?;
        Ok(Self { links, weights, order, values: vec![0.0; vertices], places })
    }

    /// Sets the vector that the matrix is multiplied by.
    pub(super) fn load(
        &mut self,
        context: &Context,
        value_of: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        update(context, &mut self.values, |place, value| {
            *value = value_of(self.order[place] as usize);
            0.0
        })
        .map(drop)
    }

    /// Gives `change` each vertex's score with the sum of its neighbours' values, each times the weight
    /// of the edge, and adds up what it returns.
    pub(super) fn multiply(
        &self,
        context: &Context,
        scores: &mut [f64],
        change: impl Fn(usize, &mut f64, f64) -> f64 + Sync,
    ) -> Result<f64> {
        let tasks = scores.chunks_mut(STRIDE).zip(&self.places).enumerate();
        let changes = each_task(context, tasks, |(task, (scores, places))| {
            let (mut rest, mut changes) = (&places[..], 0.0);
            for (vertex, score) in (task * STRIDE..).zip(scores) {
                let places = rest.split_off(..self.links.degree(vertex)).unwrap_or_default();
                changes += change(vertex, score, self.sum(vertex, places));
            }
            changes
        });
        Ok(changes?.into_iter().sum())
    }

    #[inline]
    fn sum(&self, vertex: usize, places: &[u32]) -> f64 {
        let value = |place: &u32| self.values[*place as usize];
        if self.weights.is_some() {
            let (mut values, mut sum) = (places.iter().map(value), 0.0);
            let add = |_, weight: f64| sum += weight * values.next().unwrap_or_default();
            self.links.each(vertex, self.weights, add);
            return sum;
        }
        // Four sums need not wait for each other.
        let (fours, rest) = places.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for four in fours {
            sums.iter_mut().zip(four).for_each(|(sum, place)| *sum += value(place));
        }
        rest.iter().fold(sums.iter().sum(), |sum, place| sum + value(place))
    }
}
