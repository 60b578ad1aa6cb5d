//! Merging runs: each task takes a range of keys, and gets the blocks that may have them.

use rhaisin_closure::Closure;
use rhaisin_exec::operators::{FAN_IN, Repeats, merge_runs, merge_values};
use rhaisin_store::{Block, Run};
use rhaisin_value::{Result, Value, compare_keys};
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::{FEW_ROWS, Shard};
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

impl Cluster {
    /// As [`merge_runs`], and in the same rounds.
    pub(crate) fn merge_runs(
        &self,
        mut runs: Vec<Run>,
        repeats: Repeats<&Closure>,
    ) -> Result<Vec<Block>> {
        runs.retain(|run| !run.is_empty());
        if repeats.closure().is_none_or(|closure| closure.is_pure())
            && self.are_at_hand(runs.iter().flat_map(Run::blocks))
        {
            return merge_runs(&self.scratch, runs, repeats);
        }
        while runs.len() > 1 {
            let groups: Vec<_> = runs.chunks(FAN_IN).collect();
            let (mut tasks, mut counts) = (Vec::new(), Vec::new());
            for group in &groups {
                let own = self.merge_tasks(group, Some(repeats.convert(drop)), groups.len())?;
                counts.push(own.len());
                tasks.extend(own);
            }
            let stage = Stage::calling(repeats.closure());
            let mut outputs = self.run(&stage, tasks)?.into_iter().flat_map(|done| done.outputs);
            runs = counts
                .iter()
                .map(|&n| Run::new(outputs.by_ref().take(n).flatten().collect()))
                .collect();
        }
        Ok(runs.first().map_or(Vec::new(), |only| only.blocks().to_vec()))
    }

    /// As [`merge_values`], but the keys of the result mean nothing.
    pub(crate) fn merge_values(&self, mut runs: Vec<Run>) -> Result<Vec<Block>> {
        runs.retain(|run| !run.is_empty());
        if self.are_at_hand(runs.iter().flat_map(Run::blocks)) {
            return merge_values(&self.scratch, runs);
        } else if (2..=FAN_IN).contains(&runs.len()) {
            return self.blocks(&Stage::default(), self.merge_tasks(&runs, None, 1)?);
        }
        self.merge_runs(runs, Repeats::KeepAll)
    }

    /// For one of so many groups that are merged side by side.
    fn merge_tasks(
        &self,
        runs: &[Run],
        repeats: Option<Repeats<()>>,
        groups: usize,
    ) -> Result<Vec<(Merge, Vec<Shard>)>> {
        let mut blocks: Vec<&Block> = runs.iter().flat_map(Run::blocks).collect();
        blocks.sort_by(|a, b| compare_keys(a.last_key(), b.last_key()));
        let count = self.task_count(blocks.iter().copied(), FEW_ROWS * groups)?;
        let share = blocks.iter().map(|block| block.bytes()).sum::<usize>() / count + 1;
        let (mut bounds, mut bytes) = (vec![None; count], 0);
        for block in blocks {
            bounds[(bytes / share).min(count - 1)] = Some(block.last_key());
            bytes += block.bytes();
        }
        let mut above = None;
        let task = |through: &Value| {
            let above = above.replace(through.clone());
            let shard = |run: &Run| {
                Shard::whole(run.blocks_between(
                    above.as_ref(),
                    through,
                    matches!(repeats, None | Some(Repeats::KeepAll)),
                ))
            };
            let inputs = runs.iter().map(shard).collect();
            (Merge { above, through: through.clone(), repeats }, inputs)
        };
        Ok(bounds.into_iter().flatten().map(task).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Merge {
    above: Option<Value>,
    through: Value,
    /// Without this, all rows are kept and lose their keys.
    repeats: Option<Repeats<()>>,
}

impl Task for Merge {
    type Answer = ();

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        let mut runs = Vec::new();
        for run in &context.inputs {
            let mut blocks = Vec::new();
            for (index, block) in run.blocks().iter().enumerate() {
                if index == 0 || index + 1 == run.blocks().len() {
                    let rows = block.between(self.above.as_ref(), &self.through)?;
                    context.scratch().keep_unmerged(&rows, &mut blocks)?;
                } else {
                    blocks.push(block.clone());
                }
            }
            runs.push(Run::new(blocks));
        }
        context.output_coalesced(match self.repeats {
            Some(repeats) => {
                merge_runs(context.scratch(), runs, repeats.convert(|()| &context.closures[0]))?
            }
            None => merge_values(context.scratch(), runs)?,
        })
    }
}
