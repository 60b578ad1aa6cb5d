use std::path::Path;

use heed::types::Bytes;
use heed::{CommitOrAbort, Database, Env, EnvFlags, EnvOpenOptions, WithoutTls};
use rhaisin_value::{Error, Result};

/// One LMDB file with its one database.
pub(super) struct Lmdb {
    pub(super) env: Env<WithoutTls>,
    pub(super) db: Database<'static, Bytes, Bytes>,
}

/// The most that a file can grow to. It costs only address space, which bounds all maps together.
const MAP_BYTES: usize = if usize::BITS > 32 { 256 << 30 } else { 128 << 20 };

/// Every result that still shows an older state of a table is a reader.
const MAX_READERS: u32 = 4096;

impl Lmdb {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut options = EnvOpenOptions::new().read_txn_without_tls();
        options.map_size(MAP_BYTES).max_readers(MAX_READERS);
        // SAFETY: the file is changed only through LMDB, whose locks are on.
        #[allow(unsafe_code)]
        let env = unsafe { options.flags(EnvFlags::NO_SUB_DIR).open(path) }.lmdb()?;
        env.clear_stale_readers().lmdb()?;
        let opened = env.open_databases_and_commit(env.read_txn().lmdb()?, |opener, txn| {
            let db = opener.open_database(txn, None)?.ok_or(heed::MdbError::NotFound)?;
            heed::Result::Ok(CommitOrAbort::<_, ()>::Commit(db))
        });
        let db = opened.lmdb()?.unwrap_commit();
        Ok(Self { env, db })
    }
}

pub(super) trait LmdbResult<T> {
    fn lmdb(self) -> Result<T>;
}

impl<T> LmdbResult<T> for heed::Result<T> {
    fn lmdb(self) -> Result<T> {
        self.map_err(|error| Error::new(error.to_string()))
    }
}
