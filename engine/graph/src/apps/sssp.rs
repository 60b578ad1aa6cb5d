//! Shortest paths by delta-stepping: the vertices whose distances lie in one band are relaxed together
//! (Meyer and Sanders, 2003). The distances do not depend on the order of the relaxations.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::bfs::share_out;
use crate::parallel::each_task;
use crate::{Graph, Weights};

/// Beyond this, a float may have lost a sum's last digits.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A vertex, and the distance that it had when it was queued.
type Queued = (u32, f64);

pub fn sssp(
    context: &Context,
    graph: &Graph,
    source: usize,
    weights: Option<&Weights>,
) -> Result<Column> {
    let Some(weights) = weights else { return super::bfs(context, graph, source) };
    let links = graph.outward();
    // The bits of floats that are not negative order as the floats do.
    let distances: Vec<AtomicU64> =
        (0..graph.num_vertices()).map(|_| f64::INFINITY.to_bits().into()).collect();
    distances[source].store(0, Relaxed);
    // With bands this wide, a vertex has about one edge that stays inside its band.
    let bands_per_unit = links.len() as f64 / graph.num_vertices() as f64 / weights.mean;

    let relax = |queued: &[Queued]| {
        let mut nearer = Vec::new();
        for &(vertex, distance) in queued {
            if distances[vertex as usize].load(Relaxed) != distance.to_bits() {
                continue;
            }
            links.each(vertex as usize, Some(weights), |next, weight| {
                let (old, new) = (&distances[next], (distance + weight).to_bits());
                if new < old.load(Relaxed) && new < old.fetch_min(new, Relaxed) {
                    nearer.push((next as u32, distance + weight));
                }
            });
        }
        nearer
    };
    let mut bands = BTreeMap::<u64, Vec<Queued>>::from([(0, vec![(source as u32, 0.0)])]);
    while let Some((_, mut queued)) = bands.pop_first() {
        queued.retain(|&(v, distance)| distances[v as usize].load(Relaxed) == distance.to_bits());
        // The lists are then read in the order in which they lie in memory.
        queued.sort_unstable_by_key(|&(vertex, _)| vertex);
        let edges = queued.iter().map(|&(vertex, _)| links.degree(vertex as usize)).sum();
        let band_of = |&(_, distance): &Queued| (distance * bands_per_unit) as u64;
        let found = each_task(context, share_out(&queued, edges), |some| {
            let mut nearer = relax(some);
            nearer.sort_unstable_by_key(band_of);
            nearer
        })?;
        for same in found.iter().flat_map(|nearer| nearer.chunk_by(|a, b| band_of(a) == band_of(b)))
        {
            bands.entry(band_of(&same[0])).or_default().extend_from_slice(same);
        }
    }

    let distances = distances.iter().map(|bits| f64::from_bits(bits.load(Relaxed)));
    let reached = distances.map(|distance| distance.is_finite().then_some(distance));
    Ok(match weights.are_integers && reached.clone().flatten().all(|distance| distance < EXACT) {
        true => Column::from_optional_ints(reached.map(|distance| Some(distance? as i64))),
        false => reached.map(Into::into).collect(),
    })
}
