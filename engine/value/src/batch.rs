use std::cmp::Ordering;
use std::ops::Range;

use crate::{Column, ColumnBuilder, Result, Value, check_key, compare_keys};

/// The most rows in a block. A column of numbers then stays in the processor's nearest caches.
pub const BLOCK_ROWS: usize = 4096;
/// The size at which a block of large values ends early.
pub const BLOCK_BYTES: usize = 1 << 20;

/// Key-value rows, held as two columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub keys: Column,
    pub values: Column,
}

impl Batch {
    /// Values keyed by consecutive integers from `first`.
    pub fn numbered(first: usize, values: Column) -> Self {
        let keys = (first..first + values.len()).map(|key| key as i64).collect();
        Self { keys: Column::from_ints(keys), values }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.keys.bytes() + self.values.bytes()
    }

    pub fn row(&self, row: usize) -> (Value, Value) {
        (self.keys.get(row), self.values.get(row))
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self { keys: self.keys.slice(rows.clone()), values: self.values.slice(rows) }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        Self { keys: self.keys.take(rows), values: self.values.take(rows) }
    }

    pub fn concat(batches: &[Batch]) -> Self {
        match batches {
            [only] => only.clone(),
            _ => Self {
                keys: Column::concat(batches.iter().map(|batch| &batch.keys)),
                values: Column::concat(batches.iter().map(|batch| &batch.values)),
            },
        }
    }

    /// Compares one of these keys with one of `other`'s.
    #[inline]
    pub fn compare(&self, row: usize, other: &Batch, other_row: usize) -> Ordering {
        if let (Some(ours), Some(theirs)) = (self.keys.as_ints(), other.keys.as_ints()) {
            return ours[row].cmp(&theirs[other_row]);
        }
        compare_keys(&self.keys.get(row), &other.keys.get(other_row))
    }

    /// The row numbers in key order. Rows with equal keys keep their order.
    pub fn key_order(&self) -> Vec<u32> {
        if let Some(keys) = self.keys.as_ints() {
            let mut rows: Vec<_> = keys.iter().copied().zip(0..).collect();
            rows.sort_by_key(|&(key, _)| key);
            return rows.into_iter().map(|(_, row)| row).collect();
        }
        if let Some(order) = self.keys.as_values().and_then(order_of_bytes) {
            return order;
        }
        let mut rows: Vec<_> = self.keys.iter().zip(0..).collect();
        rows.sort_by(|a, b| compare_keys(&a.0, &b.0));
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

/// The order of keys that are all strings or all blobs. Their first bytes, as a number, settle most
/// comparisons without following a pointer.
fn order_of_bytes(keys: &[Value]) -> Option<Vec<u32>> {
    let mut rows = Vec::with_capacity(keys.len());
    for (key, row) in keys.iter().zip(0..) {
        let bytes = match (key, &keys[0]) {
            (Value::Str(text), Value::Str(_)) => text.as_bytes(),
            (Value::Blob(bytes), Value::Blob(_)) => bytes,
            _ => return None,
        };
        let (mut start, length) = ([0; 16], bytes.len().min(16));
        start[..length].copy_from_slice(&bytes[..length]);
        rows.push((u128::from_be_bytes(start), bytes, row));
    }
    rows.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.cmp(b.1)));
    Some(rows.into_iter().map(|(.., row)| row).collect())
}

#[derive(Default)]
pub struct BatchBuilder {
    keys: ColumnBuilder,
    values: ColumnBuilder,
    rows: usize,
}

impl BatchBuilder {
    /// Adds a row from a script, or refuses it if a table cannot hold it.
    #[inline]
    pub fn push(&mut self, key: Value, value: Value) -> Result<()> {
        check_key(&key)?;
        self.values.push_checked(value)?;
        self.keys.push(key);
        self.rows += 1;
        Ok(())
    }

    /// A rough measure of the memory so far, cheap enough to ask after every row.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.rows * 2 * size_of::<Value>() + self.values.heap_bytes()
    }

    /// The rows so far, leaving the builder empty.
    pub fn finish(&mut self) -> Batch {
        let Self { keys, values, .. } = std::mem::take(self);
        Batch { keys: keys.finish(), values: values.finish() }
    }
}
