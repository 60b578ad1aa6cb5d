//! The operations that see a whole partition at once.

use rhaisin_closure::Closure;
use rhaisin_value::{Array, Batch, BatchBuilder, Result, Value, Wanted};

use super::merge::keep_last;
use super::morsels::by_count;
use crate::rows::{Block, Cursor};
use crate::{BLOCK_ROWS, Contents, Scratch};

/// Makes one row of each partition that has any: its last key, and its pairs or what the closure
/// makes of them.
pub(super) fn map(
    scratch: &Scratch,
    source: &Contents,
    closure: Option<&Closure>,
) -> Result<Vec<Block>> {
    let partitions: Vec<_> = split(scratch, source)?.into_iter().enumerate().collect();
    let together = if closure.is_some_and(Closure::prints) { partitions.len() } else { 1 };
    let tasks: Vec<_> = partitions.chunks(together).collect();
    let new_runner = || closure.map(Closure::runner);
    let rows = scratch.context.run_with(&tasks, new_runner, |runner, task| {
        let mut rows = BatchBuilder::default();
        for (number, blocks) in *task {
            let Some(last) = blocks.last() else { continue };
            let pairs = pairs_of(scratch, blocks)?;
            let value = match runner {
                Some(runner) => runner.call(|[argument]| *argument = pairs.clone()),
                None => Ok(pairs),
            };
            let pushed = value.and_then(|value| rows.push(last.last_key().clone(), value));
            pushed.map_err(|error| error.on_row(format_args!("partition {number}")))?;
        }
        Ok(rows.finish())
    })?;
    let mut blocks = Vec::new();
    scratch.keep(&keep_last(&Batch::concat(&rows)), &mut blocks)?;
    Ok(blocks)
}

/// The blocks of each partition.
fn split(scratch: &Scratch, source: &Contents) -> Result<Vec<Vec<Block>>> {
    let (run, partitions) = (&source.rows, source.partitions);
    if partitions.count() == 1 {
        return Ok(vec![run.blocks().to_vec()]);
    }
    let tasks = scratch.context.run(&by_count(run, BLOCK_ROWS), |morsel| {
        let mut parts = Vec::new();
        Cursor::new(run, Wanted::ALL).visit(morsel.clone(), |piece| {
            let partition_of = |&row: &u32| partitions.of(&piece.batch.keys.get(row as usize));
            let mut rows: Vec<u32> = piece.rows.map(|row| row as u32).collect();
            rows.sort_by_cached_key(partition_of);
            for rows in rows.chunk_by(|a, b| partition_of(a) == partition_of(b)) {
                parts.push((partition_of(&rows[0]), scratch.block(piece.batch.take(rows))?));
            }
            Ok(())
        })?;
        Ok(parts)
    })?;
    let mut split = vec![Vec::new(); partitions.count()];
    tasks.into_iter().flatten().for_each(|(partition, block)| split[partition].push(block));
    Ok(split)
}

fn pairs_of(scratch: &Scratch, blocks: &[Block]) -> Result<Value> {
    let mut pairs = Array::with_capacity(blocks.iter().map(Block::rows).sum());
    for block in blocks {
        scratch.context.interrupt().check()?;
        let batch = block.load(Wanted::ALL)?;
        pairs.extend(batch.keys.iter().zip(batch.values.iter()).map(|(k, v)| Value::pair(k, v)));
    }
    Ok(pairs.into())
}
