//! Merging runs, in parallel by ranges of keys and in bounded memory.

use std::convert::identity;

use rhaisin_closure::{Closure, Runner};
use rhaisin_value::{Abbreviated, Batch, ColumnBuilder, Error, Result, Value, compare_keys};

use super::join::blame_pair;
use crate::rows::{Block, keys_below};
use crate::{Run, Scratch};

/// What becomes of the values that share a key.
#[derive(Clone, Copy)]
pub enum Repeats<'a> {
    KeepFirst,
    KeepLast,
    Refuse,
    Fold(&'a Closure<'a>),
}

/// The most runs in one merge. A task holds up to two blocks of each.
const FAN_IN: usize = 64;

/// Values from earlier runs count as earlier.
pub(super) fn merge(scratch: &Scratch, runs: Vec<Run>, repeats: Repeats) -> Result<Vec<Block>> {
    match &narrow(scratch, runs, repeats)?[..] {
        [only] => Ok(only.blocks().to_vec()),
        runs => merge_at_once(scratch, runs, repeats, identity),
    }
}

/// Merges runs whose keys are all different and serve only to order them. Each block of the result
/// numbers its rows from 0 instead.
pub fn merge_values(scratch: &Scratch, runs: Vec<Vec<Block>>) -> Result<Vec<Block>> {
    let runs = runs.into_iter().filter(|blocks| !blocks.is_empty()).map(Run::new).collect();
    let runs = narrow(scratch, runs, Repeats::KeepLast)?;
    merge_at_once(scratch, &runs, Repeats::KeepLast, |batch| Batch::numbered(0, batch.values))
}

/// Merges neighbouring runs until one more merge is enough.
fn narrow(scratch: &Scratch, mut runs: Vec<Run>, repeats: Repeats) -> Result<Vec<Run>> {
    while runs.len() > FAN_IN {
        let (mut merged, mut rest) = (Vec::new(), runs.into_iter().peekable());
        while rest.peek().is_some() {
            let group: Vec<Run> = rest.by_ref().take(FAN_IN).collect();
            merged.push(Run::new(merge(scratch, group, repeats)?));
        }
        runs = merged;
    }
    Ok(runs)
}

fn merge_at_once(
    scratch: &Scratch,
    runs: &[Run],
    repeats: Repeats,
    finish: fn(Batch) -> Batch,
) -> Result<Vec<Block>> {
    let mut ends: Vec<&Value> = runs.iter().flat_map(Run::blocks).map(Block::last_key).collect();
    ends.sort_by(|a, b| compare_keys(a, b));
    // With as many block ends in a range as there are runs, a block is read about twice.
    let bounds: Vec<&Value> = ends.chunks(runs.len().max(1)).map(|c| c[c.len() - 1]).collect();
    let lower_bounds = std::iter::once(None).chain(bounds.iter().copied().map(Some));
    let ranges: Vec<_> = lower_bounds.zip(bounds.iter().copied()).collect();

    let new_resolver = || Resolver::new(repeats);
    let blocks =
        scratch.context.run_with(&ranges, new_resolver, |resolver, &(above, through)| {
            let mut parts = Vec::new();
            for run in runs {
                read_range(run, above, through, &mut parts)?;
            }
            let mut blocks = Vec::new();
            scratch.keep(&finish(resolver.sort(&Batch::concat(&parts))?), &mut blocks)?;
            Ok(blocks)
        })?;
    Ok(blocks.concat())
}

fn read_range(
    run: &Run,
    above: Option<&Value>,
    through: &Value,
    parts: &mut Vec<Batch>,
) -> Result<()> {
    let is_past =
        |block: &Block| above.is_some_and(|key| compare_keys(block.last_key(), key).is_le());
    let first = run.blocks().partition_point(is_past);
    for block in run.blocks().iter().take(run.block_for(through) + 1).skip(first) {
        let batch = block.load(None)?;
        let rows = above.map_or(0, |key| keys_below(&batch, key))..keys_below(&batch, through);
        if !rows.is_empty() {
            parts.push(batch.slice(rows));
        }
    }
    Ok(())
}

/// Sorts rows by key, and keeps the last of those that share one.
pub(crate) fn keep_last(batch: &Batch) -> Batch {
    let order = batch.key_order();
    batch.take(&groups(batch, &order).map(|rows| rows[rows.len() - 1]).collect::<Vec<_>>())
}

fn groups<'a>(batch: &Batch, order: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    order.chunk_by(|&a, &b| batch.compare(a as usize, batch, b as usize).is_eq())
}

/// One thread's means to apply [`Repeats`].
pub(super) enum Resolver<'a> {
    KeepFirst,
    KeepLast,
    Refuse,
    Fold(Box<Runner<'a>>),
}

impl<'a> Resolver<'a> {
    pub(super) fn new(repeats: Repeats<'a>) -> Self {
        match repeats {
            Repeats::KeepFirst => Self::KeepFirst,
            Repeats::KeepLast => Self::KeepLast,
            Repeats::Refuse => Self::Refuse,
            Repeats::Fold(closure) => Self::Fold(Box::new(closure.runner())),
        }
    }

    /// Sorts rows by key, and leaves one for each key.
    pub(super) fn sort(&mut self, batch: &Batch) -> Result<Batch> {
        if let Self::KeepLast = self {
            return Ok(keep_last(batch));
        }
        let order = batch.key_order();
        let firsts: Vec<u32> = groups(batch, &order).map(|rows| rows[0]).collect();
        let mut repeated = groups(batch, &order).filter(|rows| rows.len() > 1);
        match (self, repeated.next()) {
            (Self::Refuse, Some(rows)) => {
                let key = Abbreviated(batch.keys.get(rows[0] as usize), 80);
                Err(Error::new(format!("more than one row has the key {key}")))
            }
            (Self::Fold(runner), Some(_)) => {
                let mut values = ColumnBuilder::with_capacity(firsts.len());
                for rows in groups(batch, &order) {
                    let (key, first) = batch.row(rows[0] as usize);
                    let items = rows[1..].iter().map(|&row| batch.values.get(row as usize));
                    fold_values(runner, &key, &first, items, &mut values)?;
                }
                Ok(Batch { keys: batch.keys.take(&firsts), values: values.finish() })
            }
            _ => Ok(batch.take(&firsts)),
        }
    }
}

/// Folds `items` into `first`, all being the values of one key, and adds the total to a column.
pub(super) fn fold_values(
    runner: &mut Runner,
    key: &Value,
    first: &Value,
    items: impl Iterator<Item = Value> + Clone,
    totals: &mut ColumnBuilder,
) -> Result<()> {
    let total = runner.fold(|fold| {
        let mut total = first.clone();
        for item in items.clone() {
            let step = fold.step(&mut total, |slot| *slot = item.clone());
            step.map_err(|error| blame_pair(error, key, &total, &item))?;
        }
        Ok(total)
    })?;
    totals.push_checked(total).map_err(|e| e.on_row(format_args!("key {}", Abbreviated(key, 80))))
}
