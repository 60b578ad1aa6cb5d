use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use heed::EnvFlags;
use parking_lot::Mutex;
use rhaisin_value::codec::{EncodedBatch, encode_batch};
use rhaisin_value::{Batch, Error, Result};

use super::lmdb::{Lmdb, LmdbResult};

/// Takes the blocks that do not fit in memory. Its file lasts as long as any of them.
pub(crate) struct Spill {
    folder: PathBuf,
    file: Mutex<Weak<SpillFile>>,
}

struct SpillFile {
    lmdb: Lmdb,
    next_id: AtomicU64,
    /// Blocks that nothing needs any more. The next write deletes them and reuses their room.
    dropped: Mutex<Vec<u64>>,
}

pub(crate) struct Spilled {
    file: Arc<SpillFile>,
    id: u64,
}

impl Spill {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, file: Mutex::default() }
    }

    pub(crate) fn write(&self, batch: &Batch) -> Result<Spilled> {
        let bytes = encode_batch(batch);
        let written = self.file().and_then(|file| Ok(Spilled { id: file.write(&bytes)?, file }));
        written.map_err(|e| e.within(format_args!("cannot spill to {}", self.folder.display())))
    }

    fn file(&self) -> Result<Arc<SpillFile>> {
        let mut current = self.file.lock();
        if let Some(file) = current.upgrade() {
            return Ok(file);
        }
        std::fs::create_dir_all(&self.folder)?;
        // The folder goes at once and the open file lives on, so not even a kill leaves it behind.
        let folder = tempfile::Builder::new().prefix(".spill").tempdir_in(&self.folder)?;
        let lmdb = Lmdb::open(&folder.path().join("blocks.mdb"), EnvFlags::NO_SYNC)?;
        let file = Arc::new(SpillFile { lmdb, next_id: 0.into(), dropped: Mutex::default() });
        *current = Arc::downgrade(&file);
        Ok(file)
    }
}

impl SpillFile {
    fn write(&self, bytes: &[u8]) -> Result<u64> {
        let Lmdb { env, db } = &self.lmdb;
        let id = self.next_id.fetch_add(1, Relaxed);
        let mut txn = env.write_txn().lmdb()?;
        let dropped = std::mem::take(&mut *self.dropped.lock());
        for id in dropped {
            db.delete(&mut txn, &id.to_be_bytes()).lmdb()?;
        }
        db.put(&mut txn, &id.to_be_bytes(), bytes).lmdb()?;
        txn.commit().lmdb()?;
        Ok(id)
    }
}

impl Spilled {
    pub(crate) fn read<T>(&self, decode: impl FnOnce(&EncodedBatch) -> Result<T>) -> Result<T> {
        let Lmdb { env, db } = &self.file.lmdb;
        let txn = env.read_txn().lmdb()?;
        let bytes = db.get(&txn, &self.id.to_be_bytes()).lmdb()?;
        decode(&EncodedBatch::new(bytes.ok_or_else(|| Error::new("spilled rows are missing"))?)?)
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        self.file.dropped.lock().push(self.id);
    }
}
