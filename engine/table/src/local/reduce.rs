//! Folding a table to one value: each task folds its rows, and one thread folds the totals.

use std::ops::Range;

use rhaisin_closure::{Closure, Fold, Runner};
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Error, Result, Value, Wanted};

use super::morsels::{by_count, for_closure};
use crate::rows::{Cursor, Piece};
use crate::{Contents, Partitions, Reduction, Run};

/// A table up to this size is folded in one pass, exactly as a loop would.
const LEAST_TASK_ROWS: usize = 1024;

/// With more partitions than this, a block has too few rows of each to be worth gathering them.
const MOST_GATHERED: usize = 128;

pub(crate) fn reduce(context: &Context, source: &Contents, reduction: &Reduction) -> Result<Value> {
    match reduction {
        Reduction::Reduce(closure) => by_partition(context, source, closure),
        Reduction::Aggregate { zero, add, merge } => {
            super::show_rows(context, &source.rows, add, 1)?;
            let totals = in_key_order(context, &source.rows, zero, add)?;
            Ok(combine(&mut merge.runner(), &totals)?.unwrap_or_else(|| zero.clone()))
        }
    }
}

fn by_partition(context: &Context, source: &Contents, closure: &Closure) -> Result<Value> {
    let (run, partitions) = (&source.rows, source.partitions);
    let morsels = for_closure(by_count(run, LEAST_TASK_ROWS.max(16 * partitions.count())), closure);
    let wanted = Wanted { keys: partitions.count() > 1, fields: None };
    let new_state = || (Cursor::new(run, wanted), closure.runner());
    let tasks = context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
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
    })?;

    let (mut runner, mut totals) = (closure.runner(), Vec::new());
    for partition in 0..partitions.count() {
        let parts: Vec<Value> = tasks.iter().filter_map(|task| task[partition].clone()).collect();
        totals.extend(combine(&mut runner, &parts)?);
    }
    Ok(combine(&mut runner, &totals)?.into())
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

fn in_key_order(context: &Context, run: &Run, zero: &Value, add: &Closure) -> Result<Vec<Value>> {
    let morsels = for_closure(by_count(run, LEAST_TASK_ROWS), add);
    let new_state = || (Cursor::new(run, Wanted::only(add.fields_read(1))), add.runner());
    context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
        runner.fold(|fold| {
            let mut total = zero.clone();
            cursor.visit(morsel.clone(), |piece| {
                context.interrupt().check()?;
                fold.steps(&mut total, &piece.batch.values, (piece.rows.clone(), 1), |row, e| {
                    piece.blame(row, e)
                })
            })?;
            Ok(total)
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
