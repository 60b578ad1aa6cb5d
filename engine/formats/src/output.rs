use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rhaisin_value::{Column, Error, Result};

use crate::input::{expand_home, is_gzip};

/// Rows to write. A writer may go through them more than once.
pub type Columns<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Result<Column>> + 'a>;

/// Writes a file beside `path` and then moves it there, so that `path` is never half written.
pub(crate) fn replace_file(
    path: &str,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    replace(&expand_home(path), write).map_err(|error| error.within(format!("cannot write {path}")))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(Error::new("this is not a file"));
    }
    // A link keeps pointing to the file.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| Error::new("its folder does not exist"))?;
    let mut builder = tempfile::Builder::new();
    let file = builder.prefix(".rhaisin").permissions(fs::Permissions::from_mode(0o666));
    let file = file.tempfile_in(folder)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }

    let mut output = BufWriter::new(file.as_file());
    if is_gzip(path) {
        let mut compressed = GzEncoder::new(&mut output, Compression::default());
        write(&mut compressed)?;
        compressed.finish()?;
    } else {
        write(&mut output)?;
    }
    output.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    file.persist(&target).map_err(|error| error.error)?;
    Ok(File::open(folder)?.sync_all()?)
}
