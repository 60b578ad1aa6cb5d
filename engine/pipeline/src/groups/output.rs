use rhaisin_table::{Block, Scratch};
use rhaisin_value::{Batch, Column, Result, Value};

use super::Part;
use crate::series::keep;

/// The rows that a task makes of a part. Unless that part is the whole, each row has a place, by
/// which it is merged with those of other parts. Places must rise from row to row.
pub(crate) struct Output<'a> {
    scratch: &'a Scratch,
    places: Option<Vec<Value>>,
    blocks: Vec<Block>,
}

impl<'a> Output<'a> {
    pub(crate) fn new(scratch: &'a Scratch, part: &Part) -> Self {
        Self { scratch, places: part.start.is_none().then(Vec::new), blocks: Vec::new() }
    }

    /// Puts the next rows, in their order, at the place that `write` gives as bytes.
    #[inline]
    pub(crate) fn place(&mut self, rows: std::ops::Range<usize>, write: impl FnOnce(&mut Vec<u8>)) {
        let Some(places) = &mut self.places else { return };
        let mut bytes = Vec::new();
        write(&mut bytes);
        let shared = bytes.len();
        for row in rows {
            bytes.truncate(shared);
            bytes.extend(row.to_be_bytes());
            places.push(Value::Blob(bytes[..].into()));
        }
    }

    /// Takes the rows that have been placed.
    pub(crate) fn push(&mut self, values: Column) -> Result<()> {
        self.scratch.context().interrupt().check()?;
        let Some(places) = &mut self.places else {
            return keep(self.scratch, values, &mut self.blocks);
        };
        self.scratch
            .keep_unmerged(&Batch { keys: places.drain(..).collect(), values }, &mut self.blocks)
    }

    pub(crate) fn finish(self) -> Vec<Block> {
        self.blocks
    }
}
