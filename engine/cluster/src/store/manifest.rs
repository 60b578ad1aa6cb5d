//! One version of a table in a cluster's store. `docs/storage.md` describes its bytes, and a change
//! here needs a new format version.

use rhaisin_store::persistent::{count, damaged, seal_versioned, unseal_versioned};
use rhaisin_store::{IndexEntry, Partitions};
use rhaisin_value::{Result, Value};

use crate::spark::BlockId;

pub(super) struct Manifest {
    /// The same in all versions of a table, and new if it is destroyed and made again.
    pub(super) table: String,
    pub(super) partitions: Partitions,
    pub(super) numbered: bool,
    /// The name of each folder of blocks, and how many files it has.
    pub(super) folders: Vec<(String, usize)>,
    pub(super) blocks: Vec<(IndexEntry, Location)>,
}

pub(super) enum Location {
    Enclosed(Vec<u8>),
    Filed { folder: usize, file: usize, id: BlockId, length: usize },
}

impl Manifest {
    pub(super) fn encode(&self) -> Vec<u8> {
        let blob = |bytes: &[u8]| Value::Blob(bytes.into());
        let block = |(entry, location): &(IndexEntry, Location)| {
            let location = match *location {
                Location::Enclosed(ref bytes) => blob(bytes),
                Location::Filed { folder, file, id, length } => {
                    vec![folder.into(), file.into(), Value::Int(id as i64), length.into()].into()
                }
            };
            Value::pair(blob(&entry.encode()), location)
        };
        let folder =
            |(name, files): &(String, usize)| Value::pair(name.as_str().into(), (*files).into());
        let fields = vec![
            // With this, no two writers make the same bytes.
            new_id().into(),
            self.table.as_str().into(),
            self.partitions.count().into(),
            self.numbered.into(),
            self.folders.iter().map(folder).collect(),
            self.blocks.iter().map(block).collect(),
        ];
        seal_versioned(fields)
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        use Value::{Array, Blob, Bool, Int, Str};
        let [_, Str(table), Int(partitions), Bool(numbered), Array(folders), Array(blocks)] =
            &unseal_versioned(bytes)?[..]
        else {
            return Err(damaged());
        };
        let folder = |folder: &Value| match folder.as_pair() {
            Some((Str(name), files)) if is_folder_name(name) => {
                Ok((name.to_string(), count(files)?))
            }
            _ => Err(damaged()),
        };
        let folders = folders.iter().map(folder).collect::<Result<Vec<_>>>()?;
        let block = |block: &Value| {
            let Some((Blob(entry), location)) = block.as_pair() else { return Err(damaged()) };
            let location = match location {
                Blob(bytes) => Location::Enclosed(bytes.to_vec()),
                Array(place) if let [folder, file, Int(id), length] = &place[..] => {
                    let (folder, file, length) = (count(folder)?, count(file)?, count(length)?);
                    folders.get(folder).filter(|(_, files)| file < *files).ok_or_else(damaged)?;
                    Location::Filed { folder, file, id: *id as BlockId, length }
                }
                _ => return Err(damaged()),
            };
            Ok((IndexEntry::decode(entry)?, location))
        };
        let blocks = blocks.iter().map(block).collect::<Result<_>>()?;
        let partitions = Partitions::new(*partitions)?;
        Ok(Self { table: table.to_string(), partitions, numbered: *numbered, folders, blocks })
    }
}

/// A folder that a manifest names is removed one day, so it must not lead elsewhere.
pub(super) fn is_folder_name(name: &str) -> bool {
    name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
