//! Strong components. Searches from a hub and to it take out the giant one. What is left falls into
//! three parts that share no component, which are trimmed and then left to Kosaraju's algorithm.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::bfs::{UNREACHED, depths};
use super::weak_components;
use crate::Graph;
use crate::parallel::{each_range, tabulate};

/// A vertex's state has a bit for each search that has reached it, so the giant's have both.
const GIANT: u8 = 0b11;
const SEEN: u8 = 0b100;
const DONE: u8 = 0b1000;
/// With fewer edges to a vertex, a search has frontiers that are too small to share out.
const SPARSE_DEGREE: usize = 6;
/// The hub is the best of so many vertices.
const CANDIDATES: usize = 4096;

pub fn scc(context: &Context, graph: &Graph) -> Result<Column> {
    let roots = strong_components(context, graph)?;
    graph.vertices.names_by(context, |vertex| roots[vertex])
}

/// The least vertex of each one's component.
pub(crate) fn strong_components(context: &Context, graph: &Graph) -> Result<Vec<u32>> {
    let (outward, inward, count) = (graph.outward(), graph.inward(), graph.num_vertices());
    let candidates = (0..count).step_by(1 + count / CANDIDATES);
    let hub = candidates.min_by_key(|&v| Reverse(outward.degree(v) * inward.degree(v)));
    let Some(hub) = hub.filter(|_| graph.is_directed()) else {
        return weak_components(context, graph);
    };
    let ways = [[outward, inward], [inward, outward]];
    let search = |links: &[_; 2]| depths(context, *links, count, hub);
    let reached = match context.threads() <= ways.len() || outward.len() < SPARSE_DEGREE * count {
        true => context.run(&ways, search)?,
        false => ways.iter().map(search).collect::<Result<_>>()?,
    };
    let part =
        |v: usize| u8::from(reached[0][v] != UNREACHED) | u8::from(reached[1][v] != UNREACHED) << 1;
    let parts = tabulate(context, count, part)?;
    let least = parts.iter().position(|&part| part == GIANT).unwrap_or(hub);
    let roots = tabulate(context, count, |v| if parts[v] == GIANT { least } else { v } as u32)?;

    let rest = Rest {
        graph,
        states: parts.into_iter().map(AtomicU8::new).collect(),
        roots: roots.into_iter().map(AtomicU32::new).collect(),
    };
    let left =
        each_range(context, count, |some| Vec::from_iter(some.filter(|&v| rest.survives(v))))?;
    context.run(&[0, 1, 2], |&part| rest.split(context, part, left.iter().flatten().copied()))?;
    Ok(rest.roots.into_iter().map(AtomicU32::into_inner).collect())
}

struct Rest<'a> {
    graph: &'a Graph,
    states: Vec<AtomicU8>,
    roots: Vec<AtomicU32>,
}

impl Rest<'_> {
    /// A vertex that lacks an edge from its own part, or to it, is a component by itself. A race can
    /// only leave such a vertex for later.
    fn survives(&self, vertex: usize) -> bool {
        let part = self.states[vertex].load(Relaxed);
        if part == GIANT {
            return false;
        }
        let is_fellow = |other: usize| self.states[other].load(Relaxed) == part;
        let survives = self.graph.outward().any(vertex, is_fellow)
            && self.graph.inward().any(vertex, is_fellow);
        if !survives {
            self.states[vertex].store(DONE, Relaxed);
        }
        survives
    }

    /// Changes a vertex's state, if it is `from`.
    fn claim(&self, vertex: usize, from: u8, to: u8) -> bool {
        let state = &self.states[vertex];
        (state.load(Relaxed) == from).then(|| state.store(to, Relaxed)).is_some()
    }

    fn split(
        &self,
        context: &Context,
        part: u8,
        starts: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let (outward, inward) = (self.graph.outward(), self.graph.inward());
        let (mut finished, mut path) = (Vec::new(), Vec::new());
        let see = |&vertex: &usize| self.claim(vertex, part, part | SEEN);
        for start in starts.filter(see) {
            path.push((start, outward.of(start)));
            while let Some((vertex, rest)) = path.last_mut() {
                context.interrupt().check()?;
                if let Some(next) = rest.find(see) {
                    path.push((next, outward.of(next)));
                } else {
                    finished.push(*vertex);
                    path.pop();
                }
            }
        }
        let (take, mut members) = (|&v: &usize| self.claim(v, part | SEEN, DONE), Vec::new());
        for start in finished.into_iter().rev().filter(take) {
            members.push(start);
            let mut visited = 0;
            while let Some(&vertex) = members.get(visited) {
                context.interrupt().check()?;
                members.extend(inward.of(vertex).filter(take));
                visited += 1;
            }
            let least = members.iter().fold(start, |least, &member| least.min(member));
            members.drain(..).for_each(|member| self.roots[member].store(least as u32, Relaxed));
        }
        Ok(())
    }
}
