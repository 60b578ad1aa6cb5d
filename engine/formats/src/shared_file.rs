//! One descriptor for all threads. Copies of a `File` would share their position.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rustix::buffer::spare_capacity;
use rustix::io::pread;

#[derive(Clone)]
pub(crate) struct SharedFile {
    file: Arc<File>,
    pub(crate) length: u64,
    offset: u64,
}

impl SharedFile {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { length: file.metadata()?.len(), file: file.into(), offset: 0 })
    }

    pub(crate) fn bytes(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let cut_short = || io::Error::other("a part lies past the end of the file");
        if offset.saturating_add(length as u64) > self.length {
            return Err(cut_short());
        }
        // Zeroing the buffer first would cost about as much as reading into it.
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            if pread(&self.file, spare_capacity(&mut bytes), at)? == 0 {
                return Err(cut_short());
            }
        }
        Ok(bytes.into())
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&bytes| self.offset += bytes as u64)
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
        Ok(BufReader::with_capacity(1024, Self { offset, ..self.clone() }))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.bytes(offset, length)?)
    }
}
