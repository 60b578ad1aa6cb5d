//! The rows of a chunk that belong to the table.

use std::ops::Range;

use rhaisin_value::{Error, Result, counted};

use super::layout::Layout;
use super::split::Split;
use crate::ReadOptions;
use crate::chunks::{Chunk, line_ends};
use crate::table::{MAX_FOOTER_ROWS, Outline, footer_note, footer_start};

pub(super) struct Grid<'c> {
    split: Split<'c>,
    first_line: usize,
    pub(super) found: Found,
    /// What is wrong with the row after the last.
    pub(super) fault: Option<Error>,
}

/// What else a chunk had.
#[derive(Default)]
pub(super) struct Found {
    /// Rows that had delimiters and nothing else.
    pub(super) empty_rows: usize,
    /// Those that were taken for rows.
    pub(super) blank_lines: usize,
    /// The most cells of a ragged row.
    pub(super) width: usize,
    pub(super) footer: Option<String>,
}

impl<'c> Grid<'c> {
    pub(super) fn new(chunk: &'c Chunk, layout: &Layout, options: &ReadOptions) -> Result<Self> {
        let footer = options.footer.filter(|_| chunk.is_last).unwrap_or(0);
        let text = without_footer(chunk.text()?, footer);
        if footer > 0 && text.is_empty() && chunk.bytes.len() >= crate::chunks::TAIL_BYTES {
            return Err(Error::new("`footer` can pass over at most 32 kB"));
        }
        let split = layout.dialect.split(text).map_err(|(lines, error)| {
            error.within(format_args!("line {}", chunk.first_line + lines))
        })?;
        let mut grid =
            Self { split, first_line: chunk.first_line, found: Found::default(), fault: None };
        let mut rows = std::mem::take(&mut grid.split.rows);
        if chunk.is_last {
            let is_blank = |row: &mut Range<usize>| row.len() == 1 && grid.is_empty(row, layout);
            while rows.pop_if(is_blank).is_some() {}
            if options.footer.is_none() && !options.ragged {
                grid.cut_footer(&mut rows, layout, options);
            }
        }
        grid.split.rows.reserve(rows.len());
        for row in rows {
            let is_empty = grid.is_empty(&row, layout);
            if is_empty && !(layout.keeps_blank_lines && row.len() == 1) {
                grid.found.empty_rows += usize::from(row.len() > 1);
            } else if grid.fits(&row, layout) {
                grid.found.blank_lines += usize::from(is_empty);
                grid.split.rows.push(row);
            } else if grid.split.is_rule(&row) {
                continue;
            } else if options.ragged {
                grid.found.width = grid.found.width.max(row.len());
                grid.split.rows.push(row);
            } else {
                let line = grid.line_of(row.start);
                grid.fault =
                    Some(ragged(row.len(), layout, text).within(format_args!("line {line}")));
                break;
            }
        }
        Ok(grid)
    }

    /// Quotes around nothing mark a row that is there though it has no values.
    #[inline]
    fn is_empty(&self, row: &Range<usize>, layout: &Layout) -> bool {
        let is_marked =
            |cell| self.split.is_quoted(cell) && (layout.quotes_matter || layout.names.len() == 1);
        row.clone().all(|cell| self.split.is_blank(cell) && !is_marked(cell))
    }

    /// A row may differ from the header only by empty cells at the end of either.
    #[inline]
    fn fits(&self, row: &Range<usize>, layout: &Layout) -> bool {
        row.len() == layout.names.len()
            || layout.unnamed.iter().skip(row.len()).all(|&unnamed| unnamed && !layout.unnamed[0])
                && row.clone().skip(layout.names.len()).all(|cell| self.split.is_blank(cell))
    }

    fn cut_footer(&mut self, rows: &mut Vec<Range<usize>>, layout: &Layout, options: &ReadOptions) {
        let first = rows.len().saturating_sub(MAX_FOOTER_ROWS);
        let outline = |row: &Range<usize>| Outline {
            first_cell: self.split.owned(row.start),
            filled: if self.is_empty(row, layout) { 0 } else { self.split.filled(row).max(1) },
            fits: self.fits(row, layout),
        };
        let outlines = Vec::from_iter(rows[first..].iter().map(outline));
        if let Some(start) =
            footer_start(&outlines, options.interprets).filter(|_| layout.names.len() > 1)
        {
            self.found.footer = Some(footer_note(&outlines[start..]));
            rows.truncate(first + start);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.split.rows.len()
    }

    /// The number of the line on which a row starts.
    pub(super) fn line(&self, row: usize) -> usize {
        self.line_of(self.split.rows[row].start)
    }

    fn line_of(&self, cell: usize) -> usize {
        self.first_line + line_ends(&self.split.text.as_bytes()[..self.split.offset(cell)])
    }

    #[inline(always)]
    pub(super) fn cell<'s>(&'s self, row: usize, column: usize, spare: &'s mut String) -> &'s str {
        match self.split.rows[row].clone().nth(column) {
            Some(cell) => self.split.cell(cell, spare),
            None => "",
        }
    }

    /// Whether a cell has quotes of its own, and not only as a part of the mark for a row of `()`.
    pub(super) fn is_quoted(&self, row: usize, column: usize) -> bool {
        let (split, cells) = (&self.split, &self.split.rows[row]);
        cells.clone().nth(column).is_some_and(|cell| split.is_quoted(cell))
            && !cells.clone().all(|cell| split.is_quoted(cell) && split.span(cell).is_empty())
    }

    /// The bytes up to the end of a cell, and where it starts in them.
    #[inline(always)]
    pub(super) fn bytes_through(&self, row: usize, column: usize) -> (&[u8], usize) {
        let Some(cell) = self.split.rows[row].clone().nth(column) else { return (&[], 0) };
        let span = self.split.span(cell);
        (&self.split.text.as_bytes()[..span.end], span.start)
    }
}

/// Blank lines do not count.
pub(super) fn without_footer(text: &str, lines: usize) -> &str {
    let mut rest = text;
    for _ in 0..lines.min(text.len()) {
        rest = rest.trim_ascii_end();
        rest = &rest[..rest.rfind(['\n', '\r']).map_or(0, |end| end + 1)];
    }
    rest
}

fn ragged(cells: usize, layout: &Layout, text: &str) -> Error {
    let split = match (&layout.dialect.alignment, char::from(layout.dialect.delimiter)) {
        (Some(_), _) => {
            "cells were split at spaces, which `aligned` or `delimiter` changes".to_owned()
        }
        (_, delimiter)
            if layout.dialect.escape.is_none()
                && (text.contains("\\\"") || text.contains(&format!("\\{delimiter}"))) =>
        {
            format!(
                r#"cells were split at {delimiter:?}, which `delimiter` changes, and `#{{escape: "\\"}}` lets a backslash escape that"#
            )
        }
        (_, delimiter) => format!(
            "cells were split at {delimiter:?}, so one that holds it must be in quotes; `delimiter` sets another"
        ),
    };
    let remedy = if cells < layout.names.len() {
        "pads a short row with ()"
    } else {
        "adds columns for a long row"
    };
    let (cells, columns) = (counted(cells, "cell"), counted(layout.names.len(), "column"));
    Error::new(format!("this row has {cells}, but the table has {columns}")).with_help(format!(
        "`#{{ragged: true}}` {remedy}; {split}; `skip` and `footer` pass over lines above and below the table"
    ))
}
