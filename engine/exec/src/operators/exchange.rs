//! The hash exchange. It splits rows by their key into parts that each fit in memory, and are worked
//! on side by side. Each result has a place, such as the position of its key's first row, and a merge
//! by places gives the order that one part would have given. That order is by first appearance, so
//! grouping by a sort would cost a second sort.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{Batch, Column, Error, Projection, Result, hash_rows};
use serde::{Deserialize, Serialize};

use super::reduce::Reduce;
use super::window::Windows;
use super::{GroupBy, HashAggregate, HashJoin, Pivot, Window, merge_values};
use crate::{Join, Needs, Strategy};

/// What a hash table takes for a row whose key no other has.
const TABLE_BYTES_PER_ROW: usize = 48;

/// Under any budget, a part may be this large.
const MIN_ROOM: usize = 32 << 10;

/// More parts at once would make their blocks too small.
pub(super) const MAX_PARTS: usize = 128;

/// A part of about this size is worked on within the processor's caches.
pub(super) const CACHED_BYTES: usize = 4 << 20;

/// How much one thread splits at a time.
const SPLIT_BYTES: usize = 8 << 20;

/// An operator that needs each key's rows together.
#[derive(Clone, Serialize, Deserialize)]
pub enum Grouping {
    /// Its rows are partial aggregates.
    Aggregate(GroupBy),
    /// With `in_any_order`, the reducer need not be called in the order of the groups.
    Reduce {
        by: GroupBy,
        needs: Needs,
        in_any_order: bool,
    },
    Join(Box<HashJoin>),
    Window(Window, Needs),
    Pivot(Pivot),
}

impl Grouping {
    /// Whether the rows of a side can be worked on a few at a time, even those of one key. The results
    /// for earlier rows must then count as earlier.
    pub fn is_divisible_by_rows(&self, side: usize) -> bool {
        let Self::Join(operator) = self else { return false };
        let Join { strategy, as_of, .. } = &operator.join;
        if side == 0 {
            !strategy.keeps_right()
        } else {
            *strategy == Strategy::Inner && as_of.is_none()
        }
    }

    pub fn operator<'a>(
        &'a self,
        reducer: Option<&'a Closure<'a>>,
    ) -> Result<Box<dyn GroupOperator + 'a>> {
        let closure = || reducer.ok_or_else(|| Error::new("the operator needs a closure"));
        Ok(match self {
            Self::Window(window, needs) => Box::new(Windows { window, needs, closure: closure()? }),
            Self::Pivot(pivot) => Box::new(pivot.clone()),
            Self::Aggregate(by) => Box::new(HashAggregate::new(by, reducer)?),
            Self::Reduce { by, needs, in_any_order } => {
                Box::new(Reduce { by, needs, reducer: closure()?, in_any_order: *in_any_order })
            }
            Self::Join(join) => Box::new(HashJoin::clone(join)),
        })
    }
}

pub trait GroupOperator: Sync {
    fn keys(&self, side: usize, rows: &Column) -> Result<Vec<Column>>;

    /// What it needs of the rows of a side.
    fn projection(&self, _side: usize) -> Projection<'_> {
        Projection::ALL
    }

    /// The memory that it takes for some rows of its last side.
    fn cost(&self, rows: &Run) -> usize {
        cost(rows)
    }

    /// Whether it is quicker to split rows that fit in memory.
    fn prefers_parts(&self) -> bool {
        false
    }

    /// Whether its rows may have more than one key.
    fn is_divisible(&self) -> bool {
        true
    }

    fn prints(&self) -> bool {
        false
    }

    /// For a part of each side, of which the last fits in memory. With `is_placed`, the results are
    /// keyed by their places.
    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>>;
}

/// All rows of a side, or all that have certain keys.
pub struct Part {
    pub(super) rows: Run,
    /// The position of the first row, if none after it is left out. Otherwise the keys of the blocks
    /// are the rows' positions in the whole.
    start: Option<usize>,
}

impl Part {
    pub fn starting_at(start: usize, rows: Run) -> Self {
        Self { rows, start: Some(start) }
    }

    /// For what a split gave.
    pub fn placed(blocks: Vec<Block>) -> Self {
        Self { rows: Run::new(blocks), start: None }
    }

    /// Some of its rows, keyed by their positions in the whole.
    pub(super) fn load(
        &self,
        context: &Context,
        rows: Range<usize>,
        projection: Projection,
    ) -> Result<Batch> {
        let batch = load(
            context,
            &self.rows,
            rows.clone(),
            Projection { keys: self.start.is_none(), ..projection },
        )?;
        Ok(self
            .start
            .map_or(batch.clone(), |start| Batch::numbered(start + rows.start, batch.values)))
    }

    pub fn split(
        self,
        scratch: &Scratch,
        operator: &dyn GroupOperator,
        side: usize,
        (count, seed): (usize, u64),
    ) -> Result<Vec<Vec<Block>>> {
        let context = scratch.context();
        let pieces = context.run(&bundles(&self.rows, 0, SPLIT_BYTES), |rows| {
            let batch = self.load(context, rows.clone(), operator.projection(side))?;
            split(scratch, &batch, &operator.keys(side, &batch.values)?, (count, seed))
        })?;
        Ok(gather(pieces, count))
    }
}

