use std::ops::Range;

use rhaisin_closure::{Closure, Runner, Subject};
use rhaisin_context::Context;
use rhaisin_table::BLOCK_BYTES;
use rhaisin_value::{Abbreviated, Column, Result, Value, check_value};

use crate::flow::Flow;
use crate::rows::blame;
use crate::series::{Series, keep};

/// A parallel fold cuts its rows by count alone, as a sum of floats depends on the cuts.
const STRETCH_ROWS: usize = 4096;
const PENDING_BYTES_PER_THREAD: usize = 4 * BLOCK_BYTES;

type Stretch = Vec<(Column, Range<usize>)>;

pub(crate) fn fold(
    flow: Flow,
    add: &Closure,
    initial: &Value,
    merge: Option<&Closure>,
) -> Result<Series> {
    let (scratch, mut blocks) = (flow.scratch(), Vec::new());
    let state = match merge {
        Some(merge) => in_parallel(flow, add, initial, merge)?,
        None => in_order(flow, add, initial)?,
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

fn in_parallel(flow: Flow, add: &Closure, initial: &Value, merge: &Closure) -> Result<Value> {
    let context = flow.scratch().context();
    let mut totals = Totals { context, add, initial, merger: merge.runner(), state: None };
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
                totals.add(&std::mem::take(&mut full))?;
                bytes = 0;
            }
        }
        Ok(())
    })?;
    full.extend((open_rows > 0).then_some(open));
    totals.add(&full)?;
    Ok(totals.state.unwrap_or_else(|| initial.clone()))
}

struct Totals<'a> {
    context: &'a Context,
    add: &'a Closure<'a>,
    initial: &'a Value,
    merger: Runner<'a>,
    state: Option<Value>,
}

impl Totals<'_> {
    /// Folds each stretch from the initial state, and merges the results in order.
    fn add(&mut self, stretches: &[Stretch]) -> Result<()> {
        let Self { context, add, initial, .. } = *self;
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
        let totals: Vec<Value> = self.state.take().into_iter().chain(totals.concat()).collect();
        let Some((first, rest)) = totals.split_first() else { return Ok(()) };
        self.state = self.merger.fold(|fold| {
            let mut state = first.clone();
            for next in rest {
                let merged = fold.step(&mut state, |slot| *slot = next.clone());
                merged.map_err(|e| {
                    e.on_row(format_args!("partial result {}", Abbreviated(next, 400)))
                })?;
            }
            Ok(Some(state))
        })?;
        Ok(())
    }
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
            let scanned = rows.for_scan(add.fields_read(1));
            fold.steps(&mut state, &scanned, (range, 1), |row, error| {
                blame(error, &rows.get(row))
            })?;
        }
        Ok(state)
    })
}
