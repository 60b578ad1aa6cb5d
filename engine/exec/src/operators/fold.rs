//! Folding rows to one value: each morsel is folded by itself, and one thread merges the totals.

use std::ops::Range;

use rhaisin_closure::{Closure, Fold as Pass, Subject};
use rhaisin_store::{Block, Partitions, Run, Scratch};
use rhaisin_summary::Summary;
use rhaisin_value::{Abbreviated, BLOCK_BYTES, Batch, Column, Error, Result, Value};
use serde::{Deserialize, Serialize};

use super::float_sum::float_sums;
use super::{Caller, blame_pair, blame_row};
use crate::scheduler::{Schedule, Stream, Waves, drive};
use crate::{Fold, Pipeline, morsel_rows};

/// A table up to this size is folded in one pass, exactly as a loop would.
const MIN_TABLE_MORSEL_ROWS: usize = 1024;

/// Rows that stream are cut before their number is known.
const STREAM_MORSEL_ROWS: usize = 4096;

/// With more partitions than this, a block has too few rows of each to be worth gathering them.
const MAX_GATHERED: usize = 128;

/// What a morsel comes to in each partition.
pub type Totals = Vec<Option<Value>>;

/// How rows are folded, whichever of the morsels a process has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Folding {
    /// Without a number, all rows are one morsel.
    pub morsel_rows: Option<usize>,
    /// Those of the table, if the rows are one's.
    partitions: Option<Partitions>,
    /// With one, the rows go in their order whatever their partition.
    initial: Option<Value>,
}

impl Folding {
    pub(crate) fn new(fold: &Fold<&Closure>, pipeline: &Pipeline) -> Self {
        let morsel_rows = match (fold.partitions, pipeline.counted_rows()) {
            (Some(_), Some(rows)) if fold.add.prints() => Some(rows.len().max(1)),
            (Some(partitions), Some(rows)) if fold.initial.is_none() => {
                Some(morsel_rows(rows, MIN_TABLE_MORSEL_ROWS.max(16 * partitions.count())))
            }
            (Some(_), Some(rows)) => Some(morsel_rows(rows, MIN_TABLE_MORSEL_ROWS)),
            _ => fold.merge.as_ref().map(|_| STREAM_MORSEL_ROWS),
        };
        Self { morsel_rows, partitions: fold.partitions, initial: fold.initial.clone() }
    }

    pub(crate) fn totals(
        &self,
        scratch: &Scratch,
        pipeline: &Pipeline,
        add: &Closure,
        consume: &mut dyn FnMut(Totals),
    ) -> Result<()> {
        let Some(rows) = self.morsel_rows else {
            return self.in_order(scratch, pipeline, add).map(|total| consume(vec![total]));
        };
        if add.folded_summary() == Some(Summary::Sum)
            && (self.initial.is_none() && self.partitions.is_some_and(|all| all.count() == 1))
            && let Some(all) = pipeline.unchanged_rows()
            && let Some(sums) = float_sums(scratch.context(), all, rows)
        {
            sums.into_iter().for_each(|sum| consume(vec![Some(sum.into())]));
            return Ok(());
        }
        if let Some(all) = pipeline.counted_rows() {
            add.expect_calls(all.len());
            let schedule =
                Schedule { rows: Some(rows), waves: Waves::Bounded, prints: add.prints() };
            let work = |caller: &mut Caller, mut stream: Stream| {
                self.of_morsel(caller, self.initial.as_ref(), |sink| {
                    stream.each(|batch| Ok(sink(batch)?))
                })
            };
            return drive(
                scratch,
                pipeline,
                schedule,
                || Caller::new(add),
                work,
                |totals| {
                    consume(totals);
                    Ok(())
                },
            );
        }
        let mut fold = |blocks| {
            self.totals(scratch, &Pipeline::of(Run::new(blocks), crate::Needs::ALL), add, consume)
        };
        let (mut pending, enough) = (Vec::new(), 4 * BLOCK_BYTES * scratch.context().threads());
        let outcome = super::stream(scratch, pipeline, None, &mut |blocks| {
            pending.extend(blocks);
            if pending.iter().map(Block::bytes).sum::<usize>() > enough {
                let run = Run::new(std::mem::take(&mut pending));
                let whole = run.len() - run.len() % rows;
                fold(scratch.slice(&run, 0..whole)?)?;
                pending = scratch.slice(&run, whole..run.len())?;
            }
            Ok(())
        });
        // A failure among the rows that came comes first.
        fold(pending).and(outcome)
    }

    fn in_order(
        &self,
        scratch: &Scratch,
        pipeline: &Pipeline,
        add: &Closure,
    ) -> Result<Option<Value>> {
        let (mut caller, mut state) = (Caller::new(add), self.initial.clone());
        let projection = rhaisin_value::Projection { keys: false, ..pipeline.needs.projection() };
        let projection =
            if pipeline.links.is_empty() { projection } else { rhaisin_value::Projection::VALUES };
        super::stream(scratch, pipeline, None, &mut |blocks| {
            let mut totals = self.of_morsel(&mut caller, state.as_ref(), |sink| {
                blocks.iter().try_for_each(|block| sink(block.load(projection)?))
            })?;
            state = totals.pop().flatten();
            Ok(())
        })?;
        Ok(state)
    }

