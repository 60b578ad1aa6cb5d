//! The hash exchange as three stages: splitting the rows by their key, working on each part, and
//! merging the results.

use rhaisin_closure::Closure;
use rhaisin_exec::operators::exchange::{finish, gather, placed_runs};
use rhaisin_exec::operators::{GroupBy, Grouping, HashAggregate, Part, Repeats, Share};
use rhaisin_exec::{Backend, Pipeline};
use rhaisin_store::{Block, Run};
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::{FEW_ROWS, Shard};
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// A worker splits its part further with the seeds from 0 up.
const SPLIT_SEED: u64 = u64::MAX;

/// Cutting a part that has less than this share of a task's memory takes longer than working on it.
const SKEWED_SHARE: usize = 64;

pub(crate) fn aggregate(
    cluster: &Cluster,
    pipeline: &Pipeline,
    by: &GroupBy,
    reducer: Option<&Closure>,
) -> Result<Vec<Block>> {
    let (mut pieces, mut count, mut numbers) = (Vec::new(), None, 0..);
    let task = |shards| {
        let parts = (*count.get_or_insert(shards), SPLIT_SEED);
        Exchange::Partial(by.clone(), Share { number: numbers.next().unwrap_or(0), parts })
    };
    cluster.over_source(pipeline, (reducer, false), task, |done| {
        pieces.extend(done.into_iter().map(|done| done.outputs));
        Ok(())
    })?;
    let parts = gather(pieces, count.unwrap_or(1));
    if cluster.are_at_hand(parts.iter().flatten()) {
        let all = vec![vec![Part::placed(parts.concat())]];
        return finish(&cluster.scratch, &HashAggregate::new(by, reducer)?, all);
    }
    work_on_parts(cluster, &Grouping::Aggregate(by.clone()), reducer, &[parts])
}

pub(crate) fn group(
    cluster: &Cluster,
    grouping: &Grouping,
    reducer: Option<&Closure>,
    sides: &[Run],
) -> Result<Vec<Block>> {
    let (stage, count) = (
        Stage::calling(reducer),
        cluster.task_count(sides.iter().flat_map(Run::blocks), FEW_ROWS)?,
    );
    // Output should come in the order of the keys.
    if count == 1 || reducer.is_some_and(Closure::prints) {
        let inputs = sides.iter().map(|rows| Shard::whole(rows.blocks())).collect();
        return cluster.blocks(&stage, [(Exchange::Whole(grouping.clone()), inputs)]);
    }
    let split = |(side, rows): (usize, &Run)| {
        let task = |shard: &Shard| Exchange::Split {
            grouping: grouping.clone(),
            side,
            start: shard.start,
            count,
        };
        let done = cluster.run(&stage, cluster.each_shard(rows.blocks(), task)?)?;
        Ok(gather(done.into_iter().map(|done| done.outputs), count))
    };
    work_on_parts(
        cluster,
        grouping,
        reducer,
        &sides.iter().enumerate().map(split).collect::<Result<Vec<_>>>()?,
    )
}

/// Each side has the blocks of each part.
fn work_on_parts(
    cluster: &Cluster,
    grouping: &Grouping,
    reducer: Option<&Closure>,
    sides: &[Vec<Vec<Block>>],
) -> Result<Vec<Block>> {
    let bytes = |blocks: &[Block]| blocks.iter().map(Block::bytes).sum::<usize>();
    let count = sides[0].len();
    let even = (sides.iter().flatten().map(|part| bytes(part)).sum::<usize>() / count)
        .max(cluster.task_bytes() / SKEWED_SHARE).max(1);
    let mut later = Vec::new();
    let mut tasks = Vec::from_iter(
        (0..count).map(|part| Vec::from_iter(sides.iter().map(|side| &side[part][..]))),
    );
    // A part that one key has made large is cut by its rows, and each piece gets all of the other side.
    for inputs in &mut tasks {
        let side = (0..inputs.len()).max_by_key(|&side| bytes(inputs[side])).unwrap_or(0);
        let (blocks, pieces) = (inputs[side], 2 * bytes(inputs[side]) / even);
        if pieces > 2 && grouping.is_divisible_by_rows(side) {
            let mut pieces = blocks.chunks(blocks.len().div_ceil(pieces));
            inputs[side] = pieces.next().unwrap_or_default();
            later.extend(pieces.map(|piece| {
                let mut inputs = inputs.clone();
                inputs[side] = piece;
                inputs
            }));
        }
    }
    let task = |inputs: Vec<&[Block]>| {
        (Exchange::Part(grouping.clone()), inputs.into_iter().map(Shard::whole).collect())
    };
    // Only in a stage of as many tasks as there are parts do the blocks stay where they are.
    let mut runs = cluster.runs(&Stage::calling(reducer), tasks.into_iter().map(task))?;
    runs.extend(cluster.runs(&Stage::calling(reducer), later.into_iter().map(task))?);
    cluster.merge_values(runs)
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Exchange {
    /// Aggregates the stage's pipeline, and splits the partial aggregates.
    Partial(GroupBy, Share),
    Split {
        grouping: Grouping,
        side: usize,
        start: usize,
        count: usize,
    },
    /// Gives a run that is keyed by the places of its rows.
    Part(Grouping),
    Whole(Grouping),
}

impl Task for Exchange {
    type Answer = ();

    fn parts(&self) -> Option<usize> {
        match *self {
            Self::Partial(_, Share { parts: (count, _), .. }) | Self::Split { count, .. } => {
                Some(count)
            }
            Self::Part(_) | Self::Whole(_) => None,
        }
    }

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        let (scratch, reducer) = (context.scratch(), context.closures.first());
        let sides = |is_placed: bool| {
            let part = |rows: &Run| match is_placed {
                true => Part::placed(rows.blocks().to_vec()),
                false => Part::starting_at(0, rows.clone()),
            };
            vec![context.inputs.iter().map(part).collect()]
        };
        let outputs = match self {
            Self::Partial(by, share) => HashAggregate::new(&by, reducer)?.partial(
                scratch,
                &context.pipeline(0)?,
                Some(share),
            )?,
            Self::Split { grouping, side, start, count } => {
                let shard = Part::starting_at(start, context.inputs[0].clone());
                shard.split(scratch, &*grouping.operator(reducer)?, side, (count, SPLIT_SEED))?
            }
            Self::Part(grouping) => {
                let runs = placed_runs(scratch, &*grouping.operator(reducer)?, sides(true), 0)?;
                vec![context.local.merge(runs, Repeats::KeepAll)?]
            }
            Self::Whole(grouping) => {
                vec![finish(scratch, &*grouping.operator(reducer)?, sides(false))?]
            }
        };
        outputs.into_iter().try_for_each(|blocks| context.output_coalesced(blocks))
    }
}
