//! The hash exchange as three stages: splitting the rows by their key, working on each part, and
//! merging the results.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_exec::operators::exchange::{finish, gather, placed_runs};
use rhaisin_exec::operators::{GroupBy, Grouping, HashAggregate, Part, Repeats, Share};
use rhaisin_exec::{Backend, Pipeline};
use rhaisin_store::{Block, Run};
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::{FEW_ROWS, Shard};
use crate::skew::Spread;
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// A worker splits its part further with the seeds from 0 up.
const SPLIT_SEED: u64 = u64::MAX;

/// Cutting a part that has less than this share of a task's memory takes longer than working on it.
const SKEWED_SHARE: usize = 64;

/// The driver keeps track of a block for each shard and part, and a worker can split a large part itself.
const MAX_PARTS: usize = 1024;

pub(crate) fn aggregate(
    cluster: &Cluster,
    pipeline: &Pipeline,
    by: &GroupBy,
    reducer: Option<&Closure>,
) -> Result<Vec<Block>> {
    if reducer.is_none() && cluster.needs_no_stage(pipeline) {
        return cluster.local().aggregate(pipeline, by, None);
    }
    let (mut pieces, mut count, mut numbers) = (Vec::new(), None, 0..);
    let most = cluster.whole_waves(MAX_PARTS)?;
    let task = |shards| {
        let parts = (*count.get_or_insert(most.min(shards)), SPLIT_SEED);
        Exchange::Partial(by.clone(), Share { number: numbers.next().unwrap_or(0), parts })
    };
    cluster.over_source(pipeline, (reducer.as_slice(), false), task, |done| {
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
    let stage = Stage::calling(reducer);
    let count = cluster.task_count(sides.iter().flat_map(Run::blocks), FEW_ROWS)?;
    let count = count.min(cluster.whole_waves(MAX_PARTS)?);
    // Output should come in the order of the keys.
    if count == 1 || reducer.is_some_and(Closure::prints) {
        let inputs = sides.iter().map(|rows| Shard::whole(rows.blocks())).collect();
        return cluster.blocks(&stage, [(Exchange::Whole(grouping.clone()), inputs)]);
    }
    let shards =
        sides.iter().map(|rows| cluster.shards(rows.blocks(), 1)).collect::<Result<Vec<_>>>()?;
    // Gives for each side the outputs of each of its shards.
    let split = |spread: &Spread| {
        let of_side = |(side, shards): (usize, &Vec<Shard>)| {
            let task = |(number, shard): (usize, &Shard)| {
                let (grouping, start, to) =
                    (grouping.clone(), shard.start, spread.tasks_of(side, number));
                (
                    Exchange::Split { grouping, side, start, to, tasks: spread.tasks() },
                    vec![shard.clone()],
                )
            };
            let done = cluster.run(&stage, shards.iter().enumerate().map(task))?;
            Ok(Vec::from_iter(done.into_iter().map(|done| done.outputs)))
        };
        shards.iter().enumerate().map(of_side).collect::<Result<Vec<_>>>()
    };
    let (mut outputs, mut tasks) = (split(&Spread::even(count))?, count);
    let bytes = |parts: &Vec<Vec<Block>>| {
        parts.iter().map(|blocks| blocks.iter().map(Block::bytes).sum()).collect()
    };
    let sizes = Vec::from_iter(outputs.iter().map(|shards| shards.iter().map(bytes).collect()));
    let least = cluster.task_bytes() / SKEWED_SHARE;
    // One task would have to read all of a part, so the rows are split again and not passed on.
    if let Some(spread) = Spread::skewed(&sizes, least, |side| grouping.is_divisible_by_rows(side))
    {
        (outputs, tasks) = (split(&spread)?, spread.tasks());
    }
    work_on_parts(
        cluster,
        grouping,
        reducer,
        &Vec::from_iter(outputs.into_iter().map(|side| gather(side, tasks))),
    )
}

/// Each side has the blocks of each part.
fn work_on_parts(
    cluster: &Cluster,
    grouping: &Grouping,
    reducer: Option<&Closure>,
    sides: &[Vec<Vec<Block>>],
) -> Result<Vec<Block>> {
    let inputs = |part: usize| sides.iter().map(|side| Shard::whole(&side[part])).collect();
    let tasks = (0..sides[0].len()).map(|part| (Exchange::Part(grouping.clone()), inputs(part)));
    cluster.merge_values(cluster.runs(&Stage::calling(reducer), tasks)?)
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Exchange {
    /// Aggregates the stage's pipeline, and splits the partial aggregates.
    Partial(GroupBy, Share),
    Split {
        grouping: Grouping,
        side: usize,
        start: usize,
        /// For each part, the tasks that get it, of so many.
        to: Vec<Range<usize>>,
        tasks: usize,
    },
    /// Gives a run that is keyed by the places of its rows.
    Part(Grouping),
    Whole(Grouping),
}

impl Task for Exchange {
    type Answer = ();

    fn parts(&self) -> Option<usize> {
        match *self {
            Self::Partial(_, Share { parts: (count, _), .. })
            | Self::Split { tasks: count, .. } => Some(count),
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
            Self::Split { grouping, side, start, to, tasks } => {
                let (shard, mut outputs) =
                    (Part::starting_at(start, context.inputs[0].clone()), vec![Vec::new(); tasks]);
                let parts = shard.split(
                    scratch,
                    &*grouping.operator(reducer)?,
                    side,
                    (to.len(), SPLIT_SEED),
                )?;
                parts.into_iter().zip(to).for_each(|(blocks, tasks)| outputs[tasks].fill(blocks));
                outputs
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
