//! Where a file's table starts, how its cells are written, and what its columns are called.

use rhaisin_value::{Error, Result, Shape};

use super::dialect::Dialect;
use super::grid::without_footer;
use super::sample::Sample;
use crate::chunks::{line_ends, not_utf8};
use crate::table::{Cell, Heading, Row, unique_names};
use crate::{Format, Input, ReadOptions, signature};

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    pub(super) names: Shape,
    /// Which columns the header gave no name.
    pub(super) unnamed: Vec<bool>,
    /// Whether the file puts a space after each delimiter.
    pub(super) is_spaced: bool,
    /// Whether the file has quotes only where it must, so that they mark a cell as text.
    pub(super) quotes_matter: bool,
    /// Whether a blank line is a row, as it is in a file of one column unless each line has one after it.
    pub(super) keeps_blank_lines: bool,
    /// The offset of the first row of data.
    pub(super) start: usize,
    /// The guesses that the user should hear of.
    pub(super) notes: Vec<String>,
}

impl Layout {
    /// Gives `None` for a file with no rows. `usual` is the delimiter that its name suggests, and it
    /// gets at least `min_width` columns.
    pub(super) fn of(
        input: &Input,
        options: &ReadOptions,
        usual: Option<u8>,
        min_width: usize,
    ) -> Result<Option<Self>> {
        let (start, skipped, declared) = preamble(input, options)?;
        let text = String::from_utf8_lossy(&input.sample[start..]);
        let text =
            if input.is_whole { without_footer(&text, options.footer.unwrap_or(0)) } else { &text };
        let delimiter = options.delimiter.or(declared);
        if delimiter.is_none()
            && signature::is_json(&text.as_bytes()[..text.len().min(signature::START_BYTES)])
        {
            return Err(signature::misread(Format::Json, Format::Csv(b',')));
        }
        let sample = Sample::best(text, input.is_whole, options, delimiter, usual);
        let has_row_names =
            options.header != Some(false) && !options.ragged && sample.has_row_names();
        let Sample { dialect, mut rows, quoted, quotes_matter, .. } = sample;
        if has_row_names {
            rows[0].cells.insert(0, String::new());
        }
        let Some(Heading { first, has_header, mut notes }) =
            Heading::of(&rows, !has_row_names, options)
        else {
            return Ok(None);
        };
        let (is_top, first, rest) =
            (first == 0 && !has_row_names, &rows[first], &rows[first + 1..]);
        let offset = |line| line_start(&input.sample, skipped + line).unwrap_or(input.sample.len());
        let span = offset(first.lines.start)..offset(first.lines.end);
        if let Err(error) = str::from_utf8(&input.sample[span.clone()]) {
            let line = line_ends(&input.sample[..span.start + error.valid_up_to()]) + 1;
            return Err(not_utf8().within(format_args!("line {line}")));
        } else if first.cells.iter().any(|cell| cell.contains('\0')) {
            return Err(not_utf8());
        } else if span.end == input.sample.len() && !input.is_whole && has_header {
            return Err(Error::new("the header is longer than 32 MB"));
        }
        if has_row_names {
            notes.push("the header has no name for the first cell of each row, as R writes it, so that is column_1".to_owned());
        } else if dialect.alignment.is_some() && options.aligned.is_none() {
            notes.push("read the lines as columns that spaces keep apart; `aligned` confirms or stops that".to_owned());
        }
        let is_row_of_numbers = |row: &Row| {
            row.cells[0].contains(' ')
                && row.cells[0].split(' ').all(|word| Cell::of(word).is_number())
        };
        if first.cells.len() == 1
            && options.aligned.is_none()
            && !rest.is_empty()
            && rest.iter().all(is_row_of_numbers)
        {
            notes
                .push("read one column of text; `#{aligned: true}` splits it at spaces".to_owned());
        }
        let is_literal = |index: usize| quotes_matter && is_top && quoted[index];
        let given = |index: usize| match first.cells.get(index).filter(|_| has_header) {
            Some(name) if options.interprets && is_literal(index) => name,
            name => name.map_or("", |name| name.trim()),
        };
        let width = first.cells.len().max(min_width);
        let is_spaced = |index: usize| first.cells[index].starts_with(' ') && !is_literal(index);
        let is_apart = |(above, row): (&Row, &Row)| row.lines.start > above.lines.end;
        Ok(Some(Self {
            names: unique_names((0..width).map(given)),
            unnamed: (0..width).map(|index| given(index).is_empty()).collect(),
            is_spaced: dialect.is_spaced
                || first.cells.len() > 1 && (1..first.cells.len()).all(is_spaced),
            quotes_matter,
            keeps_blank_lines: width == 1
                && (rest.len() < 2 || !std::iter::once(first).chain(rest).zip(rest).all(is_apart)),
            start: if has_header { span.end } else { span.start },
            dialect,
            notes,
        }))
    }
}

/// Passes over the lines to skip, and over the `sep=;` by which Excel declares a delimiter. Gives how
/// many bytes and lines those are.
fn preamble(input: &Input, options: &ReadOptions) -> Result<(usize, usize, Option<u8>)> {
    let lines = options.skip.unwrap_or(0);
    let start = line_start(&input.sample, lines).ok_or_else(|| {
        Error::new(if input.is_whole {
            "`skip` passes the end of the file"
        } else {
            "`skip` can pass over at most 256 kB"
        })
    })?;
    Ok(match input.sample[start..] {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter @ ..0x80, b'\n' | b'\r', ..]
            if delimiter != b'"' =>
        {
            (start + 5, lines, Some(delimiter))
        }
        _ => (start, lines, None),
    })
}

/// The offset after so many lines.
fn line_start(bytes: &[u8], lines: usize) -> Option<usize> {
    (0..lines).try_fold(0, |start, _| {
        let end = start + memchr::memchr2(b'\n', b'\r', &bytes[start..])?;
        Some(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))
    })
}
