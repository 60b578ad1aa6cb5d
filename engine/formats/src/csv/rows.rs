//! Parsing one chunk into columns.

use std::ops::Range;

use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Shape, Text, Value,
};

use super::cell::{Cell, short_integer};
use super::grid::Grid;
use super::layout::Layout;
use super::strays::Strays;
use super::types::{Evidence, Plan};
use super::{ColumnType, CsvOptions};
use crate::chunks::Chunk;

pub(super) struct Parsed {
    /// Right only if the evidence of the whole file bears the plans out.
    pub(super) rows: Vec<Column>,
    pub(super) evidence: Vec<Evidence>,
    pub(super) strays: Vec<Strays>,
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
}

/// Goes a column at a time, as the cells of one are alike and so make predictable branches.
pub(super) fn parse(
    chunk: &Chunk,
    layout: &Layout,
    plans: &[Plan],
    options: &CsvOptions,
) -> Result<Parsed> {
    let mut grid = Grid::new(chunk, layout)?;
    let (mut evidence, mut strays) =
        (vec![Evidence::default(); plans.len()], vec![Strays::default(); plans.len()]);
    let mut blocks = Vec::new();
    for start in (0..grid.len()).step_by(BLOCK_ROWS) {
        let (rows, mut first_misfit) = (start..grid.len().min(start + BLOCK_ROWS), None);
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
            let values = match plan.is_text() {
                true => Ok(cells.texts(start..end)),
                false => cells.values(start..end, plan, &mut evidence[index], &mut strays[index]),
            };
            match values {
                Err((row, expected)) => {
                    first_misfit = Some((row, misfit(cells.get(row), expected, name)))
                }
                // A spreadsheet saves the cells to the right of its table too.
                Ok(_) if index > 0 && layout.unnamed[index] && plan == Plan::Empty => {}
                Ok(values) => {
                    names.push(name.clone());
                    fields.push(values);
                }
            }
        }
        if let Some((row, error)) = first_misfit {
            return Err(error.within(chunk.line(grid.offset(row))));
        }
        let block = Column::from_fields(names, fields);
        // A column remembers its size, which spares the one thread that keeps them all.
        block.bytes();
        blocks.push(block);
    }
    grid.fault
        .take()
        .map_or(Ok(Parsed { rows: blocks, evidence, strays, empty_rows: grid.empty_rows }), Err)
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
        // Repeats of a long text share its memory.
        let mut last = Text::new();
        let text = |row| match self.get(row) {
            "" => Value::Unit,
            text if text.len() <= Text::INLINE_LIMIT => text.into(),
            text => {
                if last != text {
                    last = text.into();
                }
                last.clone().into()
            }
        };
        rows.map(text).collect()
    }

    /// Fails with a row, and the type that the user gave and its cell is not of.
    fn values(
        &self,
        rows: Range<usize>,
        plan: Plan,
        evidence: &mut Evidence,
        strays: &mut Strays,
    ) -> Result<Column, (usize, ColumnType)> {
        let mut values = ColumnBuilder::with_capacity(rows.len());
        for row in rows {
            let text = self.get(row);
            let line = || self.chunk.line(self.grid.offset(row));
            if plan.is_int()
                && let Some(n) = short_integer(text)
            {
                evidence.add(Cell::Int(n));
                strays.add(Cell::Int(n), text, line);
                values.push(n.into());
                continue;
            }
            let cell = Cell::of(text);
            evidence.add(cell);
            strays.add(cell, text, line);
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
