//! A map from integers to numbers, which is a plain array while the integers lie close together.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::NO_KEY;

#[derive(Default)]
pub struct IntMap {
    /// The number of each key from `first` on, or [`NO_KEY`]. It is empty while `sparse` is in use.
    dense: Vec<u32>,
    first: i64,
    /// A key is in two halves, which saves a quarter of the room.
    sparse: HashTable<([u32; 2], u32)>,
    hasher: RandomState,
    /// A bit for each integer from the least key on, which spares most misses the hash table.
    filter: Vec<u64>,
    len: usize,
    /// The least and the greatest key.
    bounds: Option<(i64, i64)>,
    expected: usize,
}

/// An array with more slots than this for each key would take more room than a hash table.
const MAX_SLOTS_PER_KEY: u64 = 8;
const FREE_SLOTS: u64 = 256;
const MAX_FILTER_BITS_PER_KEY: u64 = 256;

impl IntMap {
    /// Allows for about so many keys, so that an array that they will fill is used from the start.
    pub fn expect(&mut self, keys: usize) {
        self.expected = keys;
    }

    /// Makes it quicker to look for keys that are absent, until the next one is inserted.
    pub fn add_filter(&mut self) {
        let (least, most) = self.bounds.unwrap_or_default();
        let span = most.abs_diff(least);
        if span < MAX_FILTER_BITS_PER_KEY * self.sparse.len() as u64 {
            self.filter = vec![0; span as usize / 64 + 1];
            for bit in self.sparse.iter().map(|entry| joined(entry.0).abs_diff(least)) {
                self.filter[bit as usize / 64] |= 1 << (bit % 64);
            }
            self.first = least;
        }
    }

    #[inline(always)]
    pub fn get(&self, key: i64) -> u32 {
        let slot = key.wrapping_sub(self.first) as usize;
        let is_absent = |word: &u64| word >> (slot % 64) & 1 == 0;
        match self.dense.get(slot) {
            Some(&number) => number,
            None if self.filter.get(slot / 64).is_some_and(is_absent) => NO_KEY,
            None => self.get_sparse(key),
        }
    }

    #[inline]
    fn get_sparse(&self, key: i64) -> u32 {
        let found = self.sparse.find(self.hasher.hash_one(key), |entry| joined(entry.0) == key);
        found.map_or(NO_KEY, |entry| entry.1)
    }

    /// The key's number. If it has none, it gets the one that `new` gives.
    #[inline(always)]
    pub fn get_or_insert(&mut self, key: i64, new: impl FnOnce() -> u32) -> u32 {
        let known = self.get(key);
        if known == NO_KEY { self.insert(key, new()) } else { known }
    }

    #[inline(never)]
    fn insert(&mut self, key: i64, number: u32) -> u32 {
        self.filter.clear();
        let (least, most) = self.bounds.unwrap_or((key, key));
        (self.bounds, self.len) = (Some((least.min(key), most.max(key))), self.len + 1);
        let is_outside = key.wrapping_sub(self.first) as usize >= self.dense.len();
        if is_outside && (!self.dense.is_empty() || self.len.is_power_of_two()) {
            self.rebuild();
        }
        self.put(key, number);
        number
    }

    #[inline]
    fn put(&mut self, key: i64, number: u32) {
        if let Some(slot) = self.dense.get_mut(key.wrapping_sub(self.first) as usize) {
            return *slot = number;
        }
        let (hash, halves) = (|key| self.hasher.hash_one(key), [key as u32, (key >> 32) as u32]);
        self.sparse.insert_unique(hash(key), (halves, number), |entry| hash(joined(entry.0)));
    }

    /// Moves the keys to an array with room on both sides, or else to the hash table.
    #[cold]
    fn rebuild(&mut self) {
        let (least, most) = self.bounds.unwrap_or_default();
        let (span, keys) = (most.abs_diff(least), self.len.max(self.expected / 2) as u64);
        let is_dense = span < MAX_SLOTS_PER_KEY * keys / 2 + FREE_SLOTS;
        if !is_dense && self.dense.is_empty() {
            return;
        }
        let slots = if is_dense { 2 * span as usize + 16 } else { 0 };
        let old_first = std::mem::replace(&mut self.first, least.wrapping_sub(slots as i64 / 4));
        let dense = std::mem::replace(&mut self.dense, vec![NO_KEY; slots]);
        let room = if is_dense { 0 } else { self.expected };
        let sparse = std::mem::replace(&mut self.sparse, HashTable::with_capacity(room));
        let dense = dense.into_iter().zip(0..).filter(|&(number, _)| number != NO_KEY);
        dense.for_each(|(number, slot)| self.put(old_first.wrapping_add(slot), number));
        sparse.into_iter().for_each(|(key, number)| self.put(joined(key), number));
    }
}

#[inline(always)]
fn joined([low, high]: [u32; 2]) -> i64 {
    i64::from(high) << 32 | i64::from(low)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_hash_map_as_it_changes_form() {
        let mut rng = fastrand::Rng::with_seed(1);
        for centre in [0, -5000, i64::MAX - 9, i64::MIN + 9] {
            let (mut ours, mut theirs) = (IntMap::default(), HashMap::new());
            for spread in [10, 5000, 100, 20_000, i64::MAX] {
                for _ in 0..6000 {
                    let (key, next) =
                        (centre.wrapping_add(rng.i64(-spread..spread)), rng.u32(..99));
                    assert_eq!(
                        ours.get_or_insert(key, || next),
                        *theirs.entry(key).or_insert(next)
                    );
                }
                ours.add_filter();
                for key in (-30_000..30_000).map(|offset| centre.wrapping_add(offset)) {
                    assert_eq!(ours.get(key), theirs.get(&key).copied().unwrap_or(NO_KEY));
                }
            }
            assert!(theirs.iter().all(|(&key, &number)| ours.get(key) == number));
        }
    }
}
