//! Communities by the Louvain method, with Leicht and Newman's modularity for directed graphs.
//!
//! The threads find the vertices that would move, and one thread then moves those in a fixed order.
//! So every move raises the modularity, and the result does not depend on the threads.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::parallel::{STRIDE, each_range, ranges};
use crate::{Graph, Weights};

/// A sweep or a level that gains less modularity is the last.
const MIN_GAIN: f64 = 1e-7;

/// The communities, each named by its least member, and their modularity.
pub fn louvain(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    resolution: f64,
    seed: u64,
) -> Result<(Column, f64)> {
    let (communities, modularity) = communities(context, graph, weights, resolution, seed)?;
    let mut least = vec![u32::MAX; communities.len()];
    let name = |(&community, vertex): (&u32, u32)| {
        least[community as usize] = vertex.min(least[community as usize]);
        least[community as usize]
    };
    Ok((
        graph.vertices.names(&communities.iter().zip(0..).map(name).collect::<Vec<_>>()),
        modularity,
    ))
}

/// Each vertex's community, numbered from 0 without gaps, and the modularity.
pub(super) fn communities(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    resolution: f64,
    seed: u64,
) -> Result<(Vec<u32>, f64)> {
    let (mut level, mut random) =
        (Level::of(context, graph, weights)?, fastrand::Rng::with_seed(seed));
    let mut communities: Vec<u32> = (0..graph.num_vertices() as u32).collect();
    let total: f64 = level.0.iter().map(|node| node.strength[0]).sum();
    if total == 0.0 {
        return Ok((communities, 0.0));
    }
    loop {
        let mut grouping = Grouping {
            communities: (0..level.0.len() as u32).collect(),
            strengths: level.0.iter().map(|node| node.strength).collect(),
            expectation: resolution / total,
        };
        let mut gain = 0.0;
        while let gained @ MIN_GAIN.. = grouping.sweep(context, &level, &mut random)? / total {
            gain += gained;
        }
        let (merged, numbers) = level.merge(context, &grouping.communities)?;
        communities.iter_mut().for_each(|community| *community = numbers[*community as usize]);
        level = merged;
        if gain == 0.0 {
            let excess = |n: &Node| n.inside - grouping.expectation * n.strength[0] * n.strength[1];
            return Ok((communities, level.0.iter().map(excess).sum::<f64>() / total));
        }
    }
}

/// A graph whose nodes stand for the communities of the level below.
struct Level(Vec<Node>);

#[derive(Default)]
struct Node {
    /// Other nodes, with the weight of the edges between them in both directions.
    neighbours: Vec<(u32, f64)>,
    /// The weight out and in. An undirected edge counts half for each, at each end.
    strength: [f64; 2],
    inside: f64,
}

impl Level {
    fn of(context: &Context, graph: &Graph, weights: Option<&Weights>) -> Result<Self> {
        let node = |vertex: usize| {
            let mut node = Node {
                neighbours: Vec::with_capacity(graph.either().degree(vertex)),
                ..Node::default()
            };
            for (side, links) in graph.either().sides().into_iter().enumerate() {
                links.each(vertex, weights, |other, weight| match other == vertex {
                    true => node.inside += if side == 0 { weight } else { 0.0 },
                    false => {
                        node.neighbours.push((other as u32, weight));
                        node.strength[side] += weight;
                    }
                });
            }
            if !graph.is_directed() {
                node.strength = [node.strength[0].midpoint(node.strength[1]); 2];
            }
            Node { strength: node.strength.map(|strength| strength + node.inside), ..node }
        };
        let nodes =
            each_range(context, graph.num_vertices(), |some| some.map(node).collect::<Vec<_>>())?;
        Ok(Self(nodes.into_iter().flatten().collect()))
    }

