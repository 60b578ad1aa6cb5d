use rhaisin_table::{Block, Scratch, merge_values};
use rhaisin_value::{Batch, Column, Result, Value};

use crate::flow::Flow;
use crate::rows::keys;
use crate::series::load;
use crate::{Order, Series, cluster};

/// How much one thread sorts at a time, keys included.
const SORTED_BYTES: usize = 8 << 20;
/// What a short key takes while it is sorted.
const KEY_BYTES: usize = 96;

/// Each task sorts its rows by a key of bytes that ends with the row's position, and the tables'
/// merge does the rest.
pub(crate) fn sort(flow: Flow, order: &Order) -> Result<Series> {
    let scratch = flow.scratch();
    let rows = flow.requiring(&order.columns, "`sort`").collect()?;
    match scratch.cluster() {
        Some(cluster) => cluster::sort(&cluster, &rows, order),
        None => merge_values(scratch, sorted_runs(scratch, rows, 0, order)?).map(Series::new),
    }
}

/// `start` is the position of the first row.
pub(crate) fn sorted_runs(
    scratch: &Scratch,
    rows: Series,
    start: usize,
    order: &Order,
) -> Result<Vec<Vec<Block>>> {
    let tasks = (rows.bytes() + KEY_BYTES * rows.len()).div_ceil(SORTED_BYTES).max(1);
    scratch.context().run(&rows.bundles(rows.bytes() / tasks), |bundle| {
        let columns = bundle.iter().map(|&block| load(&rows.blocks()[block]));
        let (values, mut bytes) =
            (Column::concat(&columns.collect::<Result<Vec<_>>>()?), Vec::new());
        let encode = |(key, position): (Value, usize)| {
            bytes.clear();
            order.encode(&key, &mut bytes);
            bytes.extend(position.to_be_bytes());
            Value::Blob(bytes[..].into())
        };
        let keys = keys(&values, &order.columns)?
            .iter()
            .zip(start + rows.start_of(bundle[0])..)
            .map(encode)
            .collect();
        let (batch, mut blocks) = (Batch { keys, values }, Vec::new());
        scratch.keep_unmerged(&batch.take(&batch.keys.key_order()), &mut blocks)?;
        Ok(blocks)
    })
}
