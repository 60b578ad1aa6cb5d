//! The greatest few rows of each group.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rhaisin_value::{Column, Data, Result, Text, Value, collate};

use crate::accumulator::lists;
use crate::pick::RowStore;
use crate::{Accumulator, Aggregate, Rows};

pub(crate) struct Tops {
    count: usize,
    field: Option<Text>,
    /// The worst row of each is on top.
    heaps: Vec<BinaryHeap<Candidate>>,
    /// A number below its group's bar cannot get in, which most are told without a look at the heap.
    bars: Vec<f64>,
    candidates: usize,
    store: RowStore,
}

struct Candidate {
    score: Value,
    position: i64,
    slot: u32,
}

impl Tops {
    pub(crate) fn new(count: usize, field: Option<Text>) -> Self {
        let (heaps, bars, store) = Default::default();
        Self { count, field, heaps, bars, candidates: 0, store }
    }

    fn offer(&mut self, rows: Rows, position: impl Fn(usize) -> i64) -> Result<()> {
        self.heaps.resize_with(rows.group_count, BinaryHeap::new);
        self.bars.resize(rows.group_count, f64::NEG_INFINITY);
        let scores = match &self.field {
            Some(field) => rows.values.field(field)?.without_decimals(),
            None => rows.values.without_decimals(),
        };
        let mut taken = Vec::new();
        for row in self.contenders(&scores, rows.groups) {
            let (group, slot) = (rows.groups[row] as usize, self.store.len + taken.len() as u32);
            let candidate = Candidate { score: scores.get(row), position: position(row), slot };
            if self.admit(group, candidate) {
                taken.push(row as u32);
            }
        }
        self.store.push(rows.values, &taken);
        if self.store.is_wasteful(self.candidates) {
            let mut heaps: Vec<_> = self.heaps.drain(..).map(BinaryHeap::into_vec).collect();
            self.store.retain(heaps.iter_mut().flatten().map(|candidate| &mut candidate.slot));
            self.heaps.extend(heaps.into_iter().map(BinaryHeap::from));
        }
        Ok(())
    }

    /// The rows that are not plainly below their group's bar.
    fn contenders(&self, scores: &Column, groups: &[u32]) -> Vec<usize> {
        let (mut rows, mut count) = (vec![0; groups.len()], 0);
        // Each row is written, and kept only if it contends. That needs no branch.
        let mut test = |(row, score): (usize, f64)| {
            rows[count] = row;
            count += 1 - usize::from(score < self.bars[groups[row] as usize]);
        };
        match scores.data() {
            // The slot of a `()` may hold anything, but a bar means that `()` loses.
            Data::Floats(floats) => floats.values().iter().copied().enumerate().for_each(test),
            Data::Ints(ints) => ints.values().iter().map(|&n| n as f64).enumerate().for_each(test),
            _ => (0..groups.len()).for_each(|row| test((row, f64::NAN))),
        }
        rows.truncate(count);
        rows
    }

    fn admit(&mut self, group: usize, candidate: Candidate) -> bool {
        let heap = &mut self.heaps[group];
        if heap.len() < self.count {
            heap.reserve_exact(if heap.is_empty() { self.count.min(4) } else { 0 });
            heap.push(candidate);
            self.candidates += 1;
        } else if let Some(mut worst) = heap.peek_mut().filter(|worst| candidate < **worst) {
            *worst = candidate;
        } else {
            return false;
        }
        let worst = heap.peek().filter(|_| heap.len() == self.count);
        self.bars[group] = worst.and_then(|w| w.score.as_number()).unwrap_or(f64::NEG_INFINITY);
        true
    }

    /// For each group, a list of what `items` makes of its rows and their positions, the best first.
    fn lists(&mut self, group_count: usize, items: fn(Column, Column) -> Column) -> Column {
        self.heaps.resize_with(group_count, BinaryHeap::new);
        let mut sorted: Vec<&Candidate> = Vec::with_capacity(self.candidates);
        for heap in &self.heaps {
            let start = sorted.len();
            sorted.extend(heap);
            sorted[start..].sort_unstable();
        }
        let (slots, positions): (Vec<_>, _) = sorted.iter().map(|c| (c.slot, c.position)).unzip();
        let items = items(self.store.take(&slots), Column::from_ints(positions));
        Column::from_lists(self.heaps.iter().map(BinaryHeap::len), items)
    }
}

impl Accumulator for Tops {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.offer(rows, |row| rows.position + row as i64)
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        let (offsets, items) = lists(states.values);
        let items = items.slice(offsets[0] as usize..offsets[states.groups.len()] as usize);
        let Some([values, positions]) = items.as_items() else { return Ok(()) };
        let repeated = offsets.windows(2).zip(states.groups);
        let groups: Vec<_> =
            repeated.flat_map(|(ends, &g)| (ends[0]..ends[1]).map(move |_| g)).collect();
        let positions = positions.as_ints().unwrap_or_default();
        self.offer(Rows { values, groups: &groups, ..states }, |row| positions[row])
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        self.lists(group_count, |rows, positions| Column::from_items(vec![rows, positions]))
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        Ok(self.lists(group_count, |rows, _| rows))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.heaps[..]) + self.candidates * size_of::<Candidate>() + self.store.bytes
    }
}

/// The better is the less.
impl Ord for Candidate {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        collate(&other.score, &self.score).then(self.position.cmp(&other.position))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}
