//! Triangles, and the measures of clustering that come of them. Each edge is kept only at its end of
//! lower degree, which leaves even a hub with a short list.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::simple::{degrees, each_neighbour};
use crate::Graph;
use crate::adjacency::{Adjacency, Entry, SHORT};
use crate::parallel::{STRIDE, Spare, each_range, each_task, ranges, sift, tabulate};

/// The vertices in a task. Those of high degree are neighbours in the order, and take long.
const SEARCHED: usize = 64;
const LOW_DEGREE: usize = 12;

pub fn triangles(context: &Context, graph: &Graph) -> Result<Column> {
    let counts = credit(context, graph, false, |_| [1; 3])?;
    Ok(Column::from_ints(counts.into_iter().map(|count| count as i64).collect()))
}

/// The share of the possible edges among each vertex's neighbours that are there.
pub fn lcc(context: &Context, graph: &Graph) -> Result<Column> {
    let edges = credit(context, graph, graph.is_directed(), |opposite| opposite)?;
    let share = |vertex: usize| match degrees(graph, vertex) {
        [neighbours, _] if neighbours > 1 => {
            edges[vertex] as f64 / (neighbours * (neighbours - 1)) as f64
        }
        _ => 0.0,
    };
    tabulate(context, edges.len(), share).map(Column::from_floats)
}

/// For a directed graph this is Fagiolo's measure, as in NetworkX.
pub fn average_clustering(context: &Context, graph: &Graph) -> Result<f64> {
    let cycles = credit(context, graph, graph.is_directed(), |[a, b, c]| [a * b * c; 3])?;
    let share = |vertex: usize| match degrees(graph, vertex) {
        [neighbours, total] if neighbours > 1 => {
            cycles[vertex] as f64 / (total * (total - 1) - 2 * (total - neighbours)) as f64
        }
        _ => 0.0,
    };
    let shares = tabulate(context, cycles.len(), share)?;
    Ok(shares.iter().fold(0.0, |sum, share| sum + share) / shares.len().max(1) as f64)
}

/// Adds up what each vertex gets of its triangles. `shares` is given, for each corner, the directions
/// of the side that lies opposite it. Those are all 2 unless `is_directed`.
fn credit(
    context: &Context,
    graph: &Graph,
    is_directed: bool,
    shares: impl Fn([u64; 3]) -> [u64; 3] + Sync,
) -> Result<Vec<u64>> {
    let count = graph.num_vertices();
    let is_sparse = |some: std::ops::Range<usize>| {
        some.map(|v| graph.either().degree(v)).max() <= Some(LOW_DEGREE)
    };
    if is_sparse(0..count.min(STRIDE)) && !each_range(context, count, is_sparse)?.contains(&false) {
        return credit_by_pairs(context, graph, is_directed, shares);
    }
    let mut by_degree: Vec<u32> = (0..count as u32).collect();
    by_degree.sort_by_cached_key(|&vertex| Reverse(graph.either().degree(vertex as usize)));
    let mut ranks = vec![0; count];
    by_degree.iter().zip(0..).for_each(|(&vertex, rank)| ranks[vertex as usize] = rank);
    let upward = |vertices: std::ops::Range<usize>, entries: &mut Vec<Entry>| {
        for vertex in vertices {
            each_neighbour(graph, vertex, |other, directions| {
                let entry = Entry { from: ranks[vertex], to: ranks[other], tag: directions.into() };
                entries.extend((entry.to < entry.from).then_some(entry));
            });
        }
    };
    let (lists, directions) =
        Adjacency::build(context, count, ranges(count, STRIDE), upward, is_directed)?;

    // Each thread adds to totals of its own.
    let spare = Spare::new();
    each_task(context, ranges(count, SEARCHED), |ranks| {
        spare.with(
            || (vec![0; count], vec![0; count]),
            |(sides, totals)| {
                for lowest in ranks {
                    match is_directed {
                        true => {
                            search(&lists, lowest, sides, totals, &shares, |e| directions[e].into())
                        }
                        false => search(&lists, lowest, sides, totals, &shares, |_| 2),
                    }
                }
            },
        );
    })?;
    let partials = spare.into_all();
    tabulate(context, count, |v| partials.iter().map(|(_, totals)| totals[ranks[v] as usize]).sum())
}

