//! The folders of a store: `tables/NAMESPACE/NAME/VERSION` with a manifest, and `blocks/HASH/ID` with
//! files of blocks. Hadoop would take a name in the path of those for a pattern.

use std::sync::{Arc, Weak};
use std::time::Instant;

use foldhash::HashMap;
use parking_lot::Mutex;
use rhaisin_bucket::Location as Object;
use rhaisin_store::persistent::damaged;
use rhaisin_store::{Block, Contents, Run, TableName};
use rhaisin_value::{Error, Result};
use xxhash_rust::xxh3::xxh3_128;

use super::manifest::{Location, Manifest};
use super::volume::Volume;
use super::{BlockFile, Lease, Listed};
use crate::Cluster;
use crate::spark::{BlockId, Dataset, Remote, Spark};

/// A writer looks for a newer version just before it publishes its own. Others would have to add
/// this many meanwhile, and for longer than [`Volume::longest_publishing`], for it to take a number
/// that has been used.
const KEPT_VERSIONS: usize = 16;

pub(crate) struct Store {
    pub(super) volume: Arc<Volume>,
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
    pub(crate) fn new(spark: Arc<Spark>, root: &str) -> Result<Self> {
        let volume = Object::of(root)?
            .map_or_else(|| Volume::Hadoop(spark, root.to_owned()), Volume::Bucket);
        Ok(Self {
            volume: volume.into(),
            root: root.to_owned(),
            seen: Mutex::default(),
            open: Mutex::default(),
        })
    }

