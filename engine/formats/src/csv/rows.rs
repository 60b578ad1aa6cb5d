//! Parsing one chunk into columns.

use csv::StringRecord;
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Shape, Text, Value, counted,
};

use super::cell::{Cell, short_integer};
use super::layout::Layout;
use super::strays::Strays;
use super::types::{Evidence, Plan};
use super::{ColumnType, CsvOptions};
use crate::chunks::Chunk;

pub(super) fn reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
}

pub(super) struct Parsed {
    /// Right only if the evidence of the whole file bears the plans out.
    pub(super) rows: Vec<Column>,
    pub(super) evidence: Vec<Evidence>,
    pub(super) strays: Vec<Strays>,
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
}

struct ColumnReader {
    plan: Plan,
    evidence: Evidence,
    strays: Strays,
    values: ColumnBuilder,
    expected_rows: usize,
    /// Repeats of a long text share its memory.
    last_text: Text,
}

pub(super) fn parse(
    chunk: &Chunk,
    layout: &Layout,
    plans: &[Plan],
    options: &CsvOptions,
) -> Result<Parsed> {
    let text = chunk.text()?;
    let expected_rows = (text.len() / 2 / plans.len()).min(BLOCK_ROWS);
    let mut columns: Vec<_> =
        plans.iter().map(|&plan| ColumnReader::new(plan, expected_rows)).collect();
    let mut reader = reader(text.as_bytes(), layout.delimiter);
    let (mut record, mut rows, mut empty_rows) = (StringRecord::new(), Vec::new(), 0);
    while reader.read_record(&mut record).map_err(|error| Error::new(error.to_string()))? {
        // In a file of one column, `""` is a row with no value.
        let is_blank = record.iter().all(|cell| cell.trim_ascii().is_empty());
        if is_blank && !(columns.len() == 1 && record.len() == 1 && record[0].is_empty()) {
            empty_rows += usize::from(record.len() > 1);
            continue;
        }
        let line = || {
            let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
            chunk.line(text.len() - rest.trim_start_matches(['\n', '\r']).len())
        };
        read_row(&record, &mut columns, layout, options, &line)
            .map_err(|error| error.within(line()))?;
        if columns[0].values.len() == BLOCK_ROWS {
            rows.push(take_rows(&mut columns, layout));
        }
    }
    rows.push(take_rows(&mut columns, layout));

    let evidence = columns.iter().map(|column| column.evidence).collect();
    let strays = columns.iter().map(|column| column.strays.clone()).collect();
    Ok(Parsed { rows, evidence, strays, empty_rows })
}

fn take_rows(columns: &mut [ColumnReader], layout: &Layout) -> Column {
    let (mut names, mut fields) = (Shape::default(), Vec::new());
    for (index, (name, column)) in layout.names.names().zip(columns).enumerate() {
        let values = std::mem::replace(
            &mut column.values,
            ColumnBuilder::with_capacity(column.expected_rows),
        );
        // A spreadsheet saves the cells to the right of its table too.
        if index == 0 || !layout.unnamed[index] || column.plan != Plan::Empty {
            names.push(name.clone());
            fields.push(values.finish());
        }
    }
    let rows = Column::from_fields(names, fields);
    // The column remembers its size, which spares the one thread that keeps them all.
    rows.bytes();
    rows
}

#[inline]
fn read_row(
    record: &StringRecord,
    columns: &mut [ColumnReader],
    layout: &Layout,
    options: &CsvOptions,
    line: &dyn Fn() -> String,
) -> Result<()> {
    if record.len() != columns.len() {
        check_ragged(record, layout)?;
    }
    for (index, column) in columns.iter_mut().enumerate() {
        let cell = record.get(index).unwrap_or_default();
        let cell = if layout.is_spaced { cell.trim_ascii() } else { cell };
        let is_null = options.nulls.iter().any(|null| null == cell.trim_ascii());
        if let Err(expected) = column.push(if is_null { "" } else { cell }, line) {
            return Err(misfit(cell, expected, layout, index));
        }
    }
    Ok(())
}

/// A row may differ from the header only by empty cells at the end of either.
#[cold]
fn check_ragged(record: &StringRecord, layout: &Layout) -> Result<()> {
    let (cells, width) = (record.len(), layout.names.len());
    if record.iter().skip(width).all(|cell| cell.trim_ascii().is_empty())
        && layout.unnamed.iter().skip(cells).all(|&unnamed| unnamed && !layout.unnamed[0])
    {
        return Ok(());
    }
    let (cells, delimiter) = (counted(cells, "cell"), char::from(layout.delimiter));
    Err(Error::new(format!("this row has {cells}, but the table has {}", counted(width, "column")))
        .with_help(format!(
            "cells were split at {delimiter:?}, so one that holds it must be in quotes; \
             `delimiter` sets another, and `skip` passes over lines above the header"
        )))
}

#[cold]
fn misfit(cell: &str, expected: ColumnType, layout: &Layout, index: usize) -> Error {
    let expected = match expected {
        ColumnType::Int => "an integer",
        ColumnType::Bool => "true or false",
        ColumnType::Float | ColumnType::Text => "a number",
    };
    let name = layout.names.names().nth(index).map_or("", Text::as_str);
    let cell = Abbreviated(Value::from(cell), 40);
    Error::new(format!("{cell} in the column {name:?} is not {expected}"))
        .with_help(format!("if it marks a missing value, pass `#{{nulls: [{cell}]}}`"))
}

impl ColumnReader {
    fn new(plan: Plan, expected_rows: usize) -> Self {
        let (evidence, strays) = Default::default();
        let values = ColumnBuilder::with_capacity(expected_rows);
        Self { plan, evidence, strays, values, expected_rows, last_text: Text::new() }
    }

    /// Fails with the type that the user gave, if the cell is not of it.
    #[inline]
    fn push(&mut self, text: &str, line: &dyn Fn() -> String) -> Result<(), ColumnType> {
        if text.is_empty() {
            self.values.push(Value::Unit);
        } else if self.plan.is_text() {
            self.push_text(text);
        } else if let Some(n) = short_integer(text) {
            return self.push_cell(Cell::Int(n), text, line);
        } else {
            return self.push_other(text, line);
        }
        Ok(())
    }

    #[inline]
    fn push_text(&mut self, text: &str) {
        if text.len() <= Text::INLINE_LIMIT {
            return self.values.push(text.into());
        } else if self.last_text != text {
            self.last_text = text.into();
        }
        self.values.push(self.last_text.clone().into());
    }

    #[inline(never)]
    fn push_other(&mut self, text: &str, line: &dyn Fn() -> String) -> Result<(), ColumnType> {
        self.push_cell(Cell::of(text), text, line)
    }

    /// Inlined twice, so that the copy for integers has no other case left in it.
    #[inline(always)]
    fn push_cell(
        &mut self,
        cell: Cell,
        text: &str,
        line: &dyn Fn() -> String,
    ) -> Result<(), ColumnType> {
        self.evidence.add(cell);
        self.strays.add(cell, text, line);
        match (self.plan.value(cell, text), self.plan) {
            (None, Plan::Given(expected, _)) => return Err(expected),
            (value, _) => self.values.push(value.unwrap_or_default()),
        }
        Ok(())
    }
}
