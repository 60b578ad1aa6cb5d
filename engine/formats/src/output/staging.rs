//! An output whose files other threads or machines write, and which then takes the place of the old.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rhaisin_bucket::Location;
use rhaisin_value::{Error, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Output;
use super::commit::FolderWrite;
use super::file::{cannot_write, file_target, target};
use crate::Format;
use crate::source::{expand_home, is_hidden, unseen};

/// Anyone may reach what is within such a folder, but not list it.
const SEARCH: u32 = 0o111;

/// Unless it is committed, it takes away what was written.
pub struct Staging {
    pub destination: Destination,
    pending: Pending,
}

enum Pending {
    /// A hidden folder beside the target. A machine that has another disk at that path lacks it.
    Disk {
        target: PathBuf,
        hidden: TempDir,
        /// Those of a new folder.
        permissions: Permissions,
    },
    Folder(FolderWrite),
    /// Its upload is its commit.
    Object,
}

/// Where the files of a [`Staging`] are written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Destination {
    /// What the user knows it by.
    name: String,
    is_folder: bool,
    place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
enum Place {
    Disk(PathBuf),
    /// With the id of the write, if it is one of a folder.
    Bucket(Location, String),
}

impl Staging {
    pub fn create(path: &str, is_folder: bool) -> Result<Self> {
        let (place, pending) = match Location::of(path)? {
            Some(location) if is_folder => {
                let write = FolderWrite::begin(&location).map_err(|error| failed(path, error))?;
                (Place::Bucket(location, write.id.clone()), Pending::Folder(write))
            }
            Some(location) => (Place::Bucket(location, String::new()), Pending::Object),
            None => on_disk(&expand_home(path), is_folder)
                .map_err(|error| cannot_write(path, &error))?,
        };
        Ok(Self { destination: Destination { name: path.to_owned(), is_folder, place }, pending })
    }

    /// Lets in whoever may write beside the target, as executors may run under another account.
    /// Where that fails, their writing will say so.
    pub fn open_to_others(&self) {
        let Pending::Disk { hidden, .. } = &self.pending else { return };
        let open = || {
            let usual = hidden.path().join("..").metadata()?.permissions();
            fs::set_permissions(hidden.path().join("new"), usual)?;
            let own = hidden.path().metadata()?.permissions().mode();
            fs::set_permissions(hidden.path(), Permissions::from_mode(own | SEARCH))
        };
        let _ = open();
    }

    /// `files` are those that have been written. The old folder goes with the hidden one.
    pub fn commit<'p>(self, mut files: impl Iterator<Item = &'p PathBuf>) -> Result<()> {
        let Destination { name, is_folder, .. } = &self.destination;
        let (target, hidden, permissions) = match self.pending {
            Pending::Disk { target, hidden, permissions } => (target, hidden, permissions),
            Pending::Folder(write) => {
                return write.commit(files.count()).map_err(|e| failed(name, e));
            }
            Pending::Object => return Ok(()),
        };
        let [new, old] = ["new", "old"].map(|name| hidden.path().join(name));
        if !files.all(|file| new.join(file).is_file()) {
            return Err(unseen(name));
        }
        // A file system that has no permissions may refuse this.
        let _ = fs::set_permissions(&new, permissions);
        let replace = || match target.metadata() {
            found if !is_folder => {
                let new = new.join(self.destination.file_name());
                // Only a file's owner may set them, even to what they are.
                let (old, own) =
                    (found.map(|old| old.permissions()), new.metadata()?.permissions());
                old.ok()
                    .filter(|old| *old != own)
                    .map_or(Ok(()), |old| fs::set_permissions(&new, old))?;
                fs::rename(new, &target)
            }
            Err(_) => fs::rename(&new, &target),
            Ok(_) if renameat_with(CWD, &new, CWD, &target, RenameFlags::EXCHANGE).is_ok() => {
                Ok(())
            }
            // Some file systems cannot swap two names.
            Ok(_) => fs::rename(&target, &old).and_then(|()| {
                fs::rename(&new, &target).inspect_err(|_| drop(fs::rename(&old, &target)))
            }),
        };
        Ok(replace().map_err(|error| cannot_write(name, &error))?)
    }
}