    /// One node for each community, and the new number of each old node.
    fn merge(&self, context: &Context, communities: &[u32]) -> Result<(Self, Vec<u32>)> {
        let mut nodes: Vec<usize> = (0..self.0.len()).collect();
        nodes.sort_by_key(|&node| communities[node]);
        let groups: Vec<_> = nodes.chunk_by(|&a, &b| communities[a] == communities[b]).collect();
        let mut numbers = vec![0; nodes.len()];
        for (members, number) in groups.iter().zip(0..) {
            members.iter().for_each(|&member| numbers[member] = number);
        }
        let merge = |ties: &mut Ties, number: usize| {
            let mut merged = Node::default();
            for node in groups[number].iter().map(|&member| &self.0[member]) {
                ties.add(node, &numbers);
                merged.strength = [0, 1].map(|side| merged.strength[side] + node.strength[side]);
                merged.inside += node.inside;
            }
            merged.inside += ties.weights[number] / 2.0;
            merged.neighbours =
                ties.drain().filter(|&(other, _)| other as usize != number).collect();
            merged
        };
        let merged = context.outcomes(
            ranges(groups.len(), 16),
            || Ties::new(groups.len()),
            |ties, some| Ok(some.map(|number| merge(ties, number)).collect::<Vec<_>>()),
        );
        Ok((Self(merged.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()), numbers))
    }
}

struct Grouping {
    communities: Vec<u32>,
    strengths: Vec<[f64; 2]>,
    /// Times the strength out of one place and into another, the weight that chance would put there.
    expectation: f64,
}

impl Grouping {
    /// Gives the weight by which the communities have gained on chance.
    fn sweep(
        &mut self,
        context: &Context,
        Level(nodes): &Level,
        random: &mut fastrand::Rng,
    ) -> Result<f64> {
        let restless = context.outcomes(
            ranges(nodes.len(), STRIDE),
            || Ties::new(nodes.len()),
            |ties, some| {
                Ok(some.filter(|&n| self.best_move(n, &nodes[n], ties).is_some()).collect())
            },
        );
        let mut restless = restless.collect::<Result<Vec<Vec<usize>>>>()?.concat();
        random.shuffle(&mut restless);
        let (mut ties, mut gained) = (Ties::new(nodes.len()), 0.0);
        for number in restless {
            context.interrupt().check()?;
            let Some((to, gain)) = self.best_move(number, &nodes[number], &mut ties) else {
                continue;
            };
            let from = std::mem::replace(&mut self.communities[number], to);
            for (side, strength) in nodes[number].strength.into_iter().enumerate() {
                self.strengths[from as usize][side] -= strength;
                self.strengths[to as usize][side] += strength;
            }
            gained += gain;
        }
        Ok(gained)
    }

    fn best_move(&self, number: usize, node: &Node, ties: &mut Ties) -> Option<(u32, f64)> {
        let (own, [out, into]) = (self.communities[number], node.strength);
        ties.add(node, &self.communities);
        let expected = |[their_out, their_in]: [f64; 2]| {
            self.expectation * (out * their_in + into * their_out)
        };
        let staying = ties.weights[own as usize] - expected(self.strengths[own as usize])
            + expected(node.strength);
        let gain = |(other, tie): (u32, f64)| {
            (other, tie - expected(self.strengths[other as usize]) - staying)
        };
        let best = ties
            .drain()
            .filter(|&(other, _)| other != own)
            .map(gain)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|&(_, gain)| gain > 0.0)
    }
}

/// The weight of some nodes' edges to each community.
struct Ties {
    weights: Vec<f64>,
    communities: Vec<u32>,
}

impl Ties {
    fn new(communities: usize) -> Self {
        Self { weights: vec![0.0; communities], communities: Vec::new() }
    }

    fn add(&mut self, node: &Node, communities: &[u32]) {
        for &(other, weight) in &node.neighbours {
            let community = communities[other as usize];
            let tie = &mut self.weights[community as usize];
            self.communities.extend((*tie == 0.0 && weight > 0.0).then_some(community));
            *tie += weight;
        }
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.communities.drain(..).map(|c| (c, std::mem::take(&mut self.weights[c as usize])))
    }
}
