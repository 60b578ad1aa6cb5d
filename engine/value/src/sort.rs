//! Putting keys in order.

use crate::key::float_rank;
use crate::{Column, Data, Groups, Numbering, Order, Text, Value, compare_keys, first_rows};

impl Column {
    /// The row numbers in the order of these keys. Equal ones keep their order.
    pub fn key_order(&self) -> Vec<u32> {
        Groups::by_rank_of(self).map_or_else(|| order_of(self), Groups::into_order)
    }

    /// Numbers that [collate](crate::collate) as the values do. That of a `()` means nothing.
    pub fn ranks(&self) -> Vec<u64> {
        match self.data() {
            Data::Floats(floats) => floats.values().iter().map(|&x| float_rank(x).0).collect(),
            Data::Ints(ints) | Data::Decimals { units: ints, .. } | Data::Times(ints, _) => {
                ints.values().iter().map(|&n| n.abs_diff(i64::MIN)).collect()
            }
            _ => {
                let mut numbers = Vec::with_capacity(self.len());
                Numbering::default().number_all(self, &mut numbers);
                let different = self.take(&first_rows(&numbers, 0));
                let keys = Order::by(Text::new(), false).sort_keys(&[different]);
                let mut ranks = vec![0; keys.len()];
                order_of(&keys)
                    .into_iter()
                    .zip(0..)
                    .for_each(|(number, rank)| ranks[number as usize] = rank);
                numbers.into_iter().map(|number| ranks[number as usize]).collect()
            }
        }
    }
}

/// As [`Column::key_order`], by comparison.
pub(crate) fn order_of(keys: &Column) -> Vec<u32> {
    let owned: Vec<Value>;
    let values = match keys.as_values() {
        Some(values) => values,
        None if let Some(order) =
            order_of_bytes(keys.len(), |r| keys.text(r).map(str::as_bytes)) =>
        {
            return order;
        }
        None => {
            owned = keys.iter().collect();
            &owned
        }
    };
    let bytes = |row: usize| match (&values[row], &values[0]) {
        (Value::Str(text), Value::Str(_)) => Some(text.as_bytes()),
        (Value::Blob(bytes), Value::Blob(_)) => Some(&bytes[..]),
        _ => None,
    };
    order_of_bytes(values.len(), bytes).unwrap_or_else(|| {
        let mut rows: Vec<_> = values.iter().zip(0..).collect();
        rows.sort_by(|a, b| compare_keys(a.0, b.0));
        rows.into_iter().map(|(_, row)| row).collect()
    })
}

/// The order of keys that are all strings or all blobs. They are sorted by the first few bytes in which
/// they differ, as a number, and only ties by more.
fn order_of_bytes<'k>(count: usize, key: impl Fn(usize) -> Option<&'k [u8]>) -> Option<Vec<u32>> {
    let keys = (0..count).map(key).collect::<Option<Vec<_>>>()?;
    let (mut order, mut ties) = (Vec::from_iter(0..count as u32), vec![(0..count, 0)]);
    while let Some((span, depth)) = ties.pop() {
        let (mut start, rows) = (span.start, &mut order[span]);
        let from = |depth: usize, row: u32| &keys[row as usize][depth..];
        if rows.len() < FEW_TIES {
            rows.sort_by_key(|&row| from(depth, row));
            continue;
        }
        let Some(shared) = shared_length(rows.iter().map(|&row| from(depth, row))) else {
            continue;
        };
        let depth = depth + shared;
        let ranked = sort_ranks(rows.iter().map(|&row| (rank_of(from(depth, row)), row)).collect());
        rows.iter_mut().zip(&ranked).for_each(|(row, ranked)| *row = ranked.1);
        for equal in ranked.chunk_by(|a, b| a.0 == b.0) {
            if equal.len() > 1 && from(depth, equal[0].1).len() > RANKED_BYTES {
                ties.push((start..start + equal.len(), depth + RANKED_BYTES));
            }
            start += equal.len();
        }
    }
    Some(order)
}

