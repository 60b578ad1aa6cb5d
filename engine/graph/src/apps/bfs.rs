//! Breadth-first search that turns round while the frontier is large: the vertices that are left then
//! look for a parent, and stop at the first (Beamer, Asanović and Patterson, 2012).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::Graph;
use crate::adjacency::Links;
use crate::parallel::{STRIDE, Spare, column_of, each_task, sift};

pub(super) const UNREACHED: u32 = u32::MAX;

/// Turn round when the frontier has this share of the edges that are left.
const EDGE_SHARE: usize = 15;
/// Turn back when it shrinks below this share of the vertices.
const VERTEX_SHARE: usize = 18;
/// The vertices of a frontier by which its work is judged.
const SAMPLES: usize = 16;
/// The fewest edges in a task.
const MIN_TASK: usize = 512;

pub fn bfs(context: &Context, graph: &Graph, source: usize) -> Result<Column> {
    let depths = depths(context, [graph.outward(), graph.inward()], graph.num_vertices(), source)?;
    column_of(context, depths.len(), |v| (depths[v] != UNREACHED).then_some(i64::from(depths[v])))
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
    let spare = Spare::new();
    while !frontier.is_empty() {
        let edges = edges_at(ahead, &frontier, |&vertex| vertex);
        if edges <= edges_left.max(vertices) / EDGE_SHARE {
            depth += 1;
            edges_left = edges_left.saturating_sub(edges);
            let push =
                |some: &[u32]| spare.with(Vec::new, |room| push(ahead, some, &depths, depth, room));
            frontier = each_task(context, share_out(context, &frontier, edges), push)?.concat();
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
pub(super) fn ones(mut word: u64, first: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| first + word.trailing_zeros());
        word &= word.wrapping_sub(1);
        place
    })
}

/// Cuts a frontier into tasks that are worth a thread's while. On a road network it stays short for
/// thousands of steps, and then each thread keeps a side of it in its own cache.
pub(super) fn share_out<'a, T>(
    context: &Context,
    frontier: &'a [T],
    edges: usize,
) -> std::slice::Chunks<'a, T> {
    let tasks = (edges / MIN_TASK).min(context.threads()).max(1 + edges / (4 * STRIDE));
    frontier.chunks(frontier.len().div_ceil(tasks).max(1))
}

/// About how many edges a frontier has, from a sample if it is long.
pub(super) fn edges_at<T>(links: Links, frontier: &[T], vertex: impl Fn(&T) -> u32) -> usize {
    let step = frontier.len().div_ceil(SAMPLES).max(1);
    frontier.iter().step_by(step).map(|item| step * links.degree(vertex(item) as usize)).sum()
}

/// Two threads may both find a vertex. It gets the same depth from each, and is merely visited twice.
fn push(
    links: Links,
    frontier: &[u32],
    depths: &[AtomicU32],
    depth: u32,
    room: &mut Vec<u32>,
) -> Vec<u32> {
    let (mut found, mut end) = (Vec::with_capacity(frontier.len() + frontier.len() / 4), 0);
    for (place, &vertex) in frontier.iter().enumerate() {
        end = links.gather(vertex as usize, room, end);
        if end >= STRIDE || place + 1 == frontier.len() {
            let is_new = |next: u32| depths[next as usize].load(Relaxed) == UNREACHED;
            let hopeful = sift(&mut room[..std::mem::take(&mut end)], is_new);
            let claimed = sift(&mut room[..hopeful], |next| {
                let is_new = is_new(next);
                depths[next as usize].store(depth, Relaxed);
                is_new
            });
            found.extend_from_slice(&room[..claimed]);
        }
    }
    found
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
            let left = depths.iter().enumerate().map(is_left).sum();
            for bit in ones(left, 0) {
                if links.any(first + bit as usize, |v| members[v / 64] >> (v % 64) & 1 == 1) {
                    depths[bit as usize].store(depth, Relaxed);
                    *word |= 1 << bit;
                }
            }
        }
    })?;
    Ok(found)
}
