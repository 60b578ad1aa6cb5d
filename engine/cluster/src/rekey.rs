//! Rows under new keys: each task sorts what it makes, and a second stage merges that.

use rhaisin_closure::Closure;
use rhaisin_exec::operators::{ExactFold, ExactRekeying, Rekeyed, Rekeying, Repeats, merge_runs};
use rhaisin_exec::{Backend, Pipeline, Source};
use rhaisin_store::{Block, Run};
use rhaisin_summary::Summary;
use rhaisin_value::{Error, Result, Value};
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::morsels::LARGE_BYTES;
use crate::stage::{Stage, Task};
use crate::tasks::Collect;
use crate::worker::TaskContext;

pub(crate) fn rekey(
    cluster: &Cluster,
    pipeline: &Pipeline,
    rekeying: &Rekeying<&Closure>,
) -> Result<Vec<Block>> {
    let Source::Rows(rows) = &pipeline.source else { return Err(Error::bailout()) };
    let Rekeying { ref keys, repeats, morsel_rows } = *rekeying;
    let (stage, keys) = (Stage::of(pipeline, rekeying.closures()), keys.convert(|_, _| Ok(()))?);
    let task = |merges| Rekey {
        rekeying: Rekeying { keys: keys.clone(), repeats: repeats.convert(drop), morsel_rows },
        merges,
    };
    let done = if repeats.closure().is_some() {
        let run = |merges| cluster.by_morsels(&stage, &task(merges), rows, morsel_rows);
        let done = run(match rows.len() > morsel_rows {
            false => Merges::Always,
            true if rows.bytes() > LARGE_BYTES => Merges::WithoutFloats,
            true => Merges::Never,
        })?;
        let mut merged = done.iter().filter_map(|done| done.answer);
        let is_mixed = merged.next().is_some_and(|first| merged.any(|other| other != first));
        if is_mixed { run(Merges::Never)? } else { done }
    } else {
        cluster.run(&stage, cluster.each_shard(rows.blocks(), |_| task(Merges::Always))?)?
    };
    let runs = done.into_iter().flat_map(|done| done.outputs).map(Run::new);
    cluster.merge_runs(runs.collect(), repeats)
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Rekey {
    rekeying: Rekeying<()>,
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

    fn perform(self, context: &TaskContext, has_merged: &mut Option<bool>) -> Result<()> {
        let Rekeying { keys, repeats, morsel_rows } = self.rekeying;
        let keys = keys.convert(|(), _| Ok(&context.closures[0]))?;
        let repeats = repeats.convert(|()| &context.closures[1]);
        let rekeying = Rekeying { keys, repeats, morsel_rows };
        let runs_of = |input| rekeying.runs(context.scratch(), &context.pipeline(input)?);
        let mut runs = runs_of(0)?;
        let mut merges = match self.merges {
            Merges::Always => true,
            Merges::WithoutFloats => !have_floats(&runs)?,
            Merges::Never => false,
        };
        // Then it does not matter where morsels end either, which spares a stage.
        if context.inputs.len() == 3 && merges && !runs.is_empty() {
            let (before, after) = (runs_of(1)?, runs_of(2)?);
            merges = !have_floats(&before)? && !have_floats(&after)?;
            if merges {
                runs = [before, runs, after].concat();
            }
        }
        *has_merged = (!runs.is_empty()).then_some(merges);
        if merges {
            return context.output_coalesced(merge_runs(context.scratch(), runs, repeats)?);
        }
        runs.iter().for_each(|run| context.output(run.blocks().to_vec()));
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

pub(crate) fn rekey_exactly(
    cluster: &Cluster,
    pipeline: &Pipeline,
    ExactRekeying { map, reduce, summary }: ExactRekeying,
) -> Result<Rekeyed> {
    let (mut all, task) = (Vec::new(), |_| RekeyExactly(summary));
    cluster.over_source(pipeline, (&[map, reduce], false), task, |done| {
        all.extend(done);
        Ok(())
    })?;
    let total = all.iter().try_fold(ExactFold::Nothing, |sum, done| sum.and(done.answer, summary));
    let are_gathered = all.iter().all(|done| done.answer.is_none());
    let outputs = all.into_iter().flat_map(|done| done.outputs);
    if total.is_ok() {
        cluster
            .merge_runs(outputs.map(Run::new).collect(), Repeats::Fold(reduce))
            .map(Rekeyed::Done)
    } else if are_gathered {
        Ok(Rekeyed::Gathered(outputs.flatten().collect()))
    } else {
        cluster.collect(pipeline).map(Rekeyed::Gathered)
    }
}

/// Where the cuts could show it gives the pipeline's rows, so that its stage is not wasted.
#[derive(Serialize, Deserialize)]
pub(crate) struct RekeyExactly(Summary);

impl Task for RekeyExactly {
    type Answer = Option<ExactFold>;

    fn perform(self, context: &TaskContext, answer: &mut Self::Answer) -> Result<()> {
        let (map, reduce) = (&context.closures[0], &context.closures[1]);
        let rekeying = ExactRekeying { map, reduce, summary: self.0 };
        let Some((blocks, total)) = rekeying.run(context.scratch(), &context.pipeline(0)?)? else {
            return Collect(None).perform(context, &mut ());
        };
        *answer = Some(total);
        context.output_coalesced(blocks)
    }
}
