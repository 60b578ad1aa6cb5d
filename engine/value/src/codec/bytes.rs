//! The primitives of the encodings. Reading checks every length, as the bytes may be damaged.

use std::ops::Range;

use crate::{Error, Result};

const MAX_EMPTY_ROWS: usize = 1 << 16;

#[cold]
pub(super) fn damaged() -> Error {
    Error::new("the stored data is damaged")
}

pub(super) fn put_varint(mut n: u64, out: &mut Vec<u8>) {
    while n >= 0x80 {
        out.push(n as u8 | 0x80);
        n >>= 7;
    }
    out.push(n as u8);
}

pub(super) fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(damaged)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(damaged)
    }

    pub(super) fn word(&mut self) -> Result<u64> {
        let (word, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        self.0 = rest;
        Ok(u64::from_le_bytes(*word))
    }

    #[inline]
    pub(super) fn varint(&mut self) -> Result<u64> {
        let mut n = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            n |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(n);
            }
        }
        Err(damaged())
    }

    /// A count of things that each take at least one of the remaining bytes.
    #[inline]
    pub(super) fn count(&mut self) -> Result<usize> {
        usize::try_from(self.varint()?).ok().filter(|&n| n <= self.0.len()).ok_or_else(damaged)
    }

    /// Refuses a count of rows that the remaining bytes cannot hold. A row may take none, but a
    /// block does not have many of those.
    pub(super) fn check_rows(&self, rows: u64) -> Result<usize> {
        let most = self.0.len().saturating_mul(8).saturating_add(MAX_EMPTY_ROWS);
        usize::try_from(rows).ok().filter(|&rows| rows <= most).ok_or_else(damaged)
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'a [u8]> {
        let count = self.count()?;
        self.take(count)
    }

    #[inline]
    pub(super) fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged())
    }
}

/// Integers as distances from their minimum, each in the fewest bytes that hold them all.
pub(super) struct Packed<'a> {
    base: i64,
    width: usize,
    data: &'a [u8],
}

impl<'a> Packed<'a> {
    pub(super) fn put(values: &[i64], out: &mut Vec<u8>) {
        let (base, most) = extremes(values);
        out.extend(base.to_le_bytes());
        match most.abs_diff(base) {
            0..=0xff => pack::<1>(values, base, out),
            0x100..=0xffff => pack::<2>(values, base, out),
            0x1_0000..=0xffff_ffff => pack::<4>(values, base, out),
            _ => pack::<8>(values, base, out),
        }
    }

    pub(super) fn read(reader: &mut Reader<'a>, rows: usize) -> Result<Self> {
        let (base, width) = (reader.word()? as i64, usize::from(reader.byte()?));
        if !matches!(width, 1 | 2 | 4 | 8) {
            return Err(damaged());
        }
        Ok(Self { base, width, data: reader.take(rows.saturating_mul(width))? })
    }

    pub(super) fn get(&self, row: usize) -> i64 {
        let bytes = &self.data[row * self.width..][..self.width];
        let distance = bytes.iter().rfold(0, |n, &byte| n << 8 | i64::from(byte));
        self.base.wrapping_add(distance)
    }

    pub(super) fn unpack(&self, rows: Range<usize>) -> Vec<i64> {
        match self.width {
            1 => self.widen::<1>(rows),
            2 => self.widen::<2>(rows),
            4 => self.widen::<4>(rows),
            _ => self.widen::<8>(rows),
        }
    }

    fn widen<const WIDTH: usize>(&self, rows: Range<usize>) -> Vec<i64> {
        let widen = |bytes: &[u8; WIDTH]| {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(bytes);
            self.base.wrapping_add(i64::from_le_bytes(word))
        };
        self.data.as_chunks().0[rows].iter().map(widen).collect()
    }
}

fn pack<const WIDTH: usize>(values: &[i64], base: i64, out: &mut Vec<u8>) {
    out.push(WIDTH as u8);
    let start = out.len();
    out.resize(start + values.len() * WIDTH, 0);
    for (bytes, n) in out[start..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
        bytes.copy_from_slice(&n.wrapping_sub(base).to_le_bytes()[..WIDTH]);
    }
}

/// Comparing neighbours first halves the steps that wait for each other.
fn extremes(values: &[i64]) -> (i64, i64) {
    let (pairs, last) = (values.as_chunks().0, values.last().copied().unwrap_or(0));
    pairs
        .iter()
        .fold((last, last), |(least, most), &[a, b]| (least.min(a.min(b)), most.max(a.max(b))))
}
