//! Parsing one chunk into columns.

use std::ops::Range;

use arrow_buffer::NullBufferBuilder;
use rhaisin_value::{BLOCK_ROWS, Column, Result, Scalar, Shape, Text, TextBuilder, Type, Value};
use serde::{Deserialize, Serialize};

use super::grid::{Found, Grid};
use super::layout::Layout;
use super::non_numeric::NonNumericCells;
use super::types::{Evidence, Plan};
use crate::chunks::Chunk;
use crate::table::{Cell, is_missing_text, plain_fraction, short_integer};
use crate::{Decimal, GivenType, ReadOptions, typing};

pub(super) struct Parsed {
    /// Right only if the evidence of the whole file bears the plans out.
    pub(super) rows: Vec<Column>,
    pub(super) columns: Vec<Seen>,
    pub(super) found: Found,
}

/// What the cells of one column were.
#[derive(Clone, Default)]
pub(super) struct Seen {
    pub(super) evidence: Evidence,
    pub(super) non_numeric: NonNumericCells,
    pub(super) marks: Marks,
}

/// The cells such as `NA` among text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Marks {
    pub(super) count: usize,
    pub(super) example: Text,
}

/// How to read a column, and whether its text could still prove to be something else.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub(super) plan: Plan,
    pub(super) is_undecided: bool,
}

/// Goes a column at a time, as the cells of one are alike and so make predictable branches. A
/// column without a task is all `()`.
pub(super) fn parse(
    chunk: &Chunk,
    layout: &Layout,
    tasks: &[Option<Task>],
    options: &ReadOptions,
    max_rows: usize,
) -> Result<Parsed> {
    let mut grid = Grid::new(chunk, layout, options)?;
    let (mut columns, mut blocks) = (vec![Seen::default(); tasks.len()], Vec::new());
    let count = grid.len().min(max_rows);
    let block_rows = count.div_ceil(count.div_ceil(BLOCK_ROWS).max(1)).max(1);
    for start in (0..count).step_by(block_rows) {
        let (rows, mut first_misfit) = (start..count.min(start + block_rows), None);
        let (mut names, mut fields) = (Shape::default(), Vec::new());
        for (index, (name, task)) in layout.names.names().zip(tasks).enumerate() {
            let (cells, seen) =
                (Cells { grid: &grid, index, layout, options }, &mut columns[index]);
            let end = first_misfit.as_ref().map_or(rows.end, |(row, _)| *row);
            let values = match *task {
                None => Ok(Column::nulls(end - start)),
                Some(Task { plan, is_undecided }) if plan.is_text() => {
                    if is_undecided {
                        drop(cells.values(start..end, Plan::Empty, seen));
                    }
                    Ok(cells.texts(start..end, options.type_of(name), &mut seen.marks))
                }
                Some(Task { plan, .. }) => cells.values(start..end, plan, seen),
            };
            match values {
                Err((row, expected)) => {
                    first_misfit = Some((
                        row,
                        typing::misfit(
                            &cells.get(row, &mut String::new()).into(),
                            name,
                            typing::described(expected),
                        ),
                    ))
                }
                // A spreadsheet saves the cells to the right of its table too.
                Ok(_)
                    if index > 0
                        && layout.unnamed[index]
                        && task.is_some_and(|task| task.plan == Plan::Empty) => {}
                Ok(values) => {
                    names.push(name.clone());
                    fields.push(values);
                }
            }
        }
        if let Some((row, error)) = first_misfit {
            return Err(error.within(format_args!("line {}", grid.line(row))));
        }
        blocks.push(Column::from_fields(names, fields));
    }
    grid.fault.take().map_or(Ok(Parsed { rows: blocks, columns, found: grid.found }), Err)
}

/// One column of a grid.
struct Cells<'a> {
    grid: &'a Grid<'a>,
    index: usize,
    layout: &'a Layout,
    options: &'a ReadOptions,
}

