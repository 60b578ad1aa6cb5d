//! Making a run of numbered rows on one thread.

use rhaisin_value::{Batch, Column, Result};

use super::{Block, Run, Scratch};

/// Builds a run of values that are keyed by their position.
pub struct RunBuilder<'a> {
    scratch: &'a Scratch,
    blocks: Vec<Block>,
    rows: usize,
}

impl<'a> RunBuilder<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, blocks: Vec::new(), rows: 0 }
    }

    pub fn push(&mut self, values: Column) -> Result<()> {
        self.scratch.context.interrupt().check()?;
        let batch = Batch::numbered(self.rows, values);
        self.rows += batch.len();
        self.scratch.keep(&batch, &mut self.blocks)
    }

    pub fn finish(self) -> Result<Run> {
        self.scratch.coalesce(self.blocks)
    }
}
