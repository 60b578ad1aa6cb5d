//! Cutting text into chunks of whole rows, which threads can parse on their own.

use std::io::Read;

use memchr::{memchr_iter, memrchr2};
use rhaisin_value::{Error, Result};

const CHUNK_BYTES: usize = 256 << 10;

/// No longer row could be stored.
pub(crate) const MAX_ROW_BYTES: usize = 32 << 20;

/// The last chunk has at least so much of the text, and so all of a footer.
pub(crate) const TAIL_BYTES: usize = 32 << 10;

pub struct Chunk {
    pub(crate) bytes: Vec<u8>,
    pub(crate) first_line: usize,
    /// How many bytes of its first line lie before it.
    pub(crate) first_column: usize,
    pub(crate) is_last: bool,
}

impl Chunk {
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.bytes)
            .map_err(|error| not_utf8().within(self.line(error.valid_up_to())))
    }

    /// Names the line that a byte is on.
    pub fn line(&self, offset: usize) -> String {
        format!("line {}", self.first_line + line_ends(&self.bytes[..offset]))
    }

    /// How many bytes of its line lie before a byte.
    pub(crate) fn column(&self, offset: usize) -> usize {
        memrchr2(b'\n', b'\r', &self.bytes[..offset])
            .map_or(self.first_column + offset, |end| offset - end - 1)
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

/// What some text that starts with a row comes to.
#[derive(Default)]
pub(crate) struct Scan {
    /// Where its last whole row ends.
    pub(crate) rows_end: Option<usize>,
    /// Where a cell starts whose quotes it does not close.
    pub(crate) open_quote: Option<usize>,
}

pub(crate) fn scan_lines(bytes: &[u8]) -> Scan {
    Scan { rows_end: memrchr2(b'\n', b'\r', bytes).map(|at| at + 1), open_quote: None }
}

pub(crate) struct Chunks<R, S> {
    reader: R,
    scan: S,
    /// The text that has been read and is in no chunk yet.
    pending: Chunk,
    size: usize,
}

impl<R: Read> Chunks<R, fn(&[u8]) -> Scan> {
    pub(crate) fn of_lines(reader: R, first_line: usize) -> Self {
        Self::new(reader, first_line, scan_lines)
    }
}

impl<R: Read, S: Fn(&[u8]) -> Scan> Chunks<R, S> {
    pub(crate) fn new(reader: R, first_line: usize, scan: S) -> Self {
        let pending = Chunk { bytes: Vec::new(), first_line, first_column: 0, is_last: false };
        Self { reader, scan, pending, size: CHUNK_BYTES }
    }

    pub(crate) fn with_size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>> {
        let end = loop {
            let bytes = &mut self.pending.bytes;
            let wanted = self.size.max(bytes.len());
            bytes.reserve(wanted);
            let is_last = self.reader.by_ref().take(wanted as u64).read_to_end(bytes)? < wanted;
            let scanned = &bytes[..bytes.len() - if is_last { 0 } else { TAIL_BYTES }];
            let is_too_long = scanned.len() > MAX_ROW_BYTES;
            // A final `\r` may be the first half of a line's end.
            match (self.scan)(scanned.strip_suffix(b"\r").unwrap_or(scanned)) {
                Scan { open_quote: None, .. } if is_last => {
                    self.pending.is_last = true;
                    break bytes.len();
                }
                Scan { rows_end: Some(end), .. } => break end,
                Scan { open_quote: Some(at), .. } if is_last || is_too_long => {
                    return Err(Error::new("a quote opens a cell here, and is never closed")
                        .with_help(r#"if the file writes a quote in a cell as `\"`, pass `#{escape: "\\"}`"#)
                        .within(self.pending.line(at)));
                }
                _ if is_too_long => {
                    return Err(
                        Error::new("the row is longer than 32 MB").within(self.pending.line(0))
                    );
                }
                _ => {}
            }
        };
        let rest = Chunk {
            first_line: self.pending.first_line + line_ends(&self.pending.bytes[..end]),
            first_column: self.pending.column(end),
            bytes: self.pending.bytes.split_off(end),
            is_last: false,
        };
        Ok(Some(std::mem::replace(&mut self.pending, rest)).filter(|_| end > 0))
    }
}

impl<R: Read, S: Fn(&[u8]) -> Scan> Iterator for Chunks<R, S> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_chunk().transpose()
    }
}
