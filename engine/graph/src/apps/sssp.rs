//! Shortest paths by delta-stepping: the vertices whose distances lie in one band are relaxed together
//! (Meyer and Sanders, 2003). The distances do not depend on the order of the relaxations.
//!
//! In a dense graph a few bands hold nearly all the edges, and only the lightest of those matter. So
//! while they last, no distance beyond a horizon is passed on. The few vertices that are still beyond
//! it afterwards fetch their distances from their neighbours.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, with_simd};

use super::bfs::{UNREACHED, depths, edges_at, ones, share_out};
use crate::adjacency::{Adjacency, Links, SHORT};
use crate::parallel::{STRIDE, Spare, column_of, each_range, each_task, sift, tabulate};
use crate::weights::Floats;
use crate::{Direction, EXACT, Graph, Weights};

/// A band is as wide as the mean weight times this, over the square of the mean degree. So hubs are
/// seldom relaxed again, and the bands of a road network have work for several threads.
const BAND: f64 = 20.0;
/// About how many edges of a vertex stay within the horizon. A graph needs twice so many to have one.
const HORIZON: f64 = 8.0;
/// The horizon is set by the first band that has this share of all edges.
const DENSE_SHARE: usize = 64;
/// A task goes on by itself with up to so many vertices that it finds in its own band.
const MAX_FUSED: usize = 1024;
/// So many bands from the current one on are found by their number.
const NEAR_BANDS: usize = 256;

/// A vertex, and the distance that it had when it was queued.
type Queued = (u32, f64);

pub fn sssp(
    context: &Context,
    graph: &Graph,
    source: usize,
    weights: Option<&Weights>,
) -> Result<Column> {
    let Some(weights) = weights else { return super::bfs(context, graph, source) };
    let distances = distances(context, graph, source, Direction::Out, Some(weights))?;
    let (count, reached) =
        (distances.len(), |v: usize| Some(distances[v]).filter(|d| d.is_finite()));
    // No path has more edges than the graph, so most graphs need no look at the distances.
    let are_exact = || {
        weights.mean * (graph.num_edges() as f64) < EXACT / 2.0
            || (0..count).filter_map(reached).all(|d| d < EXACT)
    };
    match weights.are_integers && are_exact() {
        true => column_of(context, count, |vertex| reached(vertex).map(|distance| distance as i64)),
        false => column_of(context, count, reached),
    }
}

/// Infinite where there is no path.
pub(crate) fn distances(
    context: &Context,
    graph: &Graph,
    source: usize,
    direction: Direction,
    weights: Option<&Weights>,
) -> Result<Vec<f64>> {
    let ([ahead, behind], count) =
        ([direction, direction.reversed()].map(|way| graph.links(way)), graph.num_vertices());
    let Some(weights) = weights else {
        let depths = depths(context, [ahead, behind], count, source)?;
        let distance =
            |v: usize| if depths[v] == UNREACHED { f64::INFINITY } else { depths[v].into() };
        return tabulate(context, count, distance);
    };
    let all =
        tabulate(context, count, |v| if v == source { 0.0 } else { f64::INFINITY }.to_bits())?;
    let search =
        Search { links: ahead, weights, distances: all.into_iter().map(AtomicU64::new).collect() };
    let mean_degree = ahead.len() as f64 / count as f64;
    let lightest = weights.mean / mean_degree;
    let (mut bands, spare) = (Bands::new(BAND * lightest / mean_degree), Spare::new());
    bands.add(&[(source as u32, 0.0)]);

    let mut may_look_ahead = mean_degree >= 2.0 * HORIZON && weights.least < lightest;
    let (mut horizon, mut queued) = (f64::INFINITY, Vec::new());
    loop {
        context.interrupt().check()?;
        if !bands.take_next(horizon, &mut queued) {
            if horizon == f64::INFINITY {
                break;
            }
            search
                .fetch_beyond(context, behind, horizon)?
                .iter()
                .for_each(|nearer| bands.add(nearer));
            horizon = f64::INFINITY;
            continue;
        }
        let edges = edges_at(ahead, &queued, |queued| queued.0);
        if may_look_ahead && edges > ahead.len() / DENSE_SHARE {
            (horizon, may_look_ahead) = (queued[0].1 + HORIZON * lightest, false);
        }
        let end = (bands.current + 1) as f64 / bands.per_unit;
        let relax =
            |some: &[Queued]| spare.with(Vec::new, |room| search.relax(some, [end, horizon], room));
        each_task(context, share_out(context, &queued, edges), relax)?
            .iter()
            .for_each(|nearer| bands.add(nearer));
    }
    Ok(search.distances.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect())
}

struct Search<'a> {
    links: Links<'a>,
    weights: &'a Weights,
    /// The bits of floats that are not negative order as the floats do.
    distances: Vec<AtomicU64>,
}

