//! States of persistent tables that stay readable, whatever is written later.
//!
//! Each is an LMDB transaction at first. That holds descriptors, keeps pages from being reused and
//! the map from growing, so one that is in the way has its blocks copied out.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use heed::{RoTxn, WithoutTls};
use parking_lot::{Mutex, RwLock};
use rhaisin_context::Interrupt;
use rhaisin_value::codec::EncodedBatch;
use rhaisin_value::{Result, Value};

use super::entries::verified;
use super::layout::{BLOCK, cut_short, damaged, entry_key};
use super::lmdb::{Lmdb, LmdbResult};
use super::stored::in_table;
use super::{Spill, Spilled};
use crate::TableName;

const MAX_TRANSACTIONS: usize = 24;

/// A file may grow by this much, and by its size, for the sake of a snapshot.
const TOLERATED_GROWTH: u64 = 1 << 20;

pub(super) struct Snapshots {
    pub(super) spill: Spill,
    in_files: Mutex<Vec<Weak<Snapshot>>>,
}

pub(crate) struct Snapshot {
    name: TableName,
    version: usize,
    /// How much of the file it may need.
    file_bytes: u64,
    blocks: RwLock<Blocks>,
}

enum Blocks {
    /// The transaction comes first so that it ends before the file can be closed.
    InFile(Mutex<RoTxn<'static, WithoutTls>>, Arc<Lmdb>),
    Copied(HashMap<Vec<u8>, Spilled>),
}

impl Snapshots {
    pub(super) fn new(spill_folder: PathBuf) -> Self {
        Self { spill: Spill::new(spill_folder), in_files: Mutex::default() }
    }

    /// All who read the same state share a snapshot.
    pub(super) fn keep(
        &self,
        name: &TableName,
        lmdb: &Arc<Lmdb>,
        txn: RoTxn<'static, WithoutTls>,
        interrupt: &Interrupt,
    ) -> Result<Arc<Snapshot>> {
        let (others, version) = (self.in_files(), txn.id());
        if let Some(same) = others.iter().find(|old| old.version == version && old.is_in(lmdb)) {
            return Ok(same.clone());
        } else if others.len() >= MAX_TRANSACTIONS
            && let Some(smallest) = others.iter().min_by_key(|old| old.file_bytes)
        {
            self.copy_out(smallest, interrupt)?;
        }
        let file_bytes = lmdb.committed_bytes().min(lmdb.file_bytes()?);
        let blocks = Blocks::InFile(txn.into(), lmdb.clone()).into();
        let snapshot = Arc::new(Snapshot { name: name.clone(), version, file_bytes, blocks });
        self.in_files.lock().push(Arc::downgrade(&snapshot));
        Ok(snapshot)
    }

    pub(super) fn end_all_in(&self, lmdb: &Arc<Lmdb>, interrupt: &Interrupt) -> Result<()> {
        let mut found = self.in_files().into_iter().filter(|snapshot| snapshot.is_in(lmdb));
        found.try_for_each(|snapshot| self.copy_out(&snapshot, interrupt))
    }

    /// Ends those that have cost the file more than their copy would take.
    pub(super) fn end_costly_in(&self, lmdb: &Arc<Lmdb>, interrupt: &Interrupt) -> Result<()> {
        let size = lmdb.committed_bytes();
        let is_costly = |old: &Arc<Snapshot>| size > 2 * old.file_bytes + TOLERATED_GROWTH;
        let mut found = self.in_files().into_iter().filter(|old| is_costly(old) && old.is_in(lmdb));
        found.try_for_each(|snapshot| self.copy_out(&snapshot, interrupt))
    }

    fn in_files(&self) -> Vec<Arc<Snapshot>> {
        let mut in_files = self.in_files.lock();
        in_files.retain(|snapshot| snapshot.strong_count() > 0);
        in_files.iter().filter_map(Weak::upgrade).collect()
    }

    fn copy_out(&self, snapshot: &Arc<Snapshot>, interrupt: &Interrupt) -> Result<()> {
        let mut blocks = snapshot.blocks.write();
        let Blocks::InFile(txn, lmdb) = &mut *blocks else { return Ok(()) };
        let mut copies = HashMap::default();
        // A file that was cut short is for the snapshot's reader to hear of.
        if snapshot.check_length(lmdb).is_ok() {
            for entry in lmdb.db.prefix_iter(txn.get_mut(), &[BLOCK]).lmdb()? {
                let (key, bytes) = interrupt.check().and(entry.lmdb())?;
                copies.insert(key.to_vec(), self.spill.write(bytes)?);
            }
        }
        *blocks = Blocks::Copied(copies);
        self.in_files.lock().retain(|other| other.as_ptr() != Arc::as_ptr(snapshot));
        Ok(())
    }
}

impl Snapshot {
    /// A transaction serves one thread at a time, so the bytes are copied out of it.
    pub(crate) fn read<T>(
        &self,
        last_key: &Value,
        decode: impl FnOnce(&EncodedBatch) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.with_block(last_key, |bytes| Ok(bytes.to_vec()));
        bytes.and_then(|bytes| decode(&verified(&bytes)?)).map_err(|e| in_table(&self.name, e))
    }

    /// For reading one row. Only the first look-up in a block reads it all, for its checksum.
    pub(crate) fn read_in_place<T>(
        &self,
        last_key: &Value,
        is_verified: &AtomicBool,
        look_up: impl FnOnce(&EncodedBatch) -> Result<T>,
    ) -> Result<T> {
        let found = self.with_block(last_key, |bytes| {
            let block =
                if is_verified.load(Relaxed) { EncodedBatch::new(bytes) } else { verified(bytes) }?;
            is_verified.store(true, Relaxed);
            look_up(&block)
        });
        found.map_err(|error| in_table(&self.name, error))
    }

    fn with_block<T>(&self, last_key: &Value, work: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let (key, blocks) = (entry_key(BLOCK, last_key), self.blocks.read());
        match &*blocks {
            Blocks::InFile(txn, lmdb) => {
                // The system call comes first, so that other threads need not wait for it.
                self.check_length(lmdb)?;
                work(lmdb.db.get(&txn.lock(), &key).lmdb()?.ok_or_else(damaged)?)
            }
            Blocks::Copied(copies) => work(&copies.get(&key).ok_or_else(damaged)?.bytes()?),
        }
    }

    fn check_length(&self, lmdb: &Lmdb) -> Result<()> {
        if lmdb.file_bytes()? < self.file_bytes { Err(cut_short()) } else { Ok(()) }
    }

    fn is_in(&self, lmdb: &Arc<Lmdb>) -> bool {
        matches!(&*self.blocks.read(), Blocks::InFile(_, own) if Arc::ptr_eq(own, lmdb))
    }
}
