//! Blocks that Spark holds, and fetching some of them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use foldhash::HashMap;
use rhaisin_store::RemoteBlock;
use rhaisin_value::{Error, Result};
use serde_json::json;

use super::Spark;
use crate::store::Lease;

pub(crate) type BlockId = u64;

pub(crate) fn block_id(block: &[u8]) -> BlockId {
    block.first_chunk().map_or(0, |checksum| u64::from_le_bytes(*checksum))
}

/// An RDD of blocks. Spark lets go of it with its last handle.
pub(crate) struct Dataset {
    pub(super) spark: Arc<Spark>,
    pub(super) number: u64,
    /// The blocks of each partition in order, with their lengths.
    pub(super) partitions: Vec<Vec<(BlockId, usize)>>,
    /// If it is read from a folder of the store, what keeps that there.
    pub(super) lease: Option<Arc<Lease>>,
    /// Whether any of its blocks came with the reports.
    has_enclosed: bool,
    /// How many stages Spark would run within one task to make it again.
    pub(super) depth: usize,
    /// The saved datasets that it would be made again from.
    pub(super) roots: Vec<Arc<Dataset>>,
    fetches: AtomicU32,
}

/// One block of a dataset.
#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) dataset: Arc<Dataset>,
    pub(crate) partition: usize,
    pub(crate) id: BlockId,
    pub(crate) length: usize,
}

/// A preview needs the two ends. Whoever needs more is likely to go on.
const SINGLE_FETCHES: u32 = 2;
const MAX_FETCHED_BYTES: usize = 32 << 20;
const KEPT_BYTES: usize = 2 * MAX_FETCHED_BYTES;

impl Dataset {
    pub(super) fn new(spark: &Arc<Spark>) -> Self {
        Self {
            spark: spark.clone(),
            number: spark.datasets_made.fetch_add(1, Relaxed),
            partitions: Vec::new(),
            lease: None,
            has_enclosed: false,
            depth: 0,
            roots: Vec::new(),
            fetches: 0.into(),
        }
    }

    pub(crate) fn partitions(&self) -> usize {
        self.partitions.len()
    }

    /// The id of the folder that it is read from.
    pub(crate) fn folder(&self) -> Option<&str> {
        self.lease.as_ref().map(|lease| lease.folder.as_str())
    }

    pub(super) fn enclose(&mut self, blocks: impl Iterator<Item = Arc<[u8]>>) {
        for block in blocks {
            self.spark.fetched.lock().keep(block);
            self.has_enclosed = true;
        }
    }

    pub(crate) fn is_in(&self, spark: &Arc<Spark>) -> bool {
        Arc::ptr_eq(&self.spark, spark)
    }

    /// Has two executors keep the result of an exchange. Spark then need not remember all the stages
    /// that led to it, nor keep their shuffles.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        self.spark.ask(json!({"do": "checkpoint", "dataset": self.number}), &[]).map(drop)
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        self.spark.channel.tell(json!({"do": "release", "dataset": self.number}), &[]);
    }
}

impl RemoteBlock for Remote {
    fn fetch(&self) -> Result<Arc<[u8]>> {
        let Dataset { spark, number, partitions, fetches, .. } = &*self.dataset;
        // Threads that read neighbouring blocks wait here for the one fetch that serves them all.
        let mut fetched = spark.fetched.lock();
        if let Some(block) = fetched.blocks.get(&self.id) {
            return Ok(block.clone());
        }
        let rounds = fetches.fetch_add(1, Relaxed).checked_sub(SINGLE_FETCHES);
        let mut room = rounds.map_or(0, |n| MAX_FETCHED_BYTES.min(512 << 10 << (3 * n.min(2))));
        let from_here = partitions[self.partition].iter().skip_while(|(id, _)| *id != self.id);
        let later = from_here.skip(1).map_while(|&(id, length)| {
            room = room.checked_sub(length)?;
            Some(id)
        });
        let blocks: Vec<BlockId> = later.chain([self.id]).collect();
        let request = json!({"do": "fetch", "dataset": number, "partition": self.partition, "blocks": blocks});
        let mut wanted = None;
        for block in spark.ask(request, &[])?.blobs {
            fetched.keep(block.clone());
            wanted = wanted.or((block_id(&block) == self.id).then_some(block));
        }
        wanted.ok_or_else(Self::lost)
    }
}

impl Remote {
    /// Its bytes, if they came with their task's report and are still here.
    pub(crate) fn enclosed(&self) -> Option<Arc<[u8]>> {
        self.dataset
            .has_enclosed
            .then(|| self.dataset.spark.fetched.lock().blocks.get(&self.id).cloned())?
    }

    /// The error for a block that is not where it was.
    pub(crate) fn lost() -> Error {
        Error::new("some rows were lost, and came out differently when Spark made them again")
            .with_help("has a file changed, or does a closure read the clock? Make the table again")
    }
}

/// The blocks that have reached this process last.
#[derive(Default)]
pub(super) struct Fetched {
    blocks: HashMap<BlockId, Arc<[u8]>>,
    oldest_first: VecDeque<BlockId>,
    bytes: usize,
}

impl Fetched {
    fn keep(&mut self, block: Arc<[u8]>) {
        let id = block_id(&block);
        if self.blocks.insert(id, block.clone()).is_none() {
            self.oldest_first.push_back(id);
            self.bytes += block.len();
        }
        while self.bytes > KEPT_BYTES
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.blocks.remove(&oldest).map_or(0, |block| block.len());
        }
    }
}
