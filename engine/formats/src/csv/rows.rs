//! Parsing one chunk into columns.

use std::ops::Range;

use arrow_array::builder::StringViewBuilder;
use rhaisin_value::{Abbreviated, BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Shape, Value};

use super::cell::{Cell, plain_fraction, short_integer};
use super::grid::Grid;
use super::layout::Layout;
use super::non_numeric::NonNumericCells;
use super::types::{Evidence, Plan};
use super::{ColumnType, CsvOptions, Decimal};
use crate::chunks::Chunk;

pub(super) struct Parsed {
    /// Right only if the evidence of the whole file bears the plans out.
    pub(super) rows: Vec<Column>,
    pub(super) evidence: Vec<Evidence>,
    pub(super) non_numeric: Vec<NonNumericCells>,
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
}

/// Goes a column at a time, as the cells of one are alike and so make predictable branches. A
/// column without a plan is all `()`.
pub(super) fn parse(
    chunk: &Chunk,
    layout: &Layout,
    plans: &[Option<Plan>],
    options: &CsvOptions,
    max_rows: usize,
) -> Result<Parsed> {
    let mut grid = Grid::new(chunk, layout)?;
    let (mut evidence, mut non_numeric) =
        (vec![Evidence::default(); plans.len()], vec![NonNumericCells::default(); plans.len()]);
    let mut blocks = Vec::new();
    let count = grid.len().min(max_rows);
    let block_rows = count.div_ceil(count.div_ceil(BLOCK_ROWS).max(1)).max(1);
    for start in (0..count).step_by(block_rows) {
        let (rows, mut first_misfit) = (start..count.min(start + block_rows), None);
        let (mut names, mut fields) = (Shape::default(), Vec::new());
        for (index, (name, &plan)) in layout.names.names().zip(plans).enumerate() {
            let cells = Cells {
                chunk,
                grid: &grid,
                index,
                is_spaced: layout.is_spaced,
                nulls: &options.nulls,
            };
            let end = first_misfit.as_ref().map_or(rows.end, |(row, _)| *row);
            let values = match plan {
                None => Ok(Column::nulls(end - start)),
                Some(plan) if plan.is_text() => Ok(cells.texts(start..end)),
                Some(plan) => {
                    cells.values(start..end, plan, &mut evidence[index], &mut non_numeric[index])
                }
            };
            match values {
                Err((row, expected)) => {
                    first_misfit = Some((row, misfit(cells.get(row), expected, name)))
                }
                // A spreadsheet saves the cells to the right of its table too.
                Ok(_) if index > 0 && layout.unnamed[index] && plan == Some(Plan::Empty) => {}
                Ok(values) => {
                    names.push(name.clone());
                    fields.push(values);
                }
            }
        }
        if let Some((row, error)) = first_misfit {
            return Err(error.within(chunk.line(grid.offset(row))));
        }
        blocks.push(Column::from_fields(names, fields));
    }
    grid.fault.take().map_or(
        Ok(Parsed { rows: blocks, evidence, non_numeric, empty_rows: grid.empty_rows }),
        Err,
    )
}

/// One column of a grid.
struct Cells<'a> {
    chunk: &'a Chunk,
    grid: &'a Grid<'a>,
    index: usize,
    is_spaced: bool,
    nulls: &'a [String],
}

impl Cells<'_> {
    #[inline(always)]
    fn get(&self, row: usize) -> &str {
        let cell = self.grid.cell(row, self.index);
        match self.nulls.iter().any(|null| null == cell.trim_ascii()) {
            true => "",
            false if self.is_spaced => cell.trim_ascii(),
            false => cell,
        }
    }

    fn texts(&self, rows: Range<usize>) -> Column {
        let mut texts = StringViewBuilder::with_capacity(rows.len());
        for row in rows {
            match self.get(row) {
                "" => texts.append_null(),
                text => texts.append_value(text),
            }
        }
        Column::from(texts.finish()).with_dictionary()
    }

    /// Fails with a row, and the type that the user gave and its cell is not of.
    fn values(
        &self,
        rows: Range<usize>,
        plan: Plan,
        evidence: &mut Evidence,
        non_numeric: &mut NonNumericCells,
    ) -> Result<Column, (usize, ColumnType)> {
        let mut values = ColumnBuilder::with_capacity(rows.len());
        let number = plan.number().filter(|_| self.nulls.is_empty());
        for row in rows {
            if let Some((column_type, decimal)) = number {
                let (bytes, start) = self.grid.bytes_through(row, self.index);
                if (column_type, decimal) == (ColumnType::Float, Decimal::Point)
                    && let Some((cell, x)) = plain_fraction(&bytes[start..])
                {
                    evidence.add(cell);
                    non_numeric.numbers += 1;
                    values.push(x.into());
                    continue;
                } else if let Some(n) = short_integer(bytes, start) {
                    evidence.add(Cell::Int(n));
                    non_numeric.numbers += 1;
                    values.push(if column_type == ColumnType::Int {
                        n.into()
                    } else {
                        (n as f64).into()
                    });
                    continue;
                }
            }
            let text = self.get(row);
            let line = || self.chunk.line_number(self.grid.offset(row));
            let cell = Cell::of(text);
            evidence.add(cell);
            non_numeric.add(cell, text, line);
            match (plan.value(cell, text), plan) {
                (None, Plan::Given(expected, _)) => return Err((row, expected)),
                (value, _) => values.push(value.unwrap_or_default()),
            }
        }
        Ok(values.finish())
    }
}

#[cold]
fn misfit(cell: &str, expected: ColumnType, name: &str) -> Error {
    let expected = match expected {
        ColumnType::Int => "an integer",
        ColumnType::Bool => "true or false",
        ColumnType::Float | ColumnType::Text => "a number",
    };
    let cell = Abbreviated(Value::from(cell), 40);
    Error::new(format!("{cell} in the column {name:?} is not {expected}"))
        .with_help(format!("if it marks a missing value, pass `#{{nulls: [{cell}]}}`"))
}
