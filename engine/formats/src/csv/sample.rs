//! Choosing the dialect that makes the best table of a file's first rows.

use rhaisin_value::Shape;

use super::DELIMITERS;
use super::aligned::{Alignment, Expected};
use super::dialect::Dialect;
use super::split::Split;
use super::write::{name_needs_quotes, needs_quotes};
use crate::ReadOptions;
use crate::chunks::line_ends;
use crate::table::{Cell, Row, SAMPLE_ROWS, names_numbers, usual_width};

/// The first rows that are not empty, as one dialect reads them.
pub(super) struct Sample {
    pub(super) dialect: Dialect,
    pub(super) rows: Vec<Row>,
    /// Which cells of the first row have quotes.
    pub(super) quoted: Vec<bool>,
    pub(super) quotes_matter: bool,
    has_stray_quotes: bool,
    /// Whether any cell has quotes that is not the first of its row.
    has_inner_quotes: bool,
}

impl Sample {
    /// `usual` is the delimiter that the file's name suggests, if it has one.
    pub(super) fn best(
        text: &str,
        is_whole: bool,
        options: &ReadOptions,
        given: Option<u8>,
        usual: Option<u8>,
    ) -> Self {
        let (is_named, usual) = (usual.is_some(), usual.unwrap_or(b','));
        let of = |delimiter, alignment| {
            let (sign, first) =
                (char::from(delimiter), text.trim_start().lines().next().unwrap_or_default());
            let is_spaced = first.contains(sign)
                && first.split(sign).skip(1).all(|name| name.starts_with(' '))
                && text.contains(&format!("{sign} \""));
            Self::of(
                text,
                is_whole,
                Dialect { delimiter, escape: options.escape, is_spaced, alignment },
            )
        };
        let aligned = |expected| {
            let whole_lines =
                if is_whole { text } else { text.rsplit_once('\n').map_or(text, |lines| lines.0) };
            Some(of(b'\t', Some(Alignment::of(whole_lines, expected)?)))
        };
        if let Some(sample) =
            options.aligned.filter(|&is_aligned| is_aligned).and_then(|_| aligned(Expected::Surely))
        {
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
                    .then(|| aligned(if is_named { Expected::Hardly } else { Expected::Maybe }))
                    .flatten()
                    .unwrap_or(lone)
            })
    }

    fn of(text: &str, is_whole: bool, dialect: Dialect) -> Self {
        let has_stray_quotes = dialect.escape.is_none()
            && !dialect.is_spaced
            && Split::new(text.into(), dialect.delimiter).is_none();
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
            has_inner_quotes: false,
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
            if split.filled(cells) > 0 && !split.is_rule(cells) {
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
        self.has_inner_quotes |= quoted[1..].contains(&true);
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
        // Text with a comma or a tab would be in quotes, and no quote opens in the middle of text.
        let may_be_text = delimiter != usual
            && delimiter != b'\t'
            && (delimiter != b',' || usual == b'\t')
            && !self.has_inner_quotes;
        self.score(options) > 0 && !(may_be_text && is_lone_name && is_listed())
    }

    /// R's `write.table` leaves the header one cell short, and starts each row with a name of its own.
    pub(super) fn has_row_names(&self) -> bool {
        let [header, body @ ..] = &self.rows[..] else { return false };
        let names: Shape = body.iter().map(|row| row.cells[0].trim()).collect();
        // Between commas, a cell too many may also be a comma in a number or in prose.
        let is_named = |row: &Row| {
            Cell::of(&row.cells[0]) == Cell::Text
                && !row.cells.iter().any(|cell| cell.starts_with(' '))
        };
        let is_blank_separated = self.dialect.delimiter.is_ascii_whitespace();
        (header.cells.len() > 1
            || is_blank_separated
                && !header.cells[0].contains(' ')
                && !header.cells[0].starts_with(char::is_uppercase))
            && header
                .cells
                .iter()
                .all(|cell| Cell::of(cell) == Cell::Text && !cell.starts_with('#'))
            && body.first().is_some_and(|next| {
                next.lines.start == header.lines.end && !names_numbers(next, &body[1..])
            })
            && body.iter().all(|row| row.cells.len() == header.cells.len() + 1)
            && body.iter().any(|row| row.cells.last().is_some_and(|last| !last.trim().is_empty()))
            && names.len() == body.len()
            && (is_blank_separated
                || self.quoted.iter().all(|&is_quoted| is_quoted)
                || body.len() > 1 && body.iter().all(is_named))
    }
}
