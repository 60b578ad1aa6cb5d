//! The folder of persistent tables: `NAMESPACE/NAME/ID.mdb`.
//!
//! The id is new each time that a table is created. So a process that still has a destroyed table
//! open never shares a file, or LMDB's lock file, with its successor.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_value::Result;

use super::claim::{Claim, MARKS, mark};
use super::lmdb::{Lmdb, lock_file};
use super::open_files::OpenFiles;
use super::snapshot::Snapshots;
use crate::TableName;

pub(crate) struct Folder {
    root: PathBuf,
    files: Mutex<OpenFiles>,
    pub(super) snapshots: Snapshots,
}

/// Where a file is made, so that one under a table's name is never too short.
const BLANK: &str = ".blank";

impl Folder {
    pub(crate) fn new(data_folder: &Path) -> Self {
        let snapshots = Snapshots::new(data_folder.to_owned());
        Self { root: data_folder.join("tables"), files: Mutex::default(), snapshots }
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
        if !self.root.is_dir() {
            fs::create_dir_all(&self.root)?;
            // Some of these may be new, and others not ours to read.
            self.root.ancestors().for_each(|folder| drop(sync(folder)));
        }
        let _lock = self.lock()?;
        if let Some(path) = self.find(name)? {
            return Ok(path);
        }
        let folder = self.folder_of(name);
        let path = folder.join(format!("{}.mdb", uuid::Uuid::new_v4().simple()));
        mark(&path);
        Lmdb::create(&self.root.join(BLANK))?;
        fs::create_dir_all(&folder)?;
        fs::rename(self.root.join(BLANK), &path)?;
        folder.ancestors().take(3).try_for_each(sync)?;
        Ok(path)
    }

    /// Gives `None` if the file has been removed.
    pub(super) fn open(&self, path: &Path) -> Result<Option<Arc<Lmdb>>> {
        let mut files = self.files.lock();
        if let Some(lmdb) = files.get(path) {
            return Ok(Some(lmdb));
        } else if !path.try_exists()? {
            return Ok(None);
        }
        // LMDB would create a missing file, so nobody may remove it between the test and the open.
        let _lock = self.lock()?;
        path.try_exists()?.then(|| files.open(path)).transpose()
    }

    /// An open file keeps its disk, even once another process has destroyed the table.
    pub(crate) fn rest(&self) {
        self.files.lock().close_idle(0);
        self.snapshots.spill.rest();
    }

    pub(super) fn remove(&self, path: &Path, _: &Claim) -> Result<()> {
        let mut files = self.files.lock();
        let _lock = self.lock()?;
        if path.try_exists()? {
            fs::remove_file(path)?;
            path.parent().map_or(Ok(()), sync)?;
        }
        files.forget(path);
        remove_remains(path);
        Ok(())
    }

    /// The files that are being written, or were when their process died.
    pub(super) fn marked(&self) -> Result<Vec<(TableName, PathBuf)>> {
        let marks = self.root.join(MARKS);
        let follow = |id: String| {
            let target = fs::read_link(marks.join(&id)).ok()?;
            let mut parts = target.iter().rev().skip(1).map(|part| part.to_str());
            let name = TableName::new(parts.next()??, parts.next()??).ok()?;
            let path = self.folder_of(&name).join(format!("{id}.mdb"));
            Some((name, path))
        };
        Ok(entries(&marks)?.into_iter().filter_map(follow).collect())
    }

    /// For a marked file that was never made, or has been removed.
    pub(super) fn unmark_missing(&self, path: &Path) -> Result<()> {
        let _lock = self.lock()?;
        if !path.try_exists()? {
            remove_remains(path);
            let _ = fs::remove_file(self.root.join(BLANK));
            fs::remove_file(mark(path))?;
        }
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

fn remove_remains(path: &Path) {
    let _ = fs::remove_file(lock_file(path));
    // These fail unless the folder is empty, and then it should stay.
    path.ancestors().skip(1).take(2).for_each(|folder| drop(fs::remove_dir(folder)));
}

fn sync(folder: &Path) -> Result<()> {
    Ok(File::open(folder)?.sync_all()?)
}

/// The names in a folder, or none if there is no such folder.
fn entries(folder: &Path) -> Result<Vec<String>> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.map(|e| Ok(e?.file_name().to_string_lossy().into_owned())).collect(),
        Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(vec![]),
        Err(error) => Err(error.into()),
    }
}