/// Without hubs, as among roads, trying each pair of later neighbours costs less than ranking them.
fn credit_by_pairs(
    context: &Context,
    graph: &Graph,
    is_directed: bool,
    shares: impl Fn([u64; 3]) -> [u64; 3] + Sync,
) -> Result<Vec<u64>> {
    let totals = Vec::from_iter(vec![0; graph.num_vertices()].into_iter().map(AtomicU64::new));
    let links = graph.either();
    let directions = |from: u32, to: u32| {
        let ways = links.lists(from as usize).map(|list| u64::from(list.contains(&to)));
        if is_directed { ways[0] + ways[1] } else { 2 * (ways[0] | ways[1]) }
    };
    // Few pairs close a triangle, so no branch hangs on a pair until one may.
    let may_close = |[_, b, c]: [u32; 3]| {
        let has = |side: &Adjacency| match side.short(b as usize) {
            Some((entries, _)) => entries.iter().fold(false, |has, &other| has | (other == c)),
            None => side.of(b as usize).contains(&c),
        };
        has(&graph.edges.forward) | has(&graph.edges.backward)
    };
    each_range(context, totals.len(), |some| {
        let (mut room, mut pairs, mut end) = (vec![0; 4 * LOW_DEGREE], vec![[0; 3]; STRIDE + 1], 0);
        for a in some.map(|vertex| vertex as u32) {
            let degree = links.gather(a as usize, &mut room, 0);
            let mut count = 0;
            for place in 0..degree.max(SHORT) {
                let other = room[place];
                room[count] = other;
                count += usize::from((other > a) & (place < degree));
            }
            if count <= 2 {
                pairs[end] = [a, room[0], room[1]];
                end += usize::from((count == 2) & (room[0] != room[1]));
                continue;
            }
            room[..count].sort_unstable();
            let distinct = |end: usize| room[..end].chunk_by(PartialEq::eq).map(|same| same[0]);
            for (b, c) in distinct(count)
                .flat_map(|b| distinct(count).take_while(move |&c| c < b).map(move |c| (b, c)))
            {
                pairs.push([0; 3]);
                (pairs[end], end) = ([a, b, c], end + 1);
            }
        }
        let hopeful = sift(&mut pairs[..end], may_close);
        for &[a, b, c] in &pairs[..hopeful] {
            let opposite @ 1.. = directions(b, c) else { continue };
            let shares = shares([opposite, directions(a, c), directions(a, b)]);
            for (corner, share) in [a, b, c].into_iter().zip(shares) {
                totals[corner as usize].fetch_add(share, Relaxed);
            }
        }
    })?;
    Ok(totals.into_iter().map(AtomicU64::into_inner).collect())
}

/// Finds the triangles whose corner of lowest degree is given. `sides` is all 0 between calls.
fn search(
    lists: &Adjacency,
    lowest: usize,
    sides: &mut [u8],
    totals: &mut [u64],
    shares: impl Fn([u64; 3]) -> [u64; 3],
    directions: impl Fn(usize) -> u64,
) {
    let entries = |v: usize| lists.of(v).iter().map(|&other| other as usize).zip(lists.span(v));
    entries(lowest).for_each(|(other, entry)| sides[other] = directions(entry) as u8);
    for (middle, first) in entries(lowest) {
        let mut sums = [0; 2];
        for (highest, second) in entries(middle) {
            // Whether there is a triangle cannot be predicted, so this multiplies and does not branch.
            let third = u64::from(sides[highest]);
            let shares = shares([directions(second), third, directions(first)]);
            let shares = shares.map(|share| share * u64::from(third != 0));
            sums = [sums[0] + shares[0], sums[1] + shares[1]];
            totals[highest] += shares[2];
        }
        totals[lowest] += sums[0];
        totals[middle] += sums[1];
    }
    entries(lowest).for_each(|(other, _)| sides[other] = 0);
}
