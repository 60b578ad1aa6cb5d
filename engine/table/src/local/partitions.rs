//! The operations that see a whole partition at once.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_closure::{Closure, Runner, Streamed};
use rhaisin_value::{
    Array, Batch, BatchBuilder, Error, Projection, Result, Value, check_value, compare_keys,
};

use super::morsels::{by_count, morsel_rows};
use crate::rows::{Block, Cursor};
use crate::{BLOCK_ROWS, Partitions, Run, Scratch};

/// The most parts that rows are split into at once. More would make very many small blocks.
const FAN_OUT: usize = 128;

/// How much one thread splits at a time.
const SPLIT_BYTES: usize = 8 << 20;

/// What a row takes as a pair, beside its content.
const PAIR_BYTES: usize = 96;

/// Makes one row of each partition that has any: its last key, and its pairs or what the closure
/// makes of them.
pub(crate) struct Partitioned<'a> {
    pub(crate) scratch: &'a Scratch,
    pub(crate) partitions: Partitions,
    pub(crate) closure: Option<&'a Closure<'a>>,
}

/// For blocks of one row each.
pub(crate) fn in_key_order(mut rows: Vec<Block>) -> Vec<Block> {
    rows.sort_by(|a, b| compare_keys(a.last_key(), b.last_key()));
    rows
}

impl Partitioned<'_> {
    /// Gives a block of one row for each of the partitions that `run` holds.
    pub(crate) fn among(&self, numbers: Range<usize>, run: &Run) -> Result<Vec<Block>> {
        let step = numbers.len().div_ceil(FAN_OUT);
        let parts = numbers.clone().step_by(step).zip(self.split(run, numbers.clone(), step)?);
        let parts = parts.filter(|(_, part)| !part.is_empty());
        if step > 1 {
            let each = parts.map(|(first, part)| self.among(first..first + step, &part));
            return Ok(each.collect::<Result<Vec<_>>>()?.concat());
        }
        let (context, parts) = (&self.scratch.context, parts.collect::<Vec<_>>());
        let new_runner = || self.closure.map(Closure::runner);
        context.serial_if(self.closure.is_some_and(Closure::prints), || {
            context.run_with(&parts, new_runner, |runner, (number, part)| {
                let row = self.row_of(runner.as_mut(), part);
                self.scratch.block(row.map_err(|e| e.on_row(format_args!("partition {number}")))?)
            })
        })
    }

    /// The rows of each `step` neighbouring partitions.
    pub(crate) fn split(&self, run: &Run, numbers: Range<usize>, step: usize) -> Result<Vec<Run>> {
        if numbers.len() == 1 {
            return Ok(vec![run.clone()]);
        }
        let tasks =
            self.scratch.context.run(&by_count(run, morsel_rows(run, BLOCK_ROWS)), |morsel| {
                let (mut parts, mut pending, mut bytes) = (Vec::new(), Vec::new(), 0);
                let mut flush = |pending: Vec<Batch>| {
                    let batch = Batch::concat(&pending);
                    let part_of = |key| (self.partitions.of(&key) - numbers.start) / step;
                    let mut rows = vec![Vec::new(); numbers.len().div_ceil(step)];
                    batch.keys.iter().zip(0..).for_each(|(key, row)| rows[part_of(key)].push(row));
                    parts.resize(rows.len(), Vec::new());
                    let mut each = rows.iter().zip(&mut parts);
                    each.try_for_each(|(rows, part)| self.scratch.keep(&batch.take(rows), part))
                };
                Cursor::new(run, Projection::ALL).visit(morsel.clone(), |piece| {
                    self.scratch.context.interrupt().check()?;
                    if bytes > SPLIT_BYTES {
                        flush(std::mem::take(&mut pending)).map(|()| bytes = 0)?;
                    }
                    bytes += piece.batch.bytes();
                    pending.push(piece.batch.slice(piece.rows));
                    Ok(())
                })?;
                flush(pending).map(|()| parts)
            })?;
        let part = |index: usize| tasks.iter().flat_map(|parts| parts[index].clone()).collect();
        Ok((0..numbers.len().div_ceil(step)).map(|index| Run::new(part(index))).collect())
    }

    fn row_of(&self, runner: Option<&mut Runner>, part: &Run) -> Result<Batch> {
        let context = &self.scratch.context;
        let share = context.memory_bytes() / (4 * context.threads());
        let is_large = part.bytes() + part.len() * PAIR_BYTES > share;
        let value = match runner {
            Some(runner) if is_large && self.closure.is_some_and(Closure::only_scans_array) => {
                self.call_streaming(runner, part)?
            }
            Some(runner) => {
                let pairs = self.pairs_of(part)?;
                runner.call(|[argument]| *argument = pairs.clone())?
            }
            None => self.pairs_of(part)?,
        };
        let (mut row, last) = (BatchBuilder::default(), &part.blocks()[part.blocks().len() - 1]);
        row.push(last.last_key().clone(), value).map(|()| row.finish())
    }

    fn call_streaming(&self, runner: &mut Runner, part: &Run) -> Result<Value> {
        let failure = Arc::new(Mutex::new(None::<Error>));
        let shared = (part.clone(), self.scratch.context.interrupt().clone(), failure.clone());
        let items = move || -> Box<dyn Iterator<Item = Value>> {
            let (part, interrupt, failure) = shared.clone();
            let batches = part.batches().map_while(move |batch| {
                interrupt.check().and(batch).map_err(|error| *failure.lock() = Some(error)).ok()
            });
            Box::new(batches.flat_map(pairs))
        };
        let array = Value::from(Streamed { length: part.len(), items: Box::new(items) });
        let result = runner.call_portably(|[argument]| *argument = array.clone());
        failure.lock().take().map_or(result, Err)
    }

    fn pairs_of(&self, part: &Run) -> Result<Value> {
        let mut all = Array::new();
        for (batch, count) in part.batches().zip(1_usize..) {
            all.extend(pairs(self.scratch.context.interrupt().check().and(batch)?));
            // Without a closure they are the value, and one too large should be refused early.
            if self.closure.is_none() && count.is_power_of_two() {
                check_value(&all.clone().into())?;
            }
        }
        Ok(all.into())
    }
}

fn pairs(batch: Batch) -> impl Iterator<Item = Value> {
    (0..batch.len()).map(move |row| Value::pair(batch.keys.get(row), batch.values.get(row)))
}
