//! The persistent tables of the data folder. Each call is one LMDB transaction.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use heed::RwTxn;
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, Value};

use super::Folder;
use super::claim::{Attempt, Claim};
use super::entries::Writer;
use super::layout::{Header, IndexEntry, State, damaged};
use super::lmdb::{Lmdb, LmdbResult};
use crate::persistent::{Condition, Persistent, TableStore};
use crate::rows::{Block, Edit};
use crate::table::{changed_meanwhile, destroyed};
use crate::{Contents, Run, TableName};

pub(crate) struct DataFolder {
    folder: Arc<Folder>,
    context: Arc<Context>,
}

struct Stored {
    name: TableName,
    folder: Arc<Folder>,
    context: Arc<Context>,
    path: PathBuf,
}

impl TableStore for DataFolder {
    fn names(&self) -> Result<Vec<TableName>> {
        self.folder.names()
    }

    fn find(&self, name: &TableName) -> Result<Option<Box<dyn Persistent>>> {
        let Some(path) = self.folder.find(name)? else { return Ok(None) };
        let table = self.at(name, path);
        Ok(table.is_live()?.then(|| Box::new(table) as _))
    }

    fn create(
        &self,
        name: &TableName,
        contents: &Contents,
        when: Condition,
    ) -> Result<(Box<dyn Persistent>, bool)> {
        let outcome = loop {
            let path = self.folder.find_or_create(name).map_err(|error| {
                error.within(format_args!(
                    "cannot create {name} in {}",
                    self.folder.root().display()
                ))
            });
            let table = path.map(|path| self.at(name, path));
            match table.and_then(|table| Ok((table.write_whole(contents, when)?, table))) {
                Ok((Some(written), table)) => break Ok((Box::new(table) as _, written)),
                // Someone has destroyed the table of this name, or died doing so.
                Ok((None, table)) => table.destroy()?,
                Err(error) => break Err(error),
            }
        };
        outcome.inspect_err(|_| self.tidy_up())
    }

    fn remove(&self, name: &TableName) -> Result<()> {
        self.folder.find(name)?.map_or(Ok(()), |path| self.at(name, path).destroy())
    }
}

impl DataFolder {
    pub(crate) fn new(path: &Path, context: Arc<Context>) -> Self {
        let store = Self { folder: Folder::new(path).into(), context };
        store.tidy_up();
        store
    }

    pub(crate) fn rest(&self) {
        self.folder.rest();
    }

    /// Takes away what writes left when their process died. What cannot be taken now can wait.
    fn tidy_up(&self) {
        for (name, path) in self.folder.marked().unwrap_or_default() {
            let _ = match Claim::attempt(&path) {
                Ok(Attempt::Won(claim)) => self.at(&name, path).tidy(&claim),
                Ok(Attempt::Removed) => self.folder.unmark_missing(&path),
                Ok(Attempt::Held) | Err(_) => Ok(()),
            };
        }
    }

    fn at(&self, name: &TableName, path: PathBuf) -> Stored {
        Stored {
            name: name.clone(),
            folder: self.folder.clone(),
            context: self.context.clone(),
            path,
        }
    }
}

impl Persistent for Stored {
    fn header(&self) -> Result<Header> {
        self.read(|lmdb| lmdb.header(&*lmdb.env.read_txn().lmdb()?))
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        self.read(|lmdb| {
            let txn = lmdb.env.read_txn().lmdb()?;
            lmdb.header(&txn)?.map(|_| lmdb.get(&txn, key)).transpose()
        })
    }

    fn contents(&self) -> Result<(Contents, usize)> {
        self.read(|lmdb| {
            let txn = lmdb.env.clone().static_read_txn().lmdb()?;
            let Some(Header { rows: count, partitions, numbered }) = lmdb.header(&txn)? else {
                return Ok(None);
            };
            let (index, version, interrupt) =
                (lmdb.index(&txn)?, txn.id(), self.context.interrupt());
            let snapshot = self.folder.snapshots.keep(&self.name, lmdb, txn, interrupt)?;
            let block = |IndexEntry { rows, bytes, last_key }| {
                Block::stored(rows, bytes, last_key, snapshot.clone())
            };
            let rows = Run::new(index.into_iter().map(block).collect());
            if rows.len() != count {
                return Err(damaged());
            }
            Ok(Some((Contents { rows, partitions, numbered, origin: None }, version)))
        })
    }

