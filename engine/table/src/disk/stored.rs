//! A persistent table. Each call is one LMDB transaction.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use heed::{PutFlags, RoTxn, RwTxn, WithoutTls};
use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Error, Result, Value, Wanted};

use super::Folder;
use super::layout::{BLOCK, HEADER, Header, INDEX, IndexEntry, State, damaged, entry_key};
use super::lmdb::{Lmdb, LmdbResult};
use crate::rows::{Block, Edit, Editable};
use crate::table::{changed_meanwhile, destroyed};
use crate::{Contents, Run, Scratch, TableName};

pub(crate) struct Stored {
    name: TableName,
    folder: Arc<Folder>,
    path: PathBuf,
    /// Shared by all who read the same state, so that they take one of LMDB's reader slots.
    latest: Mutex<Weak<Snapshot>>,
}

/// One state of a table, kept readable whatever is written later.
pub(crate) struct Snapshot {
    // Declared first so that it ends before the file can be closed.
    txn: Mutex<RoTxn<'static, WithoutTls>>,
    lmdb: Arc<Lmdb>,
    version: usize,
    name: TableName,
}

/// When [`Stored::write`] goes ahead.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    Always,
    IfNew,
    IfVersion(usize),
}

impl Stored {
    pub(crate) fn find(folder: &Arc<Folder>, name: &TableName) -> Result<Option<Self>> {
        let Some(path) = folder.find(name)? else { return Ok(None) };
        let table = Self::at(folder, name, path);
        let state = table.with_file(|lmdb| lmdb.state(&*lmdb.env.read_txn().lmdb()?))?;
        Ok(matches!(state, Some(State::Live(_))).then_some(table))
    }

    /// Writes a table under a name. Also tells whether `condition` let it.
    pub(crate) fn create(
        folder: &Arc<Folder>,
        name: &TableName,
        contents: &Contents,
        condition: Condition,
        context: &Context,
    ) -> Result<(Self, bool)> {
        loop {
            let path = folder.find_or_create(name).map_err(|error| {
                error.within(format_args!("cannot create {name} in {}", folder.root().display()))
            })?;
            let table = Self::at(folder, name, path);
            match table.try_write(contents, condition, context)? {
                Some(written) => return Ok((table, written)),
                // Someone is destroying the table of this name, or died doing so.
                None => folder.remove(&table.path)?,
            }
        }
    }

    fn at(folder: &Arc<Folder>, name: &TableName, path: PathBuf) -> Self {
        Self { name: name.clone(), folder: folder.clone(), path, latest: Mutex::default() }
    }

    pub(crate) fn header(&self) -> Result<Header> {
        self.with_live_file(|lmdb| lmdb.header(&*lmdb.env.read_txn().lmdb()?))
    }

    pub(crate) fn get(&self, key: &Value) -> Result<Option<Value>> {
        self.with_live_file(|lmdb| {
            let txn = lmdb.env.read_txn().lmdb()?;
            let Some(_) = lmdb.header(&txn)? else { return Ok(None) };
            let block = lmdb.block_from(&txn, key)?;
            Ok(Some(block.map_or(Ok(None), |(_, bytes)| verified(bytes)?.get(key))?))
        })
    }

    /// The rows as they are now, and a number that changes with every write.
    pub(crate) fn contents(&self) -> Result<(Contents, usize)> {
        self.with_live_file(|lmdb| {
            let snapshot = self.snapshot(lmdb)?;
            let txn = snapshot.txn.lock();
            let Some(header) = lmdb.header(&txn)? else { return Ok(None) };
            let blocks = lmdb.db.prefix_iter(&txn, &[INDEX]).lmdb()?.map(|entry| {
                let IndexEntry { rows, bytes, last_key } = IndexEntry::decode(entry.lmdb()?.1)?;
                Ok(Block::stored(rows, bytes, last_key, snapshot.clone()))
            });
            let rows = Run::new(blocks.collect::<Result<_>>()?);
            if rows.len() != header.rows {
                return Err(damaged());
            }
            let Header { partitions, numbered, .. } = header;
            Ok(Some((Contents { rows, partitions, numbered }, snapshot.version)))
        })
    }

    fn snapshot(&self, lmdb: &Arc<Lmdb>) -> Result<Arc<Snapshot>> {
        let txn = lmdb.env.clone().static_read_txn().lmdb()?;
        let (mut latest, version) = (self.latest.lock(), txn.id());
        let snapshot = latest.upgrade().filter(|old| old.version == version).unwrap_or_else(|| {
            let (lmdb, name) = (lmdb.clone(), self.name.clone());
            Arc::new(Snapshot { txn: Mutex::new(txn), lmdb, version, name })
        });
        *latest = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }

    pub(crate) fn edit(&self, edit: &Edit, context: &Context) -> Result<Option<Value>> {
        self.with_live_file(|lmdb| {
            let txn = lmdb.env.write_txn().lmdb()?;
            let Some(header) = lmdb.header(&txn)? else { return Ok(None) };
            let mut writer = Writer { lmdb, txn, header, changed: false };
            let previous = edit.apply(&mut writer, context.interrupt())?;
            if writer.changed {
                writer.header.numbered &= edit.keeps_numbering(previous.is_some());
                lmdb.commit(writer.txn, State::Live(writer.header))?;
            }
            Ok(Some(previous))
        })
    }

