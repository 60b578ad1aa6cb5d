use std::cmp::Ordering;

use xxhash_rust::xxh3::xxh3_64;

use super::bytes::{Reader, damaged, put_varint};
use super::column::{EncodedColumn, encode_column};
use crate::{Batch, Column, Result, Value, Wanted, compare_keys};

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
        let (_checksum, rows) = (reader.word()?, reader.count()?);
        let keys = EncodedColumn::read(&mut reader, rows, 0)?;
        Ok(Self { rows, keys, values: EncodedColumn::read(&mut reader, rows, 0)? })
    }

    /// The same values, keyed by consecutive integers from `first`.
    pub fn numbered(self, first: usize) -> Self {
        Self { keys: EncodedColumn::Counting { first: first as i64 }, ..self }
    }

    /// The value of a key, in a batch that is sorted by key.
    pub fn get(&self, key: &Value) -> Result<Option<Value>> {
        let (mut low, mut high) = (0, self.rows);
        while low < high {
            let middle = low.midpoint(high);
            match compare_keys(&self.keys.get(middle)?, key) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return self.values.get(middle).map(Some),
                Ordering::Greater => high = middle,
            }
        }
        Ok(None)
    }

    pub fn decode(&self, wanted: Wanted) -> Result<Batch> {
        let unread = || Column::from_scalars(vec![false; self.rows], vec![true; self.rows]);
        Ok(Batch {
            keys: if wanted.keys { self.keys.decode(self.rows, None)? } else { unread() },
            values: match wanted.fields {
                Some([]) => unread(),
                fields => self.values.decode(self.rows, fields)?,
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