    fn edit(&self, edit: &Edit) -> Result<Option<Value>> {
        let incoming_bytes = if let Edit::PutAll(rows, _) = edit { rows.bytes() } else { 0 };
        let previous = self.write(incoming_bytes, |lmdb, txn| {
            let Some(header) = lmdb.header(&txn)? else { return Ok(None) };
            let mut writer = Writer { lmdb, txn, header, changed: false };
            let previous = edit.apply(&mut writer, self.context.interrupt())?;
            if writer.changed {
                writer.header.numbered &= edit.keeps_numbering(previous.is_some());
                lmdb.commit(writer.txn, writer.header)?;
            }
            Ok(Some(previous))
        });
        previous?.ok_or_else(|| destroyed(&self.name))
    }

    fn replace(&self, new: &Contents, version: usize) -> Result<()> {
        match self.write_whole(new, Condition::IfVersion(version))? {
            Some(true) => Ok(()),
            Some(false) => Err(changed_meanwhile(&self.name)),
            None => Err(destroyed(&self.name)),
        }
    }

    /// This needs no room on the disk, and no sound file.
    fn destroy(&self) -> Result<()> {
        let removed = self.claim()?.map_or(Ok(()), |claim| self.folder.remove(&self.path, &claim));
        removed.map_err(|error| in_table(&self.name, error))
    }
}

impl Stored {
    fn is_live(&self) -> Result<bool> {
        Ok(self
            .with_file(0, |lmdb| lmdb.header(&*lmdb.env.read_txn().lmdb()?))?
            .flatten()
            .is_some())
    }

    /// Gives `None` if the table is destroyed, and otherwise whether it was written.
    fn write_whole(&self, new: &Contents, when: Condition) -> Result<Option<bool>> {
        self.write(new.rows.bytes(), |lmdb, mut txn| {
            match (lmdb.state(&txn)?, when) {
                (State::Destroyed, _) => return Ok(None),
                (State::Live(_), Condition::IfNew) => return Ok(Some(false)),
                (_, Condition::IfVersion(read)) if txn.id() != read + 1 => return Ok(Some(false)),
                _ => lmdb.rewrite(&mut txn, &new.rows, &self.context)?,
            }
            let Contents { partitions, numbered, .. } = *new;
            lmdb.commit(txn, Header { rows: new.rows.len(), partitions, numbered })?;
            Ok(Some(true))
        })
    }

    fn claim(&self) -> Result<Option<Claim>> {
        Claim::wait_for(&self.path, self.context.interrupt()).map_err(|e| in_table(&self.name, e))
    }

    /// `work` gives `None` when it finds the table destroyed, and so does this.
    fn write<T>(
        &self,
        incoming_bytes: usize,
        work: impl Fn(&Lmdb, RwTxn) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let Some(claim) = self.claim()? else { return Ok(None) };
        let outcome = self.with_file(incoming_bytes, |lmdb| {
            lmdb.env.clear_stale_readers().lmdb()?;
            self.folder.snapshots.end_costly_in(lmdb, self.context.interrupt())?;
            lmdb.trim()?;
            work(lmdb, lmdb.env.write_txn().lmdb()?)
        });
        outcome.map(Option::flatten).inspect_err(|_| drop(self.tidy(&claim)))
    }

    fn tidy(&self, claim: &Claim) -> Result<()> {
        match self.is_live()? {
            true => self.with_file(0, |lmdb| lmdb.trim()).map(drop),
            false => self.folder.remove(&self.path, claim),
        }
    }

    /// `work` gives `None` when it finds the table destroyed.
    fn read<T>(&self, work: impl Fn(&Arc<Lmdb>) -> Result<Option<T>>) -> Result<T> {
        self.with_file(0, work)?.flatten().ok_or_else(|| destroyed(&self.name))
    }

    fn with_file<T>(
        &self,
        incoming_bytes: usize,
        work: impl Fn(&Arc<Lmdb>) -> Result<T>,
    ) -> Result<Option<T>> {
        let transact = |lmdb: Arc<Lmdb>| {
            let end_readers = || self.folder.snapshots.end_all_in(&lmdb, self.context.interrupt());
            lmdb.transact(incoming_bytes, end_readers, || work(&lmdb))
        };
        let result = self.folder.open(&self.path).and_then(|lmdb| lmdb.map_or(Ok(None), transact));
        result.map_err(|error| in_table(&self.name, error))
    }
}

pub fn in_table(name: &TableName, error: Error) -> Error {
    error.within(format_args!("table {name}"))
}
