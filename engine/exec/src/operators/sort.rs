//! Sorting: each thread sorts some rows by a key of bytes, and a merge does the rest.

use rhaisin_store::{Run, Scratch};
use rhaisin_value::{Batch, Column, Result, Value, encode_collated};

use super::exchange::load;
use crate::{Needs, Order};

/// How much one thread sorts at a time, keys included.
const SORTED_BYTES: usize = 8 << 20;

/// What a short key takes while it is sorted.
const KEY_BYTES: usize = 96;

impl Order {
    /// Runs that are keyed by this order. Equal rows stay as they came.
    pub fn sorted_runs(&self, scratch: &Scratch, rows: &Run, needs: &Needs) -> Result<Vec<Run>> {
        let bundles = super::exchange::bundles(rows, KEY_BYTES, SORTED_BYTES);
        scratch.context().run(&bundles, |positions| {
            let values =
                load(scratch.context(), rows, positions.clone(), needs.projection())?.values;
            let batch = Batch { keys: self.sort_keys(&values.fields(&self.columns)?), values };
            let mut blocks = Vec::new();
            scratch.keep_unmerged(&batch.take(&batch.keys.key_order()), &mut blocks)?;
            Ok(Run::new(blocks))
        })
    }

    /// Blobs that order as the rows of this order's columns do.
    pub(super) fn sort_keys(&self, columns: &[Column]) -> Column {
        let mut bytes = Vec::new();
        let key = |row| {
            bytes.clear();
            for (column, &reversed) in columns.iter().zip(&self.reversed) {
                let start = bytes.len();
                encode_collated(&column.get(row), &mut bytes);
                bytes[start..].iter_mut().filter(|_| reversed).for_each(|byte| *byte = !*byte);
            }
            Value::Blob(bytes[..].into())
        };
        Column::from_values((0..columns[0].len()).map(key).collect())
    }
}
