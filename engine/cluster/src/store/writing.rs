//! Getting a table's blocks into the store, ahead of the manifest that names them.

use std::collections::HashSet;
use std::sync::Arc;

use rhaisin_formats::unseen;
use rhaisin_store::persistent::in_table;
use rhaisin_store::{Block, Contents, TableName};
use rhaisin_value::Result;

use super::manifest::{Location, Manifest, new_id};
use super::versions::{Version, blocks_of, file_name};
use super::volume::Volume;
use super::{BlockFile, Tables};
use crate::shards::Shard;
use crate::spark::{Piece, Remote};
use crate::stage::Stage;

/// A few new rows go into the manifest itself, so that a `put` needs no job.
const ENCLOSED_BYTES: usize = 256 << 10;

/// How much of this machine's rows one job takes to the store.
const SENT_BYTES: usize = 64 << 20;

/// A version that nobody can see yet. If it never is committed, its new folders go with it.
pub(super) struct Draft<'a> {
    tables: &'a Tables,
    name: &'a TableName,
    manifest: Manifest,
    new_folders: Vec<String>,
}

impl Tables {
    /// Blocks that `old` has in files stay there.
    pub(super) fn draft<'a>(
        &'a self,
        name: &'a TableName,
        new: &Contents,
        old: Option<&Version>,
    ) -> Result<Draft<'a>> {
        let (table, partitions, numbered) = (new_id(), new.partitions, new.numbered);
        let manifest =
            Manifest { table, partitions, numbered, folders: Vec::new(), blocks: Vec::new() };
        let mut draft = Draft { tables: self, name, manifest, new_folders: Vec::new() };
        let mut blocks = new.rows.blocks().to_vec();
        if blocks.iter().any(|block| block.is_remote() && block.first_number().is_some()) {
            blocks = self.cluster.copy(&blocks)?;
        }
        draft.add(&blocks, old).map(|()| draft).map_err(|error| in_table(name, error))
    }
}

impl Draft<'_> {
    /// Gives the table's id, unless another version has followed `old`.
    pub(super) fn commit(&mut self, old: Option<&Version>) -> Result<Option<String>> {
        old.inspect(|old| self.manifest.table.clone_from(&old.table));
        let outcome =
            self.tables.store.publish(self.name, (old, &self.manifest), &self.tables.cluster);
        // After an error, the manifest may be there all the same.
        if !matches!(outcome, Ok(false)) {
            self.new_folders.clear();
        }
        Ok(outcome
            .map_err(|error| in_table(self.name, error))?
            .then(|| self.manifest.table.clone()))
    }

    fn add(&mut self, blocks: &[Block], old: Option<&Version>) -> Result<()> {
        let spark = &self.tables.cluster.spark;
        let mut locations: Vec<_> = blocks.iter().map(|block| self.as_filed(block, old?)).collect();
        let is_there =
            |block: &Block| block.remote::<Remote>().is_some_and(|r| r.dataset.is_in(spark));
        let new = (0..blocks.len()).filter(|&index| locations[index].is_none());
        let (there, here): (Vec<_>, Vec<_>) = new.partition(|&index| is_there(&blocks[index]));

        let bytes_of = |index: &usize| blocks[*index].bytes();
        if here.iter().map(bytes_of).sum::<usize>() <= ENCLOSED_BYTES {
            for &index in &here {
                locations[index] = Some(Location::Enclosed(blocks[index].encoded()?.to_vec()));
            }
        }
        let mut jobs = vec![there];
        let mut room = 0;
        for index in here.into_iter().filter(|&index| locations[index].is_none()) {
            if room < bytes_of(&index) {
                jobs.push(Vec::new());
                room = SENT_BYTES;
            }
            room = room.saturating_sub(bytes_of(&index));
            jobs.last_mut().into_iter().for_each(|job| job.push(index));
        }
        let stage = self.tables.cluster.scratch.context().progress().stage(Some(jobs.len()));
        for job in jobs.iter().filter(|job| !job.is_empty()) {
            let written =
                self.write(&Vec::from_iter(job.iter().map(|&index| blocks[index].clone())))?;
            job.iter()
                .zip(written)
                .for_each(|(&index, location)| locations[index] = Some(location));
            stage.finish(1);
        }
        self.manifest.blocks =
            blocks.iter().map(Block::entry).zip(locations.into_iter().flatten()).collect();
        Ok(())
    }

    fn as_filed(&mut self, block: &Block, old: &Version) -> Option<Location> {
        let remote = block
            .remote::<Remote>()
            .filter(|r| old.folders.iter().any(|d| Arc::ptr_eq(d, &r.dataset)))?;
        let id = remote.dataset.folder()?;
        let folders = &mut self.manifest.folders;
        let folder = folders.iter().position(|(known, _)| known == id).unwrap_or_else(|| {
            folders.push((id.to_owned(), remote.dataset.partitions()));
            folders.len() - 1
        });
        Some(Location::Filed {
            folder,
            file: remote.partition,
            id: remote.id,
            length: remote.length,
        })
    }

    /// Makes one new folder.
    fn write(&mut self, blocks: &[Block]) -> Result<Vec<Location>> {
        let Tables { cluster, store, .. } = self.tables;
        let (folder, mut locations, mut files) =
            (self.manifest.folders.len(), Vec::new(), Vec::new());
        let shards = cluster.whole_shards(blocks)?;
        for (file, blocks) in shards.iter().enumerate() {
            let piece = |block: &Block| match block
                .remote::<Remote>()
                .filter(|r| r.dataset.is_in(&cluster.spark))
            {
                Some(remote) => Ok(Piece::There(remote.clone())),
                None => block.encoded().map(Piece::Here),
            };
            let pieces = blocks.iter().map(piece).collect::<Result<Vec<_>>>()?;
            locations.extend(pieces.iter().map(|p| Location::Filed {
                folder,
                file,
                id: p.id(),
                length: p.length(),
            }));
            files.push(pieces);
        }
        let id = new_id();
        let path = format!("{}/{id}", blocks_of(self.name));
        self.manifest.folders.push((id, files.len()));
        self.new_folders.push(path.clone());
        match &*store.volume {
            Volume::Hadoop(spark, _) => spark.save(&store.volume.url(&path), &files)?,
            Volume::Bucket(root) => {
                let task =
                    |file| BlockFile::Write(root.join(&path).join(&file_name(file)), file as u32);
                let tasks = shards
                    .iter()
                    .enumerate()
                    .map(|(file, own)| (task(file), vec![Shard::whole(own)]));
                cluster.run(&Stage::default(), tasks)?;
            }
        }
        // Hadoop reports success for a folder that each executor has made on a disk of its own.
        let found = HashSet::<String>::from_iter(
            store.volume.list(&path)?.into_iter().map(|file| file.name),
        );
        match (0..files.len()).all(|file| found.contains(&file_name(file))) {
            true => Ok(locations),
            false => Err(unseen(&store.root)),
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        self.new_folders.iter().for_each(|folder| drop(self.tables.store.volume.remove(folder)));
    }
}
