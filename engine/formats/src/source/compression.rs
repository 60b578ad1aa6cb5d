//! Compressed files and archives, and the limit on how far they expand.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Error, Result, counted, quoted, thousands};
use zip::ZipArchive;

use super::{Access, Entry, Source, copy_all, is_hidden};
use crate::shared_file::SharedFile;
use crate::{Format, signature};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Zip,
}

/// A file may expand to so many bytes, or by so much if that is more. Real data seldom shrinks
/// fifty-fold.
const MIN_LIMIT: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;

const MAX_XZ_KILOBYTES: u32 = 512 << 10;

impl Codec {
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_lowercase() {
            "gz" => Self::Gzip,
            "zst" | "zstd" => Self::Zstd,
            "bz2" => Self::Bzip2,
            "xz" => Self::Xz,
            "zip" => Self::Zip,
            _ => return None,
        })
    }

    /// The bytes tell, as a download or a pipe has no name, and a browser may have expanded a file.
    pub(super) fn of_file(file: &Entry) -> Result<Option<Self>> {
        file.head().map(|head| Self::of_bytes(&head))
    }

    pub(super) fn of_bytes(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', _, 0x31, 0x41, 0x59, ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                Some(Self::Bzip2)
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    pub(super) fn decoder(self, bytes: impl Read + Send + 'static) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            Self::Zstd => Box::new(zstd::Decoder::new(bytes)?),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(bytes)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(
                BufReader::new(bytes),
                true,
                MAX_XZ_KILOBYTES,
            )),
            Self::Zip => unreachable!("an archive is unpacked, not decoded"),
        })
    }
}

/// The bytes that a file stands for. `wrap` sees the file as it lies.
pub(super) fn expanded<R: Read + Send + 'static>(
    entry: &Entry,
    access: &Access,
    wrap: impl FnOnce(SharedFile) -> R,
) -> Result<Box<dyn Read + Send>> {
    let file = entry.open()?;
    let Some(codec) = Codec::of_file(entry)? else { return Ok(Box::new(wrap(file))) };
    let is_limited = codec != Codec::Gzip || access.limits_gzip || access.max_size.is_some();
    let limit = if is_limited { limit(file.length, access) } else { u64::MAX };
    // Rows take far longer to read than their bytes, so a file that starts suspiciously is tried first.
    let position = Arc::new(AtomicU64::new(0));
    let mut bytes = Limited::new(codec.decoder(Tracked(file.clone(), position.clone()))?, limit);
    while is_limited
        && io::copy(&mut bytes.by_ref().take(1 << 20), &mut io::sink())? > 0
        && bytes.count > MAX_RATIO * position.load(Relaxed).saturating_sub(BUFFERED)
    {}
    Ok(Box::new(Limited::new(codec.decoder(wrap(file))?, limit)))
}

/// No decoder reads further ahead than this.
const BUFFERED: u64 = 160 << 10;

fn limit(length: u64, access: &Access) -> u64 {
    access.max_size.unwrap_or(MIN_LIMIT.max(MAX_RATIO.saturating_mul(length)))
}

/// Tells its position while a decoder owns it.
struct Tracked(SharedFile, Arc<AtomicU64>);

impl Read for Tracked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.store(self.0.position(), Relaxed))
    }
}

struct Limited<R> {
    bytes: R,
    count: u64,
    limit: u64,
}

impl<R> Limited<R> {
    fn new(bytes: R, limit: u64) -> Self {
        Self { bytes, count: 0, limit }
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error: io::Error| {
            if error.get_ref().is_some_and(|cause| cause.is::<Error>()) {
                return error;
            }
            io::Error::other(format!("the compressed data is damaged or cut short: {error}"))
        };
        let length = self.bytes.read(buffer).map_err(damaged)?;
        self.count += length as u64;
        if self.count > self.limit { Err(too_large(self.limit)) } else { Ok(length) }
    }
}

fn too_large(limit: u64) -> io::Error {
    let limit = thousands(limit as usize);
    io::Error::other(format!("it expands past the limit of {limit} bytes, which `max_size` raises"))
}

/// Unpacks the one file of an archive. Any other kind of file gives `None`.
pub(super) fn unzip(
    context: &Context,
    source: &mut Source,
    file: &Entry,
) -> Result<Option<PathBuf>> {
    let is_named = Codec::of_name(&file.path) == Some(Codec::Zip);
    if !is_named && (Format::of(&file.path).is_some() || !signature::is_zip(&file.start()?)) {
        return Ok(None);
    }
    let path = match file.object {
        Some(_) => source.copy(&file.name, |copy| copy_all(context, file.open()?, copy))?,
        None => file.path.clone(),
    };
    let mut archive = open_archive(&path, &source.access)?;
    let is_data = |name: &String| {
        !name.ends_with('/') && !name.starts_with("__MACOSX/") && !is_hidden(name.as_ref())
    };
    let names = names(&archive)?;
    let is_workbook = names.iter().any(|name| name == "[Content_Types].xml" || name == "mimetype");
    match &Vec::from_iter(names.into_iter().enumerate().filter(|(_, name)| is_data(name)))[..] {
        _ if is_workbook => Ok(Some(path)),
        [(index, name)] => {
            let bytes = Limited::new(
                archive.by_index(*index).map_err(damaged)?,
                limit(file.length(), &source.access),
            );
            source.copy(name, |copy| copy_all(context, bytes, copy)).map(Some)
        }
        all => Err(Error::new(format!(
            "this zip archive has {}, and only one can be read",
            counted(all.len(), "file")
        ))
        .with_help(format!(
            "unpack it first; it holds {}",
            quoted(all.iter().take(10).map(|file| &file.1))
        ))),
    }
}

/// Refuses a workbook whose parts expand too far, whatever sizes it states for them. Gives their names.
pub(crate) fn check_archive(
    context: &Context,
    path: &Path,
    access: &Access,
) -> Result<Vec<String>> {
    let (mut archive, limit) = (open_archive(path, access)?, limit(path.metadata()?.len(), access));
    // Deflate shrinks nothing by more than this.
    if path.metadata()?.len().saturating_mul(1032) <= limit {
        return names(&archive);
    }
    let mut count = 0;
    for index in 0..archive.len() {
        let mut bytes = Limited { bytes: archive.by_index(index).map_err(damaged)?, count, limit };
        copy_all(context, &mut bytes, io::sink())?;
        count = bytes.count;
    }
    names(&archive)
}

fn names(archive: &ZipArchive<BufReader<File>>) -> Result<Vec<String>> {
    archive.file_names().map(|name| name.map(String::from).map_err(damaged)).collect()
}

fn open_archive(path: &Path, access: &Access) -> Result<ZipArchive<BufReader<File>>> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
    let (limit, mut stated) = (limit(path.metadata()?.len(), access), 0_u64);
    for index in 0..archive.len() {
        stated = stated.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    if stated > limit { Err(too_large(limit).into()) } else { Ok(archive) }
}

fn damaged(error: zip::result::ZipError) -> Error {
    Error::new(format!("the zip archive cannot be read: {error}"))
}
