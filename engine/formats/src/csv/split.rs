//! Cutting text in the dialect of RFC 4180 into rows of cells, which stay where they are.

use std::borrow::Cow;
use std::ops::Range;

use rhaisin_value::with_simd;
use wide::u8x16;

use crate::chunks::Scan;

pub(super) struct Split<'t> {
    pub(super) text: Cow<'t, str>,
    /// Where each cell starts, and then where another would. A cell ends a byte before the next.
    starts: Vec<u32>,
    /// The cells of each row. A blank line has one.
    pub(super) rows: Vec<Range<usize>>,
    has_quotes: bool,
    has_doubled_quotes: bool,
}

/// One bit for each of 64 bytes.
type Mask = u64;

impl<'t> Split<'t> {
    /// Gives `None` if a quote stands elsewhere than around a cell or doubled within one.
    pub(super) fn new(text: Cow<'t, str>, delimiter: u8) -> Option<Self> {
        let (bytes, mut starts) = (text.as_bytes(), Vec::with_capacity(text.len() / 4));
        let has_quotes = memchr::memchr(b'"', bytes).is_some();
        starts.push(0);
        let quoting = each_stripe(
            bytes,
            delimiter,
            has_quotes,
            #[inline(always)]
            |start, _, mut ends| {
                starts.extend((0..ends.count_ones()).map(|_| {
                    let place = ends.trailing_zeros();
                    ends &= ends - 1;
                    start as u32 + place + 1
                }));
            },
        );
        if quoting.strays != 0 {
            return None;
        } else if quoting.inside != 0 {
            starts.push(bytes.len() as u32 + 1);
        }
        let (mut rows, mut first) = (Vec::new(), 0);
        for next in 1..starts.len() {
            let (start, end) = (starts[first] as usize, starts[next] as usize - 1);
            if bytes.get(end) != Some(&delimiter) {
                let is_no_line =
                    start == end && (end == bytes.len() || bytes[..=end].ends_with(b"\r\n"));
                rows.extend((!is_no_line).then_some(first..next));
                first = next;
            }
        }
        Some(Self { text, starts, rows, has_quotes, has_doubled_quotes: quoting.doubled != 0 })
    }

    pub(super) fn offset(&self, cell: usize) -> usize {
        (self.starts[cell] as usize).min(self.text.len())
    }

    #[inline(always)]
    pub(super) fn is_quoted(&self, cell: usize) -> bool {
        self.has_quotes && self.text.as_bytes().get(self.starts[cell] as usize) == Some(&b'"')
    }

    /// Where a cell lies, without the quotes around it.
    #[inline(always)]
    pub(super) fn span(&self, cell: usize) -> Range<usize> {
        let (start, end) = (self.starts[cell] as usize, self.starts[cell + 1] as usize - 1);
        match self.is_quoted(cell) {
            true if end > start + 1 && self.text.as_bytes()[end - 1] == b'"' => start + 1..end - 1,
            _ => start..end,
        }
    }

    /// `spare` takes the text of a cell that has doubled quotes.
    #[inline(always)]
    pub(super) fn cell<'s>(&'s self, cell: usize, spare: &'s mut String) -> &'s str {
        let text = &self.text[self.span(cell)];
        if !(self.has_doubled_quotes && self.is_quoted(cell)) {
            return text;
        }
        let (mut start, quotes) = (0, memchr::memchr_iter(b'"', text.as_bytes()));
        spare.clear();
        for second in quotes.skip(1).step_by(2) {
            spare.push_str(&text[start..second]);
            start = second + 1;
        }
        if start == 0 {
            return text;
        }
        spare.push_str(&text[start..]);
        spare
    }

    pub(super) fn owned(&self, cell: usize) -> String {
        self.cell(cell, &mut String::new()).to_owned()
    }

    pub(super) fn filled(&self, row: &Range<usize>) -> usize {
        row.clone().filter(|&cell| !self.is_blank(cell)).count()
    }

