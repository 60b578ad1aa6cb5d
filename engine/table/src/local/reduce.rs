//! Folding a table to one value: each task folds its rows, and one thread folds the totals.

use std::ops::Range;

use rhaisin_closure::{Closure, Fold, Runner};
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Projection, Result, Value};
use serde::{Deserialize, Serialize};

use super::morsels::{by_count, for_closure, morsel_rows};
use crate::rows::{Cursor, Piece};
use crate::{Contents, Partitions, Reduction, Run};

/// A table up to this size is folded in one pass, exactly as a loop would.
const LEAST_TASK_ROWS: usize = 1024;

/// With more partitions than this, a block has too few rows of each to be worth gathering them.
const MOST_GATHERED: usize = 128;

/// What a morsel comes to in each partition.
pub(crate) type Totals = Vec<Option<Value>>;

/// How the rows of a table are folded, whichever of its morsels a process has.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Folding {
    pub(crate) morsel_rows: usize,
    partitions: Partitions,
    /// With one, the rows go in key order whatever their partition.
    zero: Option<Value>,
}

impl Folding {
    pub(crate) fn of(reduction: &Reduction, source: &Contents) -> Self {
        let (zero, least) = match reduction {
            Reduction::Reduce(_) => (None, LEAST_TASK_ROWS.max(16 * source.partitions.count())),
            Reduction::Aggregate { zero, .. } => (Some(zero.clone()), LEAST_TASK_ROWS),
        };
        let least = if reduction.of_rows().prints() { least.max(source.rows.len()) } else { least };
        Self { morsel_rows: morsel_rows(&source.rows, least), partitions: source.partitions, zero }
    }

    pub(crate) fn totals(
        &self,
        context: &Context,
        run: &Run,
        closure: &Closure,
    ) -> Result<Vec<Totals>> {
        let morsels = for_closure(by_count(run, self.morsel_rows), closure);
        match &self.zero {
            Some(zero) => in_key_order(context, run, &morsels, zero, closure),
            None => by_partition(context, run, &morsels, self.partitions, closure),
        }
    }
}

pub(crate) fn conclude(reduction: &Reduction, morsels: Vec<Totals>) -> Result<Value> {
    let (merge, zero) = match reduction {
        Reduction::Reduce(closure) => (closure, &Value::Unit),
        Reduction::Aggregate { zero, merge, .. } => (&**merge, zero),
    };
    let (mut runner, mut totals) = (merge.runner(), Vec::new());
    for partition in 0..morsels.first().map_or(0, Vec::len) {
        let parts: Vec<Value> = morsels.iter().filter_map(|all| all[partition].clone()).collect();
        totals.extend(combine(&mut runner, &parts)?);
    }
    Ok(combine(&mut runner, &totals)?.unwrap_or_else(|| zero.clone()))
}

fn by_partition(
    context: &Context,
    run: &Run,
    morsels: &[Range<usize>],
    partitions: Partitions,
    closure: &Closure,
) -> Result<Vec<Totals>> {
    let wanted = Projection { keys: partitions.count() > 1, fields: None };
    let new_state = || (Cursor::new(run, wanted), closure.runner());
    context.run_with(morsels, new_state, |(cursor, runner), morsel| {
        runner.fold(|fold| {
            let mut totals = vec![None; partitions.count()];
            cursor.visit(morsel.clone(), |piece| {
                context.interrupt().check()?;
                match &mut totals[..] {
                    [total] => add_rows(
                        fold,
                        total,
                        &piece.batch.values,
                        (piece.rows.clone(), 1),
                        |row, e| piece.blame(row, e),
                    ),
                    totals => add_by_partition(fold, totals, &piece, partitions, closure.prints()),
                }
            })?;
            Ok(totals)
        })
    })
}

fn add_by_partition(
    fold: &mut Fold,
    totals: &mut [Option<Value>],
    piece: &Piece,
    partitions: Partitions,
    keeps_order: bool,
) -> Result<()> {
    let (keys, values) = (&piece.batch.keys, &piece.batch.values);
    if keeps_order || partitions.count() > MOST_GATHERED {
        return piece.for_each(piece.rows.clone(), |row| {
            match &mut totals[partitions.of(&keys.get(row))] {
                Some(total) => fold.step(total, |item| values.load(row, item)),
                none => {
                    *none = Some(values.get(row));
                    Ok(())
                }
            }
        });
    }
    // Consecutive integers take turns, so their rows need no gathering.
    if let Some(keys @ [first, .., last]) = keys.as_ints().map(|keys| &keys[piece.rows.clone()])
        && last.abs_diff(*first) == keys.len() as u64 - 1
    {
        let mut starts: Vec<_> = keys
            .iter()
            .zip(piece.rows.clone())
            .take(totals.len())
            .map(|(&key, row)| (partitions.of(&key.into()), row))
            .collect();
        starts.sort_unstable();
        return starts.into_iter().try_for_each(|(partition, start)| {
            let rows = (start..piece.rows.end, totals.len());
            add_rows(fold, &mut totals[partition], values, rows, |row, e| piece.blame(row, e))
        });
    }
    for (total, rows) in totals.iter_mut().zip(partitions.split(keys, piece.rows.clone())) {
        let blame = |index: usize, error| piece.blame(rows[index] as usize, error);
        add_rows(fold, total, &values.take(&rows), (0..rows.len(), 1), blame)?;
    }
    Ok(())
}

/// The first row of all starts the total.
fn add_rows(
    fold: &mut Fold,
    total: &mut Option<Value>,
    values: &Column,
    (mut rows, stride): (Range<usize>, usize),
    blame: impl Fn(usize, Error) -> Error,
) -> Result<()> {
    if total.is_none() && !rows.is_empty() {
        *total = Some(values.get(rows.start));
        rows.start += stride;
    }
    total.as_mut().map_or(Ok(()), |total| fold.steps(total, values, (rows, stride), blame))
}

fn in_key_order(
    context: &Context,
    run: &Run,
    morsels: &[Range<usize>],
    zero: &Value,
    add: &Closure,
) -> Result<Vec<Totals>> {
    super::show_rows(context, run, add, 1)?;
    let new_state = || (Cursor::new(run, Projection::only(add.fields_read(1))), add.runner());
    context.run_with(morsels, new_state, |(cursor, runner), morsel| {
        runner.fold(|fold| {
            let mut total = zero.clone();
            cursor.visit(morsel.clone(), |piece| {
                context.interrupt().check()?;
                fold.steps(&mut total, &piece.batch.values, (piece.rows.clone(), 1), |row, e| {
                    piece.blame(row, e)
                })
            })?;
            Ok(vec![Some(total)])
        })
    })
}

fn combine(runner: &mut Runner, totals: &[Value]) -> Result<Option<Value>> {
    let Some((first, rest)) = totals.split_first() else { return Ok(None) };
    runner.fold(|fold| {
        let mut total = first.clone();
        for next in rest {
            fold.step(&mut total, |item| *item = next.clone()).map_err(|error| {
                let (total, next) = (Abbreviated(&total, 200), Abbreviated(next, 200));
                error.on_row(format_args!("partial results {total} and {next}"))
            })?;
        }
        Ok(Some(total))
    })
}
