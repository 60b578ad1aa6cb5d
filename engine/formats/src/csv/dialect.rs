//! How a file separates and quotes its cells. Any other way is rewritten as that of RFC 4180, with
//! each row on the line that it had.

use memchr::{memchr, memchr_iter};
use rhaisin_value::{Error, Result};

use super::aligned::Alignment;
use super::split::Split;
use crate::chunks::{Scan, line_ends, scan_lines};

#[derive(Clone)]
pub(super) struct Dialect {
    pub(super) delimiter: u8,
    pub(super) escape: Option<u8>,
    /// Whether spaces may stand before a cell's quotes.
    pub(super) is_spaced: bool,
    pub(super) alignment: Option<Alignment>,
}

/// What is wrong, and how many lines lie above it.
pub(super) type Fault = (usize, Error);

impl Dialect {
    pub(super) fn split<'t>(&self, text: &'t str) -> Result<Split<'t>, Fault> {
        let plain = match &self.alignment {
            Some(alignment) => alignment.rewrite(text, self.delimiter).into(),
            None if self.escape.is_some() || self.is_spaced => self.unescape(text).into(),
            _ => std::borrow::Cow::Borrowed(text),
        };
        if let Some(split) = Split::new(plain.clone(), self.delimiter) {
            return Ok(split);
        }
        Split::new(self.requote(&plain)?.into(), self.delimiter).ok_or((0, Error::bailout()))
    }

    /// An escape before anything but a quote, a delimiter or itself stays, as in `C:\temp`.
    fn unescape(&self, text: &str) -> String {
        let (mut out, mut cell) = (String::with_capacity(text.len()), String::new());
        let (escape, delimiter) = (self.escape.map(char::from), char::from(self.delimiter));
        let mut chars = text.chars().peekable();
        let (mut is_inside, mut is_quoted) = (false, false);
        loop {
            match chars.next() {
                Some(' ') if self.is_spaced && cell.is_empty() && !is_inside => {}
                Some(c) if Some(c) == escape => {
                    let is_special = |next: &char| [c, delimiter, '"', '\n'].contains(next);
                    cell.push(chars.next_if(is_special).unwrap_or(c));
                }
                Some('"') if is_inside && chars.next_if_eq(&'"').is_some() => cell.push('"'),
                Some('"') if is_inside || cell.is_empty() && !is_quoted => {
                    (is_inside, is_quoted) = (!is_inside, true)
                }
                Some(c) if is_inside || ![delimiter, '\n', '\r'].contains(&c) => cell.push(c),
                end => {
                    push_cell(&mut out, &cell, self.delimiter, std::mem::take(&mut is_quoted));
                    cell.clear();
                    let Some(end) = end else { return out };
                    out.push(end);
                }
            }
        }
    }

    /// Reads stray quotes as is usual: one within a cell is a character of it.
    fn requote(&self, text: &str) -> Result<String, Fault> {
        let mut reader = csv::ReaderBuilder::new();
        let mut reader = reader
            .delimiter(self.delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut out, mut record, mut end) =
            (String::with_capacity(text.len()), csv::StringRecord::new(), 0);
        while reader.read_record(&mut record).map_err(|error| (0, crate::failure(error)))? {
            let (start, rest) = (end, &text[end..reader.position().byte() as usize]);
            let row = rest.trim_start_matches(['\n', '\r']);
            out.push_str(&rest[..rest.len() - row.len()]);
            end += rest.len();
            if row.contains("\\\"") && self.closes_early(row) {
                let error =
                    Error::new(r#"a cell has `\"`, which CSV takes for the end of its quotes"#)
                        .with_help(
                            r#"if a backslash escapes the next character, pass `#{escape: "\\"}`"#,
                        );
                return Err((line_ends(&text.as_bytes()[..start + rest.len() - row.len()]), error));
            }
            for (place, cell) in record.iter().enumerate() {
                out.extend((place > 0).then_some(char::from(self.delimiter)));
                push_cell(&mut out, cell, self.delimiter, record.len() == 1);
            }
            out.push_str(&row[row.trim_end_matches(['\n', '\r']).len()..]);
        }
        Ok(out + &text[end..])
    }

    /// Whether a cell goes on after its quotes have closed.
    fn closes_early(&self, row: &str) -> bool {
        let bytes = row.as_bytes();
        let is_end = |byte: &u8| [self.delimiter, b'"', b'\n', b'\r'].contains(byte);
        self.quoted_spans(bytes)
            .any(|(_, end)| end.and_then(|end| bytes.get(end)).is_some_and(|next| !is_end(next)))
    }

    /// Where each pair of quotes starts, and if it does, ends.
    fn quoted_spans(&self, bytes: &[u8]) -> impl Iterator<Item = (usize, Option<usize>)> {
        let mut quotes = memchr_iter(b'"', bytes).filter(move |&at| !self.is_escaped(bytes, at));
        let mut last_end = None;
        std::iter::from_fn(move || {
            let opens = |&at: &usize| {
                let before = bytes[..at].iter().rfind(|&&byte| !self.is_spaced || byte != b' ');
                last_end == Some(at)
                    || before.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte))
            };
            let start = quotes.find(opens)?;
            last_end = quotes.next().map(|at| at + 1);
            Some((start, last_end))
        })
    }

    #[inline]
    fn is_escaped(&self, bytes: &[u8], at: usize) -> bool {
        self.escape.is_some_and(|escape| {
            bytes[..at].iter().rev().take_while(|&&byte| byte == escape).count() % 2 == 1
        })
    }

    /// The end of a line within quotes is no row's end.
    pub(super) fn scan(&self, bytes: &[u8]) -> Scan {
        if self.alignment.is_some() || self.escape.is_none() && memchr(b'"', bytes).is_none() {
            return scan_lines(bytes);
        } else if self.escape.is_none()
            && let Some(scan) = super::split::scan(bytes, self.delimiter)
        {
            return scan;
        }
        let spans = Vec::from_iter(self.quoted_spans(bytes));
        let open_quote = spans.last().filter(|span| span.1.is_none()).map(|span| span.0);
        let is_quoted = |at: usize| {
            spans[..spans.partition_point(|span| span.0 < at)]
                .last()
                .is_some_and(|span| span.1.is_none_or(|end| at < end))
        };
        let mut ends =
            memchr::memrchr2_iter(b'\n', b'\r', &bytes[..open_quote.unwrap_or(bytes.len())]);
        Scan {
            rows_end: ends
                .find(|&at| !is_quoted(at) && !self.is_escaped(bytes, at))
                .map(|at| at + 1),
            open_quote,
        }
    }
}

