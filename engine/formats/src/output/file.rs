//! A file or an object that is being written.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rhaisin_bucket::Location;
use rhaisin_value::{Error, Result};

use crate::source::{Codec, expand_home};

/// A file that has no name until [`Self::commit`] gives it its path, so that the path is never half
/// written and a kill leaves nothing. It is compressed if its name says so.
pub struct Output {
    path: String,
    target: Target,
    encoder: Encoder,
    is_empty: bool,
}

enum Target {
    Disk(AtomicWriteFile),
    /// The bytes wait in a temporary file, as some writers go back in theirs.
    Bucket(Location),
}

type Plain = BufWriter<Flushing>;

/// A file that the disk starts on while more is written, so that the last wait for it is short.
struct Flushing {
    file: File,
    written: u64,
    started: u64,
}

const FLUSHED_BYTES: u64 = 4 << 20;

impl Write for Flushing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.written += length as u64;
        if self.written - self.started >= FLUSHED_BYTES {
            // Linux starts to write the pages, and keeps them, as none is clean yet. It is only advice.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                &self.file,
                self.started,
                (self.written - self.started).try_into().ok(),
                rustix::fs::Advice::DontNeed,
            );
            self.started = self.written;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Flushing {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

enum Encoder {
    Plain(Plain),
    Gzip(Box<flate2::write::GzEncoder<Plain>>),
    Zstd(Box<zstd::Encoder<'static, Plain>>),
    Bzip2(Box<bzip2::write::BzEncoder<Plain>>),
    Xz(Box<lzma_rust2::XzWriter<Plain>>),
    Zip(Box<zip::ZipWriter<Plain>>),
}

impl Output {
    pub fn create(path: &str) -> Result<Self> {
        match Location::of(path)? {
            Some(location) => Self::in_bucket(location),
            None => Self::on_disk(&expand_home(path), path),
        }
    }

    /// Messages call it by `name`.
    pub(super) fn on_disk(path: &Path, name: &str) -> Result<Self> {
        let create = || {
            let file = AtomicWriteFile::open(file_target(path)?)?;
            Self::new(name, path, file.as_file().try_clone()?, Target::Disk(file))
        };
        Ok(create().map_err(|error| cannot_write(name, &error))?)
    }

    pub(super) fn in_bucket(location: Location) -> Result<Self> {
        let name = location.to_string();
        if location.key().is_empty() {
            return Err(Error::new(format!(
                "cannot write {name}: this is a bucket, and no object"
            )));
        }
        let create =
            || Self::new(&name, name.as_ref(), tempfile::tempfile()?, Target::Bucket(location));
        Ok(create().map_err(|error| cannot_write(&name, &error))?)
    }

    fn new(name: &str, path: &Path, file: File, target: Target) -> io::Result<Self> {
        let encoder =
            Encoder::new(path, BufWriter::new(Flushing { file, written: 0, started: 0 }))?;
        Ok(Self { path: name.to_owned(), target, encoder, is_empty: true })
    }

    pub fn commit(self) -> Result<()> {
        let Self { path, target, encoder, .. } = self;
        let finish = || Ok(encoder.finish()?.into_inner()?.file);
        let mut written = finish().map_err(|error| cannot_write(&path, &error))?;
        let file = match target {
            Target::Disk(file) => file,
            Target::Bucket(location) => {
                let length = written.rewind().and_then(|()| written.metadata())?.len();
                return location
                    .upload(written, length)
                    .map_err(|e| e.within(format_args!("cannot write {path}")));
            }
        };
        let commit = || written.sync_all().and_then(|()| file.commit());
        // Freeing the blocks of a large file takes long, and is done when its last descriptor closes.
        let old = File::open(expand_home(&path))
            .ok()
            .filter(|old| old.metadata().is_ok_and(|old| old.len() > FLUSHED_BYTES));
        commit().map_err(|error| cannot_write(&path, &error))?;
        old.map(|old| std::thread::Builder::new().spawn(move || drop(old)));
        Ok(())
    }

    pub(crate) fn name(&self) -> &str {
        &self.path
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.is_empty
    }
}

pub(super) fn file_target(given: &Path) -> io::Result<PathBuf> {
    match given.metadata().is_ok_and(|old| !old.is_file()) {
        true => Err(io::Error::other("this is not a file")),
        false => target(given),
    }
}

/// A link keeps pointing to what is replaced.
pub(super) fn target(given: &Path) -> io::Result<PathBuf> {
    if given
        .to_string_lossy()
        .to_lowercase()
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.starts_with("http"))
    {
        return Err(io::Error::other("a URL can only be read"));
    }
    let target = given.canonicalize().or_else(|_| std::path::absolute(given))?;
    match target.parent().is_some_and(|folder| folder.is_dir()) {
        true => Ok(target),
        false => Err(io::Error::other("its folder does not exist")),
    }
}

impl Encoder {
    fn new(path: &Path, file: Plain) -> io::Result<Self> {
        Ok(match Codec::of_name(path) {
            None => Self::Plain(file),
            Some(Codec::Gzip) => {
                Self::Gzip(flate2::write::GzEncoder::new(file, Default::default()).into())
            }
            Some(Codec::Zstd) => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true).map(|()| Self::Zstd(encoder.into()))?
            }
            Some(Codec::Bzip2) => {
                Self::Bzip2(bzip2::write::BzEncoder::new(file, Default::default()).into())
            }
            Some(Codec::Xz) => Self::Xz(
                lzma_rust2::XzWriter::new(file, lzma_rust2::XzOptions::with_preset(3))?.into(),
            ),
            Some(Codec::Zip) => {
                let (mut archive, name) = (
                    zip::ZipWriter::new(file),
                    path.file_stem().unwrap_or_default().to_string_lossy(),
                );
                archive
                    .start_file(name, zip::write::SimpleFileOptions::default().large_file(true))?;
                Self::Zip(archive.into())
            }
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(writer) => writer,
            Self::Gzip(writer) => writer,
            Self::Zstd(writer) => writer,
            Self::Bzip2(writer) => writer,
            Self::Xz(writer) => writer,
            Self::Zip(writer) => writer,
        }
    }

    fn finish(self) -> io::Result<Plain> {
        match self {
            Self::Plain(file) => Ok(file),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
            Self::Bzip2(encoder) => encoder.finish(),
            Self::Xz(encoder) => encoder.finish(),
            Self::Zip(archive) => Ok(archive.finish()?),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_empty &= bytes.is_empty();
        self.encoder.writer().write(bytes).map_err(|error| cannot_write(&self.path, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.encoder.writer().flush().map_err(|error| cannot_write(&self.path, &error))
    }
}

pub(super) fn cannot_write(path: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
}
