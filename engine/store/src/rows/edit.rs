//! Writes to a table, by one method for blocks in memory and blocks in a file.

use rhaisin_context::Interrupt;
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Batch, Column, Groups, Projection, Result, Value};

use super::{Run, Scratch, cut};
use crate::Contents;

/// A single write copies its block, so it leaves small blocks behind for the writes that follow.
const EDITED_ROWS: usize = 64;
const EDITED_BYTES: usize = 16 << 10;

/// To change more of a cluster's blocks, a job is quicker than fetching each.
const MAX_FETCHED_BLOCKS: usize = 4;

/// One write to a table.
pub enum Edit<'a> {
    Put(&'a Value, &'a Value),
    PutIfAbsent(&'a Value, &'a Value),
    Delete(&'a Value),
    /// See [`crate::Table::put_all`].
    PutAll(&'a Run, &'a dyn Fn(&Run, &Run) -> Result<Run>),
}

/// Sorted blocks that can be replaced one at a time.
pub(crate) trait Editable {
    /// The block that holds a key or would take it, and whether it is the last. With no blocks at
    /// all, it is an empty one.
    fn block_for(&mut self, key: &Value) -> Result<(Batch, bool)>;

    /// Replaces a block that [`Self::block_for`] gave.
    fn replace(&mut self, old: &Batch, new: Vec<Batch>) -> Result<()>;
}

impl Edit<'_> {
    /// Whether keys that were mere row numbers still are, given whether the key was there.
    pub(crate) fn keeps_numbering(&self, key_was_there: bool) -> bool {
        key_was_there || matches!(self, Self::Delete(_))
    }

    /// As [`Self::apply`], for a run. It happens wholly or not at all.
    pub fn apply_to(&self, contents: &mut Contents, scratch: &Scratch) -> Result<Option<Value>> {
        let apply =
            |run: &mut Run| self.apply(&mut InRun { run, scratch }, scratch.context.interrupt());
        let previous = match *self {
            Self::PutAll(rows, overlay) => {
                let remote =
                    |run: &Run| run.blocks().iter().filter(|block| block.is_remote()).count();
                let is_large =
                    remote(rows) > 0 || remote(&contents.rows).min(rows.len()) > MAX_FETCHED_BLOCKS;
                let mut draft = contents.rows.clone();
                match is_large {
                    true => draft = overlay(&draft, rows)?,
                    false => drop(apply(&mut draft)?),
                }
                contents.rows = draft;
                None
            }
            // A write of one row replaces one block or none, and so cannot fail half done.
            _ => apply(&mut contents.rows)?,
        };
        contents.numbered &= self.keeps_numbering(previous.is_some());
        Ok(previous)
    }

    /// Gives the value that a single key had before.
    pub(crate) fn apply(
        &self,
        blocks: &mut impl Editable,
        interrupt: &Interrupt,
    ) -> Result<Option<Value>> {
        let (key, value) = match *self {
            Self::Put(key, value) | Self::PutIfAbsent(key, value) => (key, Some(value)),
            Self::Delete(key) => (key, None),
            Self::PutAll(rows, _) => return put_all(blocks, rows, interrupt).map(|()| None),
        };
        let (old, _) = blocks.block_for(key)?;
        let place = old.keys.search(key);
        let previous = place.ok().map(|row| old.values.get(row));
        if matches!((self, place), (Self::PutIfAbsent(..), Ok(_)) | (Self::Delete(_), Err(_))) {
            return Ok(previous);
        }
        let (before, after) = place.map_or_else(|row| (row, row), |row| (row, row + 1));
        let single = |value: &Value| Column::from_iter([value.clone()]);
        let row = value.map(|value| Batch { keys: single(key), values: single(value) });
        let parts = [Some(old.slice(0..before)), row, Some(old.slice(after..old.len()))];
        let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        blocks.replace(&old, cut(&Batch::concat(&parts), EDITED_ROWS, EDITED_BYTES).collect())?;
        Ok(previous)
    }
}

fn put_all(blocks: &mut impl Editable, rows: &Run, interrupt: &Interrupt) -> Result<()> {
    for batch in rows.batches() {
        let (batch, mut done) = (batch?, 0);
        while done < batch.len() {
            interrupt.check()?;
            let (old, is_last) = blocks.block_for(&batch.keys.get(done))?;
            let end = if is_last {
                batch.len()
            } else {
                batch.keys.rows_below(&old.keys.get(old.len() - 1), true)
            };
            let both = Batch::concat(&[old.clone(), batch.slice(done..end)]);
            let merged = both.take(&Groups::by_key(&both.keys).lasts());
            blocks.replace(&old, cut(&merged, BLOCK_ROWS, BLOCK_BYTES).collect())?;
            done = end;
        }
    }
    Ok(())
}

struct InRun<'a> {
    run: &'a mut Run,
    scratch: &'a Scratch,
}

impl Editable for InRun<'_> {
    fn block_for(&mut self, key: &Value) -> Result<(Batch, bool)> {
        let Some(last) = self.run.blocks().len().checked_sub(1) else {
            return Ok((Batch::default(), true));
        };
        let index = self.run.block_for(key).min(last);
        Ok((self.run.blocks()[index].load(Projection::ALL)?, index == last))
    }

    fn replace(&mut self, old: &Batch, new: Vec<Batch>) -> Result<()> {
        let new = new.into_iter().map(|batch| self.scratch.block(batch)).collect::<Result<_>>()?;
        let index = if old.is_empty() { 0 } else { self.run.block_for(&old.keys.get(0)) };
        self.run.splice(index..index + usize::from(!old.is_empty()), new);
        Ok(())
    }
}
