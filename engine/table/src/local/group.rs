//! `map_reduce`: each task folds the values of each key that it meets, and the merge folds the
//! tasks' totals.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rhaisin_closure::{Closure, Runner};
use rhaisin_value::{Batch, ColumnBuilder, Key, Result, Value, check_key, check_value};

use super::join::blame_pair;
use super::merge::{Repeats, fold_values, keep_last, merge};
use super::morsels::{by_count, for_closure};
use super::shuffle::{Gives, Mapper, SORTED_BYTES, unmerged_run};
use crate::rows::Block;
use crate::{Run, Scratch};

const LEAST_TASK_ROWS: usize = 64;

pub(super) fn map_reduce(
    scratch: &Scratch,
    run: &Run,
    map: &Closure,
    reduce: &Closure,
) -> Result<Vec<Block>> {
    let morsels = for_closure(for_closure(by_count(run, LEAST_TASK_ROWS), map), reduce);
    let new_state = || (Mapper::new(scratch, run, map, Gives::Pairs), reduce.runner());
    let runs = scratch.context.run_with(&morsels, new_state, |(mapper, reducer), morsel| {
        let (mut groups, mut runs) = (Groups::default(), Vec::new());
        mapper.each_pair(morsel, |key, value| {
            groups.add(reducer, key, value)?;
            if groups.bytes > SORTED_BYTES {
                runs.extend(unmerged_run(scratch, &groups.finish(reducer)?)?);
            }
            Ok(())
        })?;
        runs.extend(unmerged_run(scratch, &groups.finish(reducer)?)?);
        Ok(runs)
    })?;
    merge(scratch, runs.concat(), Repeats::Fold(reduce))
}

#[derive(Default)]
struct Groups {
    groups: IndexMap<Key, Group, foldhash::fast::RandomState>,
    bytes: usize,
}

/// A number is folded as its values come. Any other total waits for them all, so that it can be
/// moved through the closure and is not copied for each.
struct Group {
    total: Value,
    waiting: Vec<Value>,
}

impl Groups {
    #[inline]
    fn add(&mut self, reducer: &mut Runner, key: &Value, value: &Value) -> Result<()> {
        let group = match self.groups.entry(Key(key.clone())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                check_key(key)?;
                self.bytes += size_of::<(Key, Group)>() + check_value(key)? + check_value(value)?;
                entry.insert(Group { total: value.clone(), waiting: Vec::new() });
                return Ok(());
            }
        };
        if matches!(group.total, Value::Int(_) | Value::Float(_)) {
            let total = reducer.call(|[total, item]| {
                *total = group.total.clone();
                *item = value.clone();
            });
            group.total = total.map_err(|error| blame_pair(error, key, &group.total, value))?;
        } else {
            self.bytes += size_of::<Value>() + check_value(value)?;
            group.waiting.push(value.clone());
        }
        Ok(())
    }

    /// The totals in key order, leaving no group behind.
    fn finish(&mut self, reducer: &mut Runner) -> Result<Batch> {
        let mut totals = ColumnBuilder::with_capacity(self.groups.len());
        for (Key(key), Group { total, waiting }) in &self.groups {
            fold_values(reducer, key, total, waiting.iter().cloned(), &mut totals)?;
        }
        let keys = std::mem::take(self).groups.into_keys().map(|Key(key)| key).collect();
        Ok(keep_last(&Batch { keys, values: totals.finish() }))
    }
}
