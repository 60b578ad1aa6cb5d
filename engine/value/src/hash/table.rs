//! Numbering keys of any number of columns.

use super::keys::KeyMap;
use super::{NO_KEY, Numbering, hash_rows};
use crate::Column;

/// Gives each different combination of keys the next number.
///
/// Each column's keys are numbered by themselves, and then the tuples of those numbers, up to four
/// at a time. So no row is ever encoded, and a column with few keys stays in the processor's cache.
pub struct GroupTable {
    columns: Vec<Numbering>,
    /// Each takes the numbers of the one before, or of the first column, and of three more columns.
    tuples: Vec<Numbering>,
    has_rows: bool,
}

impl GroupTable {
    pub fn new(columns: usize) -> Self {
        let numberings = |count| (0..count).map(|_| Numbering::default()).collect();
        let tuples = numberings(columns.saturating_sub(1).div_ceil(3));
        Self { columns: numberings(columns), tuples, has_rows: false }
    }

    /// How many groups there are. With no columns, all rows are one.
    pub fn len(&self) -> usize {
        self.tuples.last().or(self.columns.last()).map_or(self.has_rows.into(), Numbering::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Allows for about so many groups.
    pub fn expect(&mut self, groups: usize) {
        self.tuples.iter_mut().chain(&mut self.columns).take(1).for_each(|all| all.expect(groups));
    }

    /// A table of all the rows at once, with the group of each. It can find keys, but take no more.
    pub fn of_all(keys: &[Column], rows: usize) -> (Self, Vec<u32>) {
        let (columns, numbers) = keys.iter().map(Numbering::of_all).unzip();
        let mut table = Self { columns, has_rows: rows > 0, ..Self::new(keys.len()) };
        table.tuples.iter_mut().take(1).for_each(|tuples| tuples.expect(rows));
        let groups = table.number_tuples(numbers, rows);
        (table, groups)
    }

    /// The group of each of so many rows.
    pub fn number(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        self.has_rows |= rows > 0;
        let numbers = self.columns.iter_mut().zip(keys).map(|(numbering, keys)| {
            let mut numbers = Vec::with_capacity(rows);
            numbering.number_all(keys, &mut numbers);
            numbers
        });
        let numbers = numbers.collect();
        self.number_tuples(numbers, rows)
    }

    fn number_tuples(&mut self, numbers: Vec<Vec<u32>>, rows: usize) -> Vec<u32> {
        let mut tuples = self.tuples.iter_mut();
        combine(numbers, rows, |first, others| {
            tuples.next().into_iter().for_each(|tuples| number_tuples(tuples, first, others));
        })
    }

    /// As [`Self::number`], with [`NO_KEY`] for a row that is in no group.
    pub fn find(&self, keys: &[Column], rows: usize) -> Vec<u32> {
        if self.is_empty() {
            return vec![NO_KEY; rows];
        }
        let numbers = self.columns.iter().zip(keys).map(|(numbering, keys)| {
            let mut numbers = Vec::with_capacity(rows);
            numbering.find_all(keys, &mut numbers);
            numbers
        });
        let mut tuples = self.tuples.iter();
        combine(numbers.collect(), rows, |first, others| {
            tuples.next().iter_mut().for_each(|tuples| number_tuples(tuples, first, others));
        })
    }
}

/// What [`GroupTable::number`] gives for one batch, and how many groups that is. It is quicker if the
/// keys are wide and most are unique: a row that shares its hash with no other needs no look-up.
pub fn number_mostly_unique(keys: &[Column], rows: usize) -> (Vec<u32>, usize) {
    const SEED: u64 = 0x5eed;
    let mask = (16 * rows).next_power_of_two().min(1 << 32) - 1;
    // Two bits for each hash: whether it has been met, and whether again.
    let (hashes, mut met) = (hash_rows(keys, rows, SEED), vec![0_u8; mask / 4 + 1]);
    let place = |hash: u32| ((hash as usize & mask) / 4, 2 * (hash % 4));
    for (byte, bit) in hashes.iter().copied().map(place) {
        met[byte] |= (met[byte] & 1 << bit) << 1 | 1 << bit;
    }
    let is_shared = |&row: &u32| {
        let (byte, bit) = place(hashes[row as usize]);
        met[byte] >> bit & 2 != 0
    };
    let shared = Vec::from_iter((0..rows as u32).filter(is_shared));
    let keys = Vec::from_iter(keys.iter().map(|column| column.take(&shared)));
    let among_shared = GroupTable::new(keys.len()).number(&keys, shared.len());
    let (mut shared, mut known, mut count) =
        (shared.iter().zip(among_shared).peekable(), Vec::new(), 0);
    let number = |row: u32| {
        match shared.next_if(|(next, _)| **next == row) {
            Some((_, group)) if (group as usize) < known.len() => return known[group as usize],
            Some(_) => known.push(count),
            None => {}
        }
        count += 1;
        count - 1
    };
    ((0..rows as u32).map(number).collect(), count as usize)
}

fn combine(
    mut numbers: Vec<Vec<u32>>,
    rows: usize,
    mut step: impl FnMut(&mut [u32], &[Vec<u32>]),
) -> Vec<u32> {
    let Some((first, others)) = numbers.split_first_mut() else { return vec![0; rows] };
    others.chunks(3).for_each(|others| step(first, others));
    std::mem::take(first)
}

/// Replaces each of `first` with the number of its tuple.
fn number_tuples(tuples: &mut impl KeyMap, first: &mut [u32], others: &[Vec<u32>]) {
    if let [second] = others {
        // Szudzik's pairing keeps the pairs of small numbers close together.
        for (a, &b) in first.iter_mut().zip(second) {
            if *a == NO_KEY || b == NO_KEY {
                *a = NO_KEY;
                continue;
            }
            let (x, y) = (u64::from(*a), u64::from(b));
            let most = x.max(y);
            *a = tuples.int((most * most + x + if x >= y { y } else { 0 }) as i64);
        }
        return;
    }
    for (row, number) in first.iter_mut().enumerate().filter(|(_, number)| **number != NO_KEY) {
        let add = |tuple: u128, other: &Vec<u32>| tuple << 32 | u128::from(other[row]);
        *number = tuples.short(others.iter().fold((*number).into(), add));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Key, TimeType, Value, hash_rows};

    /// The same few keys, held in each of the ways that there are.
    fn column(rng: &mut fastrand::Rng, rows: usize) -> Column {
        let numbers: Vec<_> = (0..rows).map(|_| Some(rng.i64(0..4)).filter(|&n| n < 3)).collect();
        let of = |key: fn(i64) -> Value| numbers.iter().map(move |n| Value::from(n.map(key)));
        match rng.u8(0..7) {
            0 => of(Value::Int).collect(),
            1 => of(|n| (n as f64 / 2.0).into()).collect(),
            2 => of(|n| ["1970-01-01", "a", "a text that is long"][n as usize].into()).collect(),
            3 => Column::from_iter(of(|n| ["a", "", "a text that is long"][n as usize].into()))
                .with_dictionary(),
            4 => Column::from_times(numbers.into(), TimeType::Date).unwrap(),
            5 => Column::from_decimals(numbers.into(), 0).unwrap(),
            _ => of(|n| ['a'.into(), Value::from(1.0), true.into()][n as usize].clone()).collect(),
        }
    }

    #[test]
    fn rows_share_a_number_and_a_hash_just_if_their_keys_are_equal() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in 0..9 {
            let (mut table, mut expected) =
                (GroupTable::new(width), std::collections::HashMap::new());
            for _ in 0..40 {
                let keys: Vec<_> = (0..width).map(|_| column(&mut rng, 50)).collect();
                let (found, numbers) = (table.find(&keys, 50), table.number(&keys, 50));
                let mut fresh = GroupTable::new(width);
                assert_eq!(number_mostly_unique(&keys, 50), (fresh.number(&keys, 50), fresh.len()));
                let known = expected.len() as u32;
                for (row, hash) in hash_rows(&keys, 50, 7).into_iter().enumerate() {
                    let key = Key(keys.iter().map(|column| column.get(row)).collect());
                    let new = (expected.len() as u32, hash);
                    assert_eq!((numbers[row], hash), *expected.entry(key).or_insert(new));
                    assert_eq!(
                        found[row],
                        if numbers[row] < known { numbers[row] } else { NO_KEY }
                    );
                }
                assert_eq!(table.len(), expected.len());
            }
        }
    }
}
