//! The adjacency matrix, for multiplying by it again and again.
//!
//! A product spends its time fetching the neighbours' values. Most edges lead to a few hubs, so their
//! values are laid side by side, where they stay in the cache (Faldu, Diamond and Grot, 2019). Each list
//! is filled up to whole groups of four, so that among short lists no loop's end is mispredicted.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::Result;

use crate::Weights;
use crate::adjacency::{Links, counting_sort};
use crate::parallel::{STRIDE, each_range, each_task, tabulate};

const DEGREE_CLASSES: usize = 32;
/// A vertex with so many times the mean degree is a hub.
const HUB: usize = 8;
const GROUP: usize = 4;

pub(super) struct Matrix<'a> {
    links: Links<'a>,
    weights: Option<&'a Weights>,
    /// Where each vertex's value is. Without hubs this is empty, and they are in their own order.
    place_of: Vec<u32>,
    /// The bits of the vector that is multiplied, and of the next. Each ends in a 0 for the filling.
    vectors: [Vec<AtomicU64>; 2],
    /// One for each [`STRIDE`] of vertices.
    blocks: Vec<Block>,
}

struct Block {
    /// The places of the neighbours.
    places: Vec<u32>,
    /// How many groups of them each vertex has after its first.
    more: Vec<u32>,
}

/// What a product makes of one vertex.
pub(super) struct Outcome {
    /// Its value in the next vector.
    pub(super) next: f64,
    /// Each is added up over all vertices.
    pub(super) terms: [f64; 2],
}

impl<'a> Matrix<'a> {
    /// The second links are the reverse of the first.
    pub(super) fn new(
        context: &Context,
        [links, reverse]: [Links<'a>; 2],
        vertices: usize,
        weights: Option<&'a Weights>,
    ) -> Result<Self> {
        let place_of = places(context, reverse, vertices)?;
        let blocks = each_range(context, vertices, |some| {
            let more = Vec::from_iter(
                some.clone().map(|v| (links.degree(v).saturating_sub(1) / GROUP) as u32),
            );
            let count = more.iter().map(|&more| 1 + more as usize).sum::<usize>();
            let (mut places, mut end) = (vec![0; GROUP * (count + 3)], 0);
            for (vertex, &more) in some.zip(&more) {
                let filled = links.gather(vertex, &mut places, end);
                if !place_of.is_empty() {
                    places[end..filled]
                        .iter_mut()
                        .for_each(|place| *place = place_of[*place as usize]);
                }
                places[filled..filled + GROUP].fill(vertices as u32);
                end += GROUP * (1 + more as usize);
            }
            Block { places, more }
        })?;
        let zeros = || vec![0; vertices + 1].into_iter().map(AtomicU64::new).collect();
        Ok(Self { links, weights, place_of, vectors: [zeros(), zeros()], blocks })
    }

    #[inline(always)]
    fn set(&self, vector: &[AtomicU64], vertex: usize, value: f64) {
        let place = self.place_of.get(vertex).map_or(vertex, |&place| place as usize);
        vector[place].store(value.to_bits(), Relaxed);
    }

    /// Sets the vector that the matrix is multiplied by.
    pub(super) fn load(
        &mut self,
        context: &Context,
        value_of: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let load = |some: std::ops::Range<usize>| {
            some.for_each(|v| self.set(&self.vectors[0], v, value_of(v)))
        };
        each_range(context, self.vectors[0].len() - 1, load).map(drop)
    }

    /// Gives `change` each vertex's score with the sum of its neighbours' values, each times the weight
    /// of the edge.
    pub(super) fn multiply(
        &mut self,
        context: &Context,
        scores: &mut [f64],
        change: impl Fn(usize, &mut f64, f64) -> Outcome + Sync,
    ) -> Result<[f64; 2]> {
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let tasks = scores.chunks_mut(STRIDE).zip(&self.blocks).enumerate();
        let totals = each_task(context, tasks, |(task, (scores, block))| {
            let [values, next] = [&self.vectors[0][..], &self.vectors[1][..]];
            let value = |place: u32| f64::from_bits(values[place as usize].load(Relaxed));
            let (mut rest, mut totals) = (block.places.as_chunks::<GROUP>().0, [0.0; 2]);
            for ((vertex, score), &more) in (task * STRIDE..).zip(scores).zip(&block.more) {
                let groups;
                (groups, rest) = rest.split_at(1 + more as usize);
                let mut sum = 0.0;
                if self.weights.is_some() {
                    let mut places = groups.as_flattened().iter();
                    self.links.each(vertex, self.weights, |_, weight| {
                        sum += weight * places.next().map_or(0.0, |&place| value(place))
                    });
                } else {
                    // Four sums need not wait for each other.
                    let mut sums = groups[0].map(value);
                    for group in &groups[1..] {
                        sums = std::array::from_fn(|lane| sums[lane] + value(group[lane]));
                    }
                    sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
                }
                let outcome = change(vertex, score, sum);
                self.set(next, vertex, outcome.next);
                totals = add(totals, outcome.terms);
            }
            totals
        })?;
        self.vectors.swap(0, 1);
        Ok(totals.into_iter().fold([0.0; 2], add))
    }
}

/// Within a class of degrees the vertices keep their order, which may itself suit the cache.
fn places(context: &Context, links: Links, vertices: usize) -> Result<Vec<u32>> {
    let mean = links.len().div_ceil(vertices.max(1)).max(1);
    if !each_range(context, vertices, |mut some| some.any(|v| links.degree(v) > HUB * mean))?
        .contains(&true)
    {
        return Ok(Vec::new());
    }
    let classes = tabulate(context, vertices, |vertex| {
        let doublings = (links.degree(vertex) / mean + 1).ilog2() as usize;
        DEGREE_CLASSES.saturating_sub(doublings + 1) as u8
    })?;
    let mut places = Vec::with_capacity(vertices);
    counting_sort(
        classes.iter(),
        DEGREE_CLASSES,
        |&class| class.into(),
        |at, _| places.push(at as u32),
    );
    Ok(places)
}
