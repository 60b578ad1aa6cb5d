use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Batch, Error, Projection, Result, Value, compare_keys};

use super::{Block, Cursor};

/// Rows in key order, each key once. A run never changes under those who hold it.
#[derive(Clone, Default)]
pub struct Run(Arc<Blocks>);

#[derive(Clone, Default)]
struct Blocks {
    blocks: Vec<Block>,
    rows: usize,
    /// The position of each block's first row. Made on demand, to keep single writes cheap.
    starts: OnceLock<Vec<usize>>,
}

impl Run {
    /// The blocks must be in key order.
    pub fn new(blocks: Vec<Block>) -> Self {
        let rows = blocks.iter().map(Block::rows).sum();
        Self(Arc::new(Blocks { blocks, rows, starts: OnceLock::new() }))
    }

    pub fn len(&self) -> usize {
        self.0.rows
    }

    pub fn is_empty(&self) -> bool {
        self.0.rows == 0
    }

    /// An estimate of the memory that the rows take when loaded.
    pub fn bytes(&self) -> usize {
        self.blocks().iter().map(Block::bytes).sum()
    }

    /// Whether both are the very same rows.
    pub(crate) fn is(&self, other: &Run) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn blocks(&self) -> &[Block] {
        &self.0.blocks
    }

    pub(crate) fn get(&self, key: &Value, context: &Context) -> Result<Option<Value>> {
        self.blocks().get(self.block_for(key)).map_or(Ok(None), |block| block.get(key, context))
    }

    /// The rows at some positions, which must exist.
    pub fn rows(&self, positions: Range<usize>) -> Result<Vec<(Value, Value)>> {
        let mut rows = Vec::with_capacity(positions.len());
        Cursor::new(self, Projection::ALL).visit(positions, |piece| {
            rows.extend(piece.rows.map(|row| piece.batch.row(row)));
            Ok(())
        })?;
        Ok(rows)
    }

    /// The batch that holds the row at a position, and the position of its first row.
    pub fn batch_at(&self, position: usize) -> Result<(Batch, usize)> {
        let (index, start) = self.block_at(position);
        Ok((self.blocks()[index].load(Projection::ALL)?, start))
    }

    /// Every row, a batch at a time.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> + Send + Sync + use<> {
        let run = self.clone();
        (0..run.blocks().len()).map(move |index| run.blocks()[index].load(Projection::ALL))
    }

    pub(crate) fn load_for_scan(&self, index: usize, wanted: Projection) -> Result<Batch> {
        let batch = self.blocks()[index].load(wanted)?;
        Ok(Batch { values: batch.values.project(wanted.fields), keys: batch.keys })
    }

    /// The first block that ends at or after a key. It is one past the last if none does.
    pub(crate) fn block_for(&self, key: &Value) -> usize {
        self.blocks().partition_point(|block| compare_keys(block.last_key(), key).is_lt())
    }

    /// The blocks that may have keys above one and up to another.
    pub(crate) fn blocks_between(&self, above: Option<&Value>, through: &Value) -> &[Block] {
        let is_past =
            |block: &Block| above.is_some_and(|key| compare_keys(block.last_key(), key).is_le());
        let end = self.blocks().len().min(self.block_for(through) + 1);
        &self.blocks()[self.blocks().partition_point(is_past).min(end)..end]
    }

    /// The block that holds a position, and the position of its first row.
    pub(crate) fn block_at(&self, position: usize) -> (usize, usize) {
        let starts = self.0.starts.get_or_init(|| {
            let start =
                |end: &mut usize, block: &Block| Some(std::mem::replace(end, *end + block.rows()));
            self.blocks().iter().scan(0, start).collect()
        });
        let index = starts.partition_point(|&start| start <= position) - 1;
        (index, starts[index])
    }

    pub(crate) fn splice(&mut self, replaced: Range<usize>, blocks: Vec<Block>) {
        let own = Arc::make_mut(&mut self.0);
        own.rows += blocks.iter().map(Block::rows).sum::<usize>();
        own.rows -= own.blocks.splice(replaced, blocks).map(|block| block.rows()).sum::<usize>();
        own.starts.take();
    }

    /// Names the row at a position as the one on which an error arose.
    #[cold]
    pub(crate) fn blame(&self, position: usize, error: Error) -> Error {
        match self.rows(position..position + 1).as_deref() {
            Ok([(key, value)]) => error.on_row(format_args!(
                "key {}, value {}",
                Abbreviated(key, 80),
                Abbreviated(value, 400)
            )),
            _ => error,
        }
    }
}
