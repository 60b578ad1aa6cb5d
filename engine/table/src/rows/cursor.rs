use std::ops::Range;

use rhaisin_value::{Batch, Error, Projection, Result};

use super::Run;

/// One thread's view of a run. It keeps the last block loaded, as the next visit often needs it.
pub(crate) struct Cursor<'a> {
    run: &'a Run,
    wanted: Projection<'a>,
    loaded: Option<(usize, Batch)>,
}

/// Neighbouring rows within one block.
pub(crate) struct Piece<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) rows: Range<usize>,
    pub(crate) block: usize,
    run: &'a Run,
    start: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(run: &'a Run, wanted: Projection<'a>) -> Self {
        Self { run, wanted, loaded: None }
    }

    pub(crate) fn block(&mut self, index: usize) -> Result<&Batch> {
        let loaded = match self.loaded.take() {
            Some(loaded) if loaded.0 == index => loaded,
            _ => (index, self.run.load_for_scan(index, self.wanted)?),
        };
        Ok(&self.loaded.insert(loaded).1)
    }

    pub(crate) fn visit(
        &mut self,
        mut positions: Range<usize>,
        mut visitor: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let run = self.run;
        while !positions.is_empty() {
            let (block, start) = run.block_at(positions.start);
            let batch = self.block(block)?;
            let rows = positions.start - start..batch.len().min(positions.end - start);
            positions.start += rows.len();
            visitor(Piece { batch, rows, block, run, start })?;
        }
        Ok(())
    }
}

impl Piece<'_> {
    /// Calls `work` with the numbers of some rows in the batch, and names the row if it fails.
    #[inline]
    pub(crate) fn for_each(
        &self,
        mut rows: Range<usize>,
        mut work: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        rows.try_for_each(|row| work(row).map_err(|error| self.blame(row, error)))
    }

    pub(crate) fn blame(&self, row: usize, error: Error) -> Error {
        self.run.blame(self.start + row, error)
    }
}
