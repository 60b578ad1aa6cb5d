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

pub(crate) fn aggregate(
    cluster: &Cluster,
    pipeline: &Pipeline,
    by: &GroupBy,
    reducer: Option<&Closure>,
) -> Result<Vec<Block>> {
    let (mut pieces, mut count) = (Vec::new(), None);
    cluster.each_part(pipeline, false, |rows| {
        let parts =
            (*count.get_or_insert(cluster.task_count(rows.blocks(), FEW_ROWS)?), SPLIT_SEED);
        let mut numbers = pieces.len()..;
        let tasks = cluster.each_shard(rows.blocks(), |_| {
            Exchange::Partial(by.clone(), Share { number: numbers.next().unwrap_or(0), parts })
        })?;
        pieces.extend(
            cluster.run(&Stage::of(pipeline, reducer), tasks)?.into_iter().map(|done| done.outputs),
        );
        Ok(())
    })?;
    let (parts, grouping) = (gather(pieces, count.unwrap_or(1)), Grouping::Aggregate(by.clone()));
    if cluster.task_count(parts.iter().flatten(), FEW_ROWS)? == 1 {
        let task = Exchange::Whole { grouping, is_placed: true };
        return cluster
            .blocks(&Stage::calling(reducer), [(task, vec![Shard::whole(&parts.concat())])]);
    }
    work_on_parts(cluster, &grouping, reducer, &[parts])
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
        return cluster.blocks(
            &stage,
            [(Exchange::Whole { grouping: grouping.clone(), is_placed: false }, inputs)],
        );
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
        count: usize,
    },
    /// Gives a run that is keyed by the places of its rows.
    Part(Grouping),
    /// With `is_placed`, its rows are keyed by their positions.
    Whole {
        grouping: Grouping,
        is_placed: bool,
    },
}

impl Task for Exchange {
    type Answer = ();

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
            Self::Whole { grouping, is_placed } => {
                vec![finish(scratch, &*grouping.operator(reducer)?, sides(is_placed))?]
            }
        };
        outputs.into_iter().try_for_each(|blocks| context.output_coalesced(blocks))
    }
}
