//! Files that are being written.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result};
use serde::{Deserialize, Serialize};

use crate::input::{expand_home, is_gzip};

/// Rows to write. A writer may go through them more than once.
pub type Columns<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Result<Column>> + Send + 'a>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum OutputFormat {
    /// With the delimiter.
    Csv(u8),
    Json,
    Parquet,
}

impl OutputFormat {
    /// A file with an ending that names no other format is JSON.
    pub fn of(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("csv") => Self::Csv(b','),
            Some("tsv") => Self::Csv(b'\t'),
            Some("parquet" | "pq") => Self::Parquet,
            _ => Self::Json,
        }
    }

    pub fn write(self, context: &Context, rows: Columns, file: &mut Output) -> Result<()> {
        match self {
            Self::Csv(delimiter) => crate::write_csv(context, rows, file, delimiter),
            Self::Json => crate::write_json(context, rows, file),
            Self::Parquet => crate::write_parquet(context, rows, file),
        }
    }
}

/// A file that has no name until [`Self::commit`] gives it its path, so that the path is never half
/// written and a kill leaves nothing. It is compressed if the path ends in `.gz`.
pub struct Output {
    path: String,
    file: AtomicWriteFile,
    writer: Writer,
}

enum Writer {
    Plain(BufWriter<File>),
    Compressed(Box<GzEncoder<BufWriter<File>>>),
}

impl Output {
    pub fn create(path: &str) -> Result<Self> {
        Ok(Self::beside(path).map_err(|error| cannot_write(path, &error))?)
    }

    fn beside(path: &str) -> io::Result<Self> {
        let given = expand_home(path);
        if given.metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("this is not a file"));
        }
        // A link keeps pointing to the file.
        let target = given.canonicalize().or_else(|_| std::path::absolute(&given))?;
        if !target.parent().is_some_and(|folder| folder.is_dir()) {
            return Err(io::Error::other("its folder does not exist"));
        }
        let file = AtomicWriteFile::open(target)?;
        let buffered = BufWriter::new(file.as_file().try_clone()?);
        let writer = match is_gzip(&given) {
            true => Writer::Compressed(GzEncoder::new(buffered, Compression::default()).into()),
            false => Writer::Plain(buffered),
        };
        Ok(Self { path: path.to_owned(), file, writer })
    }

    pub fn commit(self) -> Result<()> {
        let Self { path, file, writer } = self;
        let commit = || {
            let buffered = match writer {
                Writer::Plain(buffered) => buffered,
                Writer::Compressed(encoder) => encoder.finish()?,
            };
            buffered.into_inner()?.sync_all()?;
            file.commit()
        };
        Ok(commit().map_err(|error| cannot_write(&path, &error))?)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.writer {
            Writer::Plain(writer) => writer,
            Writer::Compressed(writer) => writer,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes).map_err(|error| cannot_write(&self.path, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush().map_err(|error| cannot_write(&self.path, &error))
    }
}

fn cannot_write(path: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
}
