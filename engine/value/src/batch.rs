//! Key-value rows by column: the unit that operators pass on and that a block stores.

use std::ops::Range;

use crate::{Column, ColumnBuilder, Result, Value, check_key};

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

    /// Rows that have no keys.
    pub fn keyless(values: Column) -> Self {
        Self { keys: Column::nulls(values.len()), values }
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

    /// As [`Self::take`], for the rows that a filter keeps of a table's batch. Its keys rise, so the
    /// two at the ends tell whether they are row numbers, which need not be read.
    pub fn filter(&self, rows: &[u32]) -> Self {
        let keys = match self.keys.as_ints() {
            Some(keys @ &[first, .., last])
                if last.abs_diff(first) == keys.len() as u64 - 1 && rows.len() < keys.len() =>
            {
                Column::from_ints(rows.iter().map(|&row| first + i64::from(row)).collect())
            }
            _ => self.keys.take(rows),
        };
        Self { keys, values: self.values.filter(rows) }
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

    /// See [`Column::compact`].
    pub fn compact(&self) -> Self {
        Self { keys: self.keys.compact(), values: self.values.compact() }
    }
}

const ROW_BYTES: usize = 2 * size_of::<Value>();

#[derive(Default)]
pub struct BatchBuilder {
    keys: ColumnBuilder,
    values: ColumnBuilder,
    rows: usize,
}

impl BatchBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        let [keys, values] = [rows; 2].map(ColumnBuilder::with_capacity);
        Self { keys, values, rows: 0 }
    }

    /// Adds a row from a script, or refuses it if a table cannot hold it.
    #[inline]
    pub fn push(&mut self, key: Value, value: Value) -> Result<()> {
        check_key(&key)?;
        self.values.push_checked(value)?;
        self.keys.push_checked(key)?;
        self.rows += 1;
        Ok(())
    }

    /// Adds rows that a table can hold.
    pub fn append(&mut self, batch: &Batch) {
        self.keys.append_checked(&batch.keys);
        self.values.append_checked(&batch.values);
        self.rows += batch.len();
    }

    /// A rough measure of the memory so far, cheap enough to ask after every row. It depends on the
    /// rows alone, and not on how they were added.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.rows * ROW_BYTES + self.keys.heap_bytes() + self.values.heap_bytes()
    }

    /// What [`Self::bytes`] would be after [`Self::append`].
    pub fn bytes_with(&self, batch: &Batch) -> usize {
        self.bytes() + batch.len() * ROW_BYTES + batch.keys.heap_bytes() + batch.values.heap_bytes()
    }

    /// The rows so far, leaving the builder empty.
    pub fn finish(&mut self) -> Batch {
        let Self { keys, values, .. } = std::mem::take(self);
        Batch { keys: keys.finish(), values: values.finish() }
    }
}