    pub(super) fn is_rule(&self, row: &Range<usize>) -> bool {
        row.len() == 1 && super::aligned::is_rule(&self.text[self.span(row.start)])
    }

    #[inline]
    pub(super) fn is_blank(&self, cell: usize) -> bool {
        self.text.as_bytes()[self.span(cell)].trim_ascii().is_empty()
    }
}

/// Gives `None` if a quote is out of place, or if one that is not closed has to be found.
pub(super) fn scan(bytes: &[u8], delimiter: u8) -> Option<Scan> {
    let mut rows_end = None;
    let quoting = each_stripe(
        bytes,
        delimiter,
        true,
        #[inline(always)]
        |start, stripe, ends| {
            let lines = ends & !mask(stripe, [delimiter]);
            let lines = if start + 64 > bytes.len() {
                lines & ((1 << (bytes.len() - start)) - 1)
            } else {
                lines
            };
            rows_end = lines.checked_ilog2().map(|last| start + last as usize + 1).or(rows_end);
        },
    );
    // Where it ends within quotes, the row that they are in is for the next chunk.
    let open_quote = (quoting.inside != 0).then_some(bytes.len());
    (quoting.strays == 0 && (rows_end.is_some() || open_quote.is_none()))
        .then_some(Scan { rows_end, open_quote })
}

/// Hands on where each stripe of 64 bytes starts, and which of them end a cell. The end of a line is
/// put after the text, and then bytes that mean nothing.
#[inline(always)]
fn each_stripe(
    bytes: &[u8],
    delimiter: u8,
    has_quotes: bool,
    mut take: impl FnMut(usize, &[u8; 64], Mask),
) -> Quoting {
    let ((stripes, rest), mut quoting) = (bytes.as_chunks::<64>(), Quoting::new());
    let filler = |place| if place == rest.len() { b'\n' } else { !delimiter | 0x80 };
    let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(filler(place)));
    with_simd(
        #[inline(always)]
        || {
            for index in 0..=stripes.len() {
                let stripe = stripes.get(index).unwrap_or(&last);
                let mut ends = mask(stripe, [delimiter, b'\n', b'\r']);
                if has_quotes {
                    ends = quoting.outside(ends, mask(stripe, [b'"']));
                }
                take(64 * index, stripe, ends);
            }
        },
    );
    quoting
}

/// What the quotes of one stripe mean to the next.
struct Quoting {
    /// All ones if the stripe ended within quotes.
    inside: Mask,
    /// 1 if its last byte lets a quote open, and 1 if that byte closed one.
    may_open: Mask,
    has_closed: Mask,
    strays: Mask,
    doubled: Mask,
}

impl Quoting {
    fn new() -> Self {
        Self { inside: 0, may_open: 1, has_closed: 0, strays: 0, doubled: 0 }
    }

    /// The `ends` that lie outside quotes. A doubled quote counts as one that closes and one that opens.
    #[inline(always)]
    fn outside(&mut self, ends: Mask, quotes: Mask) -> Mask {
        let inside = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, shift| odd ^ odd << shift)
            ^ self.inside;
        let (marks, closing) = (ends | quotes, quotes & !inside);
        let after_closing = closing << 1 | self.has_closed;
        self.strays |= quotes & inside & !(marks << 1 | self.may_open) | after_closing & !marks;
        self.doubled |= after_closing & quotes;
        (self.inside, self.may_open, self.has_closed) =
            ((inside as i64 >> 63) as Mask, marks >> 63, closing >> 63);
        ends & !inside
    }
}

/// Which bytes are among some.
#[inline(always)]
fn mask<const N: usize>(stripe: &[u8; 64], wanted: [u8; N]) -> Mask {
    stripe.as_chunks().0.iter().rfold(0, |all, &bytes| {
        let found = wanted.iter().fold(u8x16::ZERO, |found, &byte| {
            found | u8x16::from_array(bytes).simd_eq(u8x16::splat(byte))
        });
        all << 16 | Mask::from(found.to_bitmask())
    })
}
