//! Blocks that Spark holds, and fetching some of them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use foldhash::HashMap;
use rhaisin_value::{Error, Result};
use serde_json::json;

use crate::Spark;

pub type BlockId = u64;

pub fn block_id(block: &[u8]) -> BlockId {
    block.first_chunk().map_or(0, |checksum| u64::from_le_bytes(*checksum))
}

/// An RDD of blocks. Spark lets go of it with its last handle.
pub struct Dataset {
    pub(crate) spark: Arc<Spark>,
    pub(crate) number: u64,
    /// The blocks of each partition in order, with their lengths.
    pub(crate) partitions: Vec<Vec<(BlockId, usize)>>,
    /// The folder that it was saved to or is read from.
    pub(crate) folder: Option<String>,
    /// How many stages Spark would run within one task to make it again.
    pub(crate) depth: usize,
    /// The saved datasets that it would be made again from.
    pub(crate) roots: Vec<Arc<Dataset>>,
    fetches: AtomicU32,
}

/// One block of a dataset.
#[derive(Clone)]
pub struct Remote {
    pub dataset: Arc<Dataset>,
    pub partition: usize,
    pub id: BlockId,
    pub length: usize,
}

/// A preview needs the two ends. Whoever needs more is likely to go on.
const SINGLE_FETCHES: u32 = 2;
const MOST_FETCHED_BYTES: usize = 32 << 20;
const KEPT_BYTES: usize = 2 * MOST_FETCHED_BYTES;

impl Dataset {
    pub(crate) fn new(spark: &Arc<Spark>) -> Self {
        Self {
            spark: spark.clone(),
            number: spark.datasets_made.fetch_add(1, Relaxed),
            partitions: Vec::new(),
            folder: None,
            depth: 0,
            roots: Vec::new(),
            fetches: 0.into(),
        }
    }

    pub fn partitions(&self) -> usize {
        self.partitions.len()
    }

    pub fn folder(&self) -> Option<&str> {
        self.folder.as_deref()
    }

    pub fn is_in(&self, spark: &Arc<Spark>) -> bool {
        Arc::ptr_eq(&self.spark, spark)
    }

    /// Has its folder removed once nothing in this process needs it.
    pub fn condemn(&self) {
        self.spark.channel.tell(json!({"do": "condemn", "dataset": self.number}));
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        self.spark.channel.tell(json!({"do": "release", "dataset": self.number}));
    }
}

impl Remote {
    pub fn fetch(&self) -> Result<Arc<[u8]>> {
        let Dataset { spark, number, partitions, fetches, .. } = &*self.dataset;
        // Threads that read neighbouring blocks wait here for the one fetch that serves them all.
        let mut fetched = spark.fetched.lock();
        if let Some(block) = fetched.blocks.get(&self.id) {
            return Ok(block.clone());
        }
        let rounds = fetches.fetch_add(1, Relaxed).checked_sub(SINGLE_FETCHES);
        let mut room = rounds.map_or(0, |n| MOST_FETCHED_BYTES.min(512 << 10 << (3 * n.min(2))));
        let from_here = partitions[self.partition].iter().skip_while(|(id, _)| *id != self.id);
        let later = from_here.skip(1).map_while(|&(id, length)| {
            room = room.checked_sub(length)?;
            Some(id)
        });
        let blocks: Vec<BlockId> = later.chain([self.id]).collect();
        let request = json!({"do": "fetch", "dataset": number, "partition": self.partition, "blocks": blocks});
        let mut wanted = None;
        for block in spark.ask(request, &[])?.blobs {
            let block = fetched.keep(block);
            wanted = wanted.or((block_id(&block) == self.id).then_some(block));
        }
        wanted.ok_or_else(Self::lost)
    }

    /// The error for a block that is not where it was.
    pub fn lost() -> Error {
        Error::new("some rows were lost, and came out differently when Spark made them again")
            .with_help("has a file changed, or does a closure read the clock? Make the table again")
    }
}

/// The blocks that have reached this process last.
#[derive(Default)]
pub(crate) struct Fetched {
    blocks: HashMap<BlockId, Arc<[u8]>>,
    oldest_first: VecDeque<BlockId>,
    bytes: usize,
}

impl Fetched {
    pub(crate) fn keep(&mut self, block: Vec<u8>) -> Arc<[u8]> {
        let (id, block) = (block_id(&block), Arc::<[u8]>::from(block));
        if self.blocks.insert(id, block.clone()).is_none() {
            self.oldest_first.push_back(id);
            self.bytes += block.len();
        }
        while self.bytes > KEPT_BYTES
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.blocks.remove(&oldest).map_or(0, |block| block.len());
        }
        block
    }
}
