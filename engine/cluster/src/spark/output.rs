//! What a worker hands to Spark: its blocks, an empty frame, a list of them, and its report.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use rhaisin_value::{Result, to_wire};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{BlockId, block_id, write_frame};

/// Where the blocks of a stage's tasks go.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Delivery {
    /// With a number, a task has an output for each partition of an exchange. Otherwise all its
    /// outputs stay in the partition of its own number.
    pub(crate) parts: Option<usize>,
    /// If a task writes no more than this, its blocks also come with its report.
    pub(crate) enclosed_bytes: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Written {
    /// Each block with the number of its output, and its length.
    pub(super) blocks: Vec<(usize, BlockId, usize)>,
    pub(super) enclosed: Vec<ByteBuf>,
}

impl Delivery {
    pub(crate) fn partition(self, task: usize, output: usize) -> usize {
        if self.parts.is_some() { output } else { task }
    }

    /// `report` is given the id and the length of each block, each of which has the number of its output.
    pub(crate) fn write(
        self,
        to: &mut dyn Write,
        blocks: impl Iterator<Item = Result<(usize, Arc<[u8]>)>>,
        report: impl FnOnce(Vec<(BlockId, usize)>) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let (mut written, mut seen, mut all) = (Written::default(), HashSet::new(), Vec::new());
        let mut room = Some(self.enclosed_bytes);
        for block in blocks {
            let (output, block) = block?;
            let id = block_id(&block);
            all.push((id, block.len()));
            if !seen.insert((self.partition(0, output), id)) {
                continue;
            } else if self.parts.is_some() {
                write_frame(to, &(output as u64).to_be_bytes())?;
            }
            write_frame(to, &block)?;
            written.blocks.push((output, id, block.len()));
            room = room.and_then(|room| room.checked_sub(block.len()));
            match room {
                Some(_) => written.enclosed.push(block.to_vec().into()),
                None => written.enclosed.clear(),
            }
        }
        [Vec::new(), to_wire(&written)?, report(all)?]
            .iter()
            .try_for_each(|frame| write_frame(to, frame))?;
        Ok(to.flush()?)
    }
}
