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

/// The order of keys that are all strings or all blobs. Their first bytes, as a number, settle most
/// comparisons without following a pointer.
fn order_of_bytes<'k>(count: usize, key: impl Fn(usize) -> Option<&'k [u8]>) -> Option<Vec<u32>> {
    let mut rows = Vec::with_capacity(count);
    for row in 0..count {
        let bytes = key(row)?;
        let (mut start, length) = ([0; 16], bytes.len().min(16));
        start[..length].copy_from_slice(&bytes[..length]);
        rows.push((u128::from_be_bytes(start), bytes, row as u32));
    }
    rows.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.cmp(b.1)));
    Some(rows.into_iter().map(|(.., row)| row).collect())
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
