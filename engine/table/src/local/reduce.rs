//! Folding a table to one value: each task folds its rows, and one thread folds the totals.

use rhaisin_closure::{Closure, Runner};
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Result, Value};

use super::morsels::{by_count, for_closure};
use crate::rows::Cursor;
use crate::{Contents, Reduction, Run};

/// A table up to this size is folded in one pass, exactly as a loop would.
const LEAST_TASK_ROWS: usize = 1024;

pub(crate) fn reduce(context: &Context, source: &Contents, reduction: &Reduction) -> Result<Value> {
    match reduction {
        Reduction::Reduce(closure) => by_partition(context, source, closure),
        Reduction::Aggregate { zero, add, merge } => {
            let totals = in_key_order(context, &source.rows, zero, add)?;
            Ok(combine(&mut merge.runner(), &totals)?.unwrap_or_else(|| zero.clone()))
        }
    }
}

fn by_partition(context: &Context, source: &Contents, closure: &Closure) -> Result<Value> {
    let (run, partitions) = (&source.rows, source.partitions);
    let morsels = for_closure(by_count(run, LEAST_TASK_ROWS.max(16 * partitions.count())), closure);
    let new_state = || (Cursor::new(run, None), closure.runner());
    let tasks = context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
        runner.fold(|fold| {
            let mut totals = vec![None; partitions.count()];
            cursor.visit(morsel.clone(), |piece| {
                context.interrupt().check()?;
                let (keys, values) = (&piece.batch.keys, &piece.batch.values);
                piece.for_each(|row| {
                    let partition =
                        if totals.len() == 1 { 0 } else { partitions.of(&keys.get(row)) };
                    match &mut totals[partition] {
                        Some(total) => fold.step(total, |item| values.load(row, item))?,
                        none => *none = Some(values.get(row)),
                    }
                    Ok(())
                })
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

fn in_key_order(context: &Context, run: &Run, zero: &Value, add: &Closure) -> Result<Vec<Value>> {
    let morsels = for_closure(by_count(run, LEAST_TASK_ROWS), add);
    let new_state = || (Cursor::new(run, add.fields_read(1)), add.runner());
    context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
        runner.fold(|fold| {
            let mut total = zero.clone();
            cursor.visit(morsel.clone(), |piece| {
                context.interrupt().check()?;
                piece.for_each(|row| {
                    fold.step(&mut total, |item| piece.batch.values.load(row, item))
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
