//! What separates a file's cells, where its table starts, and what its columns are called.

use rhaisin_value::{Error, Result, Shape};

use super::DELIMITERS;
use super::aligned::Alignment;
use super::dialect::Dialect;
use super::grid::without_footer;
use super::split::Split;
use super::write::{name_needs_quotes, needs_quotes};
use crate::chunks::{line_ends, not_utf8};
use crate::table::{Cell, Heading, Row, SAMPLE_ROWS, names_numbers, unique_names, usual_width};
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

/// The first rows that are not empty, as one dialect reads them.
struct Sample {
    dialect: Dialect,
    rows: Vec<Row>,
    /// Which cells of the first row have quotes.
    quoted: Vec<bool>,
    quotes_matter: bool,
    has_stray_quotes: bool,
}

impl Layout {
    /// Gives `None` for a file with no rows. `usual` is the delimiter that its name suggests, and it
    /// gets at least `min_width` columns.
    pub(super) fn of(
        input: &Input,
        options: &ReadOptions,
        usual: u8,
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
            return Err(signature::misread(Format::Json, Format::Csv(usual)));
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
            return Err(Error::new("the header is longer than 256 kB"));
        }
        if has_row_names {
            notes.push("the header has no name for the first cell of each row, as R writes it, so that is column_1".to_owned());
        } else if dialect.alignment.is_some() && options.aligned.is_none() {
            notes.push("read the lines as columns that spaces keep apart; `aligned` confirms or stops that".to_owned());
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
            is_spaced: first.cells.len() > 1 && (1..first.cells.len()).all(is_spaced),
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

impl Sample {
    fn best(
        text: &str,
        is_whole: bool,
        options: &ReadOptions,
        given: Option<u8>,
        usual: u8,
    ) -> Self {
        let of = |delimiter, alignment| {
            Self::of(text, is_whole, Dialect { delimiter, escape: options.escape, alignment })
        };
        let aligned = |is_sure| {
            let whole_lines =
                if is_whole { text } else { text.rsplit_once('\n').map_or(text, |lines| lines.0) };
            Some(of(b'\t', Some(Alignment::of(whole_lines, is_sure)?)))
        };
        if let Some(sample) = options.aligned.filter(|&is_aligned| is_aligned).and_then(aligned) {
            return sample;
        } else if let Some(delimiter) = given {
            return of(delimiter, None);
        }
        let samples = DELIMITERS
            .into_iter()
            .map(|delimiter| of(delimiter, None))
            .filter(|sample| sample.is_table(usual, options));
        samples
            .max_by_key(|sample| (!sample.has_stray_quotes, sample.score(options)))
            .unwrap_or_else(|| {
                let lone = of(usual, None);
                let is_quoted = lone.quotes_matter && lone.quoted == [true];
                (options.aligned.is_none() && !is_quoted)
                    .then(|| aligned(false))
                    .flatten()
                    .unwrap_or(lone)
            })
    }

    fn of(text: &str, is_whole: bool, dialect: Dialect) -> Self {
        let has_stray_quotes =
            dialect.escape.is_none() && Split::new(text.into(), dialect.delimiter).is_none();
        // The reader of the rows reports a file that has escapes and does not say so.
        let split = dialect
            .split(text)
            .or_else(|_| Dialect { escape: Some(b'\\'), ..dialect.clone() }.split(text));
        let mut sample = Self {
            dialect,
            rows: Vec::new(),
            quoted: Vec::new(),
            quotes_matter: !has_stray_quotes,
            has_stray_quotes,
        };
        let (Ok(split), mut line) = (split, 0) else { return sample };
        for (index, cells) in split.rows.iter().enumerate() {
            let next = split.rows.get(index + 1).map(|next| split.offset(next.start));
            if sample.rows.len() == SAMPLE_ROWS
                || next.is_none() && !is_whole && !sample.rows.is_empty()
            {
                break;
            }
            let own =
                &split.text.as_bytes()[split.offset(cells.start)..next.unwrap_or(split.text.len())];
            let lines = line..line
                + line_ends(own)
                + usize::from(!own.ends_with(b"\n") && !own.ends_with(b"\r"));
            line = lines.end;
            if split.filled(cells) > 0 {
                sample.add(&split, cells.clone(), lines);
            }
        }
        let quotes_matter = sample.quotes_matter;
        sample.rows.iter_mut().for_each(|row| row.is_literal &= quotes_matter);
        sample
    }

    fn add(
        &mut self,
        split: &Split,
        places: std::ops::Range<usize>,
        lines: std::ops::Range<usize>,
    ) {
        let cells = Vec::from_iter(places.clone().map(|place| split.owned(place)));
        let quoted = Vec::from_iter(places.map(|place| split.is_quoted(place)));
        let (is_first, delimiter) = (self.rows.is_empty(), self.dialect.delimiter);
        let is_needed = |cell: &str| {
            needs_quotes(cell, delimiter) || is_first && name_needs_quotes(cell, cells.len())
        };
        self.quotes_matter &=
            cells.iter().zip(&quoted).all(|(cell, &is_quoted)| !is_quoted || is_needed(cell));
        // A number such as `1,5` has quotes for its comma.
        let is_marked = |(cell, &is_quoted): (&String, &bool)| {
            !Cell::of(cell).is_number() || is_quoted && !cell.contains(char::from(delimiter))
        };
        let is_literal = is_first && cells.iter().zip(&quoted).all(is_marked);
        if is_first {
            self.quoted = quoted;
        }
        self.rows.push(Row { cells, lines, is_literal });
    }

    /// How many rows have the usual width, or if they are ragged, more than one cell.
    fn score(&self, options: &ReadOptions) -> usize {
        let wide = self.rows.iter().filter(|row| row.cells.len() > 1).count();
        match usual_width(&self.rows).1 {
            // A header alone is enough for the rows below to be refused with the right cause.
            0 if self.rows.first().is_some_and(|first| first.cells.len() > 1)
                && 2 * wide > self.rows.len() =>
            {
                1
            }
            _ if options.ragged => wide,
            count => count,
        }
    }

    /// Whether its delimiter separates cells, and does not merely occur in the text of one column.
    fn is_table(&self, usual: u8, options: &ReadOptions) -> bool {
        let delimiter = self.dialect.delimiter;
        let [top, next, rest @ ..] = &self.rows[..] else { return self.score(options) > 0 };
        let is_name = |cell: &str| !cell.contains(' ') && !cell.starts_with(char::is_uppercase);
        let is_lone_name = top.cells.len() == 1
            && next.lines.start == top.lines.end
            && !top.cells[0].starts_with('#');
        let is_listed = || {
            let table = Vec::from_iter(self.rows.iter().skip_while(|row| row.cells.len() == 1));
            let recurs = |cell: &String| table[1..].iter().any(|row| row.cells.contains(cell));
            let is_header = |first: &&Row| {
                names_numbers(first, &self.rows[self.rows.len() + 1 - table.len()..])
            };
            !table.first().is_some_and(is_header)
                && (is_name(&top.cells[0])
                    || rest.is_empty()
                    || table.iter().any(|row| row.cells.len() != table[0].cells.len())
                    || table.first().is_some_and(|first| {
                        first.cells.iter().any(|cell| recurs(cell) || Cell::of(cell).is_number())
                    }))
        };
        let may_be_text =
            delimiter != usual && (delimiter != b'\t') && (delimiter != b',' || usual == b'\t');
        self.score(options) > 0 && !(may_be_text && is_lone_name && is_listed())
    }

    /// R's `write.table` leaves the header one cell short, and starts each row with a name of its own.
    fn has_row_names(&self) -> bool {
        let [header, body @ ..] = &self.rows[..] else { return false };
        let names: Shape = body.iter().map(|row| row.cells[0].trim()).collect();
        let is_blank_separated = self.dialect.delimiter.is_ascii_whitespace();
        (header.cells.len() > 1 || is_blank_separated && !header.cells[0].contains(' ') && !header.cells[0].starts_with(char::is_uppercase))
            && header.cells.iter().all(|cell| Cell::of(cell) == Cell::Text && !cell.starts_with('#'))
            && body.first().is_some_and(|next| next.lines.start == header.lines.end && !names_numbers(next, &body[1..]))
            && body.iter().all(|row| row.cells.len() == header.cells.len() + 1)
            && body.iter().any(|row| row.cells.last().is_some_and(|last| !last.trim().is_empty()))
            && names.len() == body.len()
            // Between commas, a cell too many is more likely a comma without quotes.
            && (is_blank_separated || self.quoted.iter().all(|&is_quoted| is_quoted))
    }
}
