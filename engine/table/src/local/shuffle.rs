//! Rows under new keys: each task sorts what it makes into runs, and the runs are merged.

use rhaisin_closure::{Closure, Runner, Step};
use rhaisin_value::{Abbreviated, Batch, BatchBuilder, Error, Result, Value};
use serde::{Deserialize, Serialize};

use super::merge::{Repeats, Resolver, merge_runs};
use super::morsels::{by_count, morsel_rows, read_of_pairs};
use crate::rows::{Cursor, Piece};
use crate::{Run, Scratch};

/// How much one thread sorts at a time.
const SORTED_BYTES: usize = 8 << 20;

const LEAST_FOLDED_ROWS: usize = 64;

/// Makes a run of rows that come in any order.
pub struct Sorter<'a> {
    scratch: &'a Scratch,
    repeats: Repeats<'a>,
    pending: BatchBuilder,
    runs: Vec<Run>,
}

impl<'a> Sorter<'a> {
    pub fn new(scratch: &'a Scratch, repeats: Repeats<'a>) -> Self {
        Self { scratch, repeats, pending: BatchBuilder::default(), runs: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, key: Value, value: Value) -> Result<()> {
        self.pending.push(key, value)?;
        self.flush_if_full()
    }

    /// A sum of floats depends on where runs end, so they end just where [`Self::push`] would end
    /// them.
    fn append(&mut self, batch: &Batch) -> Result<()> {
        if batch.len() > 1 && self.pending.bytes_with(batch) > SORTED_BYTES {
            let halves = [0..batch.len() / 2, batch.len() / 2..batch.len()];
            return halves.into_iter().try_for_each(|half| self.append(&batch.slice(half)));
        }
        self.pending.append(batch);
        self.flush_if_full()
    }

    #[inline]
    fn flush_if_full(&mut self) -> Result<()> {
        if self.pending.bytes() > SORTED_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn finish(self) -> Result<Run> {
        let (scratch, repeats) = (self.scratch, self.repeats);
        scratch.settle(merge_runs(scratch, self.into_runs()?, repeats)?)
    }

    fn into_runs(mut self) -> Result<Vec<Run>> {
        self.flush()?;
        Ok(self.runs)
    }

    fn flush(&mut self) -> Result<()> {
        self.scratch.context.interrupt().check()?;
        let sorted = Resolver::new(self.repeats).sort(&self.pending.finish())?;
        let mut blocks = Vec::new();
        self.scratch.keep_unmerged(&sorted, &mut blocks)?;
        self.runs.extend((!blocks.is_empty()).then(|| Run::new(blocks)));
        Ok(())
    }
}

/// What a closure returns for each row.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Gives {
    Pair,
    Pairs,
}

/// How the rows of a table get new keys, whichever of its morsels a process has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Rekeying {
    gives: Gives,
    pub(crate) morsel_rows: usize,
}

impl Rekeying {
    pub(crate) fn new(
        run: &Run,
        gives: Gives,
        closure: &Closure,
        reduce: Option<&Closure>,
    ) -> Self {
        let least = match reduce {
            _ if closure.prints() || reduce.is_some_and(Closure::prints) => run.len().max(1),
            Some(_) => LEAST_FOLDED_ROWS,
            None => 1,
        };
        Self { gives, morsel_rows: morsel_rows(run, least) }
    }

    /// In each run, the values that share a key are folded by `reduce`, or else the last is kept.
    pub(crate) fn runs(
        self,
        scratch: &Scratch,
        run: &Run,
        closure: &Closure,
        reduce: Option<&Closure>,
    ) -> Result<Vec<Run>> {
        let (Self { gives, morsel_rows }, repeats) =
            (self, reduce.map_or(Repeats::KeepLast, Repeats::Fold));
        super::show_rows(&scratch.context, run, closure, 1)?;
        let morsels = by_count(run, morsel_rows);
        closure.expect_calls(run.len());
        reduce.inspect(|reduce| reduce.expect_calls(run.len()));
        let new_state = || (Cursor::new(run, read_of_pairs(closure)), closure.runner());
        let runs = scratch.context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
            let mut sorter = Sorter::new(scratch, repeats);
            sorter.pending = BatchBuilder::with_capacity(morsel.len());
            cursor.visit(morsel.clone(), |piece| {
                scratch.context.interrupt().check()?;
                let mut rows = piece.rows.clone();
                while let Some(step) = runner.pairs(piece.batch, gives == Gives::Pairs, &mut rows) {
                    match step {
                        Step::Done(pairs) => sorter.append(&pairs)?,
                        Step::Left(mut left) => left
                            .try_for_each(|row| map_row(runner, &piece, row, gives, &mut sorter))?,
                    }
                }
                Ok(())
            })?;
            sorter.into_runs()
        })?;
        Ok(runs.concat())
    }
}

fn map_row(
    runner: &mut Runner,
    piece: &Piece,
    row: usize,
    gives: Gives,
    sorter: &mut Sorter,
) -> Result<()> {
    let blame = |error| piece.blame(row, error);
    let result = runner.call_portably(|[key, value]| {
        piece.batch.keys.load(row, key);
        piece.batch.values.load(row, value);
    });
    let result = result.map_err(blame)?;
    let pairs = match (gives, &result) {
        (Gives::Pair, pair) => std::slice::from_ref(pair),
        (Gives::Pairs, Value::Array(pairs)) => pairs,
        (Gives::Pairs, Value::Unit) => &[],
        (Gives::Pairs, _) => return Err(blame(wrong_shape(&result, gives))),
    };
    pairs.iter().try_for_each(|pair| {
        let (key, value) = pair.as_pair().ok_or_else(|| blame(wrong_shape(&result, gives)))?;
        sorter.pending.push(key.clone(), value.clone()).map_err(blame)?;
        sorter.flush_if_full()
    })
}

#[cold]
fn wrong_shape(result: &Value, gives: Gives) -> Error {
    let (expected, help) = match gives {
        Gives::Pair => ("a pair `[key, value]`", "to keep the keys, use `map_values`"),
        Gives::Pairs => ("an array of pairs", "a single pair is written `[[key, value]]`"),
    };
    let result = Abbreviated(result, 80);
    Error::new(format!("the closure must return {expected}, but returned {result}")).with_help(help)
}
