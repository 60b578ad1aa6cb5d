//! One LMDB file: opening it, keeping its map large enough, and watching that it stays whole.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use heed::types::Bytes;
use heed::{CommitOrAbort, Database, Env, EnvFlags, EnvOpenOptions, MdbError, RwTxn, WithoutTls};
use parking_lot::{Mutex, RwLock};
use rhaisin_value::{Cause, Error, Result};
use rustix::io::Errno;

use super::layout::{KeyCheck, cut_short};
use super::pages::{META_PAGES, Pages};

pub(super) struct Lmdb {
    pub(super) env: Env<WithoutTls>,
    pub(super) db: Database<'static, Bytes, Bytes>,
    pages: Pages,
    /// Shared while a transaction may start, and held alone while the map moves.
    is_mapped: RwLock<bool>,
    /// The file's length and its committed bytes, when it was last found sound.
    checked: Mutex<Option<[u64; 2]>>,
}

/// Tells whether a file has changed.
#[derive(PartialEq)]
pub(super) struct Stamp(u64, SystemTime);

/// A map costs only address space, but that bounds all maps together.
const MIN_MAP_BYTES: u64 = 64 << 20;

/// LMDB's lock file has room for 510 readers.
const LOCK_BYTES: usize = 32 << 10;
const MAX_READERS: u32 = 510;

/// A check that fails may have read a header while another process was writing it.
const CHECK_ATTEMPTS: usize = 10;

impl Lmdb {
    /// Writes a file with no entries.
    pub(super) fn create(path: &Path) -> Result<()> {
        File::create(path)?;
        open_env(path, EnvFlags::NO_LOCK, MIN_MAP_BYTES)?.force_sync().lmdb()
    }

    /// The pages are not checked again if the file still has the stamp `when_sound`.
    pub(super) fn open(path: &Path, when_sound: Option<Stamp>) -> Result<Self> {
        let pages = Pages::of(File::open(path)?)?;
        // LMDB would leave the lock file sparse, and on a full disk get a signal for writing to it.
        if !lock_file(path).metadata().is_ok_and(|lock| lock.len() >= LOCK_BYTES as u64) {
            fs::write(lock_file(path), [0; LOCK_BYTES])?;
        }
        let env = open_env(path, EnvFlags::empty(), pages.file.metadata()?.len())?;
        env.clear_stale_readers().lmdb()?;
        let opened = env.open_databases_and_commit(env.read_txn().lmdb()?, |opener, txn| {
            let db = opener.open_database(txn, None)?.ok_or(MdbError::NotFound)?;
            heed::Result::Ok(CommitOrAbort::<_, ()>::Commit(db))
        });
        let db = opened.lmdb()?.unwrap_commit();
        let lmdb = Self { env, db, pages, is_mapped: true.into(), checked: None.into() };
        if let Some(stamp) = when_sound.filter(|old| lmdb.stamp().as_ref() == Some(old)) {
            *lmdb.checked.lock() = Some([stamp.0, lmdb.committed_bytes()]);
        }
        Ok(lmdb)
    }

    pub(super) fn stamp_if_sound(&self) -> Option<Stamp> {
        self.checked.lock().and_then(|_| self.stamp())
    }

    fn stamp(&self) -> Option<Stamp> {
        let file = self.pages.file.metadata().ok().filter(|file| file.nlink() > 0)?;
        Some(Stamp(file.len(), file.modified().ok()?))
    }

    /// Every transaction starts in here. `work` starts again if the map must grow, and before that
    /// `end_readers` must end the transactions that outlived their call. Gives `None` if the file
    /// has been removed.
    pub(super) fn transact<T>(
        &self,
        incoming_bytes: usize,
        end_readers: impl Fn() -> Result<()>,
        work: impl Fn() -> Result<T>,
    ) -> Result<Option<T>> {
        loop {
            let is_mapped = self.is_mapped.read();
            if !*is_mapped {
                return Err(too_large());
            }
            let outcome = match self.is_there() {
                Ok(true) if incoming_bytes > 0 && self.room() < incoming_bytes as u64 => {
                    Err(Cause::MapFull.into())
                }
                Ok(true) => work().map(Some),
                other => other.map(|_| None),
            };
            if !outcome.as_ref().is_err_and(|error| matches!(error.cause(), Cause::MapFull)) {
                return outcome;
            }
            drop(is_mapped);
            let mut is_mapped = self.is_mapped.write();
            if !*is_mapped {
                return Err(too_large());
            }
            end_readers()?;
            let needed = self.committed_bytes().saturating_add(incoming_bytes as u64);
            let size = map_size(needed.max(self.env.info().map_size as u64 / 2))?;
            // SAFETY: the lock keeps transactions from starting, and the older ones have ended.
            #[allow(unsafe_code)]
            let resized = unsafe { self.env.resize(size) };
            *is_mapped = resized.is_ok();
        }
    }

