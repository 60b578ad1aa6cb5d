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
use rhaisin_closure::{Closure, Subject};
use rhaisin_context::Context;
use rhaisin_value::{Result, Wanted};
use shuffle::Gives;
pub use shuffle::Sorter;

use crate::{Contents, Operation, Run, Scratch};

pub(crate) fn apply(
    scratch: &Scratch,
    source: &Contents,
    operation: &Operation,
) -> Result<Contents> {
    let Contents { rows, mut partitions, mut numbered } = source.clone();
    match operation {
        Operation::MapValues(f) => show_rows(&scratch.context, &rows, f, 0)?,
        Operation::Filter(f)
        | Operation::Map(f)
        | Operation::FlatMap(f)
        | Operation::MapReduce { map: f, .. } => {
            show_rows(&scratch.context, &rows, f, 1)?;
        }
        Operation::Join(other, f) => {
            show_rows(&scratch.context, &rows, f, 0)?;
            show_rows(&scratch.context, &other.contents()?.rows, f, 1)?;
        }
        _ => {}
    }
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

/// Reads values until they have had each field that the closure names, as a rule one block.
fn show_rows(context: &Context, run: &Run, closure: &Closure, argument: usize) -> Result<()> {
    let mut blocks = run.blocks().iter();
    while closure.lacks_fields(argument, Subject::Whole)
        && let Some(block) = blocks.next()
    {
        context.interrupt().check()?;
        closure.show_rows(argument, Subject::Whole, &block.load(Wanted::VALUES)?.values);
    }
    Ok(())
}