    /// `batches` hands each batch to its argument, and may be called again.
    fn of_morsel(
        &self,
        Caller { closure, runner }: &mut Caller,
        initial: Option<&Value>,
        mut batches: impl FnMut(&mut dyn FnMut(Batch) -> Result<()>) -> Result<()>,
    ) -> Result<Totals> {
        let partitions = self.partitions.filter(|_| initial.is_none()).unwrap_or(Partitions::ONE);
        runner.fold(|pass| {
            let mut totals = vec![initial.cloned(); partitions.count()];
            batches(&mut |batch| {
                let blame = |row, error| match self.partitions {
                    Some(_) => blame_pair(error, &batch, row),
                    None => blame_row(error, &batch.values.get(row)),
                };
                initial.inspect(|_| closure.show_rows(1, Subject::Whole, &batch.values));
                // Without an initial state, the first row is one, and must be whole.
                let values = batch.values.project(initial.and(closure.fields_read(1)));
                match &mut totals[..] {
                    [total] => add_rows(pass, total, &values, (0..values.len(), 1), blame),
                    totals => {
                        let batch = Batch { keys: batch.keys.clone(), values };
                        add_by_partition(pass, totals, &batch, partitions, closure.prints(), blame)
                    }
                }
            })?;
            Ok(totals)
        })
    }
}

fn add_by_partition(
    pass: &mut Pass,
    totals: &mut [Option<Value>],
    Batch { keys, values }: &Batch,
    partitions: Partitions,
    keeps_order: bool,
    blame: impl Fn(usize, Error) -> Error,
) -> Result<()> {
    if keeps_order || partitions.count() > MAX_GATHERED {
        return (0..keys.len()).try_for_each(|row| {
            match &mut totals[partitions.of(&keys.get(row))] {
                Some(total) => pass
                    .step(total, |item| values.load(row, item))
                    .map_err(|error| blame(row, error)),
                none => {
                    *none = Some(values.get(row));
                    Ok(())
                }
            }
        });
    }
    // Consecutive integers take turns, so their rows need no gathering.
    if let Some(keys @ [first, .., last]) = keys.as_ints()
        && last.abs_diff(*first) == keys.len() as u64 - 1
    {
        let starts = keys.iter().take(totals.len()).map(|&key| partitions.of(&key.into()));
        let mut starts: Vec<_> = starts.zip(0..).collect();
        starts.sort_unstable();
        return starts.into_iter().try_for_each(|(partition, start)| {
            let rows = (start..keys.len(), totals.len());
            add_rows(pass, &mut totals[partition], values, rows, &blame)
        });
    }
    for (total, rows) in totals.iter_mut().zip(partitions.split(keys, 0..keys.len())) {
        let blame = |index: usize, error| blame(rows[index] as usize, error);
        add_rows(pass, total, &values.take(&rows), (0..rows.len(), 1), blame)?;
    }
    Ok(())
}

/// The first row of all starts the total.
fn add_rows(
    pass: &mut Pass,
    total: &mut Option<Value>,
    values: &Column,
    (mut rows, stride): (Range<usize>, usize),
    blame: impl Fn(usize, Error) -> Error,
) -> Result<()> {
    if total.is_none() && !rows.is_empty() {
        *total = Some(values.get(rows.start));
        rows.start += stride;
    }
    total.as_mut().map_or(Ok(()), |total| pass.steps(total, values, (rows, stride), blame))
}

/// Merges the totals of each partition in the order of the morsels, and then those of the partitions.
pub(crate) struct Merger<'a> {
    fold: &'a Fold<&'a Closure<'a>>,
    caller: Caller<'a>,
    /// For each partition, its total so far and those that have come since.
    pending: Vec<Vec<Value>>,
    /// It waits for the end, as the failure of any row comes first.
    outcome: Result<()>,
}

/// Each merge copies the total once, so it takes many at a time.
const MERGED_AT_ONCE: usize = 64;

impl<'a> Merger<'a> {
    pub(crate) fn new(fold: &'a Fold<&'a Closure<'a>>) -> Self {
        let caller = Caller::new(fold.merge.unwrap_or(fold.add));
        Self { fold, caller, pending: Vec::new(), outcome: Ok(()) }
    }

    pub(crate) fn add(&mut self, totals: Totals) {
        self.pending.resize(totals.len(), Vec::new());
        for (pending, total) in self.pending.iter_mut().zip(totals) {
            pending.extend(
                total
                    .filter(|_| self.outcome.is_ok())
                    .map(|total| self.fold.add.arrange_value(total)),
            );
            if pending.len() > MERGED_AT_ONCE {
                self.outcome = merge(&mut self.caller, &std::mem::take(pending))
                    .map(|total| pending.extend(total));
            }
        }
    }

    pub(crate) fn finish(mut self) -> Result<Value> {
        self.outcome?;
        let totals =
            self.pending.iter().filter_map(|parts| merge(&mut self.caller, parts).transpose());
        let totals = totals.collect::<Result<Vec<_>>>()?;
        let total =
            merge(&mut self.caller, &totals)?.or(self.fold.initial.clone()).unwrap_or_default();
        total.probe_depth()?;
        Ok(self.fold.add.arrange_value(self.caller.closure.arrange_value(total)))
    }
}

fn merge(caller: &mut Caller, totals: &[Value]) -> Result<Option<Value>> {
    let Some((first, rest)) = totals.split_first() else { return Ok(None) };
    caller.runner.fold(|pass| {
        let mut total = first.clone();
        for next in rest {
            pass.step(&mut total, |item| *item = next.clone()).map_err(|error| {
                let (total, next) = (Abbreviated(&total, 200), Abbreviated(next, 200));
                error.on_row(format_args!("partial results {total} and {next}"))
            })?;
        }
        Ok(Some(total))
    })
}
