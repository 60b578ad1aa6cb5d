//! The right to write a table's file, which one thread of one process has at a time.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rhaisin_context::Interrupt;
use rhaisin_value::Result;

/// A folder with a link to each file that is being written. A link that outlives its process tells
/// the next where to tidy up, so that it need not open every table.
pub(super) const MARKS: &str = ".writing";

/// LMDB has a lock for writers too, but a wait for that cannot be interrupted.
pub(super) struct Claim {
    mark: PathBuf,
    _locked: File,
}

pub(super) enum Attempt {
    Won(Claim),
    Held,
    Removed,
}

impl Claim {
    /// Gives `None` if the file has been removed.
    pub(super) fn wait_for(path: &Path, interrupt: &Interrupt) -> Result<Option<Self>> {
        loop {
            match Self::attempt(path)? {
                Attempt::Won(claim) => return Ok(Some(claim)),
                Attempt::Removed => return Ok(None),
                Attempt::Held => interrupt.check()?,
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    pub(super) fn attempt(path: &Path) -> Result<Attempt> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Attempt::Removed),
            file => file?,
        };
        match file.try_lock() {
            Ok(()) => Ok(Attempt::Won(Self { mark: mark(path), _locked: file })),
            Err(TryLockError::WouldBlock) => Ok(Attempt::Held),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.mark);
    }
}

/// Links to `ROOT/NAMESPACE/NAME/ID.mdb`. This may fail: a full disk must still let a table go.
pub(super) fn mark(path: &Path) -> PathBuf {
    let root = path.ancestors().nth(3).unwrap_or(path);
    let link = root.join(MARKS).join(path.file_stem().unwrap_or_default());
    let target = Path::new("..").join(path.strip_prefix(root).unwrap_or(path));
    let _ = fs::create_dir(root.join(MARKS));
    let _ = std::os::unix::fs::symlink(target, &link);
    link
}
