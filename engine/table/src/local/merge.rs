//! Merging runs, in parallel by ranges of keys and in bounded memory.

use std::convert::identity;

use rhaisin_closure::{Closure, Runner, Step};
use rhaisin_value::{
    Abbreviated, Batch, Column, ColumnBuilder, Error, Groups, Result, Value, compare_keys,
};

use super::join::blame_pair;
use crate::rows::Block;
use crate::{Run, Scratch};

/// What becomes of the values that share a key.
#[derive(Clone, Copy)]
pub enum Repeats<'a> {
    KeepFirst,
    KeepLast,
    Refuse,
    Fold(&'a Closure<'a>),
}

/// The most runs in one merge. A task holds about a block of each.
pub(crate) const FAN_IN: usize = 64;

/// Values from earlier runs count as earlier.
pub fn merge_runs(scratch: &Scratch, runs: Vec<Run>, repeats: Repeats) -> Result<Vec<Block>> {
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
            merged.push(Run::new(merge_runs(scratch, group, repeats)?));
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
                for block in run.blocks_between(above, through) {
                    parts.extend(Some(block.between(above, through)?).filter(|p| !p.is_empty()));
                }
            }
            let mut blocks = Vec::new();
            scratch.keep(&finish(resolver.sort(&Batch::concat(&parts))?), &mut blocks)?;
            Ok(blocks)
        })?;
    Ok(blocks.concat())
}

/// Sorts rows by key, and keeps the last of those that share one.
pub(crate) fn keep_last(batch: &Batch) -> Batch {
    batch.take(&Groups::by_key(&batch.keys).lasts())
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
        let groups = match self {
            Self::KeepLast => return Ok(keep_last(batch)),
            Self::Fold(_) => Groups::by_common_key(&batch.keys),
            _ => Groups::by_key(&batch.keys),
        };
        let firsts = groups.firsts();
        match (self, (0..groups.len()).find(|&group| groups.members(group).len() > 1)) {
            (Self::Refuse, Some(group)) => {
                let key = Abbreviated(batch.keys.get(firsts[group] as usize), 80);
                Err(Error::new(format!("more than one row has the key {key}")))
            }
            (Self::Fold(runner), Some(_)) => Ok(Batch {
                keys: batch.keys.take(&firsts),
                values: totals(runner, batch, &groups)?,
            }),
            _ => Ok(batch.take(&firsts)),
        }
    }
}

fn totals(runner: &mut Runner, batch: &Batch, groups: &Groups) -> Result<Column> {
    if runner.prints() {
        return totals_row_by_row(runner, batch, groups);
    }
    let (mut totals, mut wanted) = (ColumnBuilder::with_capacity(groups.len()), 0..groups.len());
    while let Some(step) = runner.totals(&batch.values, groups, &mut wanted) {
        match step {
            Step::Done(all) if all.len() == groups.len() => return Ok(all),
            Step::Done(some) => totals.append_checked(&some),
            Step::Left(mut left) => {
                left.try_for_each(|group| {
                    add_total(runner, batch, groups.members(group), &mut totals)
                })?;
            }
        }
    }
    Ok(totals.finish())
}

/// Output should come in the order of the rows, and not of the keys.
fn totals_row_by_row(runner: &mut Runner, batch: &Batch, groups: &Groups) -> Result<Column> {
    let mut totals: Vec<Value> = batch.values.take(&groups.firsts()).iter().collect();
    let later_rows =
        |group| groups.members(group)[1..].iter().map(move |&row| (row as usize, group));
    let mut steps: Vec<_> = (0..groups.len()).flat_map(later_rows).collect();
    steps.sort_unstable();
    for (row, group) in steps {
        let ((key, value), total) = (batch.row(row), &mut totals[group]);
        let next = runner.call_portably(|slots| *slots = [total.clone(), value.clone()]);
        *total = next.map_err(|error| blame_pair(error, &key, total, &value))?;
    }
    let mut column = ColumnBuilder::with_capacity(totals.len());
    totals.into_iter().try_for_each(|total| column.push_checked(total))?;
    Ok(column.finish())
}

/// Folds the values of one key's rows.
fn add_total(
    runner: &mut Runner,
    batch: &Batch,
    rows: &[u32],
    totals: &mut ColumnBuilder,
) -> Result<()> {
    let (key, value) = (|| batch.keys.get(rows[0] as usize), |row| batch.values.get(row as usize));
    let total = runner.fold(|fold| {
        let mut total = value(rows[0]);
        for &row in &rows[1..] {
            let step = fold.step(&mut total, |slot| batch.values.load(row as usize, slot));
            step.map_err(|error| blame_pair(error, &key(), &total, &value(row)))?;
        }
        Ok(total)
    })?;
    totals.push_checked(total).map_err(|e| e.on_row(format_args!("key {}", Abbreviated(key(), 80))))
}
