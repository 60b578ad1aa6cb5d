//! Calling a closure for each row of a batch: in native code where that can, and else one by one.

use std::ops::Range;

use rhaisin_closure::{Closure, Runner, Spread, Step, Subject};
use rhaisin_value::{
    Abbreviated, BLOCK_BYTES, BLOCK_ROWS, Batch, Column, ColumnBuilder, Error, Result, Value,
};

use crate::{Flow, Stop};

/// Names the row on which an error arose, given its number in the batch.
pub(crate) type Blame<'b> = &'b dyn Fn(usize, Error) -> Error;

/// One thread's means to call a closure. Its results have their fields [in order](Closure::arrange).
pub(crate) struct Caller<'a> {
    pub(crate) closure: &'a Closure<'a>,
    pub(crate) runner: Runner<'a>,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(closure: &'a Closure<'a>) -> Self {
        Self { closure, runner: closure.runner() }
    }

    /// The columns without the fields that the closure does not read.
    pub(crate) fn arguments<const N: usize>(&self, columns: [&Column; N]) -> [Column; N] {
        std::array::from_fn(|argument| {
            self.closure.show_rows(argument, Subject::Whole, columns[argument]);
            columns[argument].project(self.closure.fields_read(argument))
        })
    }

    #[inline(always)]
    pub(crate) fn call<const N: usize>(
        &mut self,
        arguments: &[Column; N],
        row: usize,
    ) -> Result<Value> {
        self.runner.call_portably(|slots: &mut [Value; N]| {
            arguments.iter().zip(slots).for_each(|(column, slot)| column.load(row, slot));
        })
    }

    /// Hands on the result for each row, in several columns if they are large.
    pub(crate) fn values<const N: usize>(
        &mut self,
        columns: [&Column; N],
        blame: Blame,
        emit: &mut dyn FnMut(Range<usize>, Column) -> Flow,
    ) -> Flow {
        let (arguments, closure, count) = (self.arguments(columns), self.closure, columns[0].len());
        let (mut waiting, mut pending, mut done) =
            (0..count, ColumnBuilder::with_capacity(count), 0);
        let mut flush = |pending: &mut ColumnBuilder| {
            let values = closure.arrange(std::mem::take(pending).finish());
            done += values.len();
            emit(done - values.len()..done, values)
        };
        while let Some(step) = self.runner.values(&arguments.each_ref(), &mut waiting) {
            match step {
                Step::Done(values) if waiting.is_empty() => pending.append(&values),
                Step::Done(values) => pending.append_checked(&values),
                Step::Left(left) => {
                    for row in left {
                        let result = self.call(&arguments, row);
                        result
                            .and_then(|value| pending.push_checked(value))
                            .map_err(|e| blame(row, e))?;
                        if pending.heap_bytes() > BLOCK_BYTES {
                            flush(&mut pending)?;
                        }
                    }
                }
            }
            if pending.heap_bytes() > BLOCK_BYTES {
                flush(&mut pending)?;
            }
        }
        flush(&mut pending)
    }

    /// As [`Self::values`], in one column.
    pub(crate) fn column<const N: usize>(
        &mut self,
        columns: [&Column; N],
        blame: Blame,
    ) -> Result<Column> {
        let mut parts = Vec::new();
        let outcome = self.values(columns, blame, &mut |_, values| {
            parts.push(values);
            Ok(())
        });
        outcome.or_else(Stop::into_result).map(|()| Column::concat(&parts))
    }

    /// The selection vector, up to the row that fails if one does.
    pub(crate) fn selection<const N: usize>(
        &mut self,
        columns: [&Column; N],
        blame: Blame,
    ) -> (Vec<u32>, Result<()>) {
        let (arguments, mut waiting, mut kept) =
            (self.arguments(columns), 0..columns[0].len(), Vec::new());
        while let Some(step) = self.runner.selection(&arguments.each_ref(), &mut waiting) {
            match step {
                Step::Done(more) if kept.is_empty() => kept = more,
                Step::Done(more) => kept.extend(more),
                Step::Left(left) => {
                    for row in left {
                        match self.call(&arguments, row) {
                            Ok(Value::Bool(is_kept)) => kept.extend(is_kept.then_some(row as u32)),
                            Ok(Value::Unit) if self.closure.passes_nulls() => {}
                            Ok(other) => return (kept, Err(blame(row, not_a_boolean(&other)))),
                            Err(error) => return (kept, Err(blame(row, error))),
                        }
                    }
                }
            }
        }
        (kept, Ok(()))
    }

    /// See [`Column::with_numbers_of`]. The closure is a table's filter, and has kept some of `all`.
    pub(crate) fn with_numbers_read(&self, kept: Column, all: &Column) -> Column {
        match self.closure.fields_read(1) {
            Some(fields @ [_, ..]) => kept.with_numbers_of(&all.project(Some(fields))),
            _ => kept,
        }
    }

    /// For a closure that gives a row, an array of rows or `()`. It hands on the rows with the number
    /// of the call that gave each, also those before a call that fails.
    pub(crate) fn rows(
        &mut self,
        column: &Column,
        blame: Blame,
        emit: &mut dyn FnMut(Column, &[u32]) -> Flow,
    ) -> Flow {
        let is_group = column.as_lists().is_some();
        let [argument] = if is_group { [column.clone()] } else { self.arguments([column]) };
        let (mut waiting, mut made, closure) = (0..column.len(), NewRows::default(), self.closure);
        let mut flush = |made: &mut NewRows| {
            let next = ColumnBuilder::with_capacity(made.rows.len().min(BLOCK_ROWS));
            let rows = closure.arrange(std::mem::replace(&mut made.rows, next).finish());
            emit(rows, &std::mem::take(&mut made.sources))
        };
        while let Some(step) = self.runner.rows(&argument, &mut waiting) {
            match step {
                Step::Done(done)
                    if made.sources.is_empty() && done.items.len() >= column.len() / 4 =>
                {
                    made.rows.append(&done.items);
                    made.sources = done.sources;
                    flush(&mut made)?;
                }
                Step::Done(done) => {
                    made.rows.append_checked(&done.items);
                    made.sources.extend(done.sources);
                }
                Step::Left(left) => {
                    for row in left {
                        let load = |[slot]: &mut [Value; 1]| argument.load(row, slot);
                        // Without a loop, the work is in making rows, which portable code does with no maps.
                        let result = match is_group && closure.has_loops() {
                            true => self.runner.call(load).map(Spread::Whole),
                            false => self.runner.call_for_rows(load),
                        };
                        if let Err(error) = result.and_then(|result| made.add(result, row)) {
                            return flush(&mut made).and(Err(blame(row, error).into()));
                        } else if made.is_full() {
                            flush(&mut made)?;
                        }
                    }
                }
            }
            if made.is_full() {
                flush(&mut made)?;
            }
        }
        flush(&mut made)
    }
}

