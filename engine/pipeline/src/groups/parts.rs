//! Splitting rows by the hash of their key until each part fits in memory.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_table::{Block, Scratch};
use rhaisin_value::{Batch, Column, Key, Projection, Result};

use super::{Grouping, Index, Pieces};
use crate::Series;

/// Gives the key of each of some rows.
pub(crate) type Keys<'a> = &'a (dyn Fn(&Column) -> Result<Column> + Sync);

/// What an [`Index`] takes for a row whose key no other has.
const INDEX_BYTES_PER_ROW: usize = 128;
/// Under any budget, a part may be this large.
const LEAST_ROOM: usize = 32 << 10;
/// More parts at once would make their blocks too small.
const MOST_PARTS: usize = 128;
const SPLIT_BYTES: usize = 4 << 20;

/// All rows of a series, or all that have certain keys.
pub(crate) struct Part {
    pub(crate) rows: Series,
    /// The position of the first row, if none after it is left out. Otherwise the keys of the blocks
    /// are the rows' positions in the whole.
    pub(crate) start: Option<usize>,
}

/// A part in memory.
pub(crate) struct Loaded {
    pub(crate) columns: Vec<Column>,
    pub(crate) positions: Pieces,
    pub(crate) index: Index,
}

/// Splits the sides until the last fits in memory, and gives the rows that the step makes of each
/// part, keyed by their places.
pub(crate) fn by_parts(
    scratch: &Scratch,
    grouping: &Grouping,
    reducer: Option<&Closure>,
    sides: Vec<Part>,
) -> Result<Vec<Vec<Block>>> {
    let (room, cost_of) = (room(scratch), |sides: &[Part]| sides.last().map_or(0, Part::cost));
    if cost_of(&sides) <= room {
        return Ok(vec![grouping.work(scratch, reducer, &sides)?]);
    }
    let (mut oversized, mut runs) = (vec![(sides, 0)], Vec::new());
    while let Some((sides, seed)) = oversized.pop() {
        let cost = cost_of(&sides);
        let count = (2 * cost.div_ceil(room)).min(MOST_PARTS);
        let split = sides.into_iter().enumerate().map(|(side, part)| {
            part.split(scratch, &|rows| grouping.keys(side, rows), count, seed)
        });
        let mut split = split.collect::<Result<Vec<_>>>()?;
        for _ in 0..count {
            let parts = split.iter_mut().map(|side| Part::of_keys(side.pop().unwrap_or_default()));
            let parts: Vec<_> = parts.collect();
            // A part that has not even halved is mostly one key, which no split divides.
            if (room..cost / 2).contains(&cost_of(&parts)) {
                oversized.push((parts, seed + 1));
            } else {
                runs.push(grouping.work(scratch, reducer, &parts)?);
            }
        }
    }
    Ok(runs)
}

fn room(scratch: &Scratch) -> usize {
    (scratch.context().memory_bytes() / 4).max(LEAST_ROOM)
}

impl Part {
    pub(crate) fn whole(rows: Series) -> Self {
        Self { rows, start: Some(0) }
    }

    /// For what [`Self::split`] gave.
    pub(crate) fn of_keys(blocks: Vec<Block>) -> Self {
        Self { rows: Series::new(blocks), start: None }
    }

    /// Whether it needs no splitting.
    pub(crate) fn fits(&self, scratch: &Scratch) -> bool {
        self.cost() <= room(scratch)
    }

    pub(crate) fn cost(&self) -> usize {
        self.rows.bytes() + INDEX_BYTES_PER_ROW * self.rows.len()
    }

    /// The rows of a block, keyed by their positions in the whole.
    pub(crate) fn batch(&self, block: usize) -> Result<Batch> {
        let batch = self.rows.blocks()[block].load(Projection::ALL)?;
        Ok(match self.start {
            Some(start) => Batch::numbered(start + self.rows.start_of(block), batch.values),
            None => batch,
        })
    }

    pub(crate) fn load(&self, context: &Context, keys: Keys) -> Result<Loaded> {
        let blocks: Vec<usize> = (0..self.rows.blocks().len()).collect();
        let loaded = context.run(&blocks, |&block| {
            let batch = self.batch(block)?;
            Ok((keys(&batch.values)?, (batch.keys, batch.values)))
        })?;
        let (keys, (positions, columns)): (Vec<_>, _) = loaded.into_iter().unzip();
        let index = Index::new(context, &keys, context.threads())?;
        Ok(Loaded { columns, positions: Pieces::new(positions), index })
    }

    pub(crate) fn split(
        self,
        scratch: &Scratch,
        keys: Keys,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Vec<Block>>> {
        let hasher = FixedState::with_seed(seed);
        let tasks = scratch.context().run(&self.rows.bundles(SPLIT_BYTES), |bundle| {
            let batches = bundle.iter().map(|&block| self.batch(block));
            let batch = Batch::concat(&batches.collect::<Result<Vec<_>>>()?);
            let mut shares = vec![Vec::new(); count];
            for (key, row) in keys(&batch.values)?.iter().zip(0..) {
                shares[hasher.hash_one(Key(key)) as usize % count].push(row);
            }
            let mut parts = vec![Vec::new(); count];
            for (rows, blocks) in shares.iter().zip(&mut parts) {
                scratch.keep(&batch.take(rows), blocks)?;
            }
            Ok(parts)
        })?;
        let mut parts = vec![Vec::new(); count];
        for task in tasks {
            parts.iter_mut().zip(task).for_each(|(part, blocks)| part.extend(blocks));
        }
        Ok(parts)
    }
}
