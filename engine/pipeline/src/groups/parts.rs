//! Splitting rows by the hash of their key until each part fits in memory.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rhaisin_context::Context;
use rhaisin_table::{Block, Scratch, merge_values};
use rhaisin_value::{Batch, Column, Key, Result, Wanted};

use super::{Index, Pieces};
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
    /// Otherwise the keys of the blocks are the rows' positions in the whole.
    pub(crate) is_whole: bool,
}

/// A part in memory.
pub(crate) struct Loaded {
    pub(crate) columns: Vec<Column>,
    pub(crate) positions: Pieces,
    pub(crate) index: Index,
}

/// Calls `work` for each part of the sides, of which the last must fit in memory. It fills one
/// [`super::Output`] after another, and their rows are put in the order of their places.
pub(crate) fn by_parts<const N: usize>(
    scratch: &Scratch,
    sides: [Series; N],
    keys: [Keys; N],
    work: impl Fn(&[Part; N]) -> Result<Vec<Block>>,
) -> Result<Series> {
    let room = room(scratch);
    let whole = sides.map(|rows| Part { rows, is_whole: true });
    if whole[N - 1].cost() <= room {
        return work(&whole).map(Series::new);
    }
    let (mut oversized, mut runs) = (vec![(whole, 0)], Vec::new());
    while let Some((sides, seed)) = oversized.pop() {
        let cost = sides[N - 1].cost();
        let count = (2 * cost.div_ceil(room)).min(MOST_PARTS);
        let split =
            sides.into_iter().zip(keys).map(|(side, keys)| side.split(scratch, keys, count, seed));
        let mut split = split.collect::<Result<Vec<_>>>()?;
        for _ in 0..count {
            let blocks = |side: usize| Series::new(split[side].pop().unwrap_or_default());
            let parts = std::array::from_fn(blocks).map(|rows| Part { rows, is_whole: false });
            // A part that has not even halved is mostly one key, which no split divides.
            if (room..cost / 2).contains(&parts[N - 1].cost()) {
                oversized.push((parts, seed + 1));
            } else {
                runs.push(work(&parts)?);
            }
        }
    }
    merge_values(scratch, runs).map(Series::new)
}

fn room(scratch: &Scratch) -> usize {
    (scratch.context().memory_bytes() / 4).max(LEAST_ROOM)
}

impl Part {
    /// All the rows as one part, if they need no splitting.
    pub(crate) fn if_small(scratch: &Scratch, rows: &Series) -> Option<Self> {
        Some(Self { rows: rows.clone(), is_whole: true }).filter(|all| all.cost() <= room(scratch))
    }

    fn cost(&self) -> usize {
        self.rows.bytes() + INDEX_BYTES_PER_ROW * self.rows.len()
    }

    /// The rows of a block, keyed by their positions in the whole.
    pub(crate) fn batch(&self, block: usize) -> Result<Batch> {
        let batch = self.rows.blocks()[block].load(Wanted::ALL)?;
        Ok(if self.is_whole {
            Batch::numbered(self.rows.start_of(block), batch.values)
        } else {
            batch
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

    fn split(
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
