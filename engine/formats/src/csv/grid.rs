//! Cutting a chunk into rows of cells.

use std::borrow::Cow;

use csv::StringRecord;
use rhaisin_value::{Error, Result, counted};

use super::layout::Layout;
use crate::chunks::Chunk;

pub(super) fn reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
}

/// The rows of a chunk that are not empty, each as wide as the table.
pub(super) struct Grid<'c> {
    /// The cells, each followed by one byte that is no part of it.
    text: Cow<'c, str>,
    /// Where each cell starts in `text`, and then where another would.
    starts: Vec<u32>,
    rows: Vec<Row>,
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
    /// What is wrong with the row after the last.
    pub(super) fault: Option<Error>,
}

struct Row {
    cells: std::ops::Range<usize>,
    /// Where it starts in the chunk.
    offset: usize,
}

impl<'c> Grid<'c> {
    pub(super) fn new(chunk: &'c Chunk, layout: &Layout) -> Result<Self> {
        let text = chunk.text()?;
        let mut grid = match memchr::memchr(b'"', text.as_bytes()) {
            None => Self::unquoted(text, layout.delimiter),
            Some(_) => Self::quoted(text, layout.delimiter)?,
        };
        for row in std::mem::take(&mut grid.rows) {
            let mut cells = row.cells.clone().map(|cell| grid.text_of(cell));
            // In a file of one column, `""` is a row with no value.
            let is_lone_gap = layout.names.len() == 1 && text[row.offset..].starts_with('"');
            if cells.clone().all(|cell| cell.trim_ascii().is_empty()) && !is_lone_gap {
                grid.empty_rows += usize::from(row.cells.len() > 1);
            } else if row.cells.len() == layout.names.len() || is_padded(&mut cells, layout) {
                grid.rows.push(row);
            } else {
                grid.fault = Some(ragged(row.cells.len(), layout).within(chunk.line(row.offset)));
                break;
            }
        }
        Ok(grid)
    }

    /// Without quotes, the cells can stay where they are.
    fn unquoted(text: &'c str, delimiter: u8) -> Self {
        let mut ends_cell = [0; 256];
        [delimiter, b'\n', b'\r'].into_iter().for_each(|byte| ends_cell[usize::from(byte)] = 1);
        // With no branch on the byte, the processor has nothing to mispredict.
        let (mut starts, mut count) = (vec![0; text.len() + 2], 1);
        for (&byte, after) in text.as_bytes().iter().zip(1..) {
            starts[count] = after;
            count += ends_cell[usize::from(byte)];
        }
        starts[count] = text.len() as u32 + 1;
        starts.truncate(count + 1);
        let (mut rows, mut first) = (Vec::new(), 0);
        for next in 1..=count {
            if text.as_bytes().get(starts[next] as usize - 1) != Some(&delimiter) {
                rows.push(Row { cells: first..next, offset: starts[first] as usize });
                first = next;
            }
        }
        Self { text: text.into(), starts, rows, empty_rows: 0, fault: None }
    }

    fn quoted(source: &str, delimiter: u8) -> Result<Self> {
        let (mut text, mut starts, mut rows) =
            (String::with_capacity(source.len()), vec![0], Vec::new());
        let (mut reader, mut record) = (reader(source.as_bytes(), delimiter), StringRecord::new());
        while reader.read_record(&mut record).map_err(|error| Error::new(error.to_string()))? {
            let rest = &source[record.position().map_or(0, |position| position.byte() as usize)..];
            let offset = source.len() - rest.trim_start_matches(['\n', '\r']).len();
            rows.push(Row { cells: starts.len() - 1..starts.len() - 1 + record.len(), offset });
            for cell in &record {
                text.push_str(cell);
                text.push('\n');
                starts.push(text.len() as u32);
            }
        }
        Ok(Self { text: text.into(), starts, rows, empty_rows: 0, fault: None })
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Where a row starts in the chunk.
    pub(super) fn offset(&self, row: usize) -> usize {
        self.rows[row].offset
    }

    #[inline(always)]
    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].cells.clone().nth(column).map_or("", |cell| self.text_of(cell))
    }

    #[inline(always)]
    fn text_of(&self, cell: usize) -> &str {
        &self.text[self.starts[cell] as usize..self.starts[cell + 1] as usize - 1]
    }
}

/// A row may differ from the header only by empty cells at the end of either.
fn is_padded<'t>(cells: &mut impl ExactSizeIterator<Item = &'t str>, layout: &Layout) -> bool {
    layout.unnamed.iter().skip(cells.len()).all(|&unnamed| unnamed && !layout.unnamed[0])
        && cells.skip(layout.names.len()).all(|cell| cell.trim_ascii().is_empty())
}

fn ragged(cells: usize, layout: &Layout) -> Error {
    let (cells, columns) = (counted(cells, "cell"), counted(layout.names.len(), "column"));
    Error::new(format!("this row has {cells}, but the table has {columns}")).with_help(format!(
        "cells were split at {:?}, so one that holds it must be in quotes; `delimiter` sets \
         another, and `skip` passes over lines above the header",
        char::from(layout.delimiter)
    ))
}