/// So few keys are quicker to compare.
const FEW_TIES: usize = 16;
const RANKED_BYTES: usize = 7;

/// The first bytes and then the length, which tells a key that has ended from one that goes on.
#[inline]
fn rank_of(bytes: &[u8]) -> u64 {
    let padded = || bytes.iter().rfold(0, |rank, &byte| rank >> 8 | u64::from(byte) << 56);
    let start = bytes.first_chunk().map_or_else(padded, |start| u64::from_be_bytes(*start));
    start & !0xff | bytes.len().min(RANKED_BYTES + 1) as u64
}

/// How many bytes all keys start with, unless they are all equal.
fn shared_length<'k>(mut keys: impl Iterator<Item = &'k [u8]>) -> Option<usize> {
    let first = keys.next()?;
    let other = keys.find(|&key| key != first)?;
    let mut shared = first;
    for key in std::iter::once(other).chain(keys) {
        if shared.is_empty() {
            break;
        } else if !key.starts_with(shared) {
            shared = &shared[..shared.iter().zip(key).take_while(|(a, b)| a == b).count()];
        }
    }
    Some(shared.len())
}

/// The counts for a digit of this size stay in the processor's nearest cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Sorts ranks, each with its row. The rows come in rising order, and the ranks may be lowered.
pub fn sort_ranks(mut rows: Vec<(u64, u32)>) -> Vec<(u64, u32)> {
    let widen = |(least, most): (u64, u64), row: &(u64, u32)| (least.min(row.0), most.max(row.0));
    let (least, most) = rows.iter().fold((u64::MAX, 0), widen);
    rows.iter_mut().for_each(|row| row.0 -= least);
    radix_sort(rows, most.saturating_sub(least))
}

/// Sorts ranks of at most `span`, each with its row. The rows come in rising order.
///
/// Two passes sort by the leading bits. That leaves few ties, and those are sorted by comparison.
pub(crate) fn radix_sort(mut rows: Vec<(u64, u32)>, span: u64) -> Vec<(u64, u32)> {
    if rows.len() < DIGITS || rows.is_sorted() {
        rows.sort_unstable();
        return rows;
    }
    let unsorted_bits = (u64::BITS - span.leading_zeros()).saturating_sub(2 * DIGIT_BITS);
    let mut sorted = vec![(0, 0); rows.len()];
    for shift in [unsorted_bits, unsorted_bits + DIGIT_BITS] {
        let (mut places, digit) = ([0_u32; DIGITS], |rank: u64| (rank >> shift) as usize % DIGITS);
        rows.iter().for_each(|&(rank, _)| places[digit(rank)] += 1);
        places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
        for &row in &rows {
            let place = &mut places[digit(row.0)];
            sorted[*place as usize] = row;
            *place += 1;
        }
        std::mem::swap(&mut rows, &mut sorted);
    }
    if unsorted_bits > 0 {
        let ties = rows.chunk_by_mut(|a, b| a.0 >> unsorted_bits == b.0 >> unsorted_bits);
        ties.for_each(<[_]>::sort_unstable);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_sort_as_by_comparison_and_equal_ones_keep_their_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, shared, most) in
            [(0, 0, 1), (9, 0, 3), (500, 7, 4), (5000, 0, 30), (5000, 21, 9)]
        {
            let mut key = |_| {
                let (zeros, own) = (random.usize(..20), random.usize(..most));
                let own = (0..own).map(|_| [0, 1, 255][random.usize(..3)]);
                [vec![7; shared], own.collect(), vec![0; zeros]].concat()
            };
            let keys: Vec<Vec<u8>> = (0..count).map(&mut key).collect();
            let mut expected = Vec::from_iter(0..count as u32);
            expected.sort_by_key(|&row| &keys[row as usize]);
            assert_eq!(order_of_bytes(count, |row| Some(&keys[row])), Some(expected));
        }
    }
}