/// The rows that calls have returned, and the call that each came from.
#[derive(Default)]
struct NewRows {
    rows: ColumnBuilder,
    sources: Vec<u32>,
}

impl NewRows {
    #[inline]
    fn add(&mut self, result: Spread, call: usize) -> Result<()> {
        let is_row = |value: &Value| matches!(value, Value::Record(_));
        let outcome = match result {
            Spread::Fields(shape, values) => self.rows.push_fields_checked(shape, values),
            Spread::Whole(Value::Unit) => Ok(()),
            Spread::Whole(row @ Value::Record(_)) => self.rows.push_checked(row),
            Spread::Whole(Value::Array(rows)) if rows.iter().all(is_row) => {
                rows.into_iter().try_for_each(|row| self.rows.push_checked(row))
            }
            Spread::Whole(other) => Err(not_rows(&other)),
        };
        self.sources.resize(self.rows.len(), call as u32);
        outcome
    }

    /// At half a block, so that the rows of one more call seldom make it more than a whole one.
    #[inline]
    fn is_full(&self) -> bool {
        self.sources.len() >= BLOCK_ROWS / 2 || self.rows.heap_bytes() >= BLOCK_BYTES
    }
}

#[cold]
fn not_rows(result: &Value) -> Error {
    let result = Abbreviated(result, 80);
    Error::new(format!(
        "the closure must return a row, an array of rows or (), but returned {result}"
    ))
    .with_help("a row is a map, such as `#{value: x}`")
}

/// Refuses results that are not all maps.
pub(crate) fn check_maps(results: &Column, blame: Blame) -> Result<()> {
    let mut others =
        results.iter().enumerate().filter(|(_, result)| !matches!(result, Value::Record(_)));
    match results.as_fields().is_none().then(|| others.next()).flatten() {
        Some((row, result)) => Err(blame(row, not_a_map(&result))),
        None => Ok(()),
    }
}

#[cold]
pub(super) fn not_a_map(result: &Value) -> Error {
    Error::new(format!(
        "the closure must return a map of columns, but returned {}",
        Abbreviated(result, 80)
    ))
    .with_help("give each column a name, as in `#{total: r.price * r.count}`")
}

#[cold]
pub(super) fn not_a_boolean(result: &Value) -> Error {
    let shown = Abbreviated(result, 80);
    let error = Error::new(format!("the closure must return true or false, but returned {shown}"));
    match result {
        Value::Unit => error.with_help(
            "a missing field is `()`, and so are an `if` with no `else` and `=` in place of `==`",
        ),
        _ => error,
    }
}

#[cold]
pub(crate) fn blame_row(error: Error, row: &Value) -> Error {
    error.on_row(Abbreviated(row, 400))
}

#[cold]
pub(crate) fn blame_pair(error: Error, batch: &Batch, row: usize) -> Error {
    let (key, value) = batch.row(row);
    error.on_row(format_args!("key {}, value {}", Abbreviated(key, 80), Abbreviated(value, 400)))
}

#[cold]
pub(crate) fn blame_values(error: Error, key: &Value, first: &Value, second: &Value) -> Error {
    let (first, second) = (Abbreviated(first, 200), Abbreviated(second, 200));
    error.on_row(format_args!("key {}, values {first} and {second}", Abbreviated(key, 80)))
}