impl Cells<'_> {
    #[inline(always)]
    fn get<'s>(&'s self, row: usize, spare: &'s mut String) -> &'s str {
        match self.grid.cell(row, self.index, spare) {
            cell if self.options.given_nulls().iter().any(|null| null == cell.trim_ascii()) => "",
            cell if self.layout.is_spaced => cell.trim_ascii(),
            cell => cell,
        }
    }

    /// Whether a cell that looks missing is marked as text. Only `read` knows empty text.
    fn is_literal(&self, row: usize, text: &str) -> bool {
        let is_empty_text = || {
            self.options.interprets
                && self.grid.cell(row, self.index, &mut String::new()).is_empty()
        };
        self.layout.quotes_matter
            && self.grid.is_quoted(row, self.index)
            && (!text.is_empty() || is_empty_text())
    }

    fn texts(&self, rows: Range<usize>, given: Option<&GivenType>, marks: &mut Marks) -> Column {
        let mut texts = TextBuilder::with_capacity(rows.len());
        let is_converted = given.is_some_and(|given| *given != GivenType::Plain(Type::Text));
        let finds_marks = given.is_none() && self.options.nulls.is_none();
        let mut spare = String::new();
        for row in rows {
            let text = self.get(row, &mut spare);
            let is_missing = match text {
                text if is_converted => matches!(Cell::of(text), Cell::Empty | Cell::Missing),
                "" => !self.is_literal(row, ""),
                text if is_missing_text(text) && finds_marks && !self.is_literal(row, text) => {
                    *marks = Marks { count: marks.count + 1, example: text.into() };
                    self.options.interprets
                }
                _ => false,
            };
            if is_missing { texts.push_null() } else { texts.push(text) }
        }
        texts.finish().with_dictionary()
    }

    /// Fails with a row, and the type that the user gave and its cell is not of.
    fn values(
        &self,
        rows: Range<usize>,
        plan: Plan,
        seen: &mut Seen,
    ) -> Result<Column, (usize, Type)> {
        let cell = |row| self.grid.bytes_through(row, self.index);
        match plan.number().filter(|_| self.options.given_nulls().is_empty()) {
            Some((Type::Int, _)) => self.numbers(
                rows,
                (plan, seen),
                #[inline(always)]
                |row| short_integer(cell(row).0, cell(row).1).map(|n| (Cell::Int(n), n)),
                |value| if let Value::Int(n) = value { Some(n) } else { None },
            ),
            Some((_, Decimal::Point)) => self.numbers(
                rows,
                (plan, seen),
                #[inline(always)]
                |row| {
                    let (bytes, start) = cell(row);
                    plain_fraction(&bytes[start..])
                        .or_else(|| short_integer(bytes, start).map(|n| (Cell::Int(n), n as f64)))
                },
                |value| value.as_number(),
            ),
            _ => rows.map(|row| self.value(row, plan, seen)).collect(),
        }
    }

    /// `quick` reads the commonest cells, and `of_value` takes what the others come to.
    #[inline(never)]
    fn numbers<T: Scalar>(
        &self,
        rows: Range<usize>,
        (plan, seen): (Plan, &mut Seen),
        quick: impl Fn(usize) -> Option<(Cell, T)>,
        of_value: impl Fn(Value) -> Option<T>,
    ) -> Result<Column, (usize, Type)> {
        let (mut numbers, mut validity) =
            (vec![T::default(); rows.len()], NullBufferBuilder::new(rows.len()));
        let (mut evidence, mut slow) = (Evidence::default(), 0);
        for (place, (row, slot)) in rows.zip(&mut numbers).enumerate() {
            if let Some((cell, number)) = quick(row) {
                evidence.add(cell);
                *slot = number;
                continue;
            }
            slow += 1;
            match of_value(self.value(row, plan, seen)?) {
                Some(number) => *slot = number,
                None => {
                    validity.append_n_non_nulls(place - validity.len());
                    validity.append_null();
                }
            }
        }
        seen.evidence.merge(evidence);
        seen.non_numeric.numbers += numbers.len() - slow;
        validity.append_n_non_nulls(numbers.len() - validity.len());
        Ok(T::column(numbers, validity.finish()))
    }

    #[inline(never)]
    fn value(&self, row: usize, plan: Plan, seen: &mut Seen) -> Result<Value, (usize, Type)> {
        let spare = &mut String::new();
        let text = self.get(row, spare);
        let cell = Cell::of(text);
        seen.evidence.add(cell);
        seen.evidence.literal |= plan == Plan::Empty
            && matches!(cell, Cell::Empty | Cell::Missing)
            && self.is_literal(row, text);
        seen.non_numeric.add(cell, text, || self.grid.line(row));
        match (plan.value(cell, text), plan) {
            (None, Plan::Given(expected, _)) => Err((row, expected)),
            (value, _) => Ok(value.unwrap_or_default()),
        }
    }
}