    pub(super) fn names(&self) -> Result<Vec<TableName>> {
        let mut names = Vec::new();
        for namespace in self.volume.list("tables")? {
            let tables = self.volume.list(&format!("tables/{}", namespace.name))?;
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
        cluster: &Cluster,
    ) -> Result<Option<Arc<Version>>> {
        let mut known = self.seen.lock().get(&versions_of(name)).cloned();
        // A version counts once it has been the latest with its leases taken.
        loop {
            match self.volume.latest(name, known.as_ref().map(|(listed, _)| listed))? {
                Some(((number, listed), Some(manifest))) => {
                    let new = (listed, Arc::new(self.load(name, number, manifest, cluster)?));
                    let old = known.replace(new);
                    let is_leased = |new: &Arc<Dataset>| {
                        old.iter()
                            .flat_map(|(_, old)| &old.folders)
                            .any(|old| Arc::ptr_eq(old, new))
                    };
                    if known.iter().flat_map(|(_, new)| &new.folders).all(is_leased) {
                        break;
                    }
                }
                Some((_, None)) => break,
                None => {
                    known = None;
                    break;
                }
            }
        }
        // Letting go of a version may remove files, which nobody else need wait for.
        let _old = match &known {
            Some(known) => self.seen.lock().insert(versions_of(name), known.clone()),
            None => self.seen.lock().remove(&versions_of(name)),
        };
        Ok(known.map(|(_, version)| version))
    }

    /// Makes a manifest the version after `old`, unless there is one already.
    pub(super) fn publish(
        &self,
        name: &TableName,
        (old, new): (Option<&Version>, &Manifest),
        cluster: &Cluster,
    ) -> Result<bool> {
        let (folder, number) = (versions_of(name), old.map_or(1, |old| old.number + 1));
        let (started, longest) = (Instant::now(), self.volume.longest_publishing());
        let versions = self.volume.versions(name)?;
        if versions.last().map_or(1, |(last, _)| last + 1) != number
            || !self.volume.publish(&format!("{folder}/{number}"), &new.encode())?
        {
            return Ok(false);
        }
        let is_far_ahead = |(last, _): &Numbered| *last > number + KEPT_VERSIONS;
        if started.elapsed() > longest / 2 && self.volume.versions(name)?.iter().any(is_far_ahead) {
            return Err(Error::new(
                "other jobs wrote so often while this write was held up that it may have been lost",
            ));
        }
        // The write has happened. What cannot be tidied now can wait.
        for (old, listed) in versions.iter().rev().skip(KEPT_VERSIONS) {
            if versions.last().is_some_and(|(_, last)| last.time_since(listed) >= longest) {
                let _ = self.volume.remove(&format!("{folder}/{old}"));
            }
        }
        let _ = self.latest(name, cluster).and_then(|_| self.volume.tidy(name, None));
        Ok(true)
    }

    pub(super) fn remove(&self, name: &TableName) -> Result<()> {
        self.volume.remove(&versions_of(name))?;
        let _old = self.seen.lock().remove(&versions_of(name));
        self.volume.tidy(name, None)
    }

    fn load(
        &self,
        name: &TableName,
        number: usize,
        manifest: Manifest,
        cluster: &Cluster,
    ) -> Result<Version> {
        let Manifest { table, partitions, numbered, folders, blocks } = manifest;
        let mut files: Vec<_> = folders.iter().map(|&(_, files)| vec![Vec::new(); files]).collect();
        for (_, location) in &blocks {
            if let Location::Filed { folder, file, id, length } = *location {
                files[folder][file].push((id, length));
            }
        }
        let dataset =
            |((id, _), files): (&(String, usize), _)| self.dataset(name, id, files, cluster);
        let folders = folders.iter().zip(files).map(dataset).collect::<Result<Vec<_>>>()?;
        let block = |(entry, location)| match location {
            Location::Enclosed(bytes) => {
                Block::received(entry, bytes.into(), &cluster.scratch, false)
            }
            Location::Filed { folder, file, id, length } => Ok(Block::on_cluster(
                entry,
                Remote { dataset: folders[folder].clone(), partition: file, id, length },
            )),
        };
        let rows = Run::new(blocks.into_iter().map(block).collect::<Result<_>>()?);
        let contents = Contents { rows, partitions, numbered, origin: None };
        Ok(Version { number, table, contents, folders })
    }

    fn dataset(
        &self,
        name: &TableName,
        id: &str,
        files: Vec<Vec<(BlockId, usize)>>,
        cluster: &Cluster,
    ) -> Result<Arc<Dataset>> {
        let (folder, open) = (format!("{}/{id}", blocks_of(name)), &mut *self.open.lock());
        open.retain(|_, dataset| dataset.strong_count() > 0);
        if let Some(dataset) = open.get(&folder).and_then(Weak::upgrade) {
            return Ok(dataset);
        }
        let readers = match &*self.volume {
            Volume::Hadoop(..) => Vec::new(),
            Volume::Bucket(root) => {
                let read = |file| BlockFile::Read(root.join(&folder).join(&file_name(file)));
                cluster.deferred(&Vec::from_iter((0..files.len()).map(read)))?
            }
        };
        let lease = Lease::take(&self.volume, name, id);
        let dataset = cluster.spark.open((&self.volume.url(&folder), lease), files, &readers);
        open.insert(folder, Arc::downgrade(&dataset));
        Ok(dataset)
    }
}

type Numbered = (usize, Listed);

impl Volume {
    /// The last version of a table, and its manifest unless it is the one that is `known`.
    pub(super) fn latest(
        &self,
        name: &TableName,
        known: Option<&Listed>,
    ) -> Result<Option<(Numbered, Option<Manifest>)>> {
        let mut tried = None;
        while let Some((number, listed)) = self.versions(name)?.pop() {
            if known == Some(&listed) {
                return Ok(Some(((number, listed), None)));
            } else if let Some(bytes) =
                self.read_published(&format!("{}/{number}", versions_of(name)))?
            {
                return Ok(Some(((number, listed), Some(Manifest::decode(&bytes)?))));
            } else if tried.replace(number) == Some(number) {
                return Err(damaged());
            }
        }
        Ok(None)
    }

    /// The oldest first.
    fn versions(&self, name: &TableName) -> Result<Vec<Numbered>> {
        let listed = self.list(&versions_of(name))?.into_iter();
        let mut versions: Vec<_> = listed.filter_map(|l| Some((l.name.parse().ok()?, l))).collect();
        versions.sort_by_key(|(number, _)| *number);
        Ok(versions)
    }
}

fn versions_of(name: &TableName) -> String {
    format!("tables/{name}")
}

pub(super) fn blocks_of(name: &TableName) -> String {
    format!("blocks/{:032x}", xxh3_128(name.to_string().as_bytes()))
}

pub(super) fn readers_of(name: &TableName) -> String {
    format!("readers/{:032x}", xxh3_128(name.to_string().as_bytes()))
}

pub(super) fn file_name(number: usize) -> String {
    format!("part-{number:05}")
}
