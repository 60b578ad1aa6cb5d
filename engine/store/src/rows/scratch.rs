//! Keeping temporary rows.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rhaisin_context::Context;
use rhaisin_value::codec::encode_batch;
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Batch, Column, Projection, Result, key_hash};

use super::block::bytes_of;
use super::{Block, Run, cut};
use crate::disk::Spill;

/// The blocks of a run that is still to be merged are small, as a merge holds many at once.
const UNMERGED_BLOCK_BYTES: usize = 128 << 10;

/// Where temporary rows are kept: in memory within the budget, and on disk beyond it.
pub struct Scratch {
    pub(crate) context: Arc<Context>,
    pub(crate) spill: Spill,
}

impl Scratch {
    pub fn new(context: Arc<Context>, spill_folder: PathBuf) -> Self {
        Self { context, spill: Spill::new(spill_folder) }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Adds rows, of any number, to a list of blocks.
    pub fn keep(&self, batch: &Batch, blocks: &mut Vec<Block>) -> Result<()> {
        for part in cut(batch, BLOCK_ROWS, BLOCK_BYTES) {
            blocks.push(self.block(part)?);
        }
        Ok(())
    }

    /// Rows whose columns something else holds in memory, so they are neither copied nor counted.
    pub fn share(&self, values: &Column) -> Result<Run> {
        let batch = Batch::numbered(0, values.clone());
        let block = |part: Batch| match self.context.reserve(0) {
            Some(nothing) => Ok(Block::in_memory(part, nothing)),
            None => self.block(part),
        };
        cut(&batch, BLOCK_ROWS, BLOCK_BYTES).map(block).collect::<Result<_>>().map(Run::new)
    }

    /// As [`Self::keep`], for rows that are still to be merged.
    pub fn keep_unmerged(&self, batch: &Batch, blocks: &mut Vec<Block>) -> Result<()> {
        let (length, parts) = (batch.len(), batch.bytes() / UNMERGED_BLOCK_BYTES + 1);
        let usual = length.div_ceil(parts).min(BLOCK_ROWS);
        // A merge cuts its ranges where blocks end. Were the first ones equally long, or the rest cut
        // evenly, those of all runs would end at about the same keys, with large ranges between.
        let mut rows = match usual < length {
            true => 0..1 + key_hash(&batch.keys.get(0), 0) as usize % usual,
            false => 0..length,
        };
        while !rows.is_empty() {
            for part in cut(&batch.slice(rows.clone()), BLOCK_ROWS, UNMERGED_BLOCK_BYTES) {
                blocks.push(self.block(part)?);
            }
            rows = rows.end..length.min(rows.end + usual);
        }
        Ok(())
    }

    pub fn block(&self, batch: Batch) -> Result<Block> {
        let bytes = bytes_of(&batch) + batch.keys.spare_bytes() + batch.values.spare_bytes();
        Ok(match self.context.reserve(bytes) {
            Some(reservation) => Block::in_memory(batch.compact(), reservation),
            None => Block::spilled(&batch, self.spill.write(&encode_batch(&batch))?),
        })
    }

    /// Some neighbouring rows. Only the blocks at the two ends are read.
    pub fn slice(&self, run: &Run, positions: Range<usize>) -> Result<Vec<Block>> {
        let slice = |(block, rows): (&Block, Range<usize>)| match rows.len() == block.rows() {
            true => Ok(block.clone()),
            false => self.block(block.slice(rows, Projection::ALL)?),
        };
        run.spans(positions).map(slice).collect()
    }

    /// The values of some blocks, keyed by their positions.
    pub fn number(&self, blocks: Vec<Block>) -> Result<Run> {
        let joined = self.coalesce(blocks)?;
        let start =
            |end: &mut usize, block: &Block| Some(std::mem::replace(end, *end + block.rows()));
        let starts = joined.blocks().iter().scan(0, start);
        let blocks: Vec<_> = joined.blocks().iter().zip(starts).collect();
        self.context.run(&blocks, |&(block, start)| Ok(block.numbered(start))).map(Run::new)
    }

    /// Makes a run that can be kept for long. Small blocks are joined, and stored ones copied, as
    /// they would keep their table from reusing its pages.
    pub fn coalesce(&self, blocks: Vec<Block>) -> Result<Run> {
        let joined = self.context.run(&Self::neighbours(&blocks), |group| match group {
            [only] if !only.is_stored() => Ok(only.clone()),
            _ => self.block(Self::join(group)?),
        })?;
        Ok(Run::new(joined))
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
