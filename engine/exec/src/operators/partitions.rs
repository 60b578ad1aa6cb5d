//! The operations that see a whole partition at once.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_closure::{Closure, Runner, Streamed};
use rhaisin_store::{Block, Partitions, Run, Scratch};
use rhaisin_value::{
    Array, Batch, BatchBuilder, Error, Projection, Result, Value, check_value, compare_keys,
};

use super::exchange::{bundles, gather, load};

/// The most parts that rows are split into at once. More would make very many small blocks.
const FAN_OUT: usize = 128;

/// How much one thread splits at a time.
const SPLIT_BYTES: usize = 8 << 20;

/// What a row takes as a pair, beside its content.
const PAIR_BYTES: usize = 96;

/// Makes one row of each partition that has any: its last key, and its pairs or what the closure
/// makes of them.
pub struct Partitioned<'a> {
    pub scratch: &'a Scratch,
    pub partitions: Partitions,
    pub closure: Option<&'a Closure<'a>>,
}

/// For blocks of one row each.
pub fn in_key_order(mut rows: Vec<Block>) -> Vec<Block> {
    rows.sort_by(|a, b| compare_keys(a.last_key(), b.last_key()));
    rows
}

impl Partitioned<'_> {
    /// Gives a block of one row for each of the partitions that `run` holds.
    pub fn among(&self, numbers: Range<usize>, run: &Run) -> Result<Vec<Block>> {
        let step = numbers.len().div_ceil(FAN_OUT);
        let parts = numbers.clone().step_by(step).zip(self.split(run, numbers.clone(), step)?);
        let parts = parts.filter(|(_, part)| !part.is_empty());
        if step > 1 {
            let each = parts.map(|(first, part)| self.among(first..first + step, &part));
            return Ok(each.collect::<Result<Vec<_>>>()?.concat());
        }
        let (context, parts) = (self.scratch.context(), parts.collect::<Vec<_>>());
        let new_runner = || self.closure.map(Closure::runner);
        context.serial_if(self.closure.is_some_and(Closure::prints), || {
            context.run_with(&parts, new_runner, |runner, (number, part)| {
                let row = self.row_of(runner.as_mut(), part);
                self.scratch.block(row.map_err(|e| e.on_row(format_args!("partition {number}")))?)
            })
        })
    }

    /// The rows of each `step` neighbouring partitions.
    pub fn split(&self, run: &Run, numbers: Range<usize>, step: usize) -> Result<Vec<Run>> {
        if numbers.len() == 1 {
            return Ok(vec![run.clone()]);
        }
        let (context, count) = (self.scratch.context(), numbers.len().div_ceil(step));
        let bytes = (run.bytes() / (4 * context.threads())).clamp(SPLIT_BYTES / 32, SPLIT_BYTES);
        let pieces = context.run(&bundles(run, 0, bytes), |positions| {
            let batch = load(context, run, positions.clone(), Projection::ALL)?;
            let (mut shares, mut parts) = (vec![Vec::new(); count], vec![Vec::new(); count]);
            for (key, row) in batch.keys.iter().zip(0..) {
                shares[(self.partitions.of(&key) - numbers.start) / step].push(row);
            }
            for (rows, blocks) in shares.iter().zip(&mut parts) {
                self.scratch.keep(&batch.take(rows), blocks)?;
            }
            Ok(parts)
        })?;
        Ok(gather(pieces, count).into_iter().map(Run::new).collect())
    }

    fn row_of(&self, runner: Option<&mut Runner>, part: &Run) -> Result<Batch> {
        let context = self.scratch.context();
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
        let Batch { keys, values } =
            row.push(last.last_key().clone(), value).map(|()| row.finish())?;
        Ok(Batch {
            keys,
            values: self.closure.map_or(values.clone(), |closure| closure.arrange(values)),
        })
    }

    fn call_streaming(&self, runner: &mut Runner, part: &Run) -> Result<Value> {
        let failure = Arc::new(Mutex::new(None::<Error>));
        let shared = (part.clone(), self.scratch.context().interrupt().clone(), failure.clone());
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
            all.extend(pairs(self.scratch.context().interrupt().check().and(batch)?));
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
