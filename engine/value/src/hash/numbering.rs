//! Numbering keys by their first appearance.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::IntMap;
use super::keys::KeyMap;
use crate::{Column, Data, Key, Text, TimeType, Value, with_simd};

/// Stands for the number of a key that has none.
pub const NO_KEY: u32 = u32::MAX;

/// Gives each different key the next number. It does not keep the keys in order: see [`first_rows`].
#[derive(Default)]
pub struct Numbering {
    len: u32,
    ints: IntMap,
    /// Four small words pack more tightly than one of 128 bits.
    short: HashTable<([u32; 4], u32)>,
    long: HashMap<Text, u32>,
    others: HashMap<Key, u32>,
    hasher: RandomState,
    times: Option<(TimeType, IntMap)>,
}

impl Numbering {
    /// How many different keys there have been.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Allows for about so many different keys.
    pub fn expect(&mut self, keys: usize) {
        self.ints.expect(keys);
    }

    /// Numbers a column, after which keys may only be found.
    pub(super) fn of_all(keys: &Column) -> (Self, Vec<u32>) {
        let (mut all, mut numbers) = (Self::default(), Vec::with_capacity(keys.len()));
        match keys.as_ints().filter(|ints| !ints.is_empty()) {
            Some(ints) => {
                all.ints.announce(ints);
                let number = |&key: &i64| all.ints.number_announced(key, || next(&mut all.len));
                with_simd(
                    #[inline(always)]
                    || numbers.extend(ints.iter().map(number)),
                );
            }
            None => all.number_all(keys, &mut numbers),
        }
        (all, numbers)
    }

    #[inline]
    pub fn number(&mut self, key: &Value) -> u32 {
        self.value(key)
    }

    /// Appends the number of each row.
    pub fn number_all(&mut self, keys: &Column, numbers: &mut Vec<u32>) {
        let Data::Times(_, time) = keys.data() else {
            return self.column(keys, &mut IntMap::default(), numbers);
        };
        let known = self.times.take().filter(|(known, _)| known == time);
        let mut by_tick = known.map(|(_, by_tick)| by_tick).unwrap_or_default();
        self.column(keys, &mut by_tick, numbers);
        self.times = Some((time.clone(), by_tick));
    }

    /// As [`Self::number_all`], with [`NO_KEY`] for a new key.
    pub fn find_all(&self, keys: &Column, numbers: &mut Vec<u32>) {
        match keys.as_ints() {
            Some(ints) => self.ints.get_all(ints, numbers),
            None => { self }.column(keys, &mut IntMap::default(), numbers),
        }
    }

    #[inline(always)]
    fn find_short(&self, view: u128) -> Option<u32> {
        let hash = self.hasher.hash_one(view);
        self.short.find(hash, |entry| joined(entry.0) == view).map(|entry| entry.1)
    }

    #[inline(never)]
    fn add_short(&mut self, view: u128) -> u32 {
        let (words, number) =
            ([0, 32, 64, 96].map(|bit| (view >> bit) as u32), next(&mut self.len));
        let hash = |view| self.hasher.hash_one(view);
        self.short.insert_unique(hash(view), (words, number), |entry| hash(joined(entry.0)));
        number
    }
}

#[inline(always)]
fn joined(words: [u32; 4]) -> u128 {
    words.iter().rfold(0, |all, &word| all << 32 | u128::from(word))
}

#[inline(always)]
fn next(len: &mut u32) -> u32 {
    std::mem::replace(len, *len + 1)
}

impl KeyMap for Numbering {
    #[inline(always)]
    fn int(&mut self, key: i64) -> u32 {
        self.ints.get_or_insert(key, || next(&mut self.len))
    }

    #[inline(always)]
    fn short(&mut self, view: u128) -> u32 {
        self.find_short(view).unwrap_or_else(|| self.add_short(view))
    }

    fn long(&mut self, text: &str) -> u32 {
        let known = self.long.get(text).copied();
        known.unwrap_or_else(|| *self.long.entry(text.into()).or_insert(next(&mut self.len)))
    }

    fn other(&mut self, key: &Value) -> u32 {
        *self.others.entry(Key(key.clone())).or_insert_with(|| next(&mut self.len))
    }
}

impl KeyMap for &Numbering {
    #[inline(always)]
    fn int(&mut self, key: i64) -> u32 {
        self.ints.get(key)
    }

    #[inline(always)]
    fn short(&mut self, view: u128) -> u32 {
        self.find_short(view).unwrap_or(NO_KEY)
    }

    fn long(&mut self, text: &str) -> u32 {
        self.long.get(text).copied().unwrap_or(NO_KEY)
    }

    fn other(&mut self, key: &Value) -> u32 {
        self.others.get(&Key(key.clone())).copied().unwrap_or(NO_KEY)
    }
}

/// The row at which each number from `first` on first appears, among numbers that a [`Numbering`]
/// gave.
pub fn first_rows(numbers: &[u32], first: usize) -> Vec<u32> {
    // Each row is written, and kept only if its number is new. That needs no branch.
    let (mut rows, mut count) = (vec![0; numbers.len() + 1], 0);
    for (&number, row) in numbers.iter().zip(0..) {
        rows[count] = row;
        count += usize::from(number as usize == first + count);
    }
    rows.truncate(count);
    rows
}
