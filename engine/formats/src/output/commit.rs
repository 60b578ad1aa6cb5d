//! Replacing a folder in a bucket, where nothing can be renamed.
//!
//! Each file of a write has the write's id in its name, and counts only once the folder's marker
//! names that id. `docs/storage.md` describes the marker, and a change here needs a new format version.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use rhaisin_bucket::{Expected, Location, Object};
use rhaisin_value::{Error, Result};
use serde::{Deserialize, Serialize};

use super::staging::{NO_OUTPUT, is_output, is_partition};

const MARKER: &str = "_rhaisin_commit";
const FORMAT: u32 = 1;

/// Until then, the files of another write may be those of one that is still going on.
const ORPHAN_AGE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Marker {
    format: u32,
    /// It is empty until a write has been committed.
    write: String,
    /// The path and the tag of each file of another program that no longer counts.
    replaced: HashSet<(String, Option<String>)>,
}

/// Unless it is committed, its files go with it.
pub(super) struct FolderWrite {
    folder: Location,
    pub(super) id: String,
    may_count: bool,
}

impl FolderWrite {
    pub(super) fn begin(folder: &Location) -> Result<Self> {
        let files = list_output(folder)?;
        // Without a marker, the first new file would count at once.
        if Marker::of(folder)?.is_none() {
            let copied = files.iter().find_map(write_of).unwrap_or_default().to_owned();
            Marker { format: FORMAT, write: copied, ..Marker::default() }
                .put(folder, Expected::Nothing)?;
        }
        Ok(Self {
            folder: folder.clone(),
            id: uuid::Uuid::new_v4().simple().to_string(),
            may_count: false,
        })
    }

    /// Of writes that meet, the last stays, whole.
    pub(super) fn commit(mut self, count: usize) -> Result<()> {
        loop {
            let (old, files) = (Marker::of(&self.folder)?, list_output(&self.folder)?);
            if files.iter().filter(|file| write_of(file) == Some(&self.id)).count() != count {
                return Err(Error::new(
                    "the object store does not list all the files that were written",
                ));
            }
            let foreign = files.iter().filter(|file| write_of(file).is_none());
            let replaced = foreign.map(|file| Marker::entry(&self.folder, file)).collect();
            let new = Marker { format: FORMAT, write: self.id.clone(), replaced };
            // After an error, the marker may be there all the same.
            self.may_count = true;
            if new.put(
                &self.folder,
                old.as_ref().map_or(Expected::Nothing, |old| Expected::Object(&old.0)),
            )? {
                let is_stale = |file: &&Object| match write_of(file) {
                    Some(id) if id == self.id => false,
                    Some(id) if old.as_ref().is_none_or(|(_, old)| old.write != id) => file
                        .changed
                        .is_some_and(|at| at.elapsed().is_ok_and(|age| age > ORPHAN_AGE)),
                    _ => true,
                };
                // The write has happened. What cannot be removed now no longer counts.
                let _ = files.iter().filter(is_stale).try_for_each(|file| file.location.remove());
                return Ok(());
            }
            self.may_count = false;
        }
    }
}

impl Drop for FolderWrite {
    fn drop(&mut self) {
        if !self.may_count {
            let files = self.folder.list_regardless().unwrap_or_default();
            let mut own = files.iter().filter(|file| write_of(file) == Some(&self.id));
            let _ = own.try_for_each(|file| file.location.remove());
        }
    }
}

/// The files of a folder that a write may replace, without its marker.
fn list_output(folder: &Location) -> Result<Vec<Object>> {
    let mut files = folder.list()?;
    let is_passed_over = |file: &Object| {
        let name = file.location.name();
        name == MARKER
            || name.starts_with(".trial-")
            || file.length == 0 && write_of(file).is_none()
    };
    files.retain(|file| !is_passed_over(file));
    let is_own = |file: &Object| {
        let path = Path::new(file.location.within(folder).unwrap_or_default());
        let mut folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
        is_output(path) && folders.all(is_partition)
    };
    if files.iter().all(is_own) { Ok(files) } else { Err(Error::new(NO_OUTPUT)) }
}

/// The objects in a folder that count, and how many others there are.
pub(crate) fn committed(folder: &Location) -> Result<(Vec<Object>, usize)> {
    let (mut root, mut known) = (folder.clone(), Vec::new());
    while is_partition(root.key().as_ref()) {
        root = root.parent();
    }
    loop {
        let mut files = folder.list()?;
        let within = files.iter().filter(|file| file.location.name() == MARKER);
        let roots = within
            .map(|marker| marker.location.parent())
            .chain((root != *folder).then(|| root.clone()));
        let mut markers = Vec::new();
        for root in roots {
            markers.extend(Marker::of(&root)?.map(|(_, marker)| (root, marker)));
        }
        // A listing has all the files of a write only if that write counted before it and after it.
        if markers == known {
            let all = files.len();
            files.retain(|file| !markers.iter().any(|(root, marker)| marker.hides(root, file)));
            let hidden = all - files.len();
            return Ok((files, hidden));
        }
        known = markers;
    }
}

impl Marker {
    fn of(folder: &Location) -> Result<Option<(Object, Self)>> {
        let Some((object, bytes)) = folder.join(MARKER).get()? else { return Ok(None) };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(marker) if marker.format == FORMAT => Ok(Some((object, marker))),
            Ok(Self { format, .. }) if format > FORMAT => Err(Error::new(format!(
                "its file {MARKER} has the format version {format}, and needs a newer Rhaisin"
            ))),
            _ => Err(Error::new(format!("its file {MARKER} is damaged"))),
        }
    }

    fn put(&self, folder: &Location, expected: Expected) -> Result<bool> {
        folder.join(MARKER).put_if(expected, &serde_json::to_vec(self).map_err(crate::failure)?)
    }

    fn entry(folder: &Location, file: &Object) -> (String, Option<String>) {
        (file.location.within(folder).unwrap_or_default().to_owned(), file.tag.clone())
    }

    fn hides(&self, folder: &Location, file: &Object) -> bool {
        file.location.within(folder).is_some()
            && write_of(file).map_or_else(
                || self.replaced.contains(&Self::entry(folder, file)),
                |id| id != self.write,
            )
    }
}

/// The id in a name such as `part-0-ID.csv`.
fn write_of(file: &Object) -> Option<&str> {
    let (number, rest) = file.location.name().strip_prefix("part-")?.split_once('-')?;
    let (id, _) = rest.split_once('.')?;
    let is_id = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_id && number.parse::<usize>().is_ok()).then_some(id)
}
