//! The entries of a persistent table's file. `docs/storage.md` describes them, and a change here
//! needs a new format version.

use rhaisin_value::codec::{FORMAT_VERSION, decode_value, encode_key, encode_value};
use rhaisin_value::{Batch, Error, Result, Value};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Partitions;

/// In rising order, so that a whole table can be appended.
pub(super) const BLOCK: u8 = b'b';
pub(super) const INDEX: u8 = b'i';
pub(super) const HEADER: &[u8] = b"m";

/// Where a block or its index entry lies, given the block's last key.
pub(super) fn entry_key(kind: u8, last_key: &Value) -> Vec<u8> {
    let mut bytes = vec![kind];
    encode_key(last_key, &mut bytes);
    bytes
}

#[derive(Clone, Copy)]
pub(super) enum State {
    /// The file is new, and its first write has not been committed.
    Unwritten,
    Live(Header),
    /// Is read but never written: an older build marks a file so before it removes it.
    Destroyed,
}

#[derive(Clone, Copy)]
pub struct Header {
    pub rows: usize,
    pub partitions: Partitions,
    pub numbered: bool,
}

impl Header {
    pub(super) fn encode(self) -> Vec<u8> {
        let fields = vec![self.rows.into(), self.partitions.count().into(), self.numbered.into()];
        seal_versioned(fields)
    }
}

impl State {
    pub(super) fn decode(bytes: Option<&[u8]>) -> Result<Self> {
        let Some(bytes) = bytes else { return Ok(Self::Unwritten) };
        match unseal_versioned(bytes)?[..] {
            [] => Ok(Self::Destroyed),
            [ref rows, Value::Int(partitions), Value::Bool(numbered)] => {
                let (rows, partitions) = (count(rows)?, Partitions::new(partitions)?);
                Ok(Self::Live(Header { rows, partitions, numbered }))
            }
            _ => Err(damaged()),
        }
    }
}

/// What is known of a block without reading it.
#[derive(Clone, Serialize, Deserialize)]
pub struct IndexEntry {
    pub rows: usize,
    pub bytes: usize,
    pub last_key: Value,
}

impl IndexEntry {
    pub(super) fn of(batch: &Batch) -> Self {
        Self { rows: batch.len(), bytes: batch.bytes(), last_key: batch.keys.get(batch.len() - 1) }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut key = Vec::new();
        encode_value(&self.last_key, &mut key);
        seal(vec![self.rows.into(), self.bytes.into(), Value::Blob(key.into())])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let [rows, bytes, Value::Blob(key)] = &unseal(bytes)?[..] else { return Err(damaged()) };
        Ok(Self { rows: count(rows)?, bytes: count(bytes)?, last_key: decode_value(key)? })
    }
}

/// Vouches for the keys, which have no checksum: each block's stands a second time in the index.
#[derive(Default)]
pub(super) struct KeyCheck {
    blocks: u64,
    index: u64,
    has_header: bool,
    has_stray: bool,
}

impl KeyCheck {
    pub(super) fn add(&mut self, key: &[u8]) {
        match key {
            [BLOCK, last @ ..] => self.blocks = xxh3_64_with_seed(last, self.blocks),
            [INDEX, last @ ..] => self.index = xxh3_64_with_seed(last, self.index),
            HEADER => self.has_header = true,
            _ => self.has_stray = true,
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        let Self { blocks, index, has_header, has_stray } = self;
        if blocks == index && !has_stray && (has_header || blocks == 0) {
            Ok(())
        } else {
            Err(damaged())
        }
    }
}

/// A format version, then the sealed fields.
pub fn seal_versioned(fields: Vec<Value>) -> Vec<u8> {
    [&FORMAT_VERSION.to_le_bytes()[..], &seal(fields)].concat()
}

pub fn unseal_versioned(bytes: &[u8]) -> Result<rhaisin_value::Array> {
    let (version, sealed) = bytes.split_first_chunk().ok_or_else(damaged)?;
    match u32::from_le_bytes(*version) {
        1..=FORMAT_VERSION => unseal(sealed),
        version => Err(Error::new(format!(
            "it has format version {version}, and this Rhaisin reads up to {FORMAT_VERSION}"
        ))
        .with_help("open it with a newer Rhaisin")),
    }
}

/// A checksum, then the fields as an array.
fn seal(fields: Vec<Value>) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_value(&fields.into(), &mut bytes);
    [&xxh3_64(&bytes).to_le_bytes()[..], &bytes].concat()
}

fn unseal(bytes: &[u8]) -> Result<rhaisin_value::Array> {
    match bytes.split_first_chunk() {
        Some((checksum, rest)) if u64::from_le_bytes(*checksum) == xxh3_64(rest) => {
            if let Value::Array(fields) = decode_value(rest)? {
                Ok(fields)
            } else {
                Err(damaged())
            }
        }
        _ => Err(damaged()),
    }
}

pub fn count(value: &Value) -> Result<usize> {
    let Value::Int(n) = *value else { return Err(damaged()) };
    usize::try_from(n).map_err(|_| damaged())
}

pub fn damaged() -> Error {
    Error::new("the stored data is damaged").with_help(REMEDY)
}

pub(super) fn cut_short() -> Error {
    Error::new("its file is cut short").with_help(REMEDY)
}

const REMEDY: &str =
    "restore it from a copy, or remove it with `cleanup(name, namespace, #{persistent: true})`";
