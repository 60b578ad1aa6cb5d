//! Running tasks on blocks. A block that lies in the partition of its task's number stays where it
//! is, and any other is shuffled.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rhaisin_value::{Error, Result};
use serde_json::{Value as Json, json};

use super::channel::Reply;
use super::{BlockId, Dataset, Remote, Spark, block_id};

/// One task: what its worker reads first, and the blocks that it reads then.
pub(crate) struct Order {
    pub(crate) body: Vec<u8>,
    pub(crate) pieces: Vec<Piece>,
}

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

/// Spark sends a task with all stages back to the last shuffle, by a recursion that overflows.
const MAX_DEPTH: usize = 16;

/// A result this small comes with the reports, as fetching it would take as long as making it.
const ENCLOSED_BYTES: usize = 64 << 10;

/// Takes a task's report, and tells whether the others should go on.
type OnReport<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<bool>;

impl Spark {
    /// Each worker reads `shared` before its order. Gives the blocks that they wrote, a partition for
    /// each, and none for a task that was called off.
    pub(crate) fn run(
        self: &Arc<Self>,
        shared: &[u8],
        orders: &[Order],
        on_report: OnReport,
    ) -> Result<Arc<Dataset>> {
        let routes = Routes::new(orders.iter().map(|order| &order.pieces[..]));
        let mut dataset = Dataset::new(self);
        dataset.depth = routes.staying.values().map(|source| source.depth + 1).max().unwrap_or(0);
        dataset.roots = routes.roots();
        let request = json!({
            "do": "run",
            "dataset": dataset.number,
            "routes": routes.to_json(),
            "enclosed": ENCLOSED_BYTES / orders.len(),
        });
        let bodies = orders.iter().map(|order| &order.body[..]);
        let blobs: Vec<&[u8]> = routes.sent().chain([shared]).chain(bodies).collect();

        let (mut partitions, mut enclosed) = (vec![None; orders.len()], Vec::new());
        let mut take_report = |task: usize, reply: Reply| {
            // Spark may run a task twice.
            if partitions[task].is_some() {
                return Ok(true);
            }
            partitions[task] = Some(reply.result()?);
            let mut blobs = reply.blobs.into_iter();
            let report = blobs.next().unwrap_or_default();
            enclosed.extend(blobs);
            on_report(task, &report)
        };
        let end = self.channel.ask(request, &blobs, &self.interrupt, &mut take_report)?;
        if end.is_some() && partitions.contains(&None) {
            return Err(Error::new("Spark ran a task, but lost its report").with_help("try again"));
        }
        enclosed.into_iter().for_each(|block| drop(self.fetched.lock().keep(block)));
        dataset.partitions = partitions.into_iter().map(Option::unwrap_or_default).collect();
        Ok(dataset.into())
    }

    /// Has the executors write each list of blocks to a file in a new folder.
    pub(crate) fn save(self: &Arc<Self>, folder: &str, files: &[Vec<Piece>]) -> Result<()> {
        let routes = Routes::new(files.iter().map(|pieces| &pieces[..]));
        let blocks: Vec<Vec<_>> =
            files.iter().map(|file| file.iter().map(Piece::id).collect()).collect();
        let request = json!({
            "do": "save",
            "folder": folder,
            "routes": routes.to_json(),
            "blocks": blocks,
            "lost": Remote::lost().to_string(),
        });
        self.ask(request, &routes.sent().collect::<Vec<_>>()).map(drop)
    }

    /// The blocks that [`Self::save`] wrote, given their lengths. None is read yet.
    pub(crate) fn open(
        self: &Arc<Self>,
        folder: &str,
        files: Vec<Vec<(BlockId, usize)>>,
    ) -> Arc<Dataset> {
        let mut dataset = Dataset::new(self);
        let (number, count) = (dataset.number, files.len());
        self.channel
            .tell(json!({"do": "open", "dataset": number, "folder": folder, "files": count}));
        (dataset.partitions, dataset.folder) = (files, Some(folder.to_owned()));
        dataset.into()
    }
}

type Receivers = BTreeSet<usize>;

/// How each block reaches its tasks.
#[derive(Default)]
struct Routes<'a> {
    tasks: usize,
    sources: BTreeMap<u64, &'a Arc<Dataset>>,
    staying: BTreeMap<u64, &'a Arc<Dataset>>,
    shuffled: BTreeMap<u64, BTreeMap<BlockId, Receivers>>,
    sent: BTreeMap<BlockId, (&'a [u8], Receivers)>,
}

impl<'a> Routes<'a> {
    fn new(tasks: impl ExactSizeIterator<Item = &'a [Piece]>) -> Self {
        let mut routes = Self { tasks: tasks.len(), ..Self::default() };
        for (task, pieces) in tasks.enumerate() {
            pieces.iter().for_each(|piece| routes.add(task, piece));
        }
        routes
    }

    fn add(&mut self, task: usize, piece: &'a Piece) {
        let receivers = match piece {
            Piece::Here(block) => &mut self.sent.entry(piece.id()).or_insert((block, [].into())).1,
            Piece::There(Remote { dataset, partition, id, .. }) => {
                self.sources.insert(dataset.number, dataset);
                if (*partition, dataset.partitions()) == (task, self.tasks)
                    && dataset.depth < MAX_DEPTH
                {
                    self.staying.insert(dataset.number, dataset);
                    return;
                }
                self.shuffled.entry(dataset.number).or_default().entry(*id).or_default()
            }
        };
        receivers.insert(task);
    }

    fn sent(&self) -> impl Iterator<Item = &'a [u8]> {
        self.sent.values().map(|(block, _)| *block)
    }

    fn roots(&self) -> Vec<Arc<Dataset>> {
        let saved = self.sources.values().copied().filter(|source| source.folder.is_some());
        let all = saved.chain(self.sources.values().flat_map(|source| &source.roots));
        let each_once: BTreeMap<_, _> = all.map(|root| (root.number, root.clone())).collect();
        each_once.into_values().collect()
    }

    fn to_json(&self) -> Json {
        json!({
            "tasks": self.tasks,
            "staying": Vec::from_iter(self.staying.keys()),
            "shuffled": self.shuffled,
            "sent": Vec::from_iter(self.sent.values().map(|(_, receivers)| receivers)),
        })
    }
}
