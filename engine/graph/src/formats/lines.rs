//! Reading a file's lines on every core.

use rhaisin_context::Context;
use rhaisin_formats::{Chunk, Input};
use rhaisin_value::{Abbreviated, Error, Result};

use super::cell::{is_comment, is_tag};
use crate::Builder;
use crate::build::Collector;

/// Gathers what `parse` makes of each chunk of the text from a place in the sample on.
pub(super) fn read_chunks(
    context: &Context,
    input: Input,
    start: usize,
    parse: impl Fn(&mut Lines, &mut Collector) -> Result<()> + Sync,
) -> Result<Builder> {
    let work = |chunk: &Chunk| {
        let mut lines = Lines::new(chunk.text()?);
        let mut rows =
            Collector::with_capacity(memchr::memchr_iter(b'\n', lines.text.as_bytes()).count());
        parse(&mut lines, &mut rows).map_err(|error| lines.blame(error, chunk))?;
        Ok(rows.finish())
    };
    let mut all = Builder::default();
    context.stream(input.chunks(start), work, |some| {
        all.add(some);
        Ok(())
    })?;
    Ok(all)
}

/// The lines of some text that are not empty.
pub(super) struct Lines<'a> {
    text: &'a str,
    /// Where the last line starts, and where the next one does.
    start: usize,
    pub(super) end: usize,
    /// Ids may be such as `#rust`, so a comment needs a space after its mark.
    pub(super) has_tags: bool,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, start: 0, end: 0, has_tags: false }
    }

    /// The next line that is no comment, trimmed.
    pub(super) fn next_data(&mut self) -> Option<&'a str> {
        let has_tags = self.has_tags;
        self.map(str::trim).find(|line| !is_comment(line) || (has_tags && is_tag(line)))
    }

    /// Takes the next line if it is up to `N` plain integers with one separator between each two. This
    /// is what nearly all large files are made of.
    #[inline]
    pub(super) fn next_integers<const N: usize>(
        &mut self,
        least: usize,
    ) -> Option<([i64; N], usize)> {
        let (bytes, mut at, mut numbers) = (self.text.as_bytes(), self.end, [0; N]);
        let mut separator = None;
        for (index, number) in numbers.iter_mut().enumerate() {
            let digits;
            (*number, digits) = leading_integer(bytes.get(at..)?)?;
            at += digits;
            let ending = match *bytes.get(at)? {
                byte @ (b' ' | b'\t' | b',') if *separator.get_or_insert(byte) == byte => {
                    at += 1;
                    continue;
                }
                b'\n' => 1,
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => 2,
                _ => return None,
            };
            return (index + 1 >= least).then(|| {
                self.end = at + ending;
                (numbers, index + 1)
            });
        }
        None
    }

    fn blame(&self, error: Error, chunk: &Chunk) -> Error {
        let line = Abbreviated(self.text[self.start..self.end].trim(), 200);
        error.on_row(line).within(chunk.line(self.start))
    }
}

/// The integer of up to 15 digits that the bytes start with, and its length. It reads eight digits at a
/// time, as a loop over them would mispredict every number's end.
#[inline(always)]
fn leading_integer(bytes: &[u8]) -> Option<(i64, usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let eight = |bytes: &[u8]| {
        let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ (ONES * u64::from(b'0'));
        let are_others = (digits | digits.wrapping_add(ONES * 0x76)) & (ONES * 0x80);
        let count = are_others.trailing_zeros() / 8;
        let digits = digits.unbounded_shl(64 - 8 * count);
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        Some(((fours.wrapping_mul(10_000) + (fours >> 32)) as u32, count))
    };
    let (number, length) = match eight(bytes)? {
        (high, 8) => {
            let (low, more) = eight(&bytes[8..]).filter(|&(_, more)| more < 8)?;
            (i64::from(high) * 10_i64.pow(more) + i64::from(low), 8 + more)
        }
        (number, length) => (number.into(), length),
    };
    (length == 1 || (length > 1 && bytes[0] != b'0')).then_some((number, length as usize))
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let rest = self.text.get(self.end..).filter(|rest| !rest.is_empty())?;
            let line =
                &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())];
            let ending = if rest[line.len()..].starts_with("\r\n") { 2 } else { 1 };
            (self.start, self.end) =
                (self.end, self.text.len().min(self.end + line.len() + ending));
            if !line.trim_start().is_empty() {
                return Some(line);
            }
        }
    }
}
