//! Reading and writing a table's entries within a transaction.

use heed::{PutFlags, RoTxn, RwTxn};
use rhaisin_context::Context;
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Projection, Result, Value};

use super::layout::{BLOCK, HEADER, Header, INDEX, IndexEntry, State, damaged, entry_key};
use super::lmdb::{Lmdb, LmdbResult};
use crate::rows::Editable;
use crate::{Run, Scratch};

pub(super) fn verified(bytes: &[u8]) -> Result<EncodedBatch<'_>> {
    EncodedBatch::verify(bytes).map_err(|_| damaged())?;
    EncodedBatch::new(bytes)
}

impl Lmdb {
    pub(super) fn state(&self, txn: &RoTxn) -> Result<State> {
        State::decode(self.db.get(txn, HEADER).lmdb()?)
    }

    pub(super) fn header(&self, txn: &RoTxn) -> Result<Option<Header>> {
        Ok(if let State::Live(header) = self.state(txn)? { Some(header) } else { None })
    }

    pub(super) fn get(&self, txn: &RoTxn, key: &Value) -> Result<Option<Value>> {
        self.block_from(txn, key)?.map_or(Ok(None), |(_, bytes)| verified(bytes)?.get(key))
    }

    pub(super) fn index(&self, txn: &RoTxn) -> Result<Vec<IndexEntry>> {
        let entries = self.db.prefix_iter(txn, &[INDEX]).lmdb()?;
        entries.map(|entry| IndexEntry::decode(entry.lmdb()?.1)).collect()
    }

    pub(super) fn commit(&self, mut txn: RwTxn, header: Header) -> Result<()> {
        self.db.put(&mut txn, HEADER, &header.encode()).lmdb()?;
        txn.commit().lmdb()
    }

    /// The entry of the first block that ends at or after a key.
    fn block_from<'t>(&self, txn: &'t RoTxn, key: &Value) -> Result<Option<(&'t [u8], &'t [u8])>> {
        let found = self.db.get_greater_than_or_equal_to(txn, &entry_key(BLOCK, key)).lmdb()?;
        Ok(found.filter(|(key, _)| key.first() == Some(&BLOCK)))
    }

    /// Blocks are encoded on every core, and appended on this thread.
    pub(super) fn rewrite(&self, txn: &mut RwTxn, rows: &Run, context: &Context) -> Result<()> {
        for entry in self.db.iter(txn).lmdb()? {
            let (key, value) = context.interrupt().check().and(entry.lmdb())?;
            self.check_entry(txn, key, value)?;
        }
        self.db.clear(txn).lmdb()?;
        let mut append = |kind, last_key: &Value, bytes: &[u8]| {
            self.db.put_with_flags(txn, PutFlags::APPEND, &entry_key(kind, last_key), bytes).lmdb()
        };
        let mut index = Vec::new();
        context.stream(
            Scratch::neighbours(rows.blocks()).into_iter().map(Ok),
            |group| Scratch::join(group).map(|rows| (IndexEntry::of(&rows), encode_batch(&rows))),
            |(entry, bytes)| append(BLOCK, &entry.last_key, &bytes).map(|()| index.push(entry)),
        )?;
        index.iter().try_for_each(|entry| append(INDEX, &entry.last_key, &entry.encode()))
    }
}

pub(super) struct Writer<'a> {
    pub(super) lmdb: &'a Lmdb,
    pub(super) txn: RwTxn<'a>,
    pub(super) header: Header,
    pub(super) changed: bool,
}

impl Editable for Writer<'_> {
    fn block_for(&mut self, key: &Value) -> Result<(Batch, bool)> {
        let last = self.lmdb.db.get_lower_than(&self.txn, &[BLOCK + 1]).lmdb()?;
        let Some(last) = last else { return Ok((Batch::default(), true)) };
        let (place, bytes) = self.lmdb.block_from(&self.txn, key)?.unwrap_or(last);
        Ok((verified(bytes)?.decode(Projection::ALL)?, place == last.0))
    }

    fn replace(&mut self, old: &Batch, new: Vec<Batch>) -> Result<()> {
        let (db, txn) = (self.lmdb.db, &mut self.txn);
        if let Some(last) = old.len().checked_sub(1) {
            for key in [BLOCK, INDEX].map(|kind| entry_key(kind, &old.keys.get(last))) {
                self.lmdb.check_entry(txn, &key, db.get(txn, &key).lmdb()?.ok_or_else(damaged)?)?;
                db.delete(txn, &key).lmdb()?;
            }
        }
        for batch in &new {
            let entry = IndexEntry::of(batch);
            db.put(txn, &entry_key(BLOCK, &entry.last_key), &encode_batch(batch)).lmdb()?;
            db.put(txn, &entry_key(INDEX, &entry.last_key), &entry.encode()).lmdb()?;
            self.header.rows += entry.rows;
        }
        self.header.rows = self.header.rows.checked_sub(old.len()).ok_or_else(damaged)?;
        self.changed = true;
        Ok(())
    }
}
