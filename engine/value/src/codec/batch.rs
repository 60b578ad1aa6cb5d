//! A batch as the bytes of a block.

use std::cmp::Ordering;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::bytes::{Reader, damaged, put_varint};
use super::decode::EncodedColumn;
use super::encode::encode_column;
use crate::{Batch, Column, Projection, Result, Value, compare_keys};

/// A checksum, the number of rows, then the keys and the values.
pub fn encode_batch(batch: &Batch) -> Vec<u8> {
    let mut out = vec![0; 8];
    put_varint(batch.len() as u64, &mut out);
    encode_column(&batch.keys, &mut out);
    encode_column(&batch.values, &mut out);
    let checksum = xxh3_64(&out[8..]);
    out[..8].copy_from_slice(&checksum.to_le_bytes());
    out
}

/// A view of [`encode_batch`]'s bytes that decodes only what is asked for.
pub struct EncodedBatch<'a> {
    rows: usize,
    keys: EncodedColumn<'a>,
    values: EncodedColumn<'a>,
}

impl<'a> EncodedBatch<'a> {
    /// Fails unless the bytes match their checksum. This reads them all, so it is done apart from
    /// [`Self::new`], once for any number of look-ups.
    pub fn verify(bytes: &[u8]) -> Result<()> {
        let mut reader = Reader(bytes);
        if reader.word()? == xxh3_64(reader.0) { Ok(()) } else { Err(damaged()) }
    }

    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let (_checksum, rows) = (reader.word()?, reader.varint()?);
        let rows = reader.check_rows(rows)?;
        let keys = EncodedColumn::read(&mut reader, rows, 0)?;
        Ok(Self { rows, keys, values: EncodedColumn::read(&mut reader, rows, 0)? })
    }

    /// The same values, keyed by consecutive integers from `first`.
    pub fn numbered(self, first: usize) -> Self {
        Self { keys: EncodedColumn::Counting(first as i64), ..self }
    }

    /// The value of a key, in a batch that is sorted by key.
    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        let row = self.rows_below(key, false)?;
        let is_there = row < self.rows && compare_keys(&self.keys.get(row)?, key).is_eq();
        is_there.then(|| self.values.get(row)).transpose()
    }

    /// As [`Column::rows_below`], for the keys.
    pub fn rows_below(&self, key: &Value, or_equal: bool) -> Result<usize> {
        let (mut low, mut high) = (0, self.rows);
        while low < high {
            let middle = low.midpoint(high);
            match compare_keys(&self.keys.get(middle)?, key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal if or_equal => low = middle + 1,
                _ => high = middle,
            }
        }
        Ok(low)
    }

    /// The key and the value of one row.
    pub fn row(&self, row: usize) -> Result<(Value, Value)> {
        if row >= self.rows {
            return Err(damaged());
        }
        Ok((self.keys.get(row)?, self.values.get(row)?))
    }

    pub fn decode(&self, projection: Projection) -> Result<Batch> {
        self.slice(0..self.rows, projection)
    }

    /// Decodes some neighbouring rows alone.
    pub fn slice(&self, rows: Range<usize>, projection: Projection) -> Result<Batch> {
        if rows.start > rows.end || rows.end > self.rows {
            return Err(damaged());
        }
        let unread = || Column::nulls(rows.len());
        Ok(Batch {
            keys: if projection.keys { self.keys.decode(rows.clone(), None)? } else { unread() },
            values: match projection.fields {
                Some([]) => unread(),
                fields => self.values.decode(rows, fields)?,
            },
        })
    }

    /// Decodes the given rows alone.
    pub fn take(&self, rows: &[u32]) -> Result<Batch> {
        if rows.iter().any(|&row| row as usize >= self.rows) {
            return Err(damaged());
        }
        Ok(Batch { keys: self.keys.take(rows)?, values: self.values.take(rows)? })
    }
}
