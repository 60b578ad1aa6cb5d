//! Row numbers sorted into groups.

use std::ops::Range;

use crate::key::float_rank;
use crate::sort::{order_of, radix_sort};
use crate::{Column, Data, Numbering, first_rows};

/// Row numbers in groups, none of which is empty.
#[derive(Debug)]
pub struct Groups {
    order: Vec<u32>,
    /// Where each group starts in `order`, and then where the last ends.
    starts: Vec<u32>,
    bound: usize,
}

impl Groups {
    /// `starts` has each group's place in `order`, and then the length of `order`.
    pub fn new(order: Vec<u32>, starts: Vec<u32>) -> Self {
        assert!(starts.is_sorted_by(|a, b| a < b) && starts.last() == Some(&(order.len() as u32)));
        let bound = order.iter().fold(0, |most, &row| most.max(row)) as usize
            + usize::from(!order.is_empty());
        Self { order, starts, bound }
    }

    /// The rows that share a key, in the order of the keys. Within a group they keep their order.
    pub fn by_key(keys: &Column) -> Self {
        Self::by_rank_of(keys).unwrap_or_else(|| {
            let order = order_of(keys);
            let is_new =
                |pair: &[u32]| keys.compare(pair[0] as usize, keys, pair[1] as usize).is_ne();
            Self { starts: starts_of(&order, is_new), bound: order.len(), order }
        })
    }

    /// As [`Self::by_key`], and quicker if there are far fewer keys than rows.
    pub fn by_common_key(keys: &Column) -> Self {
        Self::by_rank_of(keys).unwrap_or_else(|| {
            let mut numbers = Vec::with_capacity(keys.len());
            Numbering::default().number_all(keys, &mut numbers);
            let different = keys.take(&first_rows(&numbers, 0));
            let mut ranks = vec![0; different.len()];
            for (rank, number) in order_of(&different).into_iter().enumerate() {
                ranks[number as usize] = rank;
            }
            Self::by_number(numbers.iter().map(|&number| ranks[number as usize]), ranks.len())
        })
    }

    /// As [`Self::by_key`], for keys that order as some numbers do.
    pub(crate) fn by_rank_of(keys: &Column) -> Option<Self> {
        let ints = match keys.data() {
            _ if keys.validity().is_some() => return None,
            Data::Floats(x) => {
                return Some(Self::by_rank(x.values().iter().map(|&x| float_rank(x).0)));
            }
            Data::Ints(ints) | Data::Decimals { units: ints, .. } => ints,
            Data::Times(ticks, time) if time.orders_as_text() => ticks,
            _ => return None,
        };
        Some(Self::by_rank(ints.values().iter().map(|&n| n.abs_diff(i64::MIN))))
    }

    fn by_rank(ranks: impl ExactSizeIterator<Item = u64> + Clone) -> Self {
        let widen = |(least, most): (u64, u64), rank: u64| (least.min(rank), most.max(rank));
        let (least, most) = ranks.clone().fold((u64::MAX, 0), widen);
        let (span, distances) = (most.saturating_sub(least), ranks.map(move |rank| rank - least));
        if span <= distances.len() as u64 {
            return Self::by_number(distances.map(|distance| distance as usize), span as usize + 1);
        }
        let rows = radix_sort(distances.zip(0..).collect(), span);
        let order = rows.iter().map(|&(_, row)| row).collect();
        Self { order, starts: starts_of(&rows, |pair| pair[0].0 != pair[1].0), bound: rows.len() }
    }

    /// By each row's number, which is below `count`.
    pub fn by_number(numbers: impl Iterator<Item = usize> + Clone, count: usize) -> Self {
        let mut places = vec![0_u32; count];
        numbers.clone().for_each(|number| places[number] += 1);
        let (mut starts, mut groups, mut rows) = (vec![0; count + 1], 0, 0);
        for place in &mut places {
            starts[groups] = rows;
            groups += usize::from(*place > 0);
            rows += std::mem::replace(place, rows);
        }
        starts.truncate(groups);
        starts.push(rows);
        let mut order = vec![0; rows as usize];
        for (number, row) in numbers.zip(0..rows) {
            order[places[number] as usize] = row;
            places[number] += 1;
        }
        Self { bound: order.len(), order, starts }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows of one group after another.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    pub fn into_order(self) -> Vec<u32> {
        self.order
    }

    /// Where each group starts in [`Self::order`], and then where the last ends.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// All rows are below this.
    pub fn bound(&self) -> usize {
        self.bound
    }

    #[inline]
    pub fn members(&self, group: usize) -> &[u32] {
        &self.order[self.starts[group] as usize..self.starts[group + 1] as usize]
    }

    /// How many rows some groups have in all.
    pub fn members_in(&self, groups: Range<usize>) -> usize {
        (self.starts[groups.end] - self.starts[groups.start]) as usize
    }

    /// The first row of each group.
    pub fn firsts(&self) -> Vec<u32> {
        self.starts[..self.len()].iter().map(|&start| self.order[start as usize]).collect()
    }

    pub fn lasts(&self) -> Vec<u32> {
        self.starts[1..].iter().map(|&end| self.order[end as usize - 1]).collect()
    }
}

fn starts_of<T>(sorted: &[T], is_new: impl Fn(&[T]) -> bool) -> Vec<u32> {
    // Each place is written, and kept only if a group starts there. That needs no branch.
    let (mut starts, mut count) = (vec![0; sorted.len() + 1], usize::from(!sorted.is_empty()));
    for (pair, place) in sorted.windows(2).zip(1..) {
        starts[count] = place;
        count += usize::from(is_new(pair));
    }
    starts.truncate(count);
    starts.push(sorted.len() as u32);
    starts
}
