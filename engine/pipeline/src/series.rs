use std::sync::Arc;

use rhaisin_table::{Block, Run, Scratch};
use rhaisin_value::{Batch, Column, Projection, Result};

/// Rows in an order and without keys, in memory or on disk. Clones share them.
#[derive(Clone)]
pub struct Series(Arc<Blocks>);

struct Blocks {
    blocks: Vec<Block>,
    /// The position of each block's first row, and then the number of rows.
    starts: Vec<usize>,
}

impl Series {
    pub(crate) fn new(blocks: Vec<Block>) -> Self {
        let mut starts = vec![0];
        blocks.iter().for_each(|block| starts.push(starts[starts.len() - 1] + block.rows()));
        Self(Arc::new(Blocks { blocks, starts }))
    }

    pub fn of_values(run: &Run) -> Self {
        Self::new(run.blocks().to_vec())
    }

    pub fn len(&self) -> usize {
        self.start_of(self.blocks().len())
    }

    pub fn is_empty(&self) -> bool {
        self.blocks().is_empty()
    }

    /// Every row, a column at a time.
    pub fn columns(&self) -> impl Iterator<Item = Result<Column>> + Send + Sync + use<> {
        let series = self.clone();
        (0..series.blocks().len()).map(move |index| load(&series.blocks()[index]))
    }

    /// The column that holds the row at a position, and the position of its first row.
    pub fn column_at(&self, position: usize) -> Result<(Column, usize)> {
        let index = self.0.starts.partition_point(|&start| start <= position) - 1;
        Ok((load(&self.blocks()[index])?, self.start_of(index)))
    }

    pub fn blocks(&self) -> &[Block] {
        &self.0.blocks
    }

    pub(crate) fn start_of(&self, block: usize) -> usize {
        self.0.starts[block]
    }

    /// The numbers of neighbouring blocks, in bundles of about so many bytes.
    pub(crate) fn bundles(&self, most_bytes: usize) -> Vec<Vec<usize>> {
        bundles(0..self.blocks().len(), |block| self.blocks()[block].bytes(), most_bytes)
    }

    pub fn bytes(&self) -> usize {
        self.blocks().iter().map(Block::bytes).sum()
    }
}

pub(crate) fn load(block: &Block) -> Result<Column> {
    Ok(block.load(Projection::VALUES)?.values)
}

/// Adds rows, of any number, to the blocks of a series.
pub(crate) fn keep(scratch: &Scratch, rows: Column, blocks: &mut Vec<Block>) -> Result<()> {
    scratch.keep(&Batch::numbered(0, rows), blocks)
}

/// Puts neighbouring items together until they weigh at least `enough`.
pub(crate) fn bundles(
    items: impl IntoIterator<Item = usize>,
    weight_of: impl Fn(usize) -> usize,
    enough: usize,
) -> Vec<Vec<usize>> {
    let (mut bundles, mut weight) = (Vec::<Vec<usize>>::new(), 0);
    for item in items {
        match bundles.last_mut() {
            Some(bundle) if weight < enough => bundle.push(item),
            _ => {
                bundles.push(vec![item]);
                weight = 0;
            }
        }
        weight += weight_of(item);
    }
    bundles
}
