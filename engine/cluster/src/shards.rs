//! Sharing rows out among tasks.

use std::ops::Range;
use std::sync::Arc;

use rhaisin_formats::Source;
use rhaisin_store::{Block, Run};
use rhaisin_value::{Result, Value};

use crate::Cluster;
use crate::spark::Remote;

/// Under any budget, a task has so many bytes of rows, as each task takes a while to start.
const MIN_SHARD_BYTES: usize = 4 << 20;

/// With fewer rows than this in each, more tasks are not worth one more shuffle.
pub(crate) const FEW_ROWS: usize = 512;

/// Some neighbouring rows.
#[derive(Clone, Default)]
pub(crate) struct Shard {
    /// The position of its first row in the whole.
    pub(crate) start: usize,
    /// The last key before its first block.
    above: Option<Value>,
    pub(crate) blocks: Vec<Block>,
    /// Its rows among those of the blocks, of which the outer two may have others.
    pub(crate) within: Range<usize>,
    /// The files that its task reads itself.
    pub(crate) files: Option<Source>,
}

impl Shard {
    pub(crate) fn whole(blocks: &[Block]) -> Self {
        let within = 0..blocks.iter().map(Block::rows).sum();
        Self { blocks: blocks.to_vec(), within, ..Self::default() }
    }

    pub(crate) fn reading(files: Source) -> Self {
        Self { files: Some(files), ..Self::default() }
    }

    pub(crate) fn of(run: &Run, rows: Range<usize>) -> Self {
        if rows.is_empty() {
            return Self { start: rows.start, ..Self::default() };
        }
        let ((first, before), (last, _)) = (run.block_at(rows.start), run.block_at(rows.end - 1));
        let blocks = run.blocks()[first..=last].to_vec();
        let above = first.checked_sub(1).map(|block| run.blocks()[block].last_key().clone());
        Self {
            start: rows.start,
            above,
            blocks,
            within: rows.start - before..rows.end - before,
            files: None,
        }
    }

    /// The blocks of another table that may have its keys.
    pub(crate) fn beside(&self, other: &Run) -> Self {
        let partners =
            |last: &Block| other.blocks_between(self.above.as_ref(), last.last_key(), false);
        Self::whole(self.blocks.last().map(partners).unwrap_or_default())
    }
}

impl Cluster {
    /// What a task's rows should take when loaded.
    pub(crate) fn shard_bytes(&self) -> usize {
        (self.task_bytes() / 2).max(MIN_SHARD_BYTES)
    }

    /// How many tasks some rows are worth, if each should have at least so many.
    pub(crate) fn task_count<'b>(
        &self,
        blocks: impl IntoIterator<Item = &'b Block>,
        least_rows: usize,
    ) -> Result<usize> {
        let (rows, bytes) = blocks
            .into_iter()
            .fold((0, 0), |(rows, bytes), b| (rows + b.rows(), bytes + b.bytes()));
        Ok(self
            .tasks_for(bytes)?
            .min(rows.div_ceil(least_rows).max(bytes / self.shard_bytes()))
            .clamp(1, rows.max(1)))
    }

    /// How many tasks keep the cluster busy with rows that take so many bytes.
    pub(crate) fn tasks_for(&self, bytes: usize) -> Result<usize> {
        self.whole_waves(bytes.div_ceil(self.shard_bytes()))
    }

    /// At least so many tasks, and so that no core is idle during the last of them.
    pub(crate) fn whole_waves(&self, tasks: usize) -> Result<usize> {
        Ok(tasks.max(1).next_multiple_of(self.spark.parallelism()?.max(1)))
    }

    /// Cuts rows into at least one shard. Each starts at a multiple of `unit`.
    pub(crate) fn shards(&self, blocks: &[Block], unit: usize) -> Result<Vec<Shard>> {
        let (run, wanted) = (Run::new(blocks.to_vec()), self.task_count(blocks, unit)?);
        let ends = self.where_they_lie(&run, wanted).unwrap_or_else(|| even(&run, wanted));
        let mut start = 0;
        let shard = |end: usize| {
            let end = end.next_multiple_of(unit).min(run.len());
            Shard::of(&run, std::mem::replace(&mut start, end)..end)
        };
        Ok(ends.into_iter().map(shard).collect())
    }

    /// A task for each shard of some rows, with that shard as its input.
    pub(crate) fn each_shard<T>(
        &self,
        blocks: &[Block],
        mut task: impl FnMut(&Shard) -> T,
    ) -> Result<Vec<(T, Vec<Shard>)>> {
        Ok(self.shards(blocks, 1)?.into_iter().map(|shard| (task(&shard), vec![shard])).collect())
    }

    /// As [`Self::shards`], with each block in one of them.
    pub(crate) fn whole_shards(&self, blocks: &[Block]) -> Result<Vec<Vec<Block>>> {
        let without_shared =
            |Shard { mut blocks, within, .. }| blocks.split_off(usize::from(within.start > 0));
        Ok(self.shards(blocks, 1)?.into_iter().map(without_shared).collect())
    }

    /// The ends of the partitions that hold most of the rows, if these make good shards. Then those
    /// rows need not move.
    fn where_they_lie(&self, run: &Run, wanted: usize) -> Option<Vec<usize>> {
        let middle =
            run.blocks().iter().skip(run.blocks().len() / 2).find_map(Block::remote::<Remote>);
        let home = &middle.filter(|remote| remote.dataset.is_in(&self.spark))?.dataset;
        let (mut sizes, mut partition) = (vec![(0, 0); home.partitions()], 0);
        for block in run.blocks() {
            let at_home =
                block.remote::<Remote>().filter(|remote| Arc::ptr_eq(&remote.dataset, home));
            partition = at_home.map_or(partition, |remote| remote.partition.max(partition));
            sizes[partition] =
                (sizes[partition].0 + block.rows(), sizes[partition].1 + block.bytes());
        }
        let filled = sizes.iter().filter(|(rows, _)| *rows > 0).count();
        let is_good = 2 * filled > wanted
            && sizes.len() <= 8 * wanted
            && sizes.iter().all(|&(_, bytes)| bytes <= 2 * self.shard_bytes());
        let ends = sizes.iter().scan(0, |end, (rows, _)| {
            *end += rows;
            Some(*end)
        });
        is_good.then(|| ends.collect())
    }
}

/// Ends that give each shard about as many bytes, and cut no block if there are enough of those.
fn even(run: &Run, count: usize) -> Vec<usize> {
    if run.blocks().len() < 4 * count {
        return (1..=count).map(|shard| run.len() * shard / count).collect();
    }
    let (share, mut ends) = (run.bytes() / count + 1, vec![0; count]);
    let (mut rows, mut bytes) = (0, 0);
    for block in run.blocks() {
        rows += block.rows();
        ends[(bytes / share).min(count - 1)] = rows;
        bytes += block.bytes();
    }
    (1..count).for_each(|shard| ends[shard] = ends[shard].max(ends[shard - 1]));
    ends
}