pub(crate) fn push_cell(out: &mut String, cell: &str, delimiter: u8, is_quoted: bool) {
    match is_quoted || cell.contains([char::from(delimiter), '"', '\n', '\r']) {
        true => out.extend(["\"", &cell.replace('"', "\"\""), "\""]),
        false => out.push_str(cell),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_those_of_the_csv_crate() {
        let (mut rng, dialect) = (
            fastrand::Rng::with_seed(1),
            Dialect { delimiter: b',', escape: None, is_spaced: false, alignment: None },
        );
        let parts =
            ["a", "bc", ",", ",", "\n", "\r\n", ",\"x,\ny\",", ",\"\"\"é\"\n", ",\"\",", "\""];
        for round in 0..3000 {
            let kinds = parts.len() - round % 2;
            let text = String::from_iter((0..rng.usize(..80)).map(|_| parts[rng.usize(..kinds)]));
            if dialect.scan(text.as_bytes()).open_quote.is_some() {
                continue;
            }
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let theirs = Vec::from_iter(
                reader.records().map(|row| Vec::from_iter(row.unwrap().iter().map(String::from))),
            );
            let split = dialect.split(&text).unwrap();
            let is_blank = |row: &&std::ops::Range<usize>| {
                row.len() == 1 && split.is_blank(row.start) && !split.is_quoted(row.start)
            };
            let rows = split.rows.iter().filter(|row| !is_blank(row));
            let ours = Vec::from_iter(
                rows.map(|row| Vec::from_iter(row.clone().map(|cell| split.owned(cell)))),
            );
            assert_eq!(ours, theirs, "{text:?}");
            assert_eq!(line_ends(split.text.as_bytes()), line_ends(text.as_bytes()), "{text:?}");
        }
    }
}
