//! The folder of persistent tables: `NAMESPACE/NAME/ID.mdb`.
//!
//! The id is new each time that a table is created. So a process that still has a destroyed table
//! open never shares a file, or LMDB's lock file, with its successor.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rhaisin_value::Result;

use super::lmdb::Lmdb;
use crate::TableName;

pub(crate) struct Folder {
    root: PathBuf,
    /// Least recently used first. LMDB forbids opening a file twice in one process.
    open: Mutex<IndexMap<PathBuf, Arc<Lmdb>>>,
}

/// Each costs three descriptors, and users often have only 256.
const MAX_IDLE_FILES: usize = 16;

impl Folder {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, open: Mutex::default() }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The names that have a folder, in order.
    pub(crate) fn names(&self) -> Result<Vec<TableName>> {
        let mut names = Vec::new();
        for namespace in entries(&self.root)? {
            let tables = entries(&self.root.join(&namespace))?;
            names.extend(tables.iter().filter_map(|name| TableName::new(name, &namespace).ok()));
        }
        names.sort();
        Ok(names)
    }

    pub(super) fn find(&self, name: &TableName) -> Result<Option<PathBuf>> {
        let folder = self.folder_of(name);
        let files = entries(&folder)?;
        Ok(files.iter().filter(|file| file.ends_with(".mdb")).min().map(|file| folder.join(file)))
    }

    pub(super) fn find_or_create(&self, name: &TableName) -> Result<PathBuf> {
        fs::create_dir_all(&self.root)?;
        let _lock = self.lock()?;
        if let Some(path) = self.find(name)? {
            return Ok(path);
        }
        let folder = self.folder_of(name);
        fs::create_dir_all(&folder)?;
        let path = folder.join(format!("{}.mdb", uuid::Uuid::new_v4().simple()));
        File::create_new(&path)?;
        for folder in folder.ancestors().take(3) {
            File::open(folder)?.sync_all()?;
        }
        Ok(path)
    }

    /// Gives `None` if the file has been removed.
    pub(super) fn open(&self, path: &Path) -> Result<Option<Arc<Lmdb>>> {
        let mut open = self.open.lock();
        if let Some((index, _, lmdb)) = open.get_full(path) {
            let (lmdb, last) = (lmdb.clone(), open.len() - 1);
            open.move_index(index, last);
            return Ok(Some(lmdb));
        }
        let mut excess = (open.len() + 1).saturating_sub(MAX_IDLE_FILES);
        open.retain(|_, lmdb| {
            let closes = excess > 0 && Arc::strong_count(lmdb) == 1;
            excess -= usize::from(closes);
            !closes
        });
        // LMDB would create a missing file, so nobody may remove it between the test and the open.
        let _lock = self.lock()?;
        if !path.try_exists()? {
            return Ok(None);
        }
        let lmdb = Arc::new(Lmdb::open(path)?);
        open.insert(path.to_owned(), lmdb.clone());
        Ok(Some(lmdb))
    }

    pub(super) fn remove(&self, path: &Path) -> Result<()> {
        let mut open = self.open.lock();
        let _lock = self.lock()?;
        open.shift_remove(path);
        for file in [path, &path.with_extension("mdb-lock")] {
            if file.try_exists()? {
                fs::remove_file(file)?;
            }
        }
        // These fail unless the folder is empty, and then it should stay.
        let _ = path.ancestors().skip(1).take(2).try_for_each(fs::remove_dir);
        Ok(())
    }

    fn folder_of(&self, name: &TableName) -> PathBuf {
        self.root.join(name.namespace()).join(name.name())
    }

    /// Keeps other processes from creating or removing a file until it is dropped.
    fn lock(&self) -> Result<File> {
        let folder = File::open(&self.root)?;
        folder.lock()?;
        Ok(folder)
    }
}

/// The names in a folder, or none if there is no such folder.
fn entries(folder: &Path) -> Result<Vec<String>> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.map(|e| Ok(e?.file_name().to_string_lossy().into_owned())).collect(),
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(vec![]),
        Err(error) => Err(error.into()),
    }
}
