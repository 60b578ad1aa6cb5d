//! Lists of neighbours, in compressed sparse rows.

use std::ops::Range;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use crate::Weights;
use crate::parallel::each_task;
use crate::weights::Floats;

/// One sorted list for each vertex.
#[derive(Serialize, Deserialize)]
pub(crate) struct Adjacency {
    #[serde(with = "crate::raw")]
    starts: Vec<u32>,
    #[serde(with = "crate::raw")]
    pub(crate) targets: Vec<u32>,
}

/// An entry of a list, with a number by which its maker knows it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) tag: u32,
}

/// The most entries of a list that is read whole, without a loop.
pub(crate) const SHORT: usize = 4;
/// Few enough that sorting into them stays in the cache.
const BUCKETS: usize = 512;

impl Adjacency {
    /// Sorts entries by `from`, `to` and `tag`. Also gives the tags in that order, if they are
    /// wanted.
    ///
    /// Each group is first sorted into buckets of neighbouring vertices, and then each bucket into
    /// its own part of the result. So no two threads write to one place.
    pub(crate) fn build<G>(
        context: &Context,
        vertices: usize,
        groups: impl Iterator<Item = G> + Send,
        entries_of: impl Fn(G, &mut Vec<Entry>) + Sync,
        wants_tags: bool,
    ) -> Result<(Self, Vec<u32>)> {
        let shift = vertices.div_ceil(BUCKETS).next_power_of_two().ilog2().max(8);
        let buckets = vertices.div_ceil(1 << shift);
        let bucketed = context.outcomes(groups, Vec::new, |entries, group| {
            entries.clear();
            entries_of(group, entries);
            let mut sorted = vec![Entry::default(); entries.len()];
            let key = |entry: &Entry| (entry.from >> shift) as usize;
            let starts =
                counting_sort(entries.iter(), buckets, key, |at, &entry| sorted[at] = entry);
            Ok((sorted, starts))
        });
        let bucketed: Vec<_> = bucketed.collect::<Result<_>>()?;
        let slices =
            |bucket: usize| bucketed.iter().map(move |(all, starts)| &all[span(starts, bucket)]);

        let total = bucketed.iter().map(|(entries, _)| entries.len()).sum();
        let (mut starts, mut targets) = (vec![total as u32; vertices + 1], vec![0; total]);
        let mut tags = vec![0; if wants_tags { total } else { 0 }];
        let (mut free_targets, mut free_tags, mut offset) = (&mut targets[..], &mut tags[..], 0);
        let tasks =
            starts[..vertices].chunks_mut(1 << shift).enumerate().map(|(bucket, starts)| {
                let size = slices(bucket).map(<[Entry]>::len).sum();
                offset += size;
                let targets = free_targets.split_off_mut(..size).unwrap_or_default();
                (bucket, offset - size, starts, targets, free_tags.split_off_mut(..size))
            });
        each_task(context, tasks, |(bucket, offset, starts, targets, tags)| {
            let (entries, count) = (slices(bucket).flatten(), starts.len());
            let key = |entry: &Entry| entry.from as usize - (bucket << shift);
            let own_starts = match tags {
                None => {
                    let starts = counting_sort(entries, count, key, |at, e| targets[at] = e.to);
                    (0..count).for_each(|list| targets[span(&starts, list)].sort_unstable());
                    starts
                }
                Some(tags) => {
                    let mut packed = vec![0; targets.len()];
                    let pack =
                        |at, e: &Entry| packed[at] = u64::from(e.to) << 32 | u64::from(e.tag);
                    let starts = counting_sort(entries, count, key, pack);
                    (0..count).for_each(|list| packed[span(&starts, list)].sort_unstable());
                    for (packed, (target, tag)) in packed.iter().zip(targets.iter_mut().zip(tags)) {
                        (*target, *tag) = ((packed >> 32) as u32, *packed as u32);
                    }
                    starts
                }
            };
            starts.iter_mut().zip(own_starts).for_each(|(start, own)| *start = offset as u32 + own);
        })?;
        Ok((Self { starts, targets }, tags))
    }

