//! Files and folders that are being written.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rhaisin_value::Result;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use crate::source::{Codec, expand_home, is_hidden};

/// A file that has no name until [`Self::commit`] gives it its path, so that the path is never half
/// written and a kill leaves nothing. It is compressed if its name says so.
pub struct Output {
    path: String,
    file: AtomicWriteFile,
    encoder: Encoder,
    is_empty: bool,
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

impl io::Seek for Flushing {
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
        Ok(Self::beside(path).map_err(|error| cannot_write(path, &error))?)
    }

    fn beside(path: &str) -> io::Result<Self> {
        let given = expand_home(path);
        if given.metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("this is not a file"));
        }
        let file = AtomicWriteFile::open(target(&given)?)?;
        let encoder = Encoder::new(
            &given,
            BufWriter::new(Flushing { file: file.as_file().try_clone()?, written: 0, started: 0 }),
        )?;
        Ok(Self { path: path.to_owned(), file, encoder, is_empty: true })
    }

    pub fn commit(self) -> Result<()> {
        let Self { path, file, encoder, .. } = self;
        let commit = || {
            encoder
                .finish()?
                .into_inner()
                .map_err(|error| error.into_error())?
                .file
                .sync_all()
                .and_then(|()| file.commit())
        };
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

/// A link keeps pointing to what is replaced.
fn target(given: &Path) -> io::Result<PathBuf> {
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

/// A folder of partitions, which is filled under a hidden name and then takes the place of the old one.
pub struct FolderOutput {
    path: String,
    target: PathBuf,
    staging: TempDir,
}

impl FolderOutput {
    pub fn create(path: &str) -> Result<Self> {
        let create = || {
            let target = target(&expand_home(path))?;
            if target.exists() && !has_only_partitions(&target)? {
                return Err(io::Error::other(
                    "it is there already, and is more than a folder of partitions",
                ));
            }
            let staging = TempDir::with_prefix_in(".rhaisin-", target.parent().unwrap_or(&target))?;
            std::fs::create_dir(staging.path().join("new"))?;
            Ok(Self { path: path.to_owned(), target, staging })
        };
        Ok(create().map_err(|error| cannot_write(path, &error))?)
    }

    pub fn file(&self, folder: &Path, name: &str) -> Result<Output> {
        let (staged, path) = (
            self.staging.path().join("new").join(folder),
            Path::new(&self.path).join(folder).join(name),
        );
        let file = std::fs::create_dir_all(&staged)
            .and_then(|()| Output::beside(&staged.join(name).to_string_lossy()));
        let path = path.display().to_string();
        Ok(Output { path: path.clone(), ..file.map_err(|error| cannot_write(&path, &error))? })
    }

    /// The old folder goes with the hidden one.
    pub fn commit(self) -> Result<()> {
        let [new, old] = ["new", "old"].map(|name| self.staging.path().join(name));
        let replace = || match self.target.exists() {
            false => std::fs::rename(&new, &self.target),
            true if renameat_with(CWD, &new, CWD, &self.target, RenameFlags::EXCHANGE).is_ok() => {
                Ok(())
            }
            // Some file systems cannot swap two names.
            true => std::fs::rename(&self.target, &old).and_then(|()| {
                std::fs::rename(&new, &self.target)
                    .inspect_err(|_| drop(std::fs::rename(&old, &self.target)))
            }),
        };
        Ok(replace().map_err(|error| cannot_write(&self.path, &error))?)
    }
}

/// Replacing a folder removes all in it, so it must be the output of a job and nothing else.
fn has_only_partitions(folder: &Path) -> io::Result<bool> {
    let is_partition =
        |folder: &Path| folder.file_name().is_some_and(|name| name.to_string_lossy().contains('='));
    let is_output = |path: PathBuf| -> io::Result<bool> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_mark = is_hidden(&path)
            && (name.ends_with(".crc")
                || name.starts_with('_') && path.extension().is_none()
                || name == ".DS_Store");
        let is_part =
            name.starts_with("part-") || is_partition(folder) && crate::Format::of(&path).is_some();
        if path.is_dir() {
            Ok(is_partition(&path) && has_only_partitions(&path)?)
        } else {
            Ok(is_mark || is_part)
        }
    };
    let all = |is_so: bool, entry: io::Result<std::fs::DirEntry>| {
        Ok::<_, io::Error>(is_so && is_output(entry?.path())?)
    };
    Ok(folder.is_dir() && folder.read_dir()?.try_fold(true, all)?)
}

fn cannot_write(path: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {path}: {error}"))
}
