//! Removing the folders of blocks that nobody needs.
//!
//! A job that reads a folder keeps a file `readers/HASH/FOLDER-ID`, and whoever is last to let go of a
//! folder that the table no longer has removes it. A reader makes its file before it checks that its
//! version is the latest, and a writer publishes before it looks for readers. So one sees the other.

use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rhaisin_store::TableName;
use rhaisin_value::Result;

use super::manifest::{is_folder_name, new_id};
use super::versions::{blocks_of, readers_of};
use super::volume::Volume;

/// After this, a lease is taken for that of a killed job. So is a folder that no manifest names, which
/// until then may belong to a write that is still going on.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const RENEWAL: Duration = Duration::from_secs(60 * 60);

static LEASES: Mutex<Vec<Weak<Lease>>> = Mutex::new(Vec::new());

pub(crate) struct Lease {
    volume: Arc<Volume>,
    table: TableName,
    pub(crate) folder: String,
    /// Its file, until it has been released.
    file: Mutex<Option<String>>,
}

impl Lease {
    pub(super) fn take(volume: &Arc<Volume>, table: &TableName, folder: &str) -> Arc<Self> {
        static RENEWING: Once = Once::new();
        RENEWING.call_once(|| drop(std::thread::Builder::new().spawn(renew_all)));
        let file = format!("{}/{folder}-{}", readers_of(table), new_id());
        // Whoever may not write to the store may still read it, though with no such protection.
        let file = volume.touch(&file).ok().map(|()| file).into();
        let lease = Arc::new(Self {
            volume: volume.clone(),
            table: table.clone(),
            folder: folder.into(),
            file,
        });
        let mut all = LEASES.lock();
        all.retain(|lease| lease.strong_count() > 0);
        all.push(Arc::downgrade(&lease));
        lease
    }

    fn release(&self) {
        if let Some(file) = self.file.lock().take() {
            // What cannot be tidied now can wait.
            let _ = self
                .volume
                .remove_file(&file)
                .and_then(|()| self.volume.tidy(&self.table, Some(&self.folder)));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}

fn living() -> Vec<Arc<Lease>> {
    LEASES.lock().iter().filter_map(Weak::upgrade).collect()
}

fn renew_all() {
    loop {
        std::thread::sleep(RENEWAL);
        for lease in living() {
            let _ = lease.file.lock().as_ref().map(|file| lease.volume.touch(file));
        }
    }
}

/// For the end of the process, which does not wait to drop its tables.
pub fn release_leases() {
    living().iter().for_each(|lease| lease.release());
}

impl Volume {
    /// `released` is a folder that a manifest has named, and so is no write that is still going on.
    pub(super) fn tidy(&self, table: &TableName, released: Option<&str>) -> Result<()> {
        let mut folders = self.list(&blocks_of(table))?;
        folders.retain(|f| {
            is_folder_name(&f.name) && (Some(&*f.name) == released || f.is_older_than(LIFETIME))
        });
        if folders.is_empty() {
            return Ok(());
        }
        let named = self.latest(table, None)?.map(|(_, manifest)| manifest).unwrap_or_default();
        folders.retain(|folder| {
            named.iter().flat_map(|m| &m.folders).all(|(id, _)| *id != folder.name)
        });
        if folders.is_empty() {
            return Ok(());
        }
        for lease in self.list(&readers_of(table))? {
            match lease.is_older_than(LIFETIME) {
                true => self.remove_file(&format!("{}/{}", readers_of(table), lease.name))?,
                false => folders.retain(|folder| !lease.name.starts_with(&folder.name)),
            }
        }
        folders
            .iter()
            .try_for_each(|folder| self.remove(&format!("{}/{}", blocks_of(table), folder.name)))
    }
}
