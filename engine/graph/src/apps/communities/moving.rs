//! Moving nodes to the communities where they raise the modularity most.
//!
//! A task plans the moves of neighbouring nodes, one after another, and sees its own. It does not see
//! those of the other tasks in its batch, so one thread then makes each move that still gains. Tasks
//! and batches follow from the graph and the seed alone, and a small level is one task.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::Result;

use super::level::Level;
use super::ties::Ties;
use crate::parallel::{each_task, ranges, scramble, tabulate};

/// A sweep that gains less modularity is the last of its level.
const MIN_GAIN: f64 = 1e-7;
/// So is one that gains less than this share of what the level has gained.
const MIN_GAIN_SHARE: f64 = 0.05;
/// Moves that were planned side by side could undo each other for ever.
const MAX_SWEEPS: usize = 64;
/// About the nodes and edges of a task.
const TASK_SIZE: usize = 16_384;
/// The fewest batches in a sweep, and the most tasks in one.
const MIN_BATCHES: usize = 8;
const MAX_BATCH: usize = 256;

pub(super) struct Partition {
    pub(super) communities: Vec<u32>,
    strengths: Vec<[f64; 2]>,
}

struct Move {
    node: u32,
    to: u32,
    /// A neighbour that should be there.
    neighbour: u32,
    /// The weight of the node's edges to there, less that of those to where it is.
    pull: f64,
}

