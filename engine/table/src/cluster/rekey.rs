//! Rows under new keys: each task sorts what it makes, and a second stage merges that.

use rhaisin_closure::Closure;
use rhaisin_value::{Result, Value};
use serde::{Deserialize, Serialize};

use super::morsels::LARGE_BYTES;
use super::{Cluster, Desk, Task};
use crate::local::{Gives, Rekeying};
use crate::{Block, Repeats, Run, merge_runs};

pub(super) fn rekey(
    cluster: &Cluster,
    rows: &Run,
    gives: Gives,
    closure: &Closure,
    reduce: Option<&Closure>,
) -> Result<Vec<Block>> {
    let rekeying = Rekeying::new(rows, gives, closure, reduce);
    let task = |merges| Rekey { rekeying, merges };
    let done = if let Some(reduce) = reduce {
        let run = |merges| {
            cluster.by_morsels(
                &[closure, reduce],
                &task(merges),
                rows.blocks(),
                rekeying.morsel_rows,
            )
        };
        let done = run(match rows.len() > rekeying.morsel_rows {
            false => Merges::Always,
            true if rows.bytes() > LARGE_BYTES => Merges::WithoutFloats,
            true => Merges::Never,
        })?;
        let mut merged = done.iter().filter_map(|done| done.answer);
        let is_mixed = merged.next().is_some_and(|first| merged.any(|other| other != first));
        if is_mixed { run(Merges::Never)? } else { done }
    } else {
        let shards = cluster.shards(rows.blocks(), 1)?.into_iter();
        cluster.run(&[closure], shards.map(|shard| (task(Merges::Always), vec![shard])))?
    };
    let runs = done.into_iter().flat_map(|done| done.outputs).map(Run::new);
    cluster.merge(runs.collect(), reduce.map_or(Repeats::KeepLast, Repeats::Fold))
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rekey {
    rekeying: Rekeying,
    merges: Merges,
}

/// Whether a task merges its own runs, which leaves less to shuffle. An associative closure allows
/// that. One on floats is not quite associative, so its runs are merged as one machine would.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Merges {
    Always,
    WithoutFloats,
    Never,
}

impl Task for Rekey {
    /// Whether it merged its runs, if it made any.
    type Answer = Option<bool>;

    fn perform(self, desk: &Desk, has_merged: &mut Option<bool>) -> Result<()> {
        let (closure, reduce) = (&desk.closures[0], desk.closures.get(1));
        let runs_of = |rows| self.rekeying.runs(desk.scratch, rows, closure, reduce);
        let mut runs = runs_of(&desk.inputs[0])?;
        let mut merges = match self.merges {
            Merges::Always => true,
            Merges::WithoutFloats => !have_floats(&runs)?,
            Merges::Never => false,
        };
        // Then it does not matter where morsels end either, which spares a stage.
        if let [_, head, tail] = &desk.inputs[..]
            && merges
            && !runs.is_empty()
        {
            let (before, after) = (runs_of(head)?, runs_of(tail)?);
            merges = !have_floats(&before)? && !have_floats(&after)?;
            if merges {
                runs = [before, runs, after].concat();
            }
        }
        *has_merged = (!runs.is_empty()).then_some(merges);
        if merges {
            let repeats = reduce.map_or(Repeats::KeepLast, Repeats::Fold);
            return desk.output_settled(merge_runs(desk.scratch, runs, repeats)?);
        }
        runs.iter().for_each(|run| desk.output(run.blocks().to_vec()));
        Ok(())
    }

    fn has_done_edges(has_merged: &Option<bool>) -> bool {
        *has_merged == Some(true)
    }
}

fn have_floats(runs: &[Run]) -> Result<bool> {
    for batch in runs.iter().flat_map(Run::batches) {
        let values = batch?.values;
        if values.as_ints().is_none() && values.iter().any(|value| has_float(&value)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Record(record) => record.values().iter().any(has_float),
        other => matches!(other, Value::Float(_)),
    }
}
