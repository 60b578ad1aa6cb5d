//! Sorting: each thread sorts some rows by a key of bytes, and a merge does the rest.

use rhaisin_store::{Run, Scratch};
use rhaisin_value::{Batch, Order, Result};

use super::exchange::load;
use crate::Needs;

/// How much one thread sorts at a time, keys included.
const SORTED_BYTES: usize = 8 << 20;

/// What a short key takes while it is sorted.
const KEY_BYTES: usize = 96;

/// Runs that are keyed by an order. Equal rows stay as they came.
pub fn sorted_runs(
    scratch: &Scratch,
    rows: &Run,
    order: &Order,
    needs: &Needs,
) -> Result<Vec<Run>> {
    let bundles = super::exchange::bundles(rows, KEY_BYTES, SORTED_BYTES);
    scratch.context().run(&bundles, |positions| {
        let values = load(scratch.context(), rows, positions.clone(), needs.projection())?.values;
        let batch = Batch { keys: order.sort_keys(&values.fields(&order.columns)?), values };
        let mut blocks = Vec::new();
        scratch.keep_unmerged(&batch.take(&batch.keys.key_order()), &mut blocks)?;
        Ok(Run::new(blocks))
    })
}
