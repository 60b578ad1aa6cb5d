//! A graph whose nodes stand for groups of the nodes of the level below.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::Result;

use super::ties::Ties;
use crate::adjacency::{Links, counting_sort};
use crate::parallel::{Spare, each_range, each_task, tabulate};
use crate::{Graph, Weights};

/// The most nodes of a level in a block, and the fewest blocks for which several share one.
const MAX_BLOCK: usize = 1024;
const MIN_BLOCKS: usize = 1024;

pub(super) struct Level<'a> {
    lists: Lists<'a>,
    /// The weight out and in. An undirected edge counts half for each, at each end.
    pub(super) strengths: Vec<[f64; 2]>,
    /// The weight of the edges between different nodes, and that of all.
    between: f64,
    pub(super) total: f64,
    pub(super) resolution: f64,
    spare: &'a Spare<Ties>,
}

/// Each node's neighbours, with the weight of the edges between them in both directions.
enum Lists<'a> {
    /// The first level is the graph itself.
    Graph(Links<'a>, Option<&'a Weights>),
    /// Each block has `1 << shift` nodes, as one task made them.
    Blocks { blocks: Vec<Block>, shift: u32 },
}

#[derive(Default)]
struct Block {
    starts: Vec<usize>,
    neighbours: Vec<u32>,
    weights: Vec<f64>,
}

/// The group of each node, numbered from 0 without gaps.
pub(super) struct Groups {
    pub(super) numbers: Vec<u32>,
    pub(super) count: usize,
}

impl Groups {
    /// Each label is less than the number of nodes.
    pub(super) fn new(context: &Context, labels: &[u32]) -> Result<Self> {
        let is_used = Vec::from_iter(labels.iter().map(|_| AtomicBool::new(false)));
        each_range(context, labels.len(), |some| {
            let flags = labels[some].iter().map(|&label| &is_used[label as usize]);
            // Only reading a flag that is set leaves it in every core's cache.
            flags.filter(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
        })?;
        let mut count = 0;
        let number = |is_used: AtomicBool| {
            let number = count;
            count += u32::from(is_used.into_inner());
            number
        };
        let numbers = Vec::from_iter(is_used.into_iter().map(number));
        let numbers = tabulate(context, labels.len(), |node| numbers[labels[node] as usize])?;
        Ok(Self { numbers, count: count as usize })
    }
}

impl<'a> Level<'a> {
    pub(super) fn of(
        context: &Context,
        graph: &'a Graph,
        weights: Option<&'a Weights>,
        resolution: f64,
        spare: &'a Spare<Ties>,
    ) -> Result<Self> {
        let (links, count) = (graph.either(), graph.num_vertices());
        let loops = |vertex: usize| {
            let weight =
                |edge| weights.and_then(|weights| weights.forward.get(edge)).unwrap_or(1.0);
            graph
                .edges
                .forward
                .between(vertex, vertex as u32)
                .fold(0.0, |sum, edge| sum + weight(edge))
        };
        let strengths = tabulate(context, count, |vertex| {
            let [out, into] = links.sides().map(|side| side.strength(vertex, weights));
            // An undirected loop is held once.
            if graph.is_directed() { [out, into] } else { [(out + into + loops(vertex)) / 2.0; 2] }
        })?;
        let sums = each_range(context, count, |some| {
            [some.clone().map(|v| strengths[v][0]).sum::<f64>(), some.map(loops).sum()]
        })?;
        let [total, inside] = [0, 1].map(|term| sums.iter().map(|sums| sums[term]).sum::<f64>());
        let lists = Lists::Graph(links, weights);
        Ok(Self { lists, strengths, between: total - inside, total, resolution, spare })
    }

    pub(super) fn len(&self) -> usize {
        self.strengths.len()
    }

    /// Of the partition in which each node is a community.
    pub(super) fn modularity(&self) -> f64 {
        let total = self.total;
        let by_chance = self.strengths.iter().map(|[out, into]| out / total * (into / total));
        let modularity = 1.0 - self.between / total - self.resolution * by_chance.sum::<f64>();
        if total > 0.0 { modularity } else { 0.0 }
    }

