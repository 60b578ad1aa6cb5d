//! Comparing the rows of columns as keys, without making values of them.

use std::cmp::Ordering;

use super::Column;
use crate::{Value, compare_keys};

impl Column {
    #[inline]
    pub fn compare(&self, row: usize, other: &Column, other_row: usize) -> Ordering {
        match (self.text(row), other.text(other_row)) {
            (Some(ours), Some(theirs)) => ours.cmp(theirs),
            _ => compare_keys(&self.get(row), &other.get(other_row)),
        }
    }

    #[inline]
    pub fn compare_to(&self, row: usize, key: &Value) -> Ordering {
        match (self.text(row), key) {
            (Some(ours), Value::Str(theirs)) => ours.cmp(theirs),
            _ => compare_keys(&self.get(row), key),
        }
    }

    /// In a sorted column, how many rows are less than a key, or with `or_equal` not greater.
    pub fn rows_below(&self, key: &Value, or_equal: bool) -> usize {
        let is_below = |order: Ordering| order.is_lt() || or_equal && order.is_eq();
        if let (Some(keys), Value::Int(key)) = (self.as_ints(), key) {
            return keys.partition_point(|own| is_below(own.cmp(key)));
        }
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if is_below(self.compare_to(middle, key)) { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The row of a key in a sorted column, or else the row before which it would go.
    pub fn search(&self, key: &Value) -> Result<usize, usize> {
        let row = self.rows_below(key, false);
        if row < self.len() && self.compare_to(row, key).is_eq() { Ok(row) } else { Err(row) }
    }
}
