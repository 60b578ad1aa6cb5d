//! The table files that a process has open. LMDB forbids opening one twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use rhaisin_value::Result;

use super::lmdb::{Lmdb, Stamp};

/// Each costs four descriptors, and users often have only 256. More stay open while in use.
const MAX_OPEN: usize = 16;

#[derive(Default)]
pub(super) struct OpenFiles {
    /// Least recently used first.
    open: IndexMap<PathBuf, Arc<Lmdb>>,
    /// Those that were sound when they were closed.
    closed: HashMap<PathBuf, Stamp>,
}

impl OpenFiles {
    pub(super) fn get(&mut self, path: &Path) -> Option<Arc<Lmdb>> {
        let (index, last) = (self.open.get_index_of(path)?, self.open.len() - 1);
        self.open.move_index(index, last);
        Some(self.open[last].clone())
    }

    pub(super) fn open(&mut self, path: &Path) -> Result<Arc<Lmdb>> {
        self.close_idle(MAX_OPEN - 1);
        let lmdb = Arc::new(Lmdb::open(path, self.closed.remove(path))?);
        self.open.insert(path.to_owned(), lmdb.clone());
        Ok(lmdb)
    }

    /// Closes files that nothing uses, until only `kept` are open.
    pub(super) fn close_idle(&mut self, kept: usize) {
        let mut excess = self.open.len().saturating_sub(kept);
        self.open.retain(|path, lmdb| {
            let closes = excess > 0 && Arc::strong_count(lmdb) == 1;
            if closes {
                excess -= 1;
                self.closed.extend(lmdb.stamp_if_sound().map(|stamp| (path.clone(), stamp)));
            }
            !closes
        });
    }

    /// For a file that is removed, and so never opened again.
    pub(super) fn forget(&mut self, path: &Path) {
        self.open.shift_remove(path);
        self.closed.remove(path);
    }
}
