//! Numbering keys by their first appearance, which is most of the work of grouping.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use crate::{Column, Key, Value};

#[derive(Default)]
pub struct Numbering {
    keys: Vec<Value>,
    small: HashMap<Small, u32>,
    others: HashMap<Key, u32>,
}

impl Numbering {
    pub fn with_capacity(capacity: usize) -> Self {
        let small = HashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { keys: Vec::with_capacity(capacity), small, others: HashMap::default() }
    }

    /// The keys, each at its number.
    pub fn keys(&self) -> &[Value] {
        &self.keys
    }

    /// The key's number, which is the next one if the key is new.
    #[inline(always)]
    pub fn number(&mut self, key: &Value) -> u32 {
        let next = self.keys.len() as u32;
        let number = match Small::of(key) {
            Some(small) => *self.small.entry(small).or_insert(next),
            None => *self.others.entry(Key(key.clone())).or_insert(next),
        };
        if number == next {
            self.keys.push(key.clone());
        }
        number
    }

    pub fn number_all(&mut self, keys: &Column, numbers: &mut Vec<u32>) {
        match keys.as_values() {
            Some(keys) => numbers.extend(keys.iter().map(|key| self.number(key))),
            None => numbers.extend(keys.iter().map(|key| self.number(&key))),
        }
    }

    #[inline]
    pub fn find(&self, key: &Value) -> Option<u32> {
        match Small::of(key) {
            Some(small) => self.small.get(&small).copied(),
            None => self.others.get(&Key(key.clone())).copied(),
        }
    }
}

/// A whole number or a short string in two words, which are equal only if the keys are. Comparing
/// them takes no call and follows no pointer.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Small(u64, u64);

impl PartialEq for Small {
    /// With no branch to mispredict.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.0 ^ other.0) | (self.1 ^ other.1) == 0
    }
}

impl Hash for Small {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0, self.1).hash(state);
    }
}

impl Small {
    #[inline]
    fn of(key: &Value) -> Option<Self> {
        let integers = i64::MIN as f64..-(i64::MIN as f64);
        match *key {
            Value::Int(n) => Some(Self(n as u64, u64::MAX)),
            Value::Str(ref text) => Self::of_text(text),
            Value::Float(x) if x.fract() == 0.0 && integers.contains(&x) => {
                Some(Self(x as i64 as u64, u64::MAX))
            }
            Value::Char(c) => Self::of_text(c.encode_utf8(&mut [0; 4])),
            _ => None,
        }
    }

    /// The reads from both ends overlap, and the length is in the last byte.
    #[inline]
    pub fn of_text(text: &str) -> Option<Self> {
        let (bytes, length) = (text.as_bytes(), text.len());
        let (first, last) = match length {
            0 => (0, 0),
            1..4 => {
                (u64::from(bytes[0]) << 8 | u64::from(bytes[length / 2]), bytes[length - 1].into())
            }
            4..8 => (
                u32::from_le_bytes(*bytes.first_chunk()?).into(),
                u32::from_le_bytes(*bytes.last_chunk()?).into(),
            ),
            8..16 => (
                u64::from_le_bytes(*bytes.first_chunk()?),
                u64::from_le_bytes(*bytes.last_chunk()?) >> 8,
            ),
            _ => return None,
        };
        Some(Self(first, last | (length as u64) << 56))
    }
}
