use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use rhaisin_context::Context;
use rhaisin_value::codec::encode_batch;
use rhaisin_value::{Batch, Projection, Result};

use super::{BLOCK_BYTES, BLOCK_ROWS, Block, Run, cut};
use crate::cluster::Cluster;
use crate::disk::Spill;

/// The blocks of a run that is still to be merged are small, as a merge holds many at once.
const UNMERGED_BLOCK_BYTES: usize = 128 << 10;

/// Where temporary rows are kept: in memory within the budget, and on disk beyond it. While a
/// job runs on a cluster, new ones are made and kept there.
pub struct Scratch {
    pub(crate) context: Arc<Context>,
    pub(crate) spill: Spill,
    pub(crate) cluster: RwLock<Option<Arc<Cluster>>>,
}

impl Scratch {
    pub(crate) fn new(context: Arc<Context>, spill_folder: PathBuf) -> Self {
        Self { context, spill: Spill::new(spill_folder), cluster: RwLock::default() }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn cluster(&self) -> Option<Arc<Cluster>> {
        self.cluster.read().clone()
    }

    /// Adds sorted rows, of any number, to a list of blocks.
    pub fn keep(&self, batch: &Batch, blocks: &mut Vec<Block>) -> Result<()> {
        for part in cut(batch, BLOCK_ROWS, BLOCK_BYTES) {
            blocks.push(self.block(part)?);
        }
        Ok(())
    }

    /// As [`Self::keep`], for rows that are still to be merged.
    pub fn keep_unmerged(&self, batch: &Batch, blocks: &mut Vec<Block>) -> Result<()> {
        for part in cut(batch, BLOCK_ROWS, UNMERGED_BLOCK_BYTES) {
            blocks.push(self.block(part)?);
        }
        Ok(())
    }

    pub(crate) fn block(&self, batch: Batch) -> Result<Block> {
        let bytes = batch.bytes() + batch.keys.spare_bytes() + batch.values.spare_bytes();
        Ok(match self.context.reserve(bytes) {
            Some(reservation) => Block::in_memory(batch.compact(), reservation),
            None => Block::spilled(&batch, self.spill.write(&encode_batch(&batch))?),
        })
    }

    /// Makes a run that can be kept for long. Small blocks are joined, and stored ones copied, as
    /// they would keep their table from reusing its pages.
    pub fn settle(&self, blocks: Vec<Block>) -> Result<Run> {
        let settled = self.context.run(&Self::neighbours(&blocks), |group| match group {
            [only] if !only.is_stored() => Ok(only.clone()),
            _ => self.block(Self::join(group)?),
        })?;
        Ok(Run::new(settled))
    }

    /// Groups the blocks that are worth joining into one.
    pub(crate) fn neighbours(blocks: &[Block]) -> Vec<&[Block]> {
        let is_small =
            |b: &Block| b.rows() < BLOCK_ROWS / 4 && b.bytes() < BLOCK_BYTES / 4 && !b.is_remote();
        let (mut groups, mut rest) = (Vec::new(), blocks);
        while !rest.is_empty() {
            let (mut rows, mut bytes) = (0, 0);
            let fitting = rest.iter().take_while(|block| {
                (rows, bytes) = (rows + block.rows(), bytes + block.bytes());
                is_small(block) && rows <= BLOCK_ROWS && bytes <= BLOCK_BYTES
            });
            let (group, after) = rest.split_at(fitting.count().max(1));
            groups.push(group);
            rest = after;
        }
        groups
    }

    pub(crate) fn join(blocks: &[Block]) -> Result<Batch> {
        let batches =
            blocks.iter().map(|block| block.load(Projection::ALL)).collect::<Result<Vec<_>>>()?;
        Ok(Batch::concat(&batches))
    }
}