    /// Each list with one of its equal entries, and where each run of those started, and the end.
    pub(crate) fn without_repeats(&self) -> (Self, Vec<u32>) {
        let (mut starts, mut targets, mut runs) = (vec![0], Vec::new(), vec![0]);
        for vertex in 0..self.num_lists() {
            for same in self.of(vertex).chunk_by(PartialEq::eq) {
                runs.push(runs[targets.len()] + same.len() as u32);
                targets.push(same[0]);
            }
            starts.push(targets.len() as u32);
        }
        (Self { starts, targets }, runs)
    }

    /// `add` appends each list in turn. Their order stays as it is given.
    pub(crate) fn of_lists(lists: Range<usize>, mut add: impl FnMut(usize, &mut Vec<u32>)) -> Self {
        let (mut starts, mut targets) = (vec![0], Vec::new());
        for list in lists {
            add(list, &mut targets);
            starts.push(targets.len() as u32);
        }
        Self { starts, targets }
    }

    pub(crate) fn num_lists(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(crate) fn span(&self, vertex: usize) -> Range<usize> {
        span(&self.starts, vertex)
    }

    #[inline]
    pub(crate) fn of(&self, vertex: usize) -> &[u32] {
        &self.targets[self.span(vertex)]
    }

    /// The [`SHORT`] entries from the start of a list that has no more, and its span. Taking as many
    /// each time spares a loop whose end could not be predicted.
    #[inline(always)]
    pub(crate) fn short(&self, vertex: usize) -> Option<(&[u32; SHORT], Range<usize>)> {
        let span = self.span(vertex);
        let entries = self.targets.get(span.start..)?.first_chunk()?;
        (span.end - span.start <= SHORT).then_some((entries, span))
    }

    /// The places of the entries from one vertex to another.
    pub(crate) fn between(&self, from: usize, to: u32) -> Range<usize> {
        let (start, list) = (self.starts[from] as usize, self.of(from));
        start + list.partition_point(|&t| t < to)..start + list.partition_point(|&t| t <= to)
    }

    /// The vertex whose list has each entry.
    pub(crate) fn sources(&self) -> Vec<u32> {
        self.sources_of(0..self.targets.len())
    }

    pub(crate) fn sources_of(&self, entries: Range<usize>) -> Vec<u32> {
        let first = self.starts.partition_point(|&start| start as usize <= entries.start) - 1;
        let mut sources = Vec::with_capacity(entries.len());
        for (&end, vertex) in self.starts[first + 1..].iter().zip(first as u32..) {
            sources.resize(entries.end.min(end as usize) - entries.start, vertex);
            if sources.len() == entries.len() {
                break;
            }
        }
        sources
    }
}

#[inline]
fn span(starts: &[u32], index: usize) -> Range<usize> {
    starts[index] as usize..starts[index + 1] as usize
}

/// Tells `put` each item's place in a stable order by key. Gives where each key starts, and the
/// end.
pub(crate) fn counting_sort<'a, T: 'a>(
    items: impl Iterator<Item = &'a T> + Clone,
    keys: usize,
    key_of: impl Fn(&T) -> usize,
    mut put: impl FnMut(usize, &T),
) -> Vec<u32> {
    let mut starts = vec![0_u32; keys + 2];
    items.clone().for_each(|item| starts[key_of(item) + 2] += 1);
    (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    items.for_each(|item| {
        let next = &mut starts[key_of(item) + 1];
        put(*next as usize, item);
        *next += 1;
    });
    starts.pop();
    starts
}

/// The edges at each vertex that run one way, or either.
#[derive(Clone, Copy)]
pub(crate) struct Links<'a> {
    pub(crate) forward: Option<&'a Adjacency>,
    pub(crate) backward: Option<&'a Adjacency>,
}

impl<'a> Links<'a> {
    #[inline]
    pub(crate) fn lists(self, vertex: usize) -> [&'a [u32]; 2] {
        let list = |side: Option<&'a Adjacency>| side.map_or(&[][..], |side| side.of(vertex));
        [list(self.forward), list(self.backward)]
    }

    #[inline]
    pub(crate) fn of(self, vertex: usize) -> impl Iterator<Item = usize> + Clone + 'a {
        let [first, second] = self.lists(vertex);
        first.iter().chain(second).map(|&neighbour| neighbour as usize)
    }

