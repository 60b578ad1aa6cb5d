//! A sequence of blocks.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_value::{Batch, Column, Projection, Result, Schema, Value, compare_keys};

use super::Block;

/// Rows in an order. A table's are in key order with each key once, and the keys of a pipeline's mean
/// nothing. A run never changes under those who hold it.
#[derive(Clone, Default)]
pub struct Run(Arc<Blocks>);

#[derive(Clone, Default)]
struct Blocks {
    blocks: Vec<Block>,
    rows: usize,
    /// The position of each block's first row. Made on demand, to keep single writes cheap.
    starts: OnceLock<Vec<usize>>,
    schema: Schema,
    example: Option<(Value, Value)>,
}

impl Run {
    pub fn new(blocks: Vec<Block>) -> Self {
        let rows = blocks.iter().map(Block::rows).sum();
        Self(Arc::new(Blocks { blocks, rows, ..Blocks::default() }))
    }

    /// Remembers the types that the rows had in their file.
    pub fn with_schema(mut self, schema: Schema) -> Self {
        Arc::make_mut(&mut self.0).schema = schema;
        self
    }

    /// For a run without rows, a row like those that it would have. It is not stored.
    pub fn with_example(mut self, example: Option<(Value, Value)>) -> Self {
        Arc::make_mut(&mut self.0).example = example;
        self
    }

    pub fn example(&self) -> Option<&(Value, Value)> {
        self.0.example.as_ref()
    }

    pub fn schema(&self) -> &Schema {
        &self.0.schema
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
    pub fn is(&self, other: &Run) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn blocks(&self) -> &[Block] {
        &self.0.blocks
    }

    pub fn get(&self, key: &Value, context: &Context) -> Result<Option<Value>> {
        self.blocks().get(self.block_for(key)).map_or(Ok(None), |block| block.get(key, context))
    }

    /// The key and the value at a position, which must exist. It costs what [`Self::get`] does.
    pub fn row(&self, position: usize, context: &Context) -> Result<(Value, Value)> {
        let (index, start) = self.block_at(position);
        self.blocks()[index].row(position - start, context)
    }

    /// The rows at some positions, which must exist.
    pub fn rows(&self, positions: Range<usize>) -> Result<Vec<(Value, Value)>> {
        let mut all = Vec::with_capacity(positions.len());
        for (block, rows) in self.spans(positions) {
            let batch = block.slice(rows, Projection::ALL)?;
            all.extend(batch.keys.iter().zip(batch.values.iter()));
        }
        Ok(all)
    }

    /// The blocks that hold some positions, each with its share of them as its own row numbers.
    pub fn spans(
        &self,
        mut positions: Range<usize>,
    ) -> impl Iterator<Item = (&Block, Range<usize>)> {
        std::iter::from_fn(move || {
            let (index, start) = self.block_at(positions.clone().next()?);
            let block = &self.blocks()[index];
            let rows = positions.start - start..block.rows().min(positions.end - start);
            positions.start += rows.len();
            Some((block, rows))
        })
    }

    /// Every row, a batch at a time.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> + Send + Sync + use<> {
        let run = self.clone();
        (0..run.blocks().len()).map(move |index| run.blocks()[index].load(Projection::ALL))
    }

    /// Every value, a column at a time.
    pub fn columns(&self) -> impl Iterator<Item = Result<Column>> + Send + Sync + use<> {
        let run = self.clone();
        let load = move |index: usize| Ok(run.blocks()[index].load(Projection::VALUES)?.values);
        (0..self.blocks().len()).map(load)
    }

    /// The first block that ends at or after a key. It is one past the last if none does.
    pub fn block_for(&self, key: &Value) -> usize {
        self.blocks().partition_point(|block| compare_keys(block.last_key(), key).is_lt())
    }

    /// The blocks that may have keys above one and up to another.
    pub fn blocks_between(
        &self,
        above: Option<&Value>,
        through: &Value,
        keys_repeat: bool,
    ) -> &[Block] {
        let is_past =
            |block: &Block| above.is_some_and(|key| compare_keys(block.last_key(), key).is_le());
        let may_go_on = |block: &Block| compare_keys(block.last_key(), through).is_le();
        let last = if keys_repeat {
            self.blocks().partition_point(may_go_on)
        } else {
            self.block_for(through)
        };
        let end = self.blocks().len().min(last + 1);
        &self.blocks()[self.blocks().partition_point(is_past).min(end)..end]
    }

    /// The block that holds a position, and the position of its first row.
    pub fn block_at(&self, position: usize) -> (usize, usize) {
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
}
