//! The steps that take one row at a time, fused: a column goes through all of them while it is
//! still in the processor's cache.

use std::ops::Range;

use rhaisin_closure::{Closure, Runner, Step, Subject};
use rhaisin_table::{Block, not_a_verdict};
use rhaisin_value::{Column, Projection, Result, Text, Value};

use super::Emit;
use super::requirement::Requirement;
use crate::rows::{NewRows, blame, field};
use crate::series::load;
use crate::steps::Matcher;

pub(crate) enum Link<'a> {
    Map(&'a Closure<'a>),
    Filter(&'a Closure<'a>),
    Select(&'a [Text]),
    Join(Box<Matcher<'a>>),
    Require(Requirement),
}

impl Link<'_> {
    pub(super) fn prints(&self) -> bool {
        self.closure().is_some_and(Closure::prints)
    }

    pub(super) fn closure(&self) -> Option<&Closure<'_>> {
        if let Self::Map(closure) | Self::Filter(closure) = self { Some(closure) } else { None }
    }

    pub(super) fn requirement(&self) -> Option<&Requirement> {
        if let Self::Require(requirement) = self { Some(requirement) } else { None }
    }
}

/// One thread's means to run a link.
pub(super) enum Worker<'a> {
    Map(Caller<'a>),
    Filter(Caller<'a>),
    Select(&'a [Text]),
    Join(&'a Matcher<'a>),
    Require(&'a Requirement),
}

pub(super) struct Caller<'a> {
    closure: &'a Closure<'a>,
    runner: Runner<'a>,
    fields_read: Option<&'a [Text]>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(link: &'a Link) -> Self {
        let caller = |f: &'a Closure| Caller {
            closure: f,
            runner: f.runner(),
            fields_read: f.fields_read(0),
        };
        match link {
            Link::Map(closure) => Self::Map(caller(closure)),
            Link::Filter(closure) => Self::Filter(caller(closure)),
            Link::Select(columns) => Self::Select(columns),
            Link::Join(matcher) => Self::Join(matcher),
            Link::Require(requirement) => Self::Require(requirement),
        }
    }
}

/// The rows before one that fails are still passed on, so the error is the one that taking the rows
/// one by one through all steps would meet first.
pub(super) fn pass(workers: &mut [Worker], rows: Column, emit: Emit) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let Some((worker, rest)) = workers.split_first_mut() else { return emit(rows) };
    let mut next = |rows| pass(rest, rows, emit);
    match worker {
        Worker::Map(caller) => caller.map(&rows, &|row| rows.get(row), &mut next),
        Worker::Filter(caller) => {
            let mut kept = Vec::new();
            let outcome = caller.find_kept(&rows, &|row| rows.get(row), &mut kept);
            next(rows.filter(&kept)).and(outcome)
        }
        Worker::Select(names) => {
            let fields = names.iter().map(|name| field(&rows, name)).collect::<Result<_>>()?;
            next(Column::from_fields(names.iter().cloned().collect(), fields))
        }
        Worker::Join(matcher) => matcher.probe(&rows, |_, joined| next(joined)),
        Worker::Require(requirement) => requirement.see(&rows).and_then(|()| next(rows)),
    }
}

/// As [`pass`], for some rows of a block. One on disk is decoded only as far as the first step reads.
pub(super) fn pass_block(
    workers: &mut [Worker],
    block: &Block,
    range: Range<usize>,
    emit: Emit,
) -> Result<()> {
    let whole = |row| {
        block
            .rows_at(&[(range.start + row) as u32])
            .map(|rows| rows.values.get(0))
            .unwrap_or_default()
    };
    match workers {
        [Worker::Map(caller), rest @ ..] => {
            let rows =
                block.load(Projection::only(caller.fields_read))?.values.slice(range.clone());
            caller.map(&rows, &whole, &mut |rows| pass(rest, rows, emit))
        }
        [Worker::Filter(caller), rest @ ..] if caller.fields_read.is_some() => {
            let rows =
                block.load(Projection::only(caller.fields_read))?.values.slice(range.clone());
            let mut kept = Vec::new();
            let outcome = caller.find_kept(&rows, &whole, &mut kept);
            kept.iter_mut().for_each(|row| *row += range.start as u32);
            pass(rest, block.rows_at(&kept)?.values, emit).and(outcome)
        }
        _ => pass(workers, load(block)?.slice(range), emit),
    }
}

/// Gives a row with all its fields, for an error to show.
type Whole<'a> = &'a dyn Fn(usize) -> Value;

impl Caller<'_> {
    /// The rows may lack what the closure does not read, and so the name that it meant.
    fn show(&self, rows: &Column, whole: Whole) {
        self.closure.show_rows(0, Subject::Whole, rows);
        if self.closure.lacks_fields(0, Subject::Whole) {
            self.closure.show_rows(0, Subject::Whole, &Column::from_iter([whole(0)]));
        }
    }

    fn map(&mut self, rows: &Column, whole: Whole, next: Emit) -> Result<()> {
        self.show(rows, whole);
        let (scanned, mut made) = (rows.project(self.fields_read), NewRows::default());
        let mut waiting = 0..rows.len();
        while let Some(step) = self.runner.rows(&scanned, &mut waiting) {
            match step {
                Step::Done(done) if made.is_empty() && done.items.len() >= rows.len() / 4 => {
                    next(done.items)?
                }
                Step::Done(done) => made.append(&done.items),
                Step::Left(left) => {
                    for row in left {
                        let result = self.runner.call_for_rows(|[slot]| scanned.load(row, slot));
                        if let Err(error) = result.and_then(|result| made.add(result)) {
                            return next(made.take()).and(Err(blame(error, &whole(row))));
                        }
                        made.pass_if_full(&mut *next)?;
                    }
                }
            }
            made.pass_if_full(&mut *next)?;
        }
        next(made.take())
    }

    fn find_kept(&mut self, rows: &Column, whole: Whole, kept: &mut Vec<u32>) -> Result<()> {
        self.show(rows, whole);
        let (scanned, mut waiting) = (rows.project(self.fields_read), 0..rows.len());
        while let Some(step) = self.runner.selection(&[&scanned], &mut waiting) {
            match step {
                Step::Done(more) => kept.extend(more),
                Step::Left(mut left) => left.try_for_each(|row| {
                    let error = match self.runner.call_portably(|[slot]| scanned.load(row, slot)) {
                        Ok(Value::Bool(is_kept)) => {
                            kept.extend(is_kept.then_some(row as u32));
                            return Ok(());
                        }
                        Ok(other) => not_a_verdict(&other),
                        Err(error) => error,
                    };
                    Err(blame(error, &whole(row)))
                })?,
            }
        }
        Ok(())
    }
}
