//! Merging runs, in parallel by ranges of keys and in bounded memory.

use rhaisin_closure::{Closure, Runner, Step};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{
    Abbreviated, Batch, Column, ColumnBuilder, Error, Groups, Result, Value, compare_keys,
};
use serde::{Deserialize, Serialize};

use super::{Caller, blame_values};

/// What becomes of the values that share a key. `F` is a closure.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Repeats<F> {
    KeepFirst,
    KeepLast,
    /// The keys serve only to order the rows, and may also repeat within a run.
    KeepAll,
    Refuse,
    Fold(F),
}

impl<F> Repeats<F> {
    pub fn convert<G>(self, convert: impl FnOnce(F) -> G) -> Repeats<G> {
        match self {
            Self::KeepFirst => Repeats::KeepFirst,
            Self::KeepLast => Repeats::KeepLast,
            Self::KeepAll => Repeats::KeepAll,
            Self::Refuse => Repeats::Refuse,
            Self::Fold(closure) => Repeats::Fold(convert(closure)),
        }
    }

    pub fn closure(self) -> Option<F> {
        if let Self::Fold(closure) = self { Some(closure) } else { None }
    }
}

/// The most runs in one merge. Each range of keys decodes only its own rows of each, so this can be
/// so large that a hundred million rows need only one pass.
pub const FAN_IN: usize = 1024;

/// About how many blocks' worth of rows one thread merges at a time, if there are many runs.
const BLOCKS_PER_RANGE: usize = 64;

/// Values from earlier runs count as earlier.
pub fn merge_runs(
    scratch: &Scratch,
    runs: Vec<Run>,
    repeats: Repeats<&Closure>,
) -> Result<Vec<Block>> {
    let runs = narrow(scratch, runs, repeats)?;
    match &runs[..] {
        [only] => Ok(only.blocks().to_vec()),
        _ => merge_at_once(scratch, runs, repeats, true),
    }
}

/// As [`merge_runs`] with [`Repeats::KeepAll`], and the result has no keys.
pub fn merge_values(scratch: &Scratch, mut runs: Vec<Run>) -> Result<Vec<Block>> {
    runs.retain(|run| !run.is_empty());
    merge_at_once(scratch, narrow(scratch, runs, Repeats::KeepAll)?, Repeats::KeepAll, false)
}

/// Merges neighbouring runs until one more merge is enough.
fn narrow(scratch: &Scratch, mut runs: Vec<Run>, repeats: Repeats<&Closure>) -> Result<Vec<Run>> {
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

/// The keys above one and up to another, with the blocks that may have some.
struct KeyRange {
    above: Option<Value>,
    through: Value,
    blocks: Vec<Block>,
}

/// The ranges alone hold the blocks, so each is freed once it is merged, and the result takes its
/// room in memory or on disk.
fn key_ranges(runs: Vec<Run>, keys_repeat: bool) -> Vec<KeyRange> {
    let mut ends: Vec<&Value> = runs.iter().flat_map(Run::blocks).map(Block::last_key).collect();
    ends.sort_by(|a, b| compare_keys(a, b));
    let ends_per_range = runs.len().clamp(1, BLOCKS_PER_RANGE.max(runs.len() / 8));
    let mut previous = None;
    let range = |ends: &[&Value]| {
        let through = ends[ends.len() - 1].clone();
        let above = previous.replace(through.clone());
        let blocks =
            runs.iter().flat_map(|run| run.blocks_between(above.as_ref(), &through, keys_repeat));
        KeyRange { blocks: blocks.cloned().collect(), above, through }
    };
    ends.chunks(ends_per_range).map(range).collect()
}

fn merge_at_once(
    scratch: &Scratch,
    runs: Vec<Run>,
    repeats: Repeats<&Closure>,
    keeps_keys: bool,
) -> Result<Vec<Block>> {
    let ranges = key_ranges(runs, matches!(repeats, Repeats::KeepAll)).into_iter();
    let new_resolver = || repeats.convert(Caller::new);
    let blocks = scratch.context().outcomes(ranges, new_resolver, |resolver, range| {
        let mut parts = Vec::new();
        for block in range.blocks {
            let part = block.between(range.above.as_ref(), &range.through)?;
            parts.extend(Some(part).filter(|part| !part.is_empty()));
        }
        let (all, mut blocks) = (Batch::concat(&parts), Vec::new());
        drop(parts);
        if matches!(repeats, Repeats::KeepAll) && !keeps_keys {
            // Gathering a block at a time spares a copy of the whole.
            for rows in all.keys.key_order().chunks(rhaisin_value::BLOCK_ROWS) {
                scratch.keep(&Batch::keyless(all.values.take(rows)), &mut blocks)?;
            }
        } else {
            scratch.keep(&resolver.sort(&all)?, &mut blocks)?;
        }
        Ok(blocks)
    });
    Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
}

impl Repeats<Caller<'_>> {
    /// Sorts rows by key, and deals with those that share one.
    pub(super) fn sort(&mut self, batch: &Batch) -> Result<Batch> {
        let groups = match self {
            Self::KeepAll => return Ok(batch.take(&batch.keys.key_order())),
            Self::KeepLast => return Ok(batch.take(&Groups::by_key(&batch.keys).lasts())),
            Self::Fold(_) => Groups::by_common_key(&batch.keys),
            _ => Groups::by_key(&batch.keys),
        };
        let firsts = groups.firsts();
        match (self, (0..groups.len()).find(|&group| groups.members(group).len() > 1)) {
            (Self::Refuse, Some(group)) => {
                let key = Abbreviated(batch.keys.get(firsts[group] as usize), 80);
                Err(Error::new(format!("more than one row has the key {key}")))
            }
            (Self::Fold(Caller { closure, runner }), Some(_)) => Ok(Batch {
                keys: batch.keys.take(&firsts),
                values: closure.arrange(totals(runner, batch, &groups)?),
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
        *total = next.map_err(|error| blame_values(error, &key, total, &value))?;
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
            step.map_err(|error| blame_values(error, &key(), &total, &value(row)))?;
        }
        Ok(total)
    })?;
    totals.push_checked(total).map_err(|e| e.on_row(format_args!("key {}", Abbreviated(key(), 80))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{pairs, run, scratch};

    #[test]
    fn a_merge_is_a_stable_sort_however_its_runs_are_cut_and_kept() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (count, memory) in [(2, 0), (9, 1 << 20), (FAN_IN + 3, 1 << 20)] {
            for repeats in [Repeats::KeepAll, Repeats::KeepFirst] {
                let (scratch, mut all) = (scratch(memory), Vec::<(i64, i64)>::new());
                let keeps_all = matches!(repeats, Repeats::KeepAll);
                let mut one = || {
                    let mut keys = Vec::from_iter((0..2000 / count).map(|_| rng.i64(0..90)));
                    keys.sort_unstable();
                    keys.dedup_by(|a, b| a == b && !keeps_all);
                    let own = Vec::from_iter(keys.into_iter().zip(all.len() as i64..));
                    all.extend(&own);
                    run(&scratch, &mut rng, &own, 9)
                };
                let merged = merge_runs(&scratch, (0..count).map(|_| one()).collect(), repeats);
                all.sort_unstable();
                all.dedup_by(|a, b| a.0 == b.0 && !keeps_all);
                assert_eq!(pairs(&Run::new(merged.unwrap())), all);
            }
        }
    }
}
