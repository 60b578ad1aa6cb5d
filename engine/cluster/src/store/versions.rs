//! The folders of a store: `tables/NAMESPACE/NAME/VERSION` with a manifest, and `blocks/HASH/ID` with
//! files of blocks. Hadoop would take a name in the path of those for a pattern.

use std::sync::{Arc, Weak};
use std::time::{Duration, UNIX_EPOCH};

use foldhash::HashMap;
use parking_lot::Mutex;
use rhaisin_store::persistent::damaged;
use rhaisin_store::{Block, Contents, Run, Scratch, TableName};
use rhaisin_value::Result;
use xxhash_rust::xxh3::xxh3_128;

use super::manifest::{Location, Manifest, is_folder_name};
use crate::spark::{Dataset, Listed, Remote, Spark};

/// A writer looks for a newer version just before it publishes its own. Others would have to add
/// this many in that instant for it to take a number that has been used.
const KEPT_VERSIONS: usize = 16;

/// Until then, blocks that no manifest names may be those of a write that is still going on.
const ORPHAN_AGE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Store {
    pub(super) spark: Arc<Spark>,
    pub(crate) root: String,
    /// The version of each table that was read last.
    seen: Mutex<HashMap<String, (Listed, Arc<Version>)>>,
    /// The folders of blocks that this process reads.
    open: Mutex<HashMap<String, Weak<Dataset>>>,
}

pub(super) struct Version {
    pub(super) number: usize,
    pub(super) table: String,
    pub(super) contents: Contents,
    pub(super) folders: Vec<Arc<Dataset>>,
}

impl Store {
    pub(crate) fn new(spark: Arc<Spark>, root: &str) -> Self {
        Self { spark, root: root.to_owned(), seen: Mutex::default(), open: Mutex::default() }
    }

    pub(super) fn names(&self) -> Result<Vec<TableName>> {
        let mut names = Vec::new();
        for namespace in self.spark.list(&format!("{}/tables", self.root))? {
            let tables = self.spark.list(&format!("{}/tables/{}", self.root, namespace.name))?;
            names.extend(
                tables.iter().filter_map(|t| TableName::new(&t.name, &namespace.name).ok()),
            );
        }
        names.sort();
        Ok(names)
    }

    pub(super) fn latest(
        &self,
        name: &TableName,
        scratch: &Scratch,
    ) -> Result<Option<Arc<Version>>> {
        let (folder, mut tried) = (self.versions_of(name), None);
        loop {
            let Some((number, listed)) = self.versions(name)?.pop() else {
                self.seen.lock().remove(&folder);
                return Ok(None);
            };
            if let Some((_, known)) = self.seen.lock().get(&folder).filter(|(at, _)| *at == listed)
            {
                return Ok(Some(known.clone()));
            } else if let Some(bytes) = self.spark.read_published(&format!("{folder}/{number}"))? {
                let version =
                    Arc::new(self.load(name, number, Manifest::decode(&bytes)?, scratch)?);
                self.seen.lock().insert(folder, (listed, version.clone()));
                return Ok(Some(version));
            } else if tried.replace(number) == Some(number) {
                return Err(damaged());
            }
        }
    }

    /// Makes a manifest the version after `old`, unless there is one already.
    pub(super) fn publish(
        &self,
        name: &TableName,
        old: Option<&Version>,
        new: &Manifest,
    ) -> Result<bool> {
        let (folder, number) = (self.versions_of(name), old.map_or(1, |old| old.number + 1));
        let versions = self.versions(name)?;
        if versions.last().map_or(1, |(last, _)| last + 1) != number
            || !self.spark.publish(&format!("{folder}/{number}"), &new.encode())?
        {
            return Ok(false);
        }
        // The write has happened. What cannot be tidied now can wait.
        for (old, _) in versions.iter().rev().skip(KEPT_VERSIONS) {
            let _ = self.spark.remove(&format!("{folder}/{old}"));
        }
        let _ = self.tidy(name, old, &new.folders);
        Ok(true)
    }

    pub(super) fn remove(&self, name: &TableName, old: Option<&Version>) -> Result<()> {
        self.spark.remove(&self.versions_of(name))?;
        self.seen.lock().remove(&self.versions_of(name));
        self.tidy(name, old, &[])
    }

    /// Lets go of the blocks that are not `kept`.
    fn tidy(
        &self,
        name: &TableName,
        old: Option<&Version>,
        kept: &[(String, usize)],
    ) -> Result<()> {
        let blocks = self.blocks_of(name);
        let is_kept = |folder: &str| kept.iter().any(|(id, _)| folder.ends_with(id.as_str()));
        let dropped =
            old.iter().flat_map(|old| &old.folders).filter(|d| !d.folder().is_some_and(is_kept));
        dropped.for_each(|dataset| dataset.condemn());
        for Listed { name: id, changed } in self.spark.list(&blocks)? {
            let (folder, age) =
                (format!("{blocks}/{id}"), (UNIX_EPOCH + Duration::from_millis(changed)).elapsed());
            let is_open = self.open.lock().get(&folder).is_some_and(|open| open.strong_count() > 0);
            if is_folder_name(&id)
                && !is_kept(&id)
                && !is_open
                && age.is_ok_and(|age| age > ORPHAN_AGE)
            {
                self.spark.remove(&folder)?;
            }
        }
        Ok(())
    }

    fn load(
        &self,
        name: &TableName,
        number: usize,
        manifest: Manifest,
        scratch: &Scratch,
    ) -> Result<Version> {
        let Manifest { table, partitions, numbered, folders, blocks } = manifest;
        let mut files: Vec<_> = folders.iter().map(|&(_, files)| vec![Vec::new(); files]).collect();
        for (_, location) in &blocks {
            if let Location::Filed { folder, file, id, length } = *location {
                files[folder][file].push((id, length));
            }
        }
        let open = &mut *self.open.lock();
        open.retain(|_, dataset| dataset.strong_count() > 0);
        let dataset = |((id, _), files): (&(String, usize), _)| {
            let folder = format!("{}/{id}", self.blocks_of(name));
            open.get(&folder).and_then(Weak::upgrade).unwrap_or_else(|| {
                let dataset = self.spark.open(&folder, files);
                open.insert(folder, Arc::downgrade(&dataset));
                dataset
            })
        };
        let folders: Vec<_> = folders.iter().zip(files).map(dataset).collect();
        let block = |(entry, location)| match location {
            Location::Enclosed(bytes) => Block::received(entry, bytes.into(), scratch, false),
            Location::Filed { folder, file, id, length } => Ok(Block::on_cluster(
                entry,
                Remote { dataset: folders[folder].clone(), partition: file, id, length },
            )),
        };
        let rows = Run::new(blocks.into_iter().map(block).collect::<Result<_>>()?);
        let contents = Contents { rows, partitions, numbered, origin: None };
        Ok(Version { number, table, contents, folders })
    }

    /// The oldest first.
    fn versions(&self, name: &TableName) -> Result<Vec<(usize, Listed)>> {
        let listed = self.spark.list(&self.versions_of(name))?.into_iter();
        let mut versions: Vec<_> = listed.filter_map(|l| Some((l.name.parse().ok()?, l))).collect();
        versions.sort_by_key(|(number, _)| *number);
        Ok(versions)
    }

    fn versions_of(&self, name: &TableName) -> String {
        format!("{}/tables/{name}", self.root)
    }

    pub(super) fn blocks_of(&self, name: &TableName) -> String {
        format!("{}/blocks/{:032x}", self.root, xxh3_128(name.to_string().as_bytes()))
    }
}
