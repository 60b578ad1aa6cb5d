//! A map from integers to numbers, which is a plain array while the integers lie close together.
//! If they are known beforehand and not too far apart, it is a bitmap with ranks.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::NO_KEY;
use crate::with_simd;

#[derive(Default)]
pub struct IntMap {
    /// The number of each key from `first` on, or [`NO_KEY`]. It is empty while `sparse` is in use.
    dense: Vec<u32>,
    first: i64,
    /// A key is in two halves, which saves a quarter of the room.
    sparse: HashTable<([u32; 2], u32)>,
    hasher: RandomState,
    /// Whether each integer from `first` on is among the keys that were announced.
    bits: Vec<u64>,
    /// How many bits are set before each word of those.
    ranks: Vec<u32>,
    /// The number of each announced key, by its rank.
    ranked: Vec<u32>,
    /// Whether each announced key has its place already, in `dense` or in `ranked`.
    is_laid_out: bool,
    len: usize,
    /// The least and the greatest key.
    bounds: Option<(i64, i64)>,
    expected: usize,
}

/// An array with more slots than this for each key would take more room than a hash table.
const MAX_SLOTS_PER_KEY: u64 = 8;
const FREE_SLOTS: u64 = 256;
const MAX_BITS_PER_KEY: u64 = 256;

/// An array of so many slots stays in the cache, and so does a bitmap of 32 times as many.
const CACHED_SLOTS: u64 = 1 << 15;

impl IntMap {
    /// Allows for about so many keys, so that an array that they will fill is used from the start.
    pub fn expect(&mut self, keys: usize) {
        self.expected = keys;
    }

    /// Tells an empty map all the keys that it will get.
    pub(super) fn announce(&mut self, keys: &[i64]) {
        let widen = |(least, most): (i64, i64), &key: &i64| (least.min(key), most.max(key));
        let (least, most) = with_simd(|| keys.iter().fold((i64::MAX, i64::MIN), widen));
        let (span, count) = (most.abs_diff(least), keys.len() as u64);
        if span < (2 * count).max(CACHED_SLOTS.min(MAX_BITS_PER_KEY * count)) {
            (self.first, self.dense) = (least, vec![NO_KEY; span as usize + 1]);
        } else if span < MAX_BITS_PER_KEY * count + 32 * CACHED_SLOTS {
            (self.first, self.bits) = (least, vec![0; span as usize / 64 + 1]);
            keys.iter()
                .map(|key| key.abs_diff(least))
                .for_each(|bit| self.bits[bit as usize / 64] |= 1 << (bit % 64));
            let mut total = 0;
            self.ranks.extend(self.bits.iter().map(|word| {
                total += word.count_ones();
                total - word.count_ones()
            }));
            self.ranked = vec![NO_KEY; total as usize];
        } else {
            return self.expect(keys.len());
        }
        self.is_laid_out = true;
    }

    #[inline(always)]
    pub fn get(&self, key: i64) -> u32 {
        let slot = key.wrapping_sub(self.first) as usize;
        match self.dense.get(slot) {
            Some(&number) => number,
            None if self.is_announced(slot) => self.ranked[self.rank(slot)],
            None => self.get_sparse(key),
        }
    }

    /// Appends the number of each key.
    pub(super) fn get_all(&self, keys: &[i64], numbers: &mut Vec<u32>) {
        let slot = |key: i64| key.wrapping_sub(self.first) as usize;
        if !self.sparse.is_empty() {
            return numbers.extend(keys.iter().map(|&key| self.get(key)));
        } else if self.bits.is_empty() {
            return numbers.extend(
                keys.iter().map(|&key| self.dense.get(slot(key)).copied().unwrap_or(NO_KEY)),
            );
        }
        let (start, mut rows, mut count) = (numbers.len(), vec![0; keys.len()], 0);
        numbers.resize(start + keys.len(), NO_KEY);
        with_simd(
            #[inline(always)]
            || {
                // Each row is written, and kept only if its key is there. That needs no branch.
                for (&key, row) in keys.iter().zip(0_u32..) {
                    rows[count] = row;
                    count += usize::from(self.is_announced(slot(key)));
                }
                for row in rows[..count].iter().map(|&row| row as usize) {
                    numbers[start + row] = self.ranked[self.rank(slot(keys[row]))];
                }
            },
        );
    }

    #[inline(always)]
    fn is_announced(&self, slot: usize) -> bool {
        self.bits.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    #[inline(always)]
    fn rank(&self, slot: usize) -> usize {
        (self.ranks[slot / 64] + (self.bits[slot / 64] & ((1 << (slot % 64)) - 1)).count_ones())
            as usize
    }

    /// As [`Self::get_or_insert`], for a key that was announced.
    #[inline(always)]
    pub(super) fn number_announced(&mut self, key: i64, new: impl FnOnce() -> u32) -> u32 {
        let slot = key.wrapping_sub(self.first) as usize;
        let number = match (self.is_laid_out, self.bits.is_empty()) {
            (false, _) => return self.get_or_insert(key, new),
            (true, false) => {
                let rank = self.rank(slot);
                &mut self.ranked[rank]
            }
            (true, true) => &mut self.dense[slot],
        };
        if *number == NO_KEY {
            *number = new();
        }
        *number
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
    fn announced_keys_are_found_in_each_form() {
        let mut rng = fastrand::Rng::with_seed(1);
        for spread in [50, 100_000, i64::MAX] {
            let keys = Vec::from_iter((0..300).map(|_| rng.i64(-spread..spread)));
            let (mut ours, mut theirs, mut found) = (IntMap::default(), HashMap::new(), Vec::new());
            ours.announce(&keys);
            for (&key, next) in keys.iter().zip(0..) {
                assert_eq!(ours.number_announced(key, || next), *theirs.entry(key).or_insert(next));
            }
            let sought =
                Vec::from_iter(keys.iter().flat_map(|&key| [key, key + 1, !key, i64::MIN]));
            ours.get_all(&sought, &mut found);
            for (key, number) in sought.into_iter().zip(found) {
                assert_eq!(
                    [number, ours.get(key)],
                    [theirs.get(&key).copied().unwrap_or(NO_KEY); 2]
                );
            }
        }
    }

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
                for key in (-30_000..30_000).map(|offset| centre.wrapping_add(offset)) {
                    assert_eq!(ours.get(key), theirs.get(&key).copied().unwrap_or(NO_KEY));
                }
            }
            assert!(theirs.iter().all(|(&key, &number)| ours.get(key) == number));
        }
    }
}
