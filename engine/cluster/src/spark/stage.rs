//! Running tasks on blocks, and saving blocks.

use std::sync::Arc;

use rhaisin_value::{Error, Result, from_wire};
use serde_json::json;

use super::channel::Reply;
use super::output::Written;
use super::routes::Routes;
use super::{BlockId, Dataset, Delivery, Piece, Remote, Spark};
use crate::store::Lease;

/// One task: what its worker reads first, and the blocks that it reads then.
pub(crate) struct Order {
    pub(crate) body: Vec<u8>,
    pub(crate) pieces: Vec<Piece>,
}

/// Takes a task's report, and tells whether the others should go on.
type OnReport<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<bool>;

impl Spark {
    /// Each worker reads `shared` before its order. Gives the blocks that they wrote, of which a task
    /// that was called off has none.
    pub(crate) fn run(
        self: &Arc<Self>,
        shared: &[u8],
        orders: &[Order],
        delivery: Delivery,
        on_report: OnReport,
    ) -> Result<Arc<Dataset>> {
        let routes = Routes::new(orders.iter().map(|order| &order.pieces[..]));
        let mut dataset = Dataset::new(self);
        dataset.depth = if delivery.parts.is_some() { 0 } else { routes.depth() };
        dataset.roots = routes.roots();
        dataset.partitions = vec![Vec::new(); delivery.parts.unwrap_or(orders.len())];
        let request = json!({"do": "run", "dataset": dataset.number, "routes": routes.to_json(), "parts": delivery.parts});
        let frames =
            routes.frames([shared].into_iter().chain(orders.iter().map(|order| &order.body[..])));

        let mut has_reported = vec![false; orders.len()];
        let mut take_report = |task: usize, reply: Reply| {
            // Spark may run a task twice.
            let ([written, report], false) =
                (&reply.blobs[..], std::mem::replace(&mut has_reported[task], true))
            else {
                return Ok(true);
            };
            let Written { blocks, enclosed } = from_wire(written)?;
            for (output, id, length) in blocks {
                dataset.partitions[delivery.partition(task, output)].push((id, length));
            }
            dataset.enclose(enclosed.into_iter().map(|block| block.into_vec().into()));
            on_report(task, report)
        };
        let end = self.channel.ask(request, &frames, &self.interrupt, &mut take_report)?;
        if end.is_some() && has_reported.contains(&false) {
            return Err(Error::new("Spark ran a task, but lost its report").with_help("try again"));
        }
        Ok(dataset.into())
    }

    /// Has Hadoop write each list of blocks to a file in a new folder.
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
        self.ask(request, &routes.frames(std::iter::empty())).map(drop)
    }

    /// The blocks of a saved folder, given their lengths. None is read yet. `readers` are the frames of
    /// a stage that reads the files, unless Hadoop does.
    pub(crate) fn open(
        self: &Arc<Self>,
        (folder, lease): (&str, Arc<Lease>),
        files: Vec<Vec<(BlockId, usize)>>,
        readers: &[Vec<u8>],
    ) -> Arc<Dataset> {
        let (mut dataset, routes) =
            (Dataset::new(self), Routes::new(files.iter().map(|_| &[][..])));
        let request = json!({"do": "open", "dataset": dataset.number, "folder": folder, "routes": routes.to_json()});
        self.channel.tell(request, &Vec::from_iter(readers.iter().map(Vec::as_slice)));
        (dataset.partitions, dataset.lease) = (files, Some(lease));
        dataset.into()
    }
}
