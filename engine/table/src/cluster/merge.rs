//! Merging runs: each task takes a range of keys, and gets the blocks that may have them.

use rhaisin_value::{Result, Value, compare_keys};
use serde::{Deserialize, Serialize};

use super::{Cluster, Desk, FEW_ROWS, Shard, Task};
use crate::local::FAN_IN;
use crate::{Block, Repeats, Run, merge_runs, merge_values};

/// A task gets at least a block of each of its runs, and can do several rounds by itself.
const MOST_RUNS: usize = 8 * FAN_IN;

impl Cluster {
    /// As [`merge_runs`], and in the same rounds.
    pub fn merge(&self, mut runs: Vec<Run>, repeats: Repeats) -> Result<Vec<Block>> {
        runs.retain(|run| !run.is_empty());
        while runs.len() > 1 {
            let groups: Vec<_> =
                runs.chunks(if runs.len() > MOST_RUNS { FAN_IN } else { MOST_RUNS }).collect();
            let (mut tasks, mut counts) = (Vec::new(), Vec::new());
            for group in &groups {
                let own = self.merge_tasks(group, Keeping::of(repeats), groups.len())?;
                counts.push(own.len());
                tasks.extend(own);
            }
            let closures =
                if let Repeats::Fold(closure) = repeats { vec![closure] } else { vec![] };
            let mut outputs = self.run(&closures, tasks)?.into_iter().flat_map(|done| done.outputs);
            runs = counts
                .iter()
                .map(|&n| Run::new(outputs.by_ref().take(n).flatten().collect()))
                .collect();
        }
        Ok(runs.first().map_or(Vec::new(), |only| only.blocks().to_vec()))
    }

    /// As [`merge_values`], but the keys of the result mean nothing.
    pub fn merge_values(&self, mut runs: Vec<Run>) -> Result<Vec<Block>> {
        runs.retain(|run| !run.is_empty());
        if (2..=MOST_RUNS).contains(&runs.len()) {
            return self.blocks(&[], self.merge_tasks(&runs, Keeping::Values, 1)?);
        }
        self.merge(runs, Repeats::KeepLast)
    }

    /// For one of so many groups that are merged side by side.
    fn merge_tasks(
        &self,
        runs: &[Run],
        keeping: Keeping,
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
            let shard = |run: &Run| Shard::whole(run.blocks_between(above.as_ref(), through));
            let inputs = runs.iter().map(shard).collect();
            (Merge { above, through: through.clone(), keeping }, inputs)
        };
        Ok(bounds.into_iter().flatten().map(task).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Merge {
    above: Option<Value>,
    through: Value,
    keeping: Keeping,
}

/// [`Repeats`] without its closure.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Keeping {
    First,
    Last,
    Only,
    Total,
    Values,
}

impl Keeping {
    fn of(repeats: Repeats) -> Self {
        match repeats {
            Repeats::KeepFirst => Self::First,
            Repeats::KeepLast => Self::Last,
            Repeats::Refuse => Self::Only,
            Repeats::Fold(_) => Self::Total,
        }
    }
}

impl Task for Merge {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        let mut runs = Vec::new();
        for run in &desk.inputs {
            let mut blocks = Vec::new();
            for (index, block) in run.blocks().iter().enumerate() {
                if index == 0 || index + 1 == run.blocks().len() {
                    let rows = block.between(self.above.as_ref(), &self.through)?;
                    desk.scratch.keep_unmerged(&rows, &mut blocks)?;
                } else {
                    blocks.push(block.clone());
                }
            }
            runs.push(blocks);
        }
        let repeats = match self.keeping {
            Keeping::First => Repeats::KeepFirst,
            Keeping::Last => Repeats::KeepLast,
            Keeping::Only => Repeats::Refuse,
            Keeping::Total => Repeats::Fold(&desk.closures[0]),
            Keeping::Values => return desk.output_settled(merge_values(desk.scratch, runs)?),
        };
        desk.output_settled(merge_runs(
            desk.scratch,
            runs.into_iter().map(Run::new).collect(),
            repeats,
        )?)
    }
}
