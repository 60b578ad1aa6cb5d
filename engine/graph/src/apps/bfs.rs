//! Breadth-first search that turns round while the frontier is large: the vertices that are left then
//! look for a parent, and stop at the first (Beamer, Asanović and Patterson, 2012).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::Graph;
use crate::adjacency::Links;
use crate::parallel::{STRIDE, each_task};

pub(super) const UNREACHED: u32 = u32::MAX;

/// Turn round when the frontier has this share of the edges that are left.
const EDGE_SHARE: usize = 15;
/// Turn back when it shrinks below this share of the vertices.
const VERTEX_SHARE: usize = 18;

pub fn bfs(context: &Context, graph: &Graph, source: usize) -> Result<Column> {
    let depths = depths(context, [graph.outward(), graph.inward()], graph.num_vertices(), source)?;
    let depths = depths.into_iter().map(|depth| (depth != UNREACHED).then_some(i64::from(depth)));
    Ok(Column::from_options(depths))
}

/// The second links are the reverse of the first.
pub(super) fn depths(
    context: &Context,
    [ahead, behind]: [Links; 2],
    vertices: usize,
    source: usize,
) -> Result<Vec<u32>> {
    let depths: Vec<AtomicU32> = (0..vertices).map(|_| UNREACHED.into()).collect();
    depths[source].store(0, Relaxed);
    let (mut frontier, mut depth, mut edges_left) = (vec![source as u32], 0, ahead.len());
    while !frontier.is_empty() {
        let edges: usize = frontier.iter().map(|&v| ahead.degree(v as usize)).sum();
        if edges <= edges_left.max(vertices) / EDGE_SHARE {
            depth += 1;
            edges_left -= edges;
            frontier = push(context, ahead, &frontier, edges, &depths, depth)?;
            continue;
        }
        let (mut members, mut size) = (vec![0_u64; vertices.div_ceil(64)], frontier.len());
        frontier.iter().for_each(|&v| members[v as usize / 64] |= 1 << (v % 64));
        loop {
            depth += 1;
            members = pull(context, behind, &members, &depths, depth)?;
            let before = size;
            size = members.iter().map(|word| word.count_ones() as usize).sum();
            if size < before && size <= vertices / VERTEX_SHARE {
                break;
            }
        }
        frontier =
            members.into_iter().zip(0..).flat_map(|(word, at)| ones(word, at * 64)).collect();
    }
    Ok(depths.into_iter().map(AtomicU32::into_inner).collect())
}

/// The places of a word's set bits.
fn ones(mut word: u64, first: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| first + word.trailing_zeros());
        word &= word.wrapping_sub(1);
        place
    })
}

/// Cuts a frontier into tasks that are worth a thread's while.
pub(super) fn share_out<T>(frontier: &[T], edges: usize) -> std::slice::Chunks<'_, T> {
    frontier.chunks(frontier.len().div_ceil(1 + edges / (2 * STRIDE)).max(1))
}

fn push(
    context: &Context,
    links: Links,
    frontier: &[u32],
    edges: usize,
    depths: &[AtomicU32],
    depth: u32,
) -> Result<Vec<u32>> {
    let claim = |&v: &usize| {
        depths[v].load(Relaxed) == UNREACHED && depths[v].swap(depth, Relaxed) == UNREACHED
    };
    let found = each_task(context, share_out(frontier, edges), |some| {
        let mut found = Vec::new();
        for &vertex in some {
            links.of(vertex as usize).filter(claim).for_each(|v| found.push(v as u32));
        }
        found
    });
    Ok(found?.concat())
}

fn pull(
    context: &Context,
    links: Links,
    members: &[u64],
    depths: &[AtomicU32],
    depth: u32,
) -> Result<Vec<u64>> {
    let mut found = vec![0; members.len()];
    let tasks = found.chunks_mut(STRIDE / 64).zip(depths.chunks(STRIDE)).enumerate();
    each_task(context, tasks, |(task, (words, depths))| {
        for (index, (word, depths)) in words.iter_mut().zip(depths.chunks(64)).enumerate() {
            let first = task * STRIDE + index * 64;
            let is_left = |(bit, depth): (usize, &AtomicU32)| {
                u64::from(depth.load(Relaxed) == UNREACHED) << bit
            };
            for bit in ones(depths.iter().enumerate().map(is_left).sum(), 0) {
                if links.any(first + bit as usize, |v| members[v / 64] >> (v % 64) & 1 == 1) {
                    depths[bit as usize].store(depth, Relaxed);
                    *word |= 1 << bit;
                }
            }
        }
    })?;
    Ok(found)
}