fn on_disk(given: &Path, is_folder: bool) -> io::Result<(Place, Pending)> {
    let target =
        if is_folder { target(given.components().as_path())? } else { file_target(given)? };
    if is_folder && target.exists() && !has_only_parts(&target)? {
        return Err(io::Error::other(NO_OUTPUT));
    }
    let hidden = TempDir::with_prefix_in(".rhaisin-", target.parent().unwrap_or(&target))?;
    let new = hidden.path().join("new");
    let permissions = fs::create_dir(&new).and_then(|()| new.metadata())?.permissions();
    Ok((Place::Disk(new), Pending::Disk { target, hidden, permissions }))
}

impl Destination {
    /// What its one file is called, unless it is a folder.
    pub fn file_name(&self) -> PathBuf {
        Path::new(&self.name).file_name().unwrap_or_default().into()
    }

    /// `path` starts within the folder, or is [`Self::file_name`].
    pub fn create(&self, path: &Path) -> Result<Output> {
        match &self.place {
            Place::Bucket(object, _) if !self.is_folder => Output::in_bucket(object.clone()),
            Place::Bucket(folder, id) => {
                let ending = path.extension().unwrap_or_default().display();
                Output::in_bucket(
                    folder.join(&format!("{}-{id}.{ending}", path.with_extension("").display())),
                )
            }
            Place::Disk(folder) if !folder.is_dir() => Err(unseen(&self.name)),
            Place::Disk(folder) => {
                let (staged, whole) = (folder.join(path), Path::new(&self.name));
                let name = if self.is_folder {
                    whole.join(path).display().to_string()
                } else {
                    self.name.clone()
                };
                fs::create_dir_all(staged.parent().unwrap_or(folder))
                    .map_err(|e| cannot_write(&name, &e))?;
                Output::on_disk(&staged, &name)
            }
        }
    }
}

fn failed(path: &str, error: Error) -> Error {
    error.within(format_args!("cannot write {path}"))
}

/// Replacing a folder removes all in it, so it must be the output of a job and nothing else.
pub(super) const NO_OUTPUT: &str = "it is there already, and is more than a folder of partitions";

fn has_only_parts(folder: &Path) -> io::Result<bool> {
    let all = |is_so: bool, entry: io::Result<fs::DirEntry>| {
        let path = entry?.path();
        let is_own = if path.is_dir() {
            is_partition(&path) && has_only_parts(&path)?
        } else {
            is_output(&path)
        };
        Ok::<_, io::Error>(is_so && is_own)
    };
    Ok(folder.is_dir() && folder.read_dir()?.try_fold(true, all)?)
}

pub(super) fn is_partition(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().contains('='))
}

/// Whether a file is a part, or a mark that a job leaves.
pub(super) fn is_output(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_mark = name.ends_with(".crc")
        || name.starts_with('_') && file.extension().is_none()
        || name == ".DS_Store";
    is_hidden(file) && is_mark
        || name.starts_with("part-")
        || file.parent().is_some_and(is_partition) && Format::of(file).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_open_to_others_only_while_it_is_written() {
        let (shared, mode) = (TempDir::new().unwrap(), |path: &Path| {
            path.metadata().unwrap().permissions().mode() & 0o7777
        });
        let (usual, out) = (mode(shared.path()), shared.path().join("out"));
        fs::set_permissions(shared.path(), Permissions::from_mode(0o1777)).unwrap();
        let staging = Staging::create(out.to_str().unwrap(), true).unwrap();
        staging.open_to_others();
        let Place::Disk(new) = &staging.destination.place else { panic!("it is on a disk") };
        assert_eq!((mode(new), mode(new.parent().unwrap()) & SEARCH), (0o1777, SEARCH));
        staging.commit([].iter()).unwrap();
        assert_eq!(mode(&out), usual);
    }
}