    /// Replaces the rows, unless they have changed since `version`.
    pub(crate) fn replace(&self, new: &Contents, version: usize, context: &Context) -> Result<()> {
        match self.try_write(new, Condition::IfVersion(version), context)? {
            Some(true) => Ok(()),
            Some(false) => Err(changed_meanwhile(&self.name)),
            None => Err(destroyed(&self.name)),
        }
    }

    /// Gives `None` if the table is destroyed, and otherwise whether it was written.
    fn try_write(
        &self,
        new: &Contents,
        when: Condition,
        context: &Context,
    ) -> Result<Option<bool>> {
        let outcome = self.with_file(|lmdb| {
            let mut txn = lmdb.env.write_txn().lmdb()?;
            match (lmdb.state(&txn)?, when) {
                (State::Destroyed, _) => return Ok(None),
                (State::Live(_), Condition::IfNew) => return Ok(Some(false)),
                (_, Condition::IfVersion(read)) if txn.id() != read + 1 => return Ok(Some(false)),
                _ => lmdb.rewrite(&mut txn, &new.rows, context)?,
            }
            let Contents { partitions, numbered, .. } = *new;
            lmdb.commit(txn, State::Live(Header { rows: new.rows.len(), partitions, numbered }))?;
            Ok(Some(true))
        });
        Ok(outcome?.flatten())
    }

    pub(crate) fn destroy(&self) -> Result<()> {
        self.with_file(|lmdb| lmdb.commit(lmdb.env.write_txn().lmdb()?, State::Destroyed))?;
        self.folder.remove(&self.path)
    }

    /// Also takes a file that was never written or is damaged, which cannot be opened as a table.
    pub(crate) fn destroy_named(folder: &Arc<Folder>, name: &TableName) -> Result<()> {
        let Some(path) = folder.find(name)? else { return Ok(()) };
        let table = Self::at(folder, name, path);
        table.destroy().or_else(|_| folder.remove(&table.path))
    }

    /// `work` gives `None` when it finds the table destroyed.
    fn with_live_file<T>(&self, work: impl FnOnce(&Arc<Lmdb>) -> Result<Option<T>>) -> Result<T> {
        self.with_file(work)?.flatten().ok_or_else(|| destroyed(&self.name))
    }

    fn with_file<T>(&self, work: impl FnOnce(&Arc<Lmdb>) -> Result<T>) -> Result<Option<T>> {
        let result = self.folder.open(&self.path).and_then(|l| l.as_ref().map(work).transpose());
        result.map_err(|error| in_table(&self.name, error))
    }
}

fn in_table(name: &TableName, error: Error) -> Error {
    error.within(format_args!("table {name}"))
}

fn verified(bytes: &[u8]) -> Result<EncodedBatch<'_>> {
    EncodedBatch::verify(bytes)?;
    EncodedBatch::new(bytes)
}

impl Snapshot {
    pub(crate) fn read<T>(
        &self,
        last_key: &Value,
        decode: impl FnOnce(&EncodedBatch) -> Result<T>,
    ) -> Result<T> {
        // A transaction serves one thread at a time, so the bytes are copied out of it.
        let copy = |txn: &RoTxn| {
            let bytes = self.lmdb.db.get(txn, &entry_key(BLOCK, last_key)).lmdb()?;
            Ok(bytes.ok_or_else(damaged)?.to_vec())
        };
        let bytes: Result<Vec<u8>> = copy(&self.txn.lock());
        bytes.and_then(|bytes| decode(&verified(&bytes)?)).map_err(|e| in_table(&self.name, e))
    }
}

impl Lmdb {
    fn state(&self, txn: &RoTxn) -> Result<State> {
        State::decode(self.db.get(txn, HEADER).lmdb()?)
    }

    fn header(&self, txn: &RoTxn) -> Result<Option<Header>> {
        Ok(if let State::Live(header) = self.state(txn)? { Some(header) } else { None })
    }

    fn commit(&self, mut txn: RwTxn, state: State) -> Result<()> {
        self.db.put(&mut txn, HEADER, &state.encode()).lmdb()?;
        txn.commit().lmdb()
    }

    /// The entry of the first block that ends at or after a key.
    fn block_from<'t>(&self, txn: &'t RoTxn, key: &Value) -> Result<Option<(&'t [u8], &'t [u8])>> {
        let found = self.db.get_greater_than_or_equal_to(txn, &entry_key(BLOCK, key)).lmdb()?;
        Ok(found.filter(|(key, _)| key.first() == Some(&BLOCK)))
    }

    /// Blocks are encoded on every core, and appended on this thread.
    fn rewrite(&self, txn: &mut RwTxn, rows: &Run, context: &Context) -> Result<()> {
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

struct Writer<'a> {
    lmdb: &'a Lmdb,
    txn: RwTxn<'a>,
    header: Header,
    changed: bool,
}

impl Editable for Writer<'_> {
    fn block_for(&mut self, key: &Value) -> Result<(Batch, bool)> {
        let last = self.lmdb.db.get_lower_than(&self.txn, &[BLOCK + 1]).lmdb()?;
        let Some(last) = last else { return Ok((Batch::default(), true)) };
        let (place, bytes) = self.lmdb.block_from(&self.txn, key)?.unwrap_or(last);
        Ok((verified(bytes)?.decode(Wanted::ALL)?, place == last.0))
    }

    fn replace(&mut self, old: &Batch, new: Vec<Batch>) -> Result<()> {
        let (db, txn) = (self.lmdb.db, &mut self.txn);
        if let Some(last) = old.len().checked_sub(1) {
            for kind in [BLOCK, INDEX] {
                db.delete(txn, &entry_key(kind, &old.keys.get(last))).lmdb()?;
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
