//! Random walks. Each has a generator of its own, so none depends on the threads.

use std::ops::Range;

use rhaisin_context::Context;
use rhaisin_value::{BLOCK_ROWS, Column, Error, Result, thousands};

use crate::parallel::{ranges, scramble};
use crate::{Graph, Weights, as_rows};

/// The most steps of one walk, which is one value.
const MAX_LENGTH: usize = 1_000_000;
/// About the steps in a task.
const STEPS: usize = 1 << 16;

pub struct Walks<'a> {
    pub starts: Range<usize>,
    /// How many begin at each start.
    pub count: usize,
    /// The steps of each, unless it meets a vertex that no edge leaves.
    pub length: usize,
    pub seed: u64,
    pub weights: Option<&'a Weights>,
}

impl Walks<'_> {
    /// Hands on rows of `start` and `walk`, in order.
    pub fn run(
        &self,
        context: &Context,
        graph: &Graph,
        consume: impl FnMut(Column) -> Result<()>,
    ) -> Result<()> {
        let total = self.starts.len().checked_mul(self.count).filter(|&n| n <= u32::MAX as usize);
        let Some(total) = total.filter(|_| self.length <= MAX_LENGTH) else {
            let limits = format!("4 billion walks of {} steps", thousands(MAX_LENGTH));
            return Err(Error::new(format!("there can be at most {limits}")));
        };
        let work = |walks: &Range<usize>| {
            let (mut starts, mut lengths, mut visited) = (Vec::new(), Vec::new(), Vec::new());
            for walk in walks.clone() {
                let (start, before) = (self.starts.start + walk / self.count, visited.len());
                let mut random = fastrand::Rng::with_seed(scramble(self.seed, walk));
                let step = |&vertex: &usize| {
                    context
                        .interrupt()
                        .check()
                        .ok()
                        .and_then(|()| self.step(graph, vertex, &mut random))
                };
                let steps = std::iter::successors(Some(start), step).take(self.length + 1);
                visited.extend(steps.map(|vertex| vertex as u32));
                starts.push(start as u32);
                lengths.push(visited.len() - before);
            }
            let walks = Column::from_lists(lengths.into_iter(), graph.vertices.names(&visited));
            Ok(as_rows(vec![
                ("start".into(), graph.vertices.names(&starts)),
                ("walk".into(), walks),
            ]))
        };
        let tasks = ranges(total, (STEPS / (self.length + 1)).clamp(1, BLOCK_ROWS));
        context.stream(tasks.map(Ok), work, consume)
    }

    fn step(&self, graph: &Graph, vertex: usize, random: &mut fastrand::Rng) -> Option<usize> {
        let links = graph.outward();
        if self.weights.is_none() {
            let degree = Some(links.degree(vertex) as u64).filter(|&degree| degree > 0)?;
            return links.of(vertex).nth(random.u64(..degree) as usize);
        }
        let mut total = 0.0;
        links.each(vertex, self.weights, |_, weight| total += weight);
        let (mut rest, mut chosen) = (random.f64() * total, None);
        links.each(vertex, self.weights, |next, weight| {
            chosen = if rest >= 0.0 && weight > 0.0 { Some(next) } else { chosen };
            rest -= weight;
        });
        chosen
    }
}