impl Search<'_> {
    #[inline]
    fn distance(&self, vertex: u32) -> f64 {
        f64::from_bits(self.distances[vertex as usize].load(Relaxed))
    }

    /// Gives the vertices that have come nearer and are still to be relaxed. The band ends at `end`.
    fn relax(
        &self,
        queued: &[Queued],
        [end, horizon]: [f64; 2],
        room: &mut Vec<Queued>,
    ) -> Vec<Queued> {
        let lower = |(vertex, distance): Queued| {
            distance.to_bits()
                < self.distances[vertex as usize].fetch_min(distance.to_bits(), Relaxed)
        };
        let sides = [
            (self.links.forward, &self.weights.forward),
            (self.links.backward, &self.weights.backward),
        ];
        let (mut queued, mut nearer) = (queued.to_vec(), Vec::with_capacity(2 * queued.len()));
        for _ in 0..MAX_FUSED {
            let current = sift(&mut queued, |(vertex, distance)| self.distance(vertex) == distance);
            let before = nearer.len();
            for some in queued[..current].chunks(256) {
                for (side, weights) in sides {
                    let count = match (side, weights) {
                        (Some(side), Floats::Narrow(all)) => with_simd(
                            #[inline(always)]
                            || offers(side, all, some, horizon, room),
                        ),
                        (Some(side), Floats::Wide(all)) => with_simd(
                            #[inline(always)]
                            || offers(side, all, some, horizon, room),
                        ),
                        (None, _) => 0,
                    };
                    let hopeful =
                        sift(&mut room[..count], |(next, distance)| distance < self.distance(next));
                    let lowered = sift(&mut room[..hopeful], lower);
                    nearer.extend_from_slice(&room[..lowered]);
                }
            }
            queued.clear();
            queued.extend_from_slice(&nearer[before..]);
            let within = sift(&mut queued, |(_, distance)| distance < end);
            if within == 0 || within > MAX_FUSED || horizon.is_finite() {
                return nearer;
            }
            queued.truncate(within);
            let later = sift(&mut nearer[before..], |(_, distance)| distance >= end);
            nearer.truncate(before + later);
        }
        nearer.extend(queued);
        nearer
    }

    /// `behind` are the reverse links.
    fn fetch_beyond(
        &self,
        context: &Context,
        behind: Links,
        horizon: f64,
    ) -> Result<Vec<Vec<Queued>>> {
        each_range(context, self.distances.len(), |vertices| {
            let mut beyond = Vec::from_iter(vertices.map(|v| (v as u32, self.distance(v as u32))));
            let count = sift(&mut beyond, |(_, distance)| distance > horizon);
            beyond.truncate(count);
            beyond.retain_mut(|(vertex, distance)| {
                let before = *distance;
                behind.each(*vertex as usize, Some(self.weights), |other, weight| {
                    *distance = distance.min(self.distance(other as u32) + weight);
                });
                self.distances[*vertex as usize].store(distance.to_bits(), Relaxed);
                *distance < before
            });
            beyond
        })
    }
}

/// Writes the neighbours on one side with their distances through the queued vertices, and counts them.
/// It may leave out those beyond the horizon.
#[inline(always)]
fn offers<W: Copy + Into<f64>>(
    side: &Adjacency,
    weights: &[W],
    queued: &[Queued],
    horizon: f64,
    room: &mut Vec<Queued>,
) -> usize {
    // Each fetch that may miss the cache has a loop of its own, where they wait side by side.
    if horizon.is_finite() {
        for &(vertex, _) in queued {
            std::hint::black_box(weights.get(side.span(vertex as usize).start).copied());
        }
    }
    let mut end = 0;
    for &(vertex, distance) in queued {
        let span = side.span(vertex as usize);
        if room.len() < end + span.len() + SHORT {
            room.resize(end + span.len() + STRIDE, (0, 0.0));
        }
        let (room, first) = (&mut room[..], span.start as u32);
        if let Some(weights) =
            weights[span.start..].first_chunk::<SHORT>().filter(|_| span.len() <= SHORT)
        {
            let offers: [_; SHORT] = std::array::from_fn(|entry| {
                (first + entry as u32, distance + weights[entry].into())
            });
            room[end..end + SHORT].copy_from_slice(&offers);
            end += span.len();
            continue;
        }
        for (some, first) in weights[span].chunks(64).zip((first..).step_by(64)) {
            let is_near =
                |(bit, &weight): (usize, &W)| u64::from(distance + weight.into() <= horizon) << bit;
            for entry in
                ones(some.iter().enumerate().map(is_near).fold(0, |all, bit| all | bit), first)
            {
                (room[end], end) = ((entry, distance + weights[entry as usize].into()), end + 1);
            }
        }
    }
    room[..end].iter_mut().for_each(|(entry, _)| *entry = side.targets[*entry as usize]);
    end
}

/// The queued vertices, by the band of their distance.
struct Bands {
    per_unit: f64,
    current: u64,
    /// A ring that starts at the current band.
    near: Box<[Vec<Queued>; NEAR_BANDS]>,
    far: BTreeMap<u64, Vec<Queued>>,
}

impl Bands {
    fn new(width: f64) -> Self {
        Self {
            per_unit: 1.0 / width,
            current: 0,
            near: Box::new([const { Vec::new() }; NEAR_BANDS]),
            far: BTreeMap::new(),
        }
    }

    fn add(&mut self, nearer: &[Queued]) {
        for &queued in nearer {
            let band = ((queued.1 * self.per_unit) as i64 as u64).max(self.current);
            match band - self.current < NEAR_BANDS as u64 {
                true => self.near[band as usize % NEAR_BANDS].push(queued),
                false => self.far.entry(band).or_default().push(queued),
            }
        }
    }

    /// Replaces `queued` by the nearest band, unless there is none that starts up to the horizon.
    fn take_next(&mut self, horizon: f64, queued: &mut Vec<Queued>) -> bool {
        let mut ring = self.current..self.current + NEAR_BANDS as u64;
        let near = ring.find(|&band| !self.near[band as usize % NEAR_BANDS].is_empty());
        let next = near.into_iter().chain(self.far.first_key_value().map(|(&band, _)| band)).min();
        let last = if horizon.is_finite() { (horizon * self.per_unit) as u64 } else { u64::MAX };
        let Some(band) = next.filter(|&band| band <= last) else { return false };
        queued.clear();
        if near == Some(band) {
            std::mem::swap(queued, &mut self.near[band as usize % NEAR_BANDS]);
        }
        queued.extend(self.far.remove(&band).into_iter().flatten());
        self.current = band;
        true
    }
}