    /// Fails if the file is not sound.
    fn is_there(&self) -> Result<bool> {
        let (file, mut checked) = (self.pages.file.metadata()?, self.checked.lock());
        let last = checked.take();
        if file.nlink() == 0 {
            return Ok(false);
        } else if file.len() < (META_PAGES * self.pages.size) as u64 {
            return Err(cut_short());
        }
        let now @ [length, committed] = [file.len(), self.committed_bytes()];
        if last.is_none_or(|last| length < committed && last != now) {
            self.check()?;
        }
        *checked = Some(now);
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        let mut attempts = 1..CHECK_ATTEMPTS;
        loop {
            let (txn, mut keys) = (self.env.read_txn().lmdb()?, KeyCheck::default());
            match self.pages.check(txn.id(), |key| keys.add(key)) {
                Err(_) if self.env.info().last_txn_id != txn.id() && attempts.next().is_some() => {}
                // The version comes first, as another may have other keys.
                checked => return checked.and_then(|()| self.state(&txn)).and(keys.finish()),
            }
        }
    }

    /// Must come before an entry is deleted.
    pub(super) fn check_entry(&self, txn: &RwTxn, key: &[u8], value: &[u8]) -> Result<()> {
        let is_in_leaf = key.len() + value.len() < self.pages.size / 4;
        if is_in_leaf { Ok(()) } else { self.pages.check_value(txn.id() - 1, key) }
    }

    pub(super) fn file_bytes(&self) -> Result<u64> {
        Ok(self.pages.file.metadata()?.len())
    }

    pub(super) fn committed_bytes(&self) -> u64 {
        let pages = (self.env.info().last_page_number as u64).saturating_add(1);
        pages.saturating_mul(self.pages.size as u64)
    }

    fn room(&self) -> u64 {
        (self.env.info().map_size as u64).saturating_sub(self.committed_bytes())
    }

    /// Gives back the disk that a write took before it failed or was killed.
    pub(super) fn trim(&self) -> Result<()> {
        if self.file_bytes()? > self.committed_bytes() {
            let _only_writer = self.env.write_txn().lmdb()?;
            let length = self.committed_bytes().min(self.file_bytes()?);
            self.env.try_clone_inner_file().lmdb()?.set_len(length)?;
        }
        Ok(())
    }
}

pub(super) fn lock_file(path: &Path) -> PathBuf {
    path.with_extension("mdb-lock")
}

fn open_env(path: &Path, flags: EnvFlags, file_bytes: u64) -> Result<Env<WithoutTls>> {
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    options.map_size(map_size(file_bytes)?).max_readers(MAX_READERS);
    // SAFETY: the file is changed only through LMDB, whose locks are on once others can find it.
    #[allow(unsafe_code)]
    unsafe { options.flags(EnvFlags::NO_SUB_DIR | flags).open(path) }.lmdb()
}

/// Leaves room to write everything anew, and for the table to double.
fn map_size(file_bytes: u64) -> Result<usize> {
    let size = file_bytes.saturating_mul(4).max(1).checked_next_multiple_of(MIN_MAP_BYTES);
    let size = size.and_then(|size| usize::try_from(size).ok());
    size.ok_or_else(too_large)
}

fn too_large() -> Error {
    Error::new("it is too large for the address space that this process has left")
}

pub(super) trait LmdbResult<T> {
    fn lmdb(self) -> Result<T>;
}

impl<T> LmdbResult<T> for heed::Result<T> {
    fn lmdb(self) -> Result<T> {
        self.map_err(|error| match error {
            heed::Error::Mdb(MdbError::MapFull | MdbError::MapResized) => Cause::MapFull.into(),
            // This is also what LMDB makes of a write that was cut short.
            heed::Error::Io(error) if Errno::from_io_error(&error) == Some(Errno::IO) => {
                Error::new("the disk is full or failing")
            }
            other => Error::new(other.to_string()),
        })
    }
}
