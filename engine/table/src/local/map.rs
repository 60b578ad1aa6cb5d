//! The operations that keep the keys, and so the order.

use rhaisin_closure::{Closure, Step};
use rhaisin_value::{
    Abbreviated, Batch, Column, ColumnBuilder, Error, Projection, Result, Value, key_hash,
};

use super::morsels::{read_of_pairs, transform, transform_with};
use crate::rows::{BLOCK_BYTES, Block};
use crate::{Run, Scratch};

pub(crate) fn map_values(scratch: &Scratch, run: &Run, closure: &Closure) -> Result<Vec<Block>> {
    super::show_rows(&scratch.context, run, closure, 0)?;
    let wanted = Projection::keys_and(closure.fields_read(0));
    transform_with(&scratch.context, run, closure, wanted, |runner, piece, blocks| {
        let mut output =
            NewValues::new(scratch, piece.batch.keys.slice(piece.rows.clone()), blocks);
        let (values, mut rows) = (&piece.batch.values, piece.rows.clone());
        while let Some(step) = runner.values(&[values], &mut rows) {
            match step {
                Step::Done(results) => output.append(results)?,
                Step::Left(left) => piece.for_each(left, |row| {
                    output.push(runner.call_portably(|[value]| values.load(row, value))?)
                })?,
            }
        }
        output.flush()
    })
}

/// Pairs known keys with values as they are computed, and ends a block early if they are large.
pub(super) struct NewValues<'a> {
    scratch: &'a Scratch,
    keys: Column,
    values: ColumnBuilder,
    done: usize,
    blocks: &'a mut Vec<Block>,
}

impl<'a> NewValues<'a> {
    pub(super) fn new(scratch: &'a Scratch, keys: Column, blocks: &'a mut Vec<Block>) -> Self {
        Self { scratch, values: ColumnBuilder::with_capacity(keys.len()), keys, done: 0, blocks }
    }

    #[inline]
    pub(super) fn push(&mut self, value: Value) -> Result<()> {
        self.values.push_checked(value)?;
        if self.values.heap_bytes() > BLOCK_BYTES { self.flush() } else { Ok(()) }
    }

    pub(super) fn append(&mut self, values: Column) -> Result<()> {
        if self.values.is_empty() && values.len() >= self.keys.len() / 2 {
            return self.keep(values);
        }
        self.values.append_checked(&values);
        if self.values.heap_bytes() > BLOCK_BYTES { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        if self.values.is_empty() {
            return Ok(());
        }
        let values = std::mem::take(&mut self.values).finish();
        self.keep(values)
    }

    fn keep(&mut self, values: Column) -> Result<()> {
        let keys = self.keys.slice(self.done..self.done + values.len());
        self.done += values.len();
        self.scratch.keep(&Batch { keys, values }, self.blocks)
    }
}

pub(crate) fn filter(scratch: &Scratch, run: &Run, closure: &Closure) -> Result<Vec<Block>> {
    super::show_rows(&scratch.context, run, closure, 1)?;
    let wanted = read_of_pairs(closure);
    transform_with(&scratch.context, run, closure, wanted, |runner, piece, blocks| {
        let (batch, mut rows, mut kept) = (piece.batch, piece.rows.clone(), Vec::new());
        while let Some(step) = runner.selection(&[&batch.keys, &batch.values], &mut rows) {
            match step {
                Step::Done(more) if kept.is_empty() => kept = more,
                Step::Done(more) => kept.extend(more),
                Step::Left(left) => piece.for_each(left, |row| {
                    let verdict = runner.call_portably(|[key, value]| {
                        batch.keys.load(row, key);
                        batch.values.load(row, value);
                    });
                    match verdict? {
                        Value::Bool(is_kept) => kept.extend(is_kept.then_some(row as u32)),
                        other => return Err(not_a_verdict(&other)),
                    }
                    Ok(())
                })?,
            }
        }
        if kept.is_empty() {
            return Ok(());
        }
        if wanted.is_all() {
            return scratch.keep(&batch.filter(&kept), blocks);
        }
        let mut rows = run.blocks()[piece.block].rows_at(&kept)?;
        if wanted.fields.is_some() {
            rows.values = rows.values.with_numbers_of(&batch.values);
        }
        scratch.keep(&rows, blocks)
    })
}

/// The error for a filter's closure that gave no boolean.
#[cold]
pub fn not_a_verdict(value: &Value) -> Error {
    let error = Error::new(format!(
        "the closure must return true or false, but returned {}",
        Abbreviated(value, 80)
    ));
    match value {
        Value::Unit => error.with_help(
            "a missing field is `()`, and so are an `if` with no `else` and `=` in place of `==`",
        ),
        _ => error,
    }
}

pub(crate) fn sample(scratch: &Scratch, run: &Run, fraction: f64, seed: u64) -> Result<Vec<Block>> {
    let draw = |key: Value| (key_hash(&key, seed) >> 11) as f64 / (1u64 << 53) as f64;
    transform(&scratch.context, run, |piece, blocks| {
        let chosen = piece.rows.filter(|&row| draw(piece.batch.keys.get(row)) < fraction);
        scratch.keep(&piece.batch.take(&chosen.map(|row| row as u32).collect::<Vec<_>>()), blocks)
    })
}
