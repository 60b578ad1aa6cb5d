//! How each block reaches its tasks.
//!
//! One that lies in the partition of its task's number stays where it is. One that all tasks need is
//! broadcast, as are a few small ones of this process. Any other is shuffled.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{BlockId, Dataset, Remote, block_id};

/// Spark sends a task with all stages back to the last shuffle, by a recursion that overflows.
const MAX_DEPTH: usize = 16;

/// Giving so much to every task takes less time than a shuffle.
const SMALL_BYTES: usize = 1 << 20;

/// For so few tasks, a broadcast saves nothing, and takes the blocks through the driver.
const MAX_COPIES: usize = 2;

pub(crate) enum Piece {
    Here(Arc<[u8]>),
    There(Remote),
}

impl Piece {
    pub(crate) fn id(&self) -> BlockId {
        match self {
            Self::Here(block) => block_id(block),
            Self::There(remote) => remote.id,
        }
    }

    pub(crate) fn length(&self) -> usize {
        match self {
            Self::Here(block) => block.len(),
            Self::There(remote) => remote.length,
        }
    }
}

type Receivers = BTreeSet<usize>;

#[derive(Default)]
pub(super) struct Routes<'a> {
    tasks: usize,
    sources: BTreeMap<u64, &'a Arc<Dataset>>,
    staying: BTreeMap<u64, &'a Arc<Dataset>>,
    shuffled: BTreeMap<u64, BTreeMap<BlockId, Receivers>>,
    broadcast: BTreeMap<u64, Vec<BlockId>>,
    /// The blocks of this process that are shuffled, and those that are broadcast.
    sent: BTreeMap<BlockId, (Arc<[u8]>, Receivers)>,
    shared: Vec<Arc<[u8]>>,
}

impl<'a> Routes<'a> {
    pub(super) fn new(tasks: impl ExactSizeIterator<Item = &'a [Piece]>) -> Self {
        let count = tasks.len();
        let mut routes = Self { tasks: count, ..Self::default() };
        for (task, pieces) in tasks.enumerate() {
            pieces.iter().for_each(|piece| routes.add(task, piece));
        }
        let are_few =
            routes.sent.values().map(|(block, _)| block.len()).sum::<usize>() <= SMALL_BYTES;
        let shared =
            routes.sent.extract_if(.., |_, (_, receivers)| are_few || receivers.len() == count);
        routes.shared = shared.map(|(_, (block, _))| block).collect();
        for (&number, blocks) in routes.shuffled.iter_mut().filter(|_| count > MAX_COPIES) {
            for (id, _) in blocks.extract_if(.., |_, receivers| receivers.len() == count) {
                routes.broadcast.entry(number).or_default().push(id);
            }
        }
        routes.shuffled.retain(|_, blocks| !blocks.is_empty());
        routes
    }

    fn add(&mut self, task: usize, piece: &'a Piece) {
        let block = match piece {
            Piece::Here(block) => block.clone(),
            Piece::There(remote @ Remote { dataset, partition, id, .. }) => {
                let stays = (*partition, dataset.partitions()) == (task, self.tasks)
                    && dataset.depth < MAX_DEPTH;
                let Some(block) = remote.enclosed().filter(|_| !stays) else {
                    self.sources.insert(dataset.number, dataset);
                    if stays {
                        self.staying.insert(dataset.number, dataset);
                    } else {
                        self.shuffled
                            .entry(dataset.number)
                            .or_default()
                            .entry(*id)
                            .or_default()
                            .insert(task);
                    }
                    return;
                };
                block
            }
        };
        self.sent.entry(piece.id()).or_insert((block, [].into())).1.insert(task);
    }

    /// The blocks of this process, around the frames of the stage itself.
    pub(super) fn frames<'f>(&'f self, own: impl Iterator<Item = &'f [u8]>) -> Vec<&'f [u8]> {
        let sent = self.sent.values().map(|(block, _)| &block[..]);
        sent.chain(own).chain(self.shared.iter().map(|block| &block[..])).collect()
    }

    /// See [`Dataset::depth`].
    pub(super) fn depth(&self) -> usize {
        self.staying.values().map(|source| source.depth + 1).max().unwrap_or(0)
    }

    pub(super) fn roots(&self) -> Vec<Arc<Dataset>> {
        let saved = self.sources.values().copied().filter(|source| source.folder().is_some());
        let all = saved.chain(self.sources.values().flat_map(|source| &source.roots));
        let each_once: BTreeMap<_, _> = all.map(|root| (root.number, root.clone())).collect();
        each_once.into_values().collect()
    }

    pub(super) fn to_json(&self) -> Json {
        json!({
            "tasks": self.tasks,
            "staying": Vec::from_iter(self.staying.keys()),
            "shuffled": self.shuffled,
            "broadcast": self.broadcast,
            "sent": Vec::from_iter(self.sent.values().map(|(_, receivers)| receivers)),
        })
    }
}
