//! The first few rows in some order, for each group.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rhaisin_value::{Column, Data, Order, Result, Text, Value, collate};

use crate::accumulator::lists;
use crate::pick::RowStore;
use crate::{Accumulator, Aggregate, Rows};

/// What makes a row better. Of equal rows the earlier is.
pub(crate) enum Ranking {
    /// By a field, or else as the rows are.
    Greatest(Option<Text>),
    First(Order),
    Earliest,
    Latest,
}

impl Ranking {
    pub(crate) fn of(order: &Order) -> Self {
        match (&order.columns[..], &order.reversed[..]) {
            ([], _) => Self::Earliest,
            ([column], [true]) => Self::Greatest(Some(column.clone())),
            _ => Self::First(order.clone()),
        }
    }
}

pub(crate) struct Tops {
    count: usize,
    ranking: Ranking,
    /// The worst row of each is on top.
    heaps: Vec<BinaryHeap<Candidate>>,
    /// A number below its group's bar cannot get in, which most are told without a look at the heap.
    bars: Vec<f64>,
    candidates: usize,
    store: RowStore,
}

struct Candidate {
    /// The greater is the better.
    score: Value,
    /// What it sets its group's bar to, as the worst.
    bar: f64,
    position: i64,
    slot: u32,
}

impl Tops {
    pub(crate) fn new(count: usize, ranking: Ranking) -> Self {
        let (heaps, bars, store) = Default::default();
        Self { count, ranking, heaps, bars, candidates: 0, store }
    }

    fn offer(&mut self, rows: Rows, position: impl Fn(usize) -> i64) -> Result<()> {
        self.heaps.resize_with(rows.group_count, BinaryHeap::new);
        self.bars.resize(rows.group_count, f64::NEG_INFINITY);
        let positions = || vec![Column::from_ints((0..rows.groups.len()).map(&position).collect())];
        // The first column, with this sign, is what meets the bars.
        let (columns, sign) = match &self.ranking {
            Ranking::Greatest(Some(field)) => (vec![rows.values.field(field)?], 1.0),
            Ranking::Greatest(None) => (vec![rows.values.clone()], 1.0),
            Ranking::First(order) => {
                (rows.values.fields(&order.columns)?, if order.reversed[0] { 1.0 } else { -1.0 })
            }
            Ranking::Earliest => (positions(), -1.0),
            Ranking::Latest => (positions(), 1.0),
        };
        let (first, mut taken, mut bytes) = (columns[0].without_decimals(), Vec::new(), Vec::new());
        for row in self.contenders(&first, sign, rows.groups) {
            let (group, slot) = (rows.groups[row] as usize, self.store.len + taken.len() as u32);
            let value = first.get(row);
            let bar = value.as_number().map_or(f64::NEG_INFINITY, |x| sign * x);
            if bar < self.bars[group] && bar > f64::NEG_INFINITY {
                continue;
            }
            let score = match &self.ranking {
                Ranking::First(order) => inverted(order.sort_key(&columns, row, &mut bytes)),
                Ranking::Earliest => Value::Unit,
                _ => value,
            };
            if self.admit(group, Candidate { score, bar, position: position(row), slot }) {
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
    fn contenders(&self, scores: &Column, sign: f64, groups: &[u32]) -> Vec<usize> {
        let (mut rows, mut count) = (vec![0; groups.len()], 0);
        // Each row is written, and kept only if it contends. That needs no branch.
        let mut test = |(row, score): (usize, f64)| {
            rows[count] = row;
            count += 1 - usize::from(sign * score < self.bars[groups[row] as usize]);
        };
        let nulls_lose = !matches!(&self.ranking, Ranking::First(order) if !order.nulls_last);
        match scores.data() {
            _ if !nulls_lose && scores.validity().is_some() => return (0..groups.len()).collect(),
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
        self.bars[group] = worst.map_or(f64::NEG_INFINITY, |worst| worst.bar);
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
            if matches!(self.ranking, Ranking::Latest) {
                sorted[start..].reverse();
            }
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
        let (items, groups) = lists(states).flatten();
        let Some([values, positions]) = items.as_items() else { return Ok(()) };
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

/// A sort key that orders the other way. No key begins another, so its bytes can be flipped.
fn inverted(mut key: Value) -> Value {
    if let Value::Blob(bytes) = &mut key {
        bytes.make_mut().iter_mut().for_each(|byte| *byte = !*byte);
    }
    key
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
