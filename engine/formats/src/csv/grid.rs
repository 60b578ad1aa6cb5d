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
        let mut starts = Vec::with_capacity(text.len() / 4);
        starts.push(0);
        let (stripes, rest) = text.as_bytes().as_chunks::<64>();
        let last =
            std::array::from_fn(|place| rest.get(place).copied().unwrap_or(!delimiter | 0x80));
        for (stripe, after) in stripes.iter().chain([&last]).zip((1..).step_by(64)) {
            let mut ends = cell_ends(stripe, delimiter);
            starts.extend((0..ends.count_ones()).map(|_| {
                let place = ends.trailing_zeros();
                ends &= ends - 1;
                after + place
            }));
        }
        let count = starts.len();
        starts.push(text.len() as u32 + 1);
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

    /// The bytes up to the end of a cell, and where it starts in them.
    #[inline(always)]
    pub(super) fn bytes_through(&self, row: usize, column: usize) -> (&[u8], usize) {
        let Some(cell) = self.rows[row].cells.clone().nth(column) else { return (&[], 0) };
        (&self.text.as_bytes()[..self.starts[cell + 1] as usize - 1], self.starts[cell] as usize)
    }

    #[inline(always)]
    fn text_of(&self, cell: usize) -> &str {
        &self.text[self.starts[cell] as usize..self.starts[cell + 1] as usize - 1]
    }
}

/// A bit for each byte that ends a cell. The comparisons become vector instructions.
#[inline(always)]
fn cell_ends(stripe: &[u8; 64], delimiter: u8) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(stripe) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r'));
    }
    let packed =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |ends, flags| ends << 8 | packed(flags))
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
