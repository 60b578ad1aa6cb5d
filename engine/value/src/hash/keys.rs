//! Going through a column of keys so that equal keys take the same form, however they are held.

use std::hash::BuildHasher;

use arrow_array::{Array, StringViewArray};
use foldhash::quality::FixedState;

use super::{IntMap, NO_KEY};
use crate::column::short_view;
use crate::{Column, Data, Key, Value};

/// Gives a number for a key in each of the forms that keys take.
pub(super) trait KeyMap {
    /// Also gets the floats that are whole.
    fn int(&mut self, key: i64) -> u32;
    /// Gets the view of a text that fits in one.
    fn short(&mut self, view: u128) -> u32;
    fn long(&mut self, text: &str) -> u32;
    fn other(&mut self, key: &Value) -> u32;

    #[inline]
    fn text(&mut self, text: &str) -> u32 {
        match short_view(text) {
            Some(view) => self.short(view),
            None => self.long(text),
        }
    }

    #[inline]
    fn value(&mut self, key: &Value) -> u32 {
        let integers = i64::MIN as f64..-(i64::MIN as f64);
        match *key {
            Value::Int(n) => self.int(n),
            Value::Str(ref text) => self.text(text),
            Value::Float(x) if x.fract() == 0.0 && integers.contains(&x) => self.int(x as i64),
            Value::Char(c) => self.text(c.encode_utf8(&mut [0; 4])),
            _ => self.other(key),
        }
    }

    #[inline(always)]
    fn view(&mut self, texts: &StringViewArray, row: usize) -> u32 {
        let view = texts.views()[row];
        if view as u32 <= 12 { self.short(view) } else { self.long(texts.value(row)) }
    }

    /// Appends the number of each row. `by_tick` remembers those of times, whose texts are slow to
    /// write, and must only see one type of them.
    fn column(&mut self, keys: &Column, by_tick: &mut IntMap, out: &mut Vec<u32>) {
        match keys.data() {
            Data::Ints(ints) => self.each(
                keys,
                ints.values(),
                out,
                #[inline(always)]
                |map, _, n| map.int(n),
            ),
            Data::Texts(texts) => {
                // A join repeats a row's view for each of its partners.
                let mut last = (0, NO_KEY);
                self.each(keys, texts.views(), out, |map, row, view| match view as u32 {
                    ..=12 => map.short(view),
                    _ if view == last.0 => last.1,
                    _ => {
                        last = (view, map.long(texts.value(row)));
                        last.1
                    }
                });
            }
            Data::Dictionary { codes, entries } if entries.len() > 8 * codes.len() => {
                self.each(keys, codes.values(), out, |map, _, c| map.view(entries, c as usize));
            }
            Data::Dictionary { codes, entries } => {
                let known = &mut vec![NO_KEY; entries.len()][..];
                self.each(keys, codes.values(), out, |map, _, code| {
                    let known = &mut known[code as usize];
                    if *known == NO_KEY {
                        *known = map.view(entries, code as usize);
                    }
                    *known
                });
            }
            Data::Times(ticks, time) => self.each(keys, ticks.values(), out, |map, _, tick| {
                by_tick.get_or_insert(tick, || map.text(&time.text(tick)))
            }),
            Data::Mixed(mixed) => out.extend(mixed.values.iter().map(|key| self.value(key))),
            _ => out.extend(keys.iter().map(|key| self.value(&key))),
        }
    }

    #[inline(always)]
    fn each<T: Copy>(
        &mut self,
        keys: &Column,
        slots: &[T],
        out: &mut Vec<u32>,
        mut number: impl FnMut(&mut Self, usize, T) -> u32,
    ) {
        let slots = slots.iter().copied().enumerate();
        match keys.validity() {
            None => out.extend(slots.map(|(row, slot)| number(self, row, slot))),
            Some(valid) => out.extend(slots.map(|(row, slot)| match valid.is_valid(row) {
                true => number(self, row, slot),
                false => self.other(&Value::Unit),
            })),
        }
    }
}

struct Hashes(FixedState);

impl KeyMap for Hashes {
    #[inline]
    fn int(&mut self, key: i64) -> u32 {
        self.0.hash_one(key) as u32
    }

    #[inline]
    fn short(&mut self, view: u128) -> u32 {
        self.0.hash_one(view) as u32
    }

    fn long(&mut self, text: &str) -> u32 {
        self.0.hash_one(text) as u32
    }

    fn other(&mut self, key: &Value) -> u32 {
        self.0.hash_one(Key(key.clone())) as u32
    }
}

/// A hash of each row of some columns, which is the same for equal keys in any process of this build.
pub fn hash_rows(keys: &[Column], rows: usize, seed: u64) -> Vec<u32> {
    let (mut all, mut own) = (vec![0_u32; rows], Vec::with_capacity(rows));
    for (column, number) in keys.iter().zip(0..) {
        own.clear();
        let mut hashes = Hashes(FixedState::with_seed(seed.wrapping_mul(1 << 16) ^ number));
        hashes.column(column, &mut IntMap::default(), &mut own);
        all.iter_mut().zip(&own).for_each(|(all, own)| *all = all.wrapping_add(*own));
    }
    all
}
