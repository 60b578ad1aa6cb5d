//! Parsing one chunk into columns.

use csv::StringRecord;
use rhaisin_value::{Abbreviated, Column, ColumnBuilder, Error, Result, Text, Value, counted};

use super::cell::Cell;
use super::layout::Layout;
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
    pub(super) rows: Column,
    pub(super) evidence: Vec<Evidence>,
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
}

struct ColumnReader {
    plan: Plan,
    evidence: Evidence,
    values: ColumnBuilder,
    /// Repeats of a long text share its memory.
    last_text: Text,
}

pub(super) fn parse(
    chunk: &Chunk,
    layout: &Layout,
    plans: &[Plan],
    options: &CsvOptions,
) -> Result<Parsed> {
    let mut columns: Vec<_> = plans.iter().copied().map(ColumnReader::new).collect();
    let text = chunk.text()?;
    let mut reader = reader(text.as_bytes(), layout.delimiter);
    let (mut record, mut empty_rows) = (StringRecord::new(), 0);
    while reader.read_record(&mut record).map_err(|error| Error::new(error.to_string()))? {
        // In a file of one column, `""` is a row with no value.
        let is_blank = record.iter().all(|cell| cell.trim_ascii().is_empty());
        if is_blank && !(columns.len() == 1 && record.len() == 1 && record[0].is_empty()) {
            empty_rows += usize::from(record.len() > 1);
            continue;
        }
        read_row(&record, &mut columns, layout, options).map_err(|error| {
            let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
            error.within(chunk.line(text.len() - rest.trim_start_matches(['\n', '\r']).len()))
        })?;
    }

    let evidence = columns.iter().map(|column| column.evidence).collect();
    // A spreadsheet saves the cells to the right of its table too.
    let is_real =
        |index: usize| index == 0 || !layout.unnamed[index] || plans[index] != Plan::Empty;
    let kept = layout.names.names().zip(columns).enumerate().filter(|&(index, _)| is_real(index));
    let (names, fields): (Vec<_>, _) =
        kept.map(|(_, (name, column))| (name.clone(), column.values.finish())).unzip();
    Ok(Parsed {
        rows: Column::from_fields(names.into_iter().collect(), fields),
        evidence,
        empty_rows,
    })
}

#[inline]
fn read_row(
    record: &StringRecord,
    columns: &mut [ColumnReader],
    layout: &Layout,
    options: &CsvOptions,
) -> Result<()> {
    if record.len() != columns.len() {
        check_ragged(record, layout)?;
    }
    for (index, column) in columns.iter_mut().enumerate() {
        let cell = record.get(index).unwrap_or_default();
        let cell = if layout.is_spaced { cell.trim_ascii() } else { cell };
        let is_null = options.nulls.iter().any(|null| null == cell.trim_ascii());
        if let Err(expected) = column.push(if is_null { "" } else { cell }) {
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
    fn new(plan: Plan) -> Self {
        let (evidence, values) = Default::default();
        Self { plan, evidence, values, last_text: Text::new() }
    }

    /// Fails with the type that the user gave, if the cell is not of it.
    #[inline]
    fn push(&mut self, text: &str) -> Result<(), ColumnType> {
        let value = if text.is_empty() {
            Value::Unit
        } else if self.plan.is_text() {
            if self.last_text != text {
                self.last_text = text.into();
            }
            self.last_text.clone().into()
        } else {
            let cell = Cell::of(text);
            self.evidence.add(cell);
            match (self.plan.value(cell, text), self.plan) {
                (None, Plan::Given(expected, _)) => return Err(expected),
                (value, _) => value.unwrap_or_default(),
            }
        };
        self.values.push(value);
        Ok(())
    }
}
