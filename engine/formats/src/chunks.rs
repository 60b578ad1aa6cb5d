//! Cutting text into chunks of whole rows, which threads can parse on their own.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr2};
use rhaisin_value::{Error, Result};

const CHUNK_BYTES: usize = 256 << 10;

/// No longer row could be stored.
const MAX_ROW_BYTES: usize = 32 << 20;

pub struct Chunk {
    bytes: Vec<u8>,
    first_line: usize,
}

impl Chunk {
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.bytes)
            .map_err(|error| not_utf8().within(self.line(error.valid_up_to())))
    }

    /// Names the line that a byte is on.
    pub fn line(&self, offset: usize) -> String {
        format!("line {}", self.line_number(offset))
    }

    pub(crate) fn line_number(&self, offset: usize) -> usize {
        self.first_line + line_ends(&self.bytes[..offset])
    }
}

pub(crate) fn not_utf8() -> Error {
    Error::new("the text is not UTF-8")
        .with_help("name the file's encoding, as in `#{encoding: \"windows-1252\"}`")
}

pub(crate) fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

pub(crate) struct Chunks<R> {
    reader: R,
    /// With a delimiter, a quote after it opens a cell in which a line's end is no row's end.
    delimiter: Option<u8>,
    pending: Vec<u8>,
    size: usize,
    line: usize,
}

impl<R: Read> Chunks<R> {
    pub(crate) fn new(reader: R, first_line: usize, delimiter: Option<u8>) -> Self {
        Self { reader, delimiter, pending: Vec::new(), size: CHUNK_BYTES, line: first_line }
    }

    pub(crate) fn with_size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>> {
        let end = loop {
            let wanted = self.size.max(self.pending.len());
            self.pending.reserve(wanted);
            let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.pending)?;
            let (is_last, is_too_long) = (read < wanted, self.pending.len() > MAX_ROW_BYTES);
            match self.find_rows() {
                Scan { open_quote: None, .. } if is_last => break self.pending.len(),
                Scan { rows_end: Some(end), .. } => break end,
                Scan { open_quote: Some(at), .. } if is_last || is_too_long => {
                    return Err(self.fault(at, "a quote opens a cell here, and is never closed"));
                }
                _ if is_too_long => return Err(self.fault(0, "the row is longer than 32 MB")),
                _ => {}
            }
        };
        let rest = self.pending.split_off(end);
        let chunk =
            Chunk { bytes: std::mem::replace(&mut self.pending, rest), first_line: self.line };
        self.line += line_ends(&chunk.bytes);
        Ok((end > 0).then_some(chunk))
    }

    fn find_rows(&self) -> Scan {
        // A final `\r` may be the first half of a line's end.
        let bytes = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
        let last_row_end = |from: usize, to: usize| {
            memrchr2(b'\n', b'\r', &bytes[from..to]).map(|at| from + at + 1)
        };
        let (mut rows_end, mut from, mut after_cell) = (None, 0, None);
        while let Some(delimiter) = self.delimiter
            && let Some(quote) = memchr(b'"', &bytes[from..]).map(|at| from + at)
        {
            rows_end = last_row_end(from, quote).or(rows_end);
            from = quote + 1;
            let starts_cell = quote == 0 || [delimiter, b'\n', b'\r'].contains(&bytes[quote - 1]);
            if starts_cell || after_cell == Some(quote) {
                let Some(length) = memchr(b'"', &bytes[from..]) else {
                    return Scan { rows_end, open_quote: Some(quote) };
                };
                from += length + 1;
                after_cell = Some(from);
            }
        }
        Scan { rows_end: last_row_end(from, bytes.len()).or(rows_end), open_quote: None }
    }

    fn fault(&self, offset: usize, message: &str) -> Error {
        Error::new(format!("line {}: {message}", self.line + line_ends(&self.pending[..offset])))
    }
}

struct Scan {
    rows_end: Option<usize>,
    open_quote: Option<usize>,
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_chunk().transpose()
    }
}