    /// Writes the neighbours from `end` on, and gives the new end. What lies beyond that is spoilt.
    #[inline(always)]
    pub(crate) fn gather(self, vertex: usize, room: &mut Vec<u32>, mut end: usize) -> usize {
        for side in [self.forward, self.backward] {
            let Some(side) = side else { continue };
            if let Some(((entries, span), place)) =
                side.short(vertex).zip(room[end..].first_chunk_mut())
            {
                (*place, end) = (*entries, end + (span.end - span.start));
            } else {
                let list = side.of(vertex);
                room.resize(room.len().max(end + list.len() + 2 * SHORT), 0);
                room[end..end + list.len()].copy_from_slice(list);
                end += list.len();
            }
        }
        end
    }

    /// Each neighbour once, in order.
    pub(crate) fn distinct(self, vertex: usize) -> Vec<u32> {
        let mut all = self.lists(vertex).concat();
        // This sort merges two runs in one pass.
        all.sort();
        all.dedup();
        all
    }

    #[inline]
    pub(crate) fn degree(self, vertex: usize) -> usize {
        let degree = |side: Option<&Adjacency>| side.map_or(0, |side| side.span(vertex).len());
        degree(self.forward) + degree(self.backward)
    }

    #[inline]
    pub(crate) fn any(self, vertex: usize, test: impl Fn(usize) -> bool) -> bool {
        let has = |side: &Adjacency| side.of(vertex).iter().any(|&other| test(other as usize));
        self.forward.is_some_and(has) || self.backward.is_some_and(has)
    }

    /// The forward links alone, and the backward ones.
    pub(crate) fn sides(self) -> [Self; 2] {
        [Self { backward: None, ..self }, Self { forward: None, ..self }]
    }

    pub(crate) fn len(self) -> usize {
        self.forward.iter().chain(&self.backward).map(|side| side.targets.len()).sum()
    }

    /// Calls `visit` with each neighbour and the weight of the edge, which is 1 if there are none.
    #[inline(always)]
    pub(crate) fn each(
        self,
        vertex: usize,
        weights: Option<&Weights>,
        mut visit: impl FnMut(usize, f64),
    ) {
        let Some(weights) = weights else {
            for list in self.lists(vertex) {
                for &neighbour in list {
                    visit(neighbour as usize, 1.0);
                }
            }
            return;
        };
        for (side, weights) in
            [(self.forward, &weights.forward), (self.backward, &weights.backward)]
        {
            let Some(side) = side else { continue };
            let (neighbours, span) =
                (side.of(vertex).iter().map(|&n| n as usize), side.span(vertex));
            match weights {
                Floats::Narrow(all) => {
                    neighbours.zip(&all[span]).for_each(|(n, &w)| visit(n, w.into()))
                }
                Floats::Wide(all) => neighbours.zip(&all[span]).for_each(|(n, &w)| visit(n, w)),
            }
        }
    }

    /// The weight of a vertex's edges.
    #[inline]
    pub(crate) fn strength(self, vertex: usize, weights: Option<&Weights>) -> f64 {
        let mut total = 0.0;
        match weights {
            Some(_) => self.each(vertex, weights, |_, weight| total += weight),
            None => total = self.degree(vertex) as f64,
        }
        total
    }

    /// Adds the number of the edge to each neighbour.
    pub(crate) fn add_edges(self, vertex: usize, backward_edges: &[u32], edges: &mut Vec<u32>) {
        if let Some(side) = self.forward {
            edges.extend(side.span(vertex).map(|edge| edge as u32));
        }
        if let Some(side) = self.backward {
            edges.extend(&backward_edges[side.span(vertex)]);
        }
    }

    /// Each neighbour, with the edge's value if there is a column. `backward_edges` is then needed
    /// too.
    pub(crate) fn with_values(
        self,
        vertex: usize,
        values: Option<&'a Column>,
        backward_edges: &'a [u32],
    ) -> impl Iterator<Item = (usize, Option<Value>)> {
        let sides =
            [self.forward.map(|side| (side, false)), self.backward.map(|side| (side, true))];
        sides.into_iter().flatten().flat_map(move |(side, is_backward)| {
            side.span(vertex).map(move |entry| {
                let edge = || if is_backward { backward_edges[entry] as usize } else { entry };
                (side.targets[entry] as usize, values.map(|values| values.get(edge())))
            })
        })
    }
}