    #[inline]
    pub(super) fn degree(&self, node: usize) -> usize {
        match &self.lists {
            Lists::Graph(links, _) => links.degree(node),
            Lists::Blocks { blocks, shift } => {
                let (block, place) = (&blocks[node >> shift], node & ((1 << shift) - 1));
                block.starts[place + 1] - block.starts[place]
            }
        }
    }

    /// The entries of all the lists.
    pub(super) fn size(&self) -> usize {
        match &self.lists {
            Lists::Graph(links, _) => links.len(),
            Lists::Blocks { blocks, .. } => blocks.iter().map(|block| block.neighbours.len()).sum(),
        }
    }

    /// Tells of each of a node's neighbours but itself.
    #[inline(always)]
    pub(super) fn each(&self, node: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.lists {
            Lists::Graph(links, weights) => links.each(
                node,
                *weights,
                #[inline(always)]
                |other, weight| {
                    if other != node {
                        visit(other, weight);
                    }
                },
            ),
            Lists::Blocks { blocks, shift } => {
                let (block, place) = (&blocks[node >> shift], node & ((1 << shift) - 1));
                let span = block.starts[place]..block.starts[place + 1];
                for (&other, &weight) in
                    block.neighbours[span.clone()].iter().zip(&block.weights[span])
                {
                    visit(other as usize, weight);
                }
            }
        }
    }

    /// Spare ties may have been made for a smaller level.
    pub(super) fn with_ties<T>(&self, work: impl FnOnce(&mut Ties) -> T) -> T {
        self.spare.with(Ties::default, |ties| {
            ties.make_room(self.len());
            work(ties)
        })
    }

    /// One node for each group.
    pub(super) fn merge(&self, context: &Context, groups: &Groups) -> Result<Self> {
        let (mut members, mut node) = (vec![0_u32; self.len()], 0);
        let starts = counting_sort(
            groups.numbers.iter(),
            groups.count,
            |&group| group as usize,
            |at, _| {
                (members[at], node) = (node, node + 1);
            },
        );
        let shift = (groups.count / MIN_BLOCKS).clamp(1, MAX_BLOCK).ilog2();
        let mut strengths = vec![[0.0; 2]; groups.count];
        let merge = |ties: &mut Ties, first: usize, strengths: &mut [[f64; 2]]| {
            let mut block = Block { starts: vec![0], ..Block::default() };
            for (group, strength) in (first..).zip(strengths) {
                for &member in &members[starts[group] as usize..starts[group + 1] as usize] {
                    context.interrupt().check()?;
                    ties.expect(self.degree(member as usize));
                    self.each(
                        member as usize,
                        #[inline(always)]
                        |other, weight| ties.add(groups.numbers[other], other, weight),
                    );
                    *strength =
                        [0, 1].map(|side| strength[side] + self.strengths[member as usize][side]);
                }
                ties.drain(|other, _, tie| {
                    if other as usize != group {
                        block.neighbours.push(other);
                        block.weights.push(tie.weight);
                    }
                });
                block.starts.push(block.neighbours.len());
            }
            Ok((block.weights.iter().sum::<f64>() / 2.0, block))
        };
        // The largest groups go first, so that no thread ends with one while the others wait.
        let mut tasks = Vec::from_iter(strengths.chunks_mut(1 << shift).enumerate());
        tasks.sort_by_key(|(task, some)| {
            std::cmp::Reverse(
                (starts[(task << shift) + some.len()] - starts[task << shift]).ilog2() / 2,
            )
        });
        let merged = each_task(context, tasks.into_iter(), |(task, strengths)| {
            self.with_ties(|ties| merge(ties, task << shift, strengths))
                .map(|merged| (task, merged))
        })?;
        let mut merged = merged.into_iter().collect::<Result<Vec<_>>>()?;
        merged.sort_unstable_by_key(|&(task, _)| task);
        let (between, blocks): (Vec<f64>, _) = merged.into_iter().map(|(_, merged)| merged).unzip();
        Ok(Self {
            lists: Lists::Blocks { blocks, shift },
            strengths,
            between: between.iter().sum(),
            ..*self
        })
    }
}
