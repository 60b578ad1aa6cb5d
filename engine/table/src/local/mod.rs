//! The back end that runs operations on this machine's threads.

mod describe;
mod join;
mod map;
mod merge;
mod morsels;
mod partitions;
mod reduce;
mod shuffle;

pub(crate) use describe::{Columns, describe, summaries};
pub(crate) use join::{join, subtract};
pub use map::not_a_verdict;
pub(crate) use map::{filter, map_values, sample};
pub(crate) use merge::{FAN_IN, keep_last};
pub use merge::{Repeats, merge_runs, merge_values};
pub(crate) use morsels::morsel_rows;
pub(crate) use partitions::{Partitioned, in_key_order};
pub(crate) use reduce::{Folding, Totals, conclude};
use rhaisin_closure::{Closure, Subject};
use rhaisin_context::Context;
use rhaisin_value::{Projection, Result};
pub use shuffle::Sorter;
pub(crate) use shuffle::{Gives, Rekeying};

use crate::{Block, Contents, Operation, Run, Scratch};

pub(crate) fn apply(
    scratch: &Scratch,
    source: &Contents,
    operation: &Operation,
) -> Result<Vec<Block>> {
    let rows = &source.rows;
    let rekey = |gives, closure, reduce| {
        let runs =
            Rekeying::new(rows, gives, closure, reduce).runs(scratch, rows, closure, reduce)?;
        merge_runs(scratch, runs, reduce.map_or(Repeats::KeepLast, Repeats::Fold))
    };
    let by_partition = |closure| {
        let Contents { partitions, .. } = *source;
        Partitioned { scratch, partitions, closure }
            .among(0..partitions.count(), rows)
            .map(in_key_order)
    };
    match operation {
        Operation::MapValues(closure) => map_values(scratch, rows, closure),
        Operation::Filter(closure) => filter(scratch, rows, closure),
        Operation::Sample { fraction, seed } => sample(scratch, rows, *fraction, *seed),
        Operation::Join(other, closure) => join(scratch, rows, &other.contents()?.rows, closure),
        Operation::SubtractByKey(other) => subtract(scratch, rows, &other.contents()?.rows),
        Operation::Union(other, closure) => {
            let repeats = closure.as_ref().map_or(Repeats::KeepFirst, Repeats::Fold);
            merge_runs(scratch, vec![rows.clone(), other.contents()?.rows], repeats)
        }
        Operation::Repartition(_) => Ok(rows.blocks().to_vec()),
        Operation::Map(closure) => rekey(Gives::Pair, closure, None),
        Operation::FlatMap(closure) => rekey(Gives::Pairs, closure, None),
        Operation::MapReduce { map, reduce } => rekey(Gives::Pairs, map, Some(reduce)),
        Operation::MapPartitions(closure) => by_partition(Some(closure)),
        Operation::Glom => by_partition(None),
    }
}

/// Reads values until they have had each field that the closure names, as a rule one block.
fn show_rows(context: &Context, run: &Run, closure: &Closure, argument: usize) -> Result<()> {
    let mut blocks = run.blocks().iter();
    while closure.lacks_fields(argument, Subject::Whole)
        && let Some(block) = blocks.next()
    {
        context.interrupt().check()?;
        closure.show_rows(argument, Subject::Whole, &block.load(Projection::VALUES)?.values);
    }
    Ok(())
}