/// The results in their order, without keys.
pub fn finish(
    scratch: &Scratch,
    operator: &dyn GroupOperator,
    mut parts: Vec<Vec<Part>>,
) -> Result<Vec<Block>> {
    if let [sides] = &parts[..] {
        let cost = cost_of(operator, sides);
        let is_too_large =
            cost > room(scratch.context()) || operator.prefers_parts() && cost > 2 * CACHED_BYTES;
        if !is_too_large || !operator.is_divisible() {
            return operator.work(scratch, sides, false);
        }
        parts = split_sides(scratch, operator, parts.swap_remove(0), 0)?;
    }
    merge_values(scratch, placed_runs(scratch, operator, parts, 1)?)
}

/// The results of each part, keyed by their places. A part that is too large is split again.
pub fn placed_runs(
    scratch: &Scratch,
    operator: &dyn GroupOperator,
    parts: Vec<Vec<Part>>,
    seed: u64,
) -> Result<Vec<Run>> {
    let context = scratch.context();
    let work = |sides: &[Part]| operator.work(scratch, sides, true).map(Run::new);
    let runs_of = |(): &mut (), sides: Vec<Part>| {
        let cost = cost_of(operator, &sides);
        if cost <= room_per_thread(context) {
            return Ok(vec![work(&sides)?]);
        }
        // A part that has not even halved is mostly one key, which no split divides.
        let parts = split_sides(scratch, operator, sides, seed)?.into_iter();
        let (skewed, others): (Vec<_>, _) =
            parts.partition(|sides| cost_of(operator, sides) > cost / 2);
        let mut runs = placed_runs(scratch, operator, others, seed + 1)?;
        skewed.iter().try_for_each(|sides| work(sides).map(|run| runs.push(run)))?;
        Ok(runs)
    };
    let filled = parts.into_iter().filter(|sides| sides.iter().any(|side| !side.rows.is_empty()));
    let filled = Vec::from_iter(filled).into_iter();
    let runs = context.serial_if(operator.prints(), || context.outcomes(filled, || (), runs_of));
    Ok(runs.collect::<Result<Vec<_>>>()?.concat())
}

fn split_sides(
    scratch: &Scratch,
    operator: &dyn GroupOperator,
    sides: Vec<Part>,
    seed: u64,
) -> Result<Vec<Vec<Part>>> {
    let size = CACHED_BYTES.min(room_per_thread(scratch.context()) / 2);
    let count = cost_of(operator, &sides).div_ceil(size).clamp(4, MAX_PARTS);
    let mut parts = Vec::from_iter((0..count).map(|_| Vec::new()));
    for (side, rows) in sides.into_iter().enumerate() {
        let split = rows.split(scratch, operator, side, (count, seed))?;
        parts.iter_mut().zip(split).for_each(|(part, blocks)| part.push(Part::placed(blocks)));
    }
    Ok(parts)
}

/// The memory that one operator may take beside the blocks.
pub(crate) fn room(context: &Context) -> usize {
    (context.memory_bytes() / 4).max(MIN_ROOM)
}

pub(super) fn room_per_thread(context: &Context) -> usize {
    (room(context) / context.threads()).max(MIN_ROOM)
}

/// The memory that some rows take with their hash table.
pub(super) fn cost(rows: &Run) -> usize {
    rows.bytes() + TABLE_BYTES_PER_ROW * rows.len()
}

fn cost_of(operator: &dyn GroupOperator, sides: &[Part]) -> usize {
    sides.last().map_or(0, |last| operator.cost(&last.rows))
}

/// The blocks of each of `count` parts.
pub(super) fn split(
    scratch: &Scratch,
    batch: &Batch,
    keys: &[Column],
    (count, seed): (usize, u64),
) -> Result<Vec<Vec<Block>>> {
    let mut shares =
        Vec::from_iter((0..count).map(|_| Vec::with_capacity(batch.len() * 5 / 4 / count)));
    for (hash, row) in hash_rows(keys, batch.len(), seed).into_iter().zip(0..) {
        shares[((u64::from(hash) * count as u64) >> 32) as usize].push(row);
    }
    let keep = |(keys, values)| {
        let mut blocks = Vec::new();
        scratch.keep(&Batch { keys, values }, &mut blocks).map(|()| blocks)
    };
    scatter(&batch.keys, &shares)
        .into_iter()
        .zip(scatter(&batch.values, &shares))
        .map(keep)
        .collect()
}

