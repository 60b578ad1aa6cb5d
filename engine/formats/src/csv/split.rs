//! Cutting text in the dialect of RFC 4180 into rows of cells, which stay where they are.

use std::borrow::Cow;
use std::ops::Range;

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
        let (has_quotes, mut quoting) = (memchr::memchr(b'"', bytes).is_some(), Quoting::new());
        starts.push(0);
        // The end of a line is put after the text, and then bytes that mean nothing.
        let (stripes, rest) = bytes.as_chunks::<64>();
        let filler = |place| if place == rest.len() { b'\n' } else { !delimiter | 0x80 };
        let last = std::array::from_fn(|place| rest.get(place).copied().unwrap_or(filler(place)));
        for (stripe, after) in stripes.iter().chain([&last]).zip((1..).step_by(64)) {
            let mut ends =
                mask(stripe, |byte| (byte == delimiter) | (byte == b'\n') | (byte == b'\r'));
            if has_quotes {
                ends = quoting.outside(ends, mask(stripe, |byte| byte == b'"'));
            }
            starts.extend((0..ends.count_ones()).map(|_| {
                let place = ends.trailing_zeros();
                ends &= ends - 1;
                after + place
            }));
        }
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

    #[inline(always)]
    pub(super) fn cell(&self, cell: usize) -> Cow<'_, str> {
        let text = &self.text[self.span(cell)];
        match self.has_doubled_quotes && self.is_quoted(cell) && text.contains('"') {
            true => text.replace("\"\"", "\"").into(),
            false => text.into(),
        }
    }

    pub(super) fn filled(&self, row: &Range<usize>) -> usize {
        row.clone().filter(|&cell| !self.is_blank(cell)).count()
    }

    #[inline]
    pub(super) fn is_blank(&self, cell: usize) -> bool {
        self.text.as_bytes()[self.span(cell)].trim_ascii().is_empty()
    }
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

/// The comparisons become vector instructions.
#[inline(always)]
fn mask(stripe: &[u8; 64], test: impl Fn(u8) -> bool) -> Mask {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(stripe) {
        *flag = u8::from(test(byte));
    }
    let packed =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |all, flags| all << 8 | packed(flags))
}
