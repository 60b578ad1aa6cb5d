//! Which partition a key belongs to.

use std::ops::Range;

use rhaisin_value::{Column, Error, Result, Value, key_hash, thousands};
use serde::{Deserialize, Serialize};

/// How many partitions a table has, and so which one each key belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partitions(usize);

const MAX_PARTITIONS: usize = 10_000;

impl Partitions {
    pub const ONE: Self = Self(1);

    pub fn new(count: i64) -> Result<Self> {
        match usize::try_from(count) {
            Ok(count @ 1..=MAX_PARTITIONS) => Ok(Self(count)),
            _ => Err(Error::new(format!(
                "a table has from 1 to {} partitions, not {count}",
                thousands(MAX_PARTITIONS)
            ))),
        }
    }

    pub fn count(self) -> usize {
        self.0
    }

    /// The rows of each partition, among some of the keys.
    pub fn split(self, keys: &Column, rows: Range<usize>) -> Vec<Vec<u32>> {
        let mut parts = vec![Vec::new(); self.0];
        match keys.as_ints() {
            Some(keys) => rows.for_each(|row| parts[self.of(&keys[row].into())].push(row as u32)),
            None => rows.for_each(|row| parts[self.of(&keys.get(row))].push(row as u32)),
        }
        parts
    }

    #[inline]
    pub fn of(self, key: &Value) -> usize {
        let integers = i64::MIN as f64..-(i64::MIN as f64);
        match *key {
            _ if self.0 == 1 => 0,
            Value::Int(n) => n.rem_euclid(self.0 as i64) as usize,
            Value::Float(x) if x.fract() == 0.0 && integers.contains(&x) => {
                self.of(&Value::Int(x as i64))
            }
            _ => (key_hash(key, 0) % self.0 as u64) as usize,
        }
    }
}
