use std::ops::Range;

use rhaisin_closure::{Closure, Runner, Subject};
use rhaisin_context::Context;
use rhaisin_table::BLOCK_BYTES;
use rhaisin_value::{Abbreviated, Column, Result, Value, check_value};

use crate::cluster;
use crate::flow::Flow;
use crate::rows::blame;
use crate::series::{Series, keep};

/// A parallel fold cuts its rows by count alone, as a sum of floats depends on the cuts.
pub(crate) const STRETCH_ROWS: usize = 4096;
const PENDING_BYTES_PER_THREAD: usize = 4 * BLOCK_BYTES;

type Stretch = Vec<(Column, Range<usize>)>;

pub(crate) fn fold(
    flow: Flow,
    add: &Closure,
    initial: &Value,
    merge: Option<&Closure>,
) -> Result<Series> {
    let (scratch, mut blocks) = (flow.scratch(), Vec::new());
    let state = match (merge, scratch.cluster()) {
        (Some(merge), cluster) => {
            let (mut merger, mut state) = (merge.runner(), None);
            let mut merge = |totals| merge_totals(&mut merger, &mut state, totals);
            match cluster {
                Some(cluster) => merge(cluster::totals(&cluster, &flow.collect()?, add, initial)?)?,
                None => stretch_totals(flow, add, initial, merge)?,
            }
            state.unwrap_or_else(|| initial.clone())
        }
        (None, Some(cluster)) => return cluster::fold(&cluster, &flow.collect()?, add, initial),
        (None, None) => in_order(flow, add, initial)?,
    };
    check_value(&state).map_err(|error| error.within("the result of `fold`"))?;
    keep(scratch, Column::from_iter([state]), &mut blocks)?;
    Ok(Series::new(blocks))
}

fn in_order(flow: Flow, add: &Closure, initial: &Value) -> Result<Value> {
    let (mut runner, mut state) = (add.runner(), initial.clone());
    flow.for_each(|part| {
        let rows = || part.columns().map(|rows| rows.map(|rows| (rows.clone(), 0..rows.len())));
        state = fold_rows(add, &mut runner, &state, rows)?;
        Ok(())
    })?;
    Ok(state)
}

/// Folds each stretch from the initial state, and hands on the results in order, some at a time.
pub(crate) fn stretch_totals(
    flow: Flow,
    add: &Closure,
    initial: &Value,
    mut take: impl FnMut(Vec<Value>) -> Result<()>,
) -> Result<()> {
    let context = flow.scratch().context();
    let mut fold_all = |all: &[Stretch]| take(fold_stretches(context, add, initial, all)?);
    let (mut full, mut open, mut open_rows, mut bytes) = (Vec::new(), Stretch::new(), 0, 0);
    flow.for_each(|part| {
        for rows in part.columns() {
            let (rows, mut start) = (rows?, 0);
            while start < rows.len() {
                let count = (rows.len() - start).min(STRETCH_ROWS - open_rows);
                open.push((rows.clone(), start..start + count));
                (start, open_rows) = (start + count, (open_rows + count) % STRETCH_ROWS);
                if open_rows == 0 {
                    full.push(std::mem::take(&mut open));
                }
            }
            bytes += rows.bytes();
            if bytes > PENDING_BYTES_PER_THREAD * context.threads() {
                fold_all(&std::mem::take(&mut full))?;
                bytes = 0;
            }
        }
        Ok(())
    })?;
    full.extend((open_rows > 0).then_some(open));
    fold_all(&full)
}

fn fold_stretches(
    context: &Context,
    add: &Closure,
    initial: &Value,
    stretches: &[Stretch],
) -> Result<Vec<Value>> {
    let together = if add.prints() { stretches.len().max(1) } else { 1 };
    let tasks: Vec<_> = stretches.chunks(together).collect();
    let totals = context.run_with(
        &tasks,
        || add.runner(),
        |runner, task| {
            let total = |stretch: &Stretch| {
                fold_rows(add, runner, initial, || stretch.iter().cloned().map(Ok))
            };
            task.iter().map(total).collect::<Result<Vec<_>>>()
        },
    )?;
    Ok(totals.concat())
}

fn merge_totals(merger: &mut Runner, state: &mut Option<Value>, totals: Vec<Value>) -> Result<()> {
    let totals: Vec<Value> = state.take().into_iter().chain(totals).collect();
    let Some((first, rest)) = totals.split_first() else { return Ok(()) };
    *state = merger.fold(|fold| {
        let mut state = first.clone();
        for next in rest {
            let merged = fold.step(&mut state, |slot| *slot = next.clone());
            merged
                .map_err(|e| e.on_row(format_args!("partial result {}", Abbreviated(next, 400))))?;
        }
        Ok(Some(state))
    })?;
    Ok(())
}

fn fold_rows<I: Iterator<Item = Result<(Column, Range<usize>)>>>(
    add: &Closure,
    runner: &mut Runner,
    start: &Value,
    pieces: impl Fn() -> I,
) -> Result<Value> {
    runner.fold(|fold| {
        let mut state = start.clone();
        for piece in pieces() {
            let (rows, range) = piece?;
            add.show_rows(1, Subject::Whole, &rows);
            let scanned = rows.project(add.fields_read(1));
            fold.steps(&mut state, &scanned, (range, 1), |row, error| {
                blame(error, &rows.get(row))
            })?;
        }
        Ok(state)
    })
}
