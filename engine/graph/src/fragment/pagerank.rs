//! PageRank. A superstep is a round, and a fragment sends one number for each of its vertices to each
//! fragment that has edges from it.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use super::border::{Border, Neighbours};
use super::{Algorithm, Fragment, Inbox, Outbox, WeightColumn};
use crate::apps::{Convergence, share_of};
use crate::raw::Raw;

#[derive(Clone, Serialize, Deserialize)]
pub struct PageRank {
    weight: Option<WeightColumn>,
    damping: f64,
    /// The vertices where the random jumps land, with their shares, unless all are equal.
    jumps: Option<Vec<(Value, f64)>>,
    convergence: Convergence,
    vertices: usize,
    rounds: usize,
    /// The rank of the vertices without edges.
    stranded: f64,
    /// How much rank the last round has moved.
    pub change: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Layout {
    border: Border,
    inward: Neighbours,
    /// The vertices that those edges come from, in order.
    sources: Raw<u32>,
    /// The weight of the edges that leave each own vertex.
    totals: Raw<f64>,
    jumps: Option<Raw<f64>>,
}

impl PageRank {
    pub fn new(
        weight: Option<WeightColumn>,
        damping: f64,
        jumps: Option<Vec<(Value, f64)>>,
        convergence: Convergence,
        vertices: usize,
    ) -> Self {
        Self {
            weight,
            damping,
            jumps,
            convergence,
            vertices,
            rounds: 0,
            stranded: 0.0,
            change: 0.0,
        }
    }
}

impl Algorithm for PageRank {
    type Layout = Layout;
    type State = Raw<f64>;
    type Message = Raw<f64>;
    /// The change, and the rank that is stranded.
    type Summary = [f64; 2];

    const FINISH_READS_LAYOUT: bool = false;

    fn lay_out(&self, context: &Context, fragment: &Fragment) -> Result<Layout> {
        let (graph, own) = (&fragment.graph, fragment.ranges.own());
        let weights = fragment.weights(context, self.weight.as_ref(), true)?;
        let jumps = self.jumps.as_ref().map(|shares| {
            let mut jumps = vec![0.0; own.len()];
            for (id, share) in shares {
                fragment.own_vertex(id).inspect(|vertex| jumps[vertex - own.start] += share);
            }
            Raw(jumps)
        });
        let (inward, mut is_source) =
            (Neighbours::of(fragment, graph.inward(), weights), vec![false; graph.num_vertices()]);
        inward.lists.targets.iter().for_each(|&source| is_source[source as usize] = true);
        Ok(Layout {
            border: Border::along(fragment, graph.outward()),
            inward,
            sources: Raw((0..)
                .zip(is_source)
                .filter_map(|(vertex, is_so)| is_so.then_some(vertex))
                .collect()),
            totals: Raw(own.map(|vertex| graph.outward().strength(vertex, weights)).collect()),
            jumps,
        })
    }

    fn superstep(
        &self,
        Layout { border, inward, sources: Raw(sources), totals: Raw(totals), jumps }: &Layout,
        state: Option<Raw<f64>>,
        inbox: Inbox<Raw<f64>>,
        outbox: Outbox<Raw<f64>>,
    ) -> Result<(Raw<f64>, [f64; 2])> {
        let jump = |vertex: usize| {
            jumps.as_ref().map_or(1.0 / self.vertices as f64, |jumps| jumps.0[vertex])
        };
        let shares = |ranks: &[f64]| {
            Vec::from_iter(ranks.iter().zip(totals).map(|(&rank, &all)| share_of(rank, all)))
        };
        let mut change = 0.0;
        let ranks = match state {
            None => Vec::from_iter((0..totals.len()).map(jump)),
            Some(Raw(mut ranks)) => {
                let mut values = vec![0.0; border.vertices()];
                values[border.own()].copy_from_slice(&shares(&ranks));
                for message in inbox {
                    let (sender, Raw(shares)) = message?;
                    let first = sources
                        .partition_point(|&source| (source as usize) < border.of(sender).start);
                    sources[first..]
                        .iter()
                        .zip(shares)
                        .for_each(|(&ghost, share)| values[ghost as usize] = share);
                }
                let jumping = 1.0 - self.damping + self.damping * self.stranded;
                for (vertex, rank) in ranks.iter_mut().enumerate() {
                    let new = jumping * jump(vertex) + self.damping * sum(inward, vertex, &values);
                    change += (std::mem::replace(rank, new) - new).abs();
                }
                ranks
            }
        };
        if self.rounds < self.convergence.most_rounds {
            let shares = shares(&ranks);
            border.publish(outbox, |ghosts| {
                Raw(ghosts.iter().map(|&own| shares[own as usize]).collect())
            })?;
        }
        let stranded = ranks
            .iter()
            .zip(totals)
            .filter(|(_, total)| **total == 0.0)
            .map(|(rank, _)| rank)
            .sum();
        Ok((Raw(ranks), [change, stranded]))
    }

    fn goes_on(&mut self, context: &Context, summaries: Vec<[f64; 2]>) -> bool {
        [self.change, self.stranded] =
            [0, 1].map(|term| summaries.iter().map(|terms| terms[term]).sum());
        if self.rounds > 0 && self.convergence.is_met(self.vertices, self.change) {
            return false;
        }
        self.rounds += 1;
        let goes_on = self.rounds <= self.convergence.most_rounds;
        self.convergence.warn_unless(context, goes_on || self.convergence.tolerance.is_none());
        goes_on
    }

    fn finish(
        &self,
        _: impl FnOnce() -> Result<Layout>,
        Raw(ranks): Raw<f64>,
    ) -> Result<Vec<Column>> {
        Ok(vec![Column::from_floats(ranks)])
    }

    fn most_supersteps(&self) -> Option<usize> {
        Some(self.convergence.most_rounds.saturating_add(1))
    }
}

/// It adds in the order that one machine does.
#[inline]
fn sum(Neighbours { lists, weights }: &Neighbours, vertex: usize, values: &[f64]) -> f64 {
    let value = |&neighbour: &u32| values[neighbour as usize];
    if let Some(Raw(weights)) = weights {
        let terms = lists.of(vertex).iter().zip(&weights[lists.span(vertex)]);
        return terms.fold(0.0, |sum, (neighbour, weight)| sum + weight * value(neighbour));
    }
    let (groups, rest) = lists.of(vertex).as_chunks::<4>();
    let mut sums = groups
        .iter()
        .fold([0.0; 4], |sums, group| std::array::from_fn(|at| sums[at] + value(&group[at])));
    sums.iter_mut().zip(rest).for_each(|(sum, neighbour)| *sum += value(neighbour));
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
