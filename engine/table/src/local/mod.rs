//! The back end that runs operations on this machine's threads.

mod describe;
mod join;
mod map;
mod merge;
mod morsels;
mod partitions;
mod reduce;
mod shuffle;

pub use describe::describe;
pub use map::not_a_verdict;
pub(crate) use merge::keep_last;
pub use merge::{Repeats, merge_values};
pub(crate) use reduce::reduce;
use rhaisin_value::Result;
use shuffle::Gives;
pub use shuffle::Sorter;

use crate::{Contents, Operation, Scratch};

pub(crate) fn apply(
    scratch: &Scratch,
    source: &Contents,
    operation: &Operation,
) -> Result<Contents> {
    let Contents { rows, mut partitions, mut numbered } = source.clone();
    let blocks = match operation {
        Operation::MapValues(closure) => map::map_values(scratch, &rows, closure)?,
        Operation::Filter(closure) => map::filter(scratch, &rows, closure)?,
        Operation::Sample { fraction, seed } => map::sample(scratch, &rows, *fraction, *seed)?,
        Operation::Join(other, closure) => {
            join::join(scratch, &rows, &other.contents()?.rows, closure)?
        }
        Operation::SubtractByKey(other) => join::subtract(scratch, &rows, &other.contents()?.rows)?,
        Operation::Union(other, closure) => {
            let other = other.contents()?;
            numbered &= other.numbered;
            let repeats = closure.as_ref().map_or(Repeats::KeepFirst, Repeats::Fold);
            merge::merge(scratch, vec![rows, other.rows], repeats)?
        }
        Operation::Repartition(count) => {
            partitions = *count;
            rows.blocks().to_vec()
        }
        Operation::Map(closure) => shuffle::map(scratch, &rows, closure, Gives::Pair, None)?,
        Operation::FlatMap(closure) => shuffle::map(scratch, &rows, closure, Gives::Pairs, None)?,
        Operation::MapReduce { map, reduce } => {
            shuffle::map(scratch, &rows, map, Gives::Pairs, Some(reduce))?
        }
        Operation::MapPartitions(closure) => partitions::map(scratch, source, Some(closure))?,
        Operation::Glom => partitions::map(scratch, source, None)?,
    };
    numbered &= !matches!(
        operation,
        Operation::Map(_) | Operation::FlatMap(_) | Operation::MapReduce { .. }
    );
    Ok(Contents { rows: scratch.settle(blocks)?, partitions, numbered })
}
