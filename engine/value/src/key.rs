//! Values as keys: one total order, and an equality and hashes that agree with it.
//!
//! The order is unit < bool < number < string < blob < array < record. Numbers order by value, so
//! `1` and `1.0` are one key, and NaN is the greatest. A character is a string of one character.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::size::Size;
use crate::{Abbreviated, Error, Result, Value, codec, thousands};

pub(crate) const MAX_KEY_BYTES: usize = 512;

/// Refuses a key that a table cannot hold.
#[inline]
pub fn check_key(key: &Value) -> Result<()> {
    let mut size = Size::default();
    size.add(key, 0)?;
    if size.content >= MAX_KEY_BYTES {
        return Err(too_large(key, size.content));
    }
    Ok(())
}

#[cold]
fn too_large(key: &Value, bytes: usize) -> Error {
    let (key, bytes) = (Abbreviated(key, 24), thousands(bytes));
    Error::new(format!("the key {key} is too large: it takes {bytes} bytes")).with_help(format!(
        "a key must be under {MAX_KEY_BYTES} bytes; keep long data in the value"
    ))
}

#[inline]
pub fn compare_keys(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Str(a), Value::Str(b)) => a.cmp(b),
        (Value::Float(a), Value::Float(b)) if let Some(order) = a.partial_cmp(b) => order,
        _ => compare_rare_keys(a, b),
    }
}

fn compare_rare_keys(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Int(a), Value::Float(b)) => int_rank(*a).cmp(&float_rank(*b)),
        (Value::Float(a), Value::Int(b)) => float_rank(*a).cmp(&int_rank(*b)),
        (Value::Float(a), Value::Float(b)) => float_rank(*a).cmp(&float_rank(*b)),
        (Value::Char(a), Value::Char(b)) => a.cmp(b),
        (Value::Char(a), Value::Str(b)) => (*a.encode_utf8(&mut [0; 4])).cmp(b),
        (Value::Str(a), Value::Char(b)) => a.as_str().cmp(b.encode_utf8(&mut [0; 4])),
        (Value::Blob(a), Value::Blob(b)) => a.cmp(b),
        (Value::Array(a), Value::Array(b)) => {
            first_difference(a.iter().zip(b).map(|(a, b)| compare_keys(a, b)))
                .then(a.len().cmp(&b.len()))
        }
        (Value::Record(a), Value::Record(b)) => {
            let fields = a.sorted().into_iter().zip(b.sorted());
            first_difference(fields.map(|(a, b)| a.0.cmp(b.0).then_with(|| compare_keys(a.1, b.1))))
                .then(a.len().cmp(&b.len()))
        }
        _ => type_rank(a).cmp(&type_rank(b)),
    }
}

fn first_difference(mut orderings: impl Iterator<Item = Ordering>) -> Ordering {
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}

/// Also the tag of the stored encoding, where 0 ends an array or a record.
pub(crate) fn type_rank(value: &Value) -> u8 {
    match value {
        Value::Unit => 1,
        Value::Bool(_) => 2,
        Value::Int(_) | Value::Float(_) => 3,
        Value::Char(_) | Value::Str(_) => 4,
        Value::Blob(_) => 5,
        Value::Array(_) => 6,
        Value::Record(_) => 7,
        Value::Opaque(_) => 8,
    }
}

/// A number's place among all numbers: its nearest float, then what rounding to it lost.
pub(crate) type NumberRank = (u64, i16);

pub(crate) fn int_rank(n: i64) -> NumberRank {
    let nearest = n as f64;
    (float_rank(nearest).0, (i128::from(n) - nearest as i128) as i16)
}

pub(crate) fn float_rank(x: f64) -> NumberRank {
    if x.is_nan() {
        return (u64::MAX, 0);
    }
    // Adding zero turns -0.0 into 0.0.
    let bits = (x + 0.0).to_bits();
    (if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }, 0)
}

/// A hash that is the same on every platform and in every release.
pub fn key_hash(key: &Value, seed: u64) -> u64 {
    let mut bytes = Vec::with_capacity(32);
    codec::encode_key(key, &mut bytes);
    xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, seed)
}

/// A value that compares and hashes as a key.
#[derive(Clone, Debug)]
pub struct Key(pub Value);

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        compare_keys(&self.0, &other.0).is_eq()
    }
}

impl Eq for Key {}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash_key(&self.0, state);
    }
}

fn hash_key<H: Hasher>(key: &Value, state: &mut H) {
    match key {
        Value::Unit | Value::Opaque(_) => state.write_u8(0),
        Value::Bool(b) => b.hash(state),
        Value::Int(n) => state.write_i64(*n),
        Value::Float(x) if x.fract() == 0.0 => state.write_i64(*x as i64),
        Value::Float(x) => state.write_u64(float_rank(*x).0),
        Value::Char(c) => state.write(c.encode_utf8(&mut [0; 4]).as_bytes()),
        Value::Str(text) => state.write(text.as_bytes()),
        Value::Blob(bytes) => state.write(bytes),
        Value::Array(items) => items.iter().for_each(|item| hash_key(item, state)),
        Value::Record(record) => record.sorted().iter().for_each(|field| hash_key(field.1, state)),
    }
}
