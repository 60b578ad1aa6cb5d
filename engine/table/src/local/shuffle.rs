//! Rows under new keys: each task sorts what it makes into runs, and the runs are merged.

use std::ops::Range;

use rhaisin_closure::{Closure, Runner};
use rhaisin_value::{Abbreviated, Batch, BatchBuilder, Error, Result, Value};

use super::merge::{Repeats, Resolver, merge};
use super::morsels::{by_count, for_closure};
use crate::rows::{Block, Cursor};
use crate::{Run, Scratch};

/// How much one thread sorts at a time.
pub(super) const SORTED_BYTES: usize = 8 << 20;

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
        if self.pending.bytes() > SORTED_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn finish(self) -> Result<Run> {
        let (scratch, repeats) = (self.scratch, self.repeats);
        scratch.settle(merge(scratch, self.into_runs()?, repeats)?)
    }

    fn into_runs(mut self) -> Result<Vec<Run>> {
        self.flush()?;
        Ok(self.runs)
    }

    fn flush(&mut self) -> Result<()> {
        self.scratch.context.interrupt().check()?;
        let sorted = Resolver::new(self.repeats).sort(&self.pending.finish())?;
        self.runs.extend(unmerged_run(self.scratch, &sorted)?);
        Ok(())
    }
}

pub(super) fn unmerged_run(scratch: &Scratch, sorted: &Batch) -> Result<Option<Run>> {
    let mut blocks = Vec::new();
    scratch.keep_unmerged(sorted, &mut blocks)?;
    Ok((!blocks.is_empty()).then(|| Run::new(blocks)))
}

/// What a closure returns for each row.
#[derive(Clone, Copy)]
pub(super) enum Gives {
    Pair,
    Pairs,
}

pub(super) fn map(
    scratch: &Scratch,
    run: &Run,
    closure: &Closure,
    gives: Gives,
) -> Result<Vec<Block>> {
    let morsels = for_closure(by_count(run, 1), closure);
    let new_mapper = || Mapper::new(scratch, run, closure, gives);
    let runs = scratch.context.run_with(&morsels, new_mapper, |mapper, morsel| {
        let mut sorter = Sorter::new(scratch, Repeats::KeepLast);
        mapper.each_pair(morsel, |key, value| sorter.push(key.clone(), value.clone()))?;
        sorter.into_runs()
    })?;
    merge(scratch, runs.concat(), Repeats::KeepLast)
}

/// One thread's means to turn rows into pairs.
pub(super) struct Mapper<'a> {
    scratch: &'a Scratch,
    cursor: Cursor<'a>,
    runner: Runner<'a>,
    gives: Gives,
}

impl<'a> Mapper<'a> {
    pub(super) fn new(scratch: &'a Scratch, run: &'a Run, map: &'a Closure, gives: Gives) -> Self {
        Self { scratch, cursor: Cursor::new(run, map.fields_read(1)), runner: map.runner(), gives }
    }

    pub(super) fn each_pair(
        &mut self,
        morsel: &Range<usize>,
        mut take: impl FnMut(&Value, &Value) -> Result<()>,
    ) -> Result<()> {
        let Self { scratch, cursor, runner, gives } = self;
        cursor.visit(morsel.clone(), |piece| {
            scratch.context.interrupt().check()?;
            piece.for_each(|row| {
                let result = runner.call(|[key, value]| {
                    piece.batch.keys.load(row, key);
                    piece.batch.values.load(row, value);
                })?;
                let pairs = match (*gives, &result) {
                    (Gives::Pair, pair) => std::slice::from_ref(pair),
                    (Gives::Pairs, Value::Array(pairs)) => pairs,
                    (Gives::Pairs, Value::Unit) => &[],
                    (Gives::Pairs, _) => return Err(wrong_shape(&result, *gives)),
                };
                pairs.iter().try_for_each(|pair| {
                    let (key, value) =
                        pair.as_pair().ok_or_else(|| wrong_shape(&result, *gives))?;
                    take(key, value)
                })
            })
        })
    }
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
