//! One file of a source.

use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use rhaisin_bucket::Object;
use rhaisin_value::{Result, Text, Value};
use serde::{Deserialize, Serialize};

use super::Codec;
use crate::shared_file::SharedFile;
use crate::signature::START_BYTES;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// That of an object tells its format and its folders, and cannot be opened.
    pub(crate) path: PathBuf,
    pub(crate) object: Option<Object>,
    /// What the user knows it by.
    pub(crate) name: String,
    /// Whether only its folder was named.
    pub(super) is_in_folder: bool,
    /// The columns that its folders give it.
    pub(crate) partition: Vec<(Text, Value)>,
    /// If only a part is read, its bytes, or in a format with a schema its rows.
    pub(crate) part: Option<Range<u64>>,
    /// Its length where it was shared out.
    pub(super) shared_length: Option<u64>,
    /// Many ask for the first bytes, and for an object each would be a request.
    #[serde(skip)]
    pub(super) head: OnceLock<Vec<u8>>,
}

/// What changes when a file does.
#[derive(PartialEq)]
pub(crate) enum Stamp {
    File { number: u64, length: u64, changed: Option<SystemTime> },
    Object { length: u64, tag: Option<String> },
    Gone,
}

impl Entry {
    pub(crate) fn open(&self) -> Result<SharedFile> {
        Ok(self
            .object
            .as_ref()
            .map_or_else(|| SharedFile::open(&self.path), |o| Ok(SharedFile::of(o)))?)
    }

    pub(crate) fn length(&self) -> u64 {
        let on_disk = || self.path.metadata().map_or(0, |file| file.len());
        self.object.as_ref().map_or_else(on_disk, |object| object.length)
    }

    /// Its first bytes as they lie.
    pub(super) fn head(&self) -> Result<Vec<u8>> {
        if let Some(head) = self.head.get() {
            return Ok(head.clone());
        }
        let (file, mut head) = (self.open()?, Vec::new());
        if file.is_remote() {
            file.part(0..START_BYTES as u64).read_to_end(&mut head)?;
            return Ok(self.head.get_or_init(|| head).clone());
        }
        Ok(file.take(START_BYTES as u64).read_to_end(&mut head).map(|_| head)?)
    }

    /// Its first bytes, once it is expanded.
    pub(crate) fn start(&self) -> Result<Vec<u8>> {
        let (head, mut start) = (self.head()?, Vec::new());
        let Some(codec) = Codec::of_bytes(&head) else { return Ok(head) };
        codec.decoder(self.open()?)?.take(START_BYTES as u64).read_to_end(&mut start)?;
        Ok(start)
    }

    /// As it was listed, if it is an object.
    pub(crate) fn stamp(&self) -> Stamp {
        let of_file = |file: std::fs::Metadata| Stamp::File {
            number: file.ino(),
            length: file.len(),
            changed: file.modified().ok(),
        };
        self.object
            .clone()
            .map_or_else(|| self.path.metadata().map_or(Stamp::Gone, of_file), Stamp::of)
    }

    pub(crate) fn present_stamp(&self) -> Result<Stamp> {
        let Some(object) = &self.object else { return Ok(self.stamp()) };
        Ok(object.location.find()?.map_or(Stamp::Gone, Stamp::of))
    }
}

impl Stamp {
    fn of(Object { length, tag, .. }: Object) -> Self {
        Self::Object { length, tag: tag.map(|tag| tag.replace('"', "")) }
    }
}
