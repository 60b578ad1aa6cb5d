//! A file or an object that all threads can read at once. Copies of a `File` would share their position.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rhaisin_bucket::Object;
use rustix::buffer::spare_capacity;
use rustix::io::pread;

/// Each request of a reader that goes on asks for four times as much, within these bounds.
const READ_AHEAD: Range<u64> = 64 << 10..16 << 20;

#[derive(Clone)]
pub(crate) struct SharedFile {
    place: Place,
    pub(crate) length: u64,
    /// What is left for [`Read`].
    unread: Range<u64>,
}

#[derive(Clone)]
enum Place {
    Disk(Arc<File>),
    /// With the parts that have been fetched, and where each starts.
    Bucket(Arc<Object>, Arc<[(u64, Bytes)]>),
}

impl SharedFile {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        // The files under `/proc` state no length.
        Ok(Self { place: Place::Disk(file.into()), length, unread: 0..u64::MAX })
    }

    pub(crate) fn of(object: &Object) -> Self {
        let (length, place) = (object.length, Place::Bucket(object.clone().into(), [].into()));
        Self { place, length, unread: 0..length }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.place, Place::Bucket(..))
    }

    /// A reader of some of its bytes.
    pub(crate) fn part(&self, bytes: Range<u64>) -> Self {
        Self { unread: bytes.start..bytes.end.min(self.length), ..self.clone() }
    }

    pub(crate) fn position(&self) -> u64 {
        self.unread.start
    }

    /// The same file, of which some parts need no further request.
    pub(crate) fn holding(&self, parts: impl IntoIterator<Item = Range<u64>>) -> io::Result<Self> {
        let Place::Bucket(object, _) = &self.place else { return Ok(self.clone()) };
        let parts = parts.into_iter().filter(|part| !part.is_empty() && part.end <= self.length);
        let parts = Vec::from_iter(parts);
        let fetched = object.read(&parts).map_err(io::Error::other)?;
        let held = parts.iter().map(|part| part.start).zip(fetched).collect();
        Ok(Self { place: Place::Bucket(object.clone(), held), ..self.clone() })
    }

    pub(crate) fn bytes(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let end = offset.checked_add(length as u64).filter(|&end| end <= self.length);
        let end = end.ok_or_else(cut_short)?;
        let Place::Disk(file) = &self.place else {
            let held = |file: &Self| file.held(offset).filter(|held| held.len() >= length);
            return match held(self) {
                _ if length == 0 => Ok(Bytes::new()),
                Some(held) => Ok(held.slice(..length)),
                None => held(&self.holding(Some(offset..end))?).ok_or_else(cut_short),
            };
        };
        // Zeroing the buffer first would cost about as much as reading into it.
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            if pread(file, spare_capacity(&mut bytes), at)? == 0 {
                return Err(cut_short());
            }
        }
        Ok(bytes.into())
    }

    /// What has been fetched from a place on.
    fn held(&self, offset: u64) -> Option<Bytes> {
        let Place::Bucket(_, held) = &self.place else { return None };
        let has =
            |(start, bytes): &&(u64, Bytes)| (*start..start + bytes.len() as u64).contains(&offset);
        held.iter().find(has).map(|(start, bytes)| bytes.slice((offset - start) as usize..))
    }
}

fn cut_short() -> io::Error {
    io::Error::other("a part lies past the end of the file")
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Range { start, end } = self.unread;
        let wanted = end.saturating_sub(start).min(buffer.len() as u64) as usize;
        let length = match &self.place {
            _ if wanted == 0 => 0,
            Place::Disk(file) => file.read_at(&mut buffer[..wanted], start)?,
            Place::Bucket(_, held) => {
                if self.held(start).is_none() {
                    let last = held.last().map_or(0, |(_, bytes)| bytes.len() as u64);
                    let ahead = (4 * last).clamp(READ_AHEAD.start, READ_AHEAD.end);
                    *self = self.holding(Some(start..end.min(start + ahead)))?;
                }
                (&self.held(start).ok_or_else(cut_short)?[..]).read(&mut buffer[..wanted])?
            }
        };
        self.unread.start += length as u64;
        Ok(length)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(1024, self.part(offset..self.length)))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.bytes(offset, length)?)
    }
}