/// Which moves a sweep may make.
enum Rule<'a> {
    /// Any of a node that is flagged, as one of its neighbours has moved.
    Free(&'a [AtomicBool]),
    /// Those of a node that is alone to a part of its own community, so that each part is connected.
    Within { bounds: &'a [u32], is_joined: Vec<bool> },
}

impl Partition {
    pub(super) fn of_singletons(context: &Context, level: &Level) -> Result<Self> {
        Ok(Self {
            communities: tabulate(context, level.len(), |node| node as u32)?,
            strengths: tabulate(context, level.len(), |node| level.strengths[node])?,
        })
    }

    pub(super) fn of(level: &Level, communities: Vec<u32>) -> Self {
        let mut strengths = vec![[0.0; 2]; level.len()];
        for (&community, own) in communities.iter().zip(&level.strengths) {
            let strength = &mut strengths[community as usize];
            *strength = [strength[0] + own[0], strength[1] + own[1]];
        }
        Self { communities, strengths }
    }

    /// The Leiden method's refinement.
    pub(super) fn within(
        context: &Context,
        level: &Level,
        bounds: &[u32],
        random: &mut fastrand::Rng,
    ) -> Result<Self> {
        let mut parts = Self::of_singletons(context, level)?;
        let mut rule = Rule::Within { bounds, is_joined: vec![false; level.len()] };
        parts.sweep(context, level, &mut rule, random).map(|_| parts)
    }

    pub(super) fn improve(
        &mut self,
        context: &Context,
        level: &Level,
        random: &mut fastrand::Rng,
    ) -> Result<()> {
        let flags = Vec::from_iter((0..level.len()).map(|_| AtomicBool::new(true)));
        let mut total = 0.0;
        for _ in 0..MAX_SWEEPS {
            let (gain, moves) = self.sweep(context, level, &mut Rule::Free(&flags), random)?;
            total += gain;
            if gain < MIN_GAIN.max(total * MIN_GAIN_SHARE) {
                break;
            }
            let flag_neighbours = |moves: &Vec<Move>| {
                for planned in moves {
                    let node = planned.node as usize;
                    let own = self.communities[node];
                    // A move that was not made is planned again.
                    if own != planned.to {
                        flags[node].store(true, Relaxed);
                        continue;
                    }
                    level.each(node, |other, _| {
                        if !flags[other].load(Relaxed) && self.communities[other] != own {
                            flags[other].store(true, Relaxed);
                        }
                    });
                }
            };
            each_task(context, moves.iter().filter(|moves| !moves.is_empty()), flag_neighbours)?;
        }
        Ok(())
    }

    /// Gives the gain in modularity, and the moves that each task planned.
    fn sweep(
        &mut self,
        context: &Context,
        level: &Level,
        rule: &mut Rule,
        random: &mut fastrand::Rng,
    ) -> Result<(f64, Vec<Vec<Move>>)> {
        let stride = (TASK_SIZE * level.len() / (level.len() + level.size()).max(1)).max(1);
        let (mut tasks, seed) = (Vec::from_iter(ranges(level.len(), stride)), random.u64(..));
        random.shuffle(&mut tasks);
        let (mut gain, mut all) = (0.0, Vec::new());
        for batch in tasks.chunks((tasks.len() / MIN_BATCHES).clamp(1, MAX_BATCH)) {
            let plan = |nodes: &Range<usize>| {
                Ok(level.with_ties(|ties| self.plan(level, rule, nodes.clone(), seed, ties)))
            };
            for moves in context.run(batch, plan)? {
                gain += moves.iter().map(|planned| self.make(level, rule, planned)).sum::<f64>();
                all.push(moves);
            }
        }
        Ok((gain, all))
    }

    fn plan(
        &self,
        level: &Level,
        rule: &Rule,
        nodes: Range<usize>,
        seed: u64,
        ties: &mut Ties,
    ) -> Vec<Move> {
        let mut order = Vec::from_iter(nodes.clone().filter(|&node| match rule {
            Rule::Free(flags) => flags[node].load(Relaxed),
            Rule::Within { is_joined, .. } => !is_joined[node],
        }));
        fastrand::Rng::with_seed(scramble(seed, nodes.start)).shuffle(&mut order);
        let (mut own_communities, mut moves) =
            (self.communities[nodes.clone()].to_vec(), Vec::new());
        let (total, expectation) = (level.total, level.resolution / level.total);
        for node in order {
            let community = |other: usize| {
                *own_communities
                    .get(other.wrapping_sub(nodes.start))
                    .unwrap_or(&self.communities[other])
            };
            let (own, [out, into]) = (community(node), level.strengths[node]);
            ties.expect(level.degree(node));
            match rule {
                Rule::Free(flags) => {
                    flags[node].store(false, Relaxed);
                    level.each(
                        node,
                        #[inline(always)]
                        |other, weight| ties.add(community(other), other, weight),
                    );
                }
                Rule::Within { .. } if ties.all[node].change != [0.0; 2] => continue,
                Rule::Within { bounds, .. } => level.each(
                    node,
                    #[inline(always)]
                    |other, weight| {
                        if bounds[other] == bounds[node] {
                            ties.add(community(other), other, weight);
                        }
                    },
                ),
            }
            let by_chance = |community: u32, change: [f32; 2]| {
                let [their_out, their_in] = self.strengths[community as usize];
                let [more_out, more_in] = change.map(|share| f64::from(share) * total);
                expectation * out * (their_in + more_in)
                    + expectation * into * (their_out + more_out)
            };
            let here = ties.all[own as usize];
            let mut most =
                here.weight - by_chance(own, here.change) + 2.0 * expectation * out * into;
            let mut best = None;
            ties.drain(|to, neighbour, tie| {
                // Chance only takes away, so a weak tie needs no look at the community.
                if tie.weight > most && to != own && tie.weight - by_chance(to, tie.change) > most {
                    most = tie.weight - by_chance(to, tie.change);
                    best = Some(Move {
                        node: node as u32,
                        to,
                        neighbour,
                        pull: tie.weight - here.weight,
                    });
                }
            });
            let Some(best) = best else { continue };
            for (community, sign) in [(own, -1.0), (best.to, 1.0)] {
                let change = &mut ties.all[community as usize].change;
                *change = [
                    change[0] + (sign * out / total) as f32,
                    change[1] + (sign * into / total) as f32,
                ];
            }
            own_communities[node - nodes.start] = best.to;
            moves.push(best);
        }
        for planned in &moves {
            for community in [self.communities[planned.node as usize], planned.to] {
                ties.all[community as usize].change = [0.0; 2];
            }
        }
        moves
    }

    /// Makes a move if it still gains, and gives the gain.
    #[inline]
    fn make(&mut self, level: &Level, rule: &mut Rule, planned: &Move) -> f64 {
        let (node, to) = (planned.node as usize, planned.to as usize);
        let (from, [out, into]) = (self.communities[node] as usize, level.strengths[node]);
        let (left, there) = (self.strengths[from], self.strengths[to]);
        let left = [left[0] - out, left[1] - into];
        let expectation = level.resolution / level.total;
        let gain = planned.pull
            - expectation * out * (there[1] - left[1])
            - expectation * into * (there[0] - left[0]);
        if gain <= 0.0 || self.communities[planned.neighbour as usize] != planned.to {
            return 0.0;
        }
        if let Rule::Within { is_joined, .. } = rule {
            if is_joined[node] {
                return 0.0;
            }
            is_joined[to] = true;
        }
        self.communities[node] = planned.to;
        (self.strengths[from], self.strengths[to]) = (left, [there[0] + out, there[1] + into]);
        gain / level.total
    }
}
