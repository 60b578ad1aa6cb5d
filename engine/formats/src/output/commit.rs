//! Replacing a folder in a bucket, where nothing can be renamed.
//!
//! Each file of a write has the write's id in its name, and counts only once a marker names that id.
//! A partition that was written by itself has a marker too. `docs/storage.md` describes the marker,
//! and a change here needs a new format version.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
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
    /// The path and the tag of each file that no longer counts, though it has no id or another marker's.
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
        // An object with the folder's own key would be read in its place.
        if folder.find()?.is_some_and(|object| object.length > 0) {
            return Err(Error::new(NO_OUTPUT));
        }
        let listing = Listing::of_output(folder)?;
        // Without a marker, the first new file would count at once.
        if !listing.markers.contains_key(folder.key()) {
            let mut counted = listing.files.iter().filter(|file| listing.counts(file));
            let copied = counted.find_map(write_of).unwrap_or_default().to_owned();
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
            let old = Marker::of(&self.folder)?;
            let Listing { files, markers } = Listing::of_output(&self.folder)?;
            if files.iter().filter(|file| write_of(file) == Some(&self.id)).count() != count {
                return Err(Error::new(
                    "the object store does not list all the files that were written",
                ));
            }
            let others = markers.iter().filter(|(at, _)| *at != self.folder.key());
            let others = HashSet::<&str>::from_iter(others.map(|(_, marker)| &*marker.write));
            let is_foreign = |file: &Object| write_of(file).is_none_or(|id| others.contains(id));
            let foreign = files.iter().filter(|file| is_foreign(file));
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
                    _ if is_foreign(file) => true,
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

/// The objects in a folder that count, and how many others there are.
pub(crate) fn committed(folder: &Location) -> Result<(Vec<Object>, usize)> {
    let listing = Listing::of(folder)?;
    let counted = Vec::from_iter(listing.files.iter().filter(|file| listing.counts(file)).cloned());
    let others = listing.files.len() - counted.len();
    Ok((counted, others))
}

/// The objects in a folder, with the markers among them and those of the folders that it is a partition of.
struct Listing {
    files: Vec<Object>,
    /// By the keys of their folders.
    markers: HashMap<String, Marker>,
}

impl Listing {
    fn of(folder: &Location) -> Result<Self> {
        let outer = |inner: &Location| is_partition(inner.key().as_ref()).then(|| inner.parent());
        let mut known = HashMap::new();
        loop {
            let files = folder.list()?;
            let inner = files.iter().map(|file| &file.location).filter(|at| at.name() == MARKER);
            let outer = successors(outer(folder), outer).map(|outer| outer.join(MARKER));
            let mut markers = HashMap::new();
            for (at, bytes) in folder.get_all(&Vec::from_iter(inner.cloned().chain(outer)))? {
                markers.insert(at.location.parent().key().to_owned(), Marker::parse(&bytes)?);
            }
            // A listing has all the files of a write only if that write counted before it and after it.
            if markers == known {
                return Ok(Self { files, markers });
            }
            known = markers;
        }
    }

    /// With only the files that a write may replace.
    fn of_output(folder: &Location) -> Result<Self> {
        let mut listing = Self::of(folder)?;
        let is_passed_over = |file: &Object| {
            file.location.name() == MARKER || file.is_trial() || is_folder_mark(file)
        };
        listing.files.retain(|file| !is_passed_over(file));
        let is_own = |file: &Object| {
            let path = Path::new(file.location.within(folder).unwrap_or_default());
            let mut folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
            is_output(path) && folders.all(is_partition)
        };
        if listing.files.iter().all(is_own) { Ok(listing) } else { Err(Error::new(NO_OUTPUT)) }
    }

    fn counts(&self, file: &Object) -> bool {
        let parent = |inner: &Location| (!inner.key().is_empty()).then(|| inner.parent());
        let marked = |at: Location| self.markers.get(at.key()).map(|marker| (at, marker));
        let above = Vec::from_iter(successors(parent(&file.location), parent).filter_map(marked));
        let is_named = |id| above.is_empty() || above.iter().any(|(_, marker)| marker.write == id);
        write_of(file).is_none_or(is_named)
            && !above.iter().any(|(at, marker)| marker.replaced.contains(&Marker::entry(at, file)))
    }
}

/// Consoles and Hadoop mark a folder with an empty object. An empty part is one with no rows.
pub(crate) fn is_folder_mark(object: &Object) -> bool {
    object.length == 0 && !object.location.name().starts_with("part-")
}

impl Marker {
    fn of(folder: &Location) -> Result<Option<(Object, Self)>> {
        let Some((object, bytes)) = folder.join(MARKER).get()? else { return Ok(None) };
        Ok(Some((object, Self::parse(&bytes)?)))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        match serde_json::from_slice::<Self>(bytes) {
            Ok(marker) if marker.format == FORMAT => Ok(marker),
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
        // Only a name without an id can come again.
        let tag = file.tag.clone().filter(|_| write_of(file).is_none());
        (file.location.within(folder).unwrap_or_default().to_owned(), tag)
    }
}

/// The id in a name such as `part-0-ID.csv`.
fn write_of(file: &Object) -> Option<&str> {
    let (number, rest) = file.location.name().strip_prefix("part-")?.split_once('-')?;
    let (id, _) = rest.split_once('.')?;
    let is_id = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_id && number.parse::<usize>().is_ok()).then_some(id)
}
