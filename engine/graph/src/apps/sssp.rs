//! Shortest paths by delta-stepping: the vertices whose distances lie in one band are relaxed together
//! (Meyer and Sanders, 2003). The distances do not depend on the order of the relaxations.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU16, AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::bfs::{UNREACHED, depths, share_out};
use crate::adjacency::Links;
use crate::parallel::tabulate;
use crate::{Direction, EXACT, Graph, Weights};

/// About how many edges of a vertex stay inside its band. With more, hubs are relaxed again and again.
const EDGES_IN_BAND: f64 = 1.0;
const STEPS_PER_EDGE: f64 = 1024.0;
/// The vertices of a band by which its work is judged.
const SAMPLES: usize = 64;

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
    let reached = distances.iter().map(|&distance| distance.is_finite().then_some(distance));
    Ok(match weights.are_integers && reached.clone().flatten().all(|distance| distance < EXACT) {
        true => Column::from_options(reached.map(|distance| Some(distance? as i64))),
        false => Column::from_options(reached),
    })
}

/// Infinite where there is no path.
pub(crate) fn distances(
    context: &Context,
    graph: &Graph,
    source: usize,
    direction: Direction,
    weights: Option<&Weights>,
) -> Result<Vec<f64>> {
    let (links, count) = (graph.links(direction), graph.num_vertices());
    let Some(weights) = weights else {
        let depths = depths(context, [links, graph.links(direction.reversed())], count, source)?;
        let distance =
            |v: usize| if depths[v] == UNREACHED { f64::INFINITY } else { depths[v].into() };
        return tabulate(context, count, distance);
    };
    let distances = Distances::new(graph.num_vertices(), weights.mean);
    distances.lower((source as u32, 0.0));
    let mean_degree = links.len() as f64 / graph.num_vertices() as f64;
    let bands_per_unit = mean_degree / weights.mean / EDGES_IN_BAND;
    let band_of = |&(_, distance): &Queued| (distance * bands_per_unit) as u64;

    let mut bands = BTreeMap::<u64, Vec<Queued>>::from([(0, vec![(source as u32, 0.0)])]);
    while let Some((_, queued)) = bands.pop_first() {
        let step = queued.len().div_ceil(SAMPLES);
        let edges =
            queued.iter().step_by(step).map(|&(v, _)| step * links.degree(v as usize)).sum();
        let found = context.outcomes(share_out(&queued, edges), Vec::new, |room, some| {
            let mut nearer = distances.relax(links, weights, some, room);
            nearer.sort_unstable_by_key(band_of);
            Ok(nearer)
        });
        for nearer in found {
            for same in nearer?.chunk_by(|a, b| band_of(a) == band_of(b)) {
                bands.entry(band_of(&same[0])).or_default().extend_from_slice(same);
            }
        }
    }
    Ok(distances.exact.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect())
}

struct Distances {
    /// The bits of floats that are not negative order as the floats do.
    exact: Vec<AtomicU64>,
    /// The same in steps, rounded up, or the most for any beyond. They stay in the cache and rule out
    /// nearly all edges. A race can only leave them too high.
    rough: Vec<AtomicU16>,
    /// A power of two, so that no product is rounded.
    steps_per_unit: f64,
}

impl Distances {
    fn new(vertices: usize, mean_weight: f64) -> Self {
        Self {
            exact: (0..vertices).map(|_| f64::INFINITY.to_bits().into()).collect(),
            rough: (0..vertices).map(|_| u16::MAX.into()).collect(),
            steps_per_unit: (STEPS_PER_EDGE / mean_weight).log2().round().clamp(-64.0, 64.0).exp2(),
        }
    }

    fn of(&self, vertex: usize) -> f64 {
        f64::from_bits(self.exact[vertex].load(Relaxed))
    }

    /// Gives the neighbours that have come nearer. No loop here branches on what it fetches, so the
    /// fetches wait for memory side by side.
    fn relax(
        &self,
        links: Links,
        weights: &Weights,
        queued: &[Queued],
        room: &mut Vec<Queued>,
    ) -> Vec<Queued> {
        let current = kept(queued, |&(vertex, distance)| self.of(vertex as usize) == distance);
        links.warm(current.iter().map(|&(vertex, _)| vertex as usize), weights);
        let (rough, steps_per_unit, mut count) = (&self.rough[..], self.steps_per_unit, 0);
        for (vertex, distance) in current {
            room.resize(room.len().max(count + links.degree(vertex as usize)), (0, 0.0));
            let room = &mut room[..];
            links.each(vertex as usize, Some(weights), |next, weight| {
                room[count] = (next as u32, distance + weight);
                let steps = ((distance + weight) * steps_per_unit).min(f64::from(u16::MAX - 1));
                count += usize::from(steps < f64::from(rough[next].load(Relaxed)));
            });
        }
        let mut hopeful =
            kept(&room[..count], |&(next, distance)| distance < self.of(next as usize));
        hopeful.retain(|&queued| self.lower(queued));
        hopeful
    }

    /// Tells whether the distance is a new least.
    fn lower(&self, (vertex, distance): Queued) -> bool {
        let is_less =
            distance.to_bits() < self.exact[vertex as usize].fetch_min(distance.to_bits(), Relaxed);
        if is_less {
            self.rough[vertex as usize]
                .store((distance * self.steps_per_unit).ceil() as u16, Relaxed);
        }
        is_less
    }
}

#[inline]
fn kept(items: &[Queued], keeps: impl Fn(&Queued) -> bool) -> Vec<Queued> {
    let (mut kept, mut count) = (items.to_vec(), 0);
    for item in items {
        kept[count] = *item;
        count += usize::from(keeps(item));
    }
    kept.truncate(count);
    kept
}