/// Goes a field at a time, so that what is gathered from stays in the cache.
fn scatter(column: &Column, shares: &[Vec<u32>]) -> Vec<Column> {
    let of_parts = |parts: &[Column]| {
        gather(parts.iter().map(|part| scatter(part, shares).into_iter().map(Some)), shares.len())
    };
    if let Some((shape, fields)) = column.as_fields() {
        of_parts(fields)
            .into_iter()
            .map(|fields| Column::from_fields(shape.clone(), fields))
            .collect()
    } else if let Some(items) = column.as_items() {
        of_parts(items).into_iter().map(Column::from_items).collect()
    } else {
        shares.iter().map(|rows| column.take(rows)).collect()
    }
}

/// For each of `count` parts, what all the pieces have for it.
pub fn gather<T>(
    pieces: impl IntoIterator<Item = impl IntoIterator<Item = impl IntoIterator<Item = T>>>,
    count: usize,
) -> Vec<Vec<T>> {
    let mut parts = Vec::from_iter((0..count).map(|_| Vec::new()));
    for piece in pieces {
        parts.iter_mut().zip(piece).for_each(|(part, items)| part.extend(items));
    }
    parts
}

/// The positions of whole blocks, in about equal bundles of at most about `bytes`. Each row counts
/// for `row_bytes` beside its own.
pub(super) fn bundles(run: &Run, row_bytes: usize, bytes: usize) -> Vec<Range<usize>> {
    let total = run.bytes() + row_bytes * run.len();
    let (enough, mut bundles, mut weight) =
        (total / total.div_ceil(bytes).max(1), Vec::<Range<usize>>::new(), 0);
    for block in run.blocks() {
        match bundles.last_mut() {
            Some(last) if weight < enough => last.end += block.rows(),
            last => {
                let start = last.map_or(0, |last| last.end);
                bundles.push(start..start + block.rows());
                weight = 0;
            }
        }
        weight += block.bytes() + row_bytes * block.rows();
    }
    bundles
}

/// Some rows as one batch. Outside a task, its blocks are read and its fields joined on every core.
pub(super) fn load(
    context: &Context,
    run: &Run,
    positions: Range<usize>,
    projection: Projection,
) -> Result<Batch> {
    let spans: Vec<_> = run.spans(positions).collect();
    let batches = context.run(&spans, |(block, rows)| block.slice(rows.clone(), projection))?;
    let values: Vec<_> = batches.iter().map(|batch| &batch.values).collect();
    Ok(Batch {
        keys: Column::concat(batches.iter().map(|batch| &batch.keys)),
        values: concat(context, &values)?,
    })
}

pub(super) fn concat(context: &Context, columns: &[&Column]) -> Result<Column> {
    let split: Option<Vec<_>> = columns.iter().map(|column| column.as_fields()).collect();
    match split.as_deref() {
        Some(all @ &[(shape, _), _, ..]) if all.iter().all(|(other, _)| *other == shape) => {
            let field =
                |&index: &usize| Ok(Column::concat(all.iter().map(|(_, fields)| &fields[index])));
            Ok(Column::from_fields(
                shape.clone(),
                context.run(&Vec::from_iter(0..shape.len()), field)?,
            ))
        }
        _ => Ok(Column::concat(columns.iter().copied())),
    }
}

/// Keeps the results that have been made of some groups or rows. `sources` tells for each result
/// which of the `places` is its own, if there are any.
pub(super) fn keep(
    scratch: &Scratch,
    values: Column,
    sources: &[u32],
    places: Option<&Column>,
    blocks: &mut Vec<Block>,
) -> Result<()> {
    scratch.context().interrupt().check()?;
    match places {
        Some(places) => scratch.keep(&Batch { keys: places.take(sources), values }, blocks),
        None => scratch.keep(&Batch::keyless(values), blocks),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{pairs, run, scratch};

    /// Keeps the first row of each value.
    struct Distinct;

    impl GroupOperator for Distinct {
        fn keys(&self, _: usize, rows: &Column) -> Result<Vec<Column>> {
            Ok(vec![rows.clone()])
        }

        fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
            let Batch { keys, values } =
                sides[0].load(scratch.context(), 0..sides[0].rows.len(), Projection::ALL)?;
            let numbers = rhaisin_value::GroupTable::new(1)
                .number(std::slice::from_ref(&values), values.len());
            let (firsts, mut blocks) = (rhaisin_value::first_rows(&numbers, 0), Vec::new());
            keep(scratch, values.take(&firsts), &firsts, is_placed.then_some(&keys), &mut blocks)
                .map(|()| blocks)
        }
    }

    #[test]
    fn parts_give_what_the_whole_would_even_if_one_key_has_most_rows() {
        let mut rng = fastrand::Rng::with_seed(1);
        let rows =
            Vec::from_iter((0..20_000).map(|_| (0, if rng.bool() { 7 } else { rng.i64(0..5000) })));
        let [whole, split] = [1 << 30, 0].map(scratch).map(|scratch| {
            let sides = vec![Part::starting_at(0, run(&scratch, &mut rng, &rows, 900))];
            pairs(&Run::new(finish(&scratch, &Distinct, vec![sides]).unwrap()))
        });
        assert!(whole.len() > 4000 && whole == split);
    }
}
