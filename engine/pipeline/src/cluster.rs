//! The steps that need more than one row at a time, as stages on a cluster.

use rhaisin_closure::Closure;
use rhaisin_table::cluster::{Cluster, Desk, FEW_ROWS, Inner, Performer, Shard, Task};
use rhaisin_table::{Block, Repeats, Run, merge_runs};
use rhaisin_value::{Result, Shape, Value};
use serde::{Deserialize, Serialize};

use crate::flow::{Flow, Pass};
use crate::groups::{Grouping, Part, by_parts};
use crate::steps::{self, STRETCH_ROWS};
use crate::{Input, Order, Series};

/// The tasks of this crate.
pub const PERFORMERS: [Performer; 5] = [
    Performer::of::<Pass>(),
    Performer::of::<Work>(),
    Performer::of::<Names>(),
    Performer::of::<Totals>(),
    Performer::of::<Inner<Totals>>(),
];

/// A worker splits its part further with the seeds from 0 up.
const SPLIT_SEED: u64 = u64::MAX;

/// Whether looking at the rows where they lie is quicker than fetching them.
pub(crate) fn is_worth_a_job(rows: &Series) -> bool {
    rows.bytes() > 256 << 10 && rows.blocks().iter().any(Block::is_remote)
}

/// Splits the rows by the hash of their key, works on each part, and merges the results.
pub(crate) fn group(
    cluster: &Cluster,
    grouping: &Grouping,
    reducer: Option<&Closure>,
    sides: &[Series],
) -> Result<Series> {
    let parts = cluster.task_count(sides.iter().flat_map(Series::blocks), FEW_ROWS)?;
    // Output should come in the order of the keys.
    if parts == 1 || reducer.is_some_and(Closure::prints) {
        return in_one_task(cluster, reducer.as_slice(), Work::Group(grouping.clone()), sides);
    }
    let mut split = Vec::new();
    for (side, rows) in sides.iter().enumerate() {
        let task = |shard: Shard| {
            (
                Work::Split { grouping: grouping.clone(), side, start: shard.start, parts },
                vec![shard],
            )
        };
        split.push(cluster.run(&[], cluster.shards(rows.blocks(), 1)?.into_iter().map(task))?);
    }
    let tasks = (0..parts).map(|part| {
        let blocks =
            split.iter().map(|side| side.iter().flat_map(|done| done.outputs[part].clone()));
        (
            Work::GroupPart(grouping.clone()),
            blocks.map(|side| Shard::whole(&Vec::from_iter(side))).collect(),
        )
    });
    let tasks: Vec<_> = tasks.collect();
    drop(split);
    merged(cluster, reducer.as_slice(), tasks)
}

pub(crate) fn sort(cluster: &Cluster, rows: &Series, order: &Order) -> Result<Series> {
    if cluster.task_count(rows.blocks(), FEW_ROWS)? == 1 {
        return in_one_task(cluster, &[], Work::Sort(order.clone()), std::slice::from_ref(rows));
    }
    let task =
        |shard: Shard| (Work::SortShard { order: order.clone(), start: shard.start }, vec![shard]);
    merged(cluster, &[], cluster.shards(rows.blocks(), 1)?.into_iter().map(task).collect())
}

pub(crate) fn fold(
    cluster: &Cluster,
    rows: &Series,
    add: &Closure,
    initial: &Value,
) -> Result<Series> {
    in_one_task(cluster, &[add], Work::Fold(initial.clone()), std::slice::from_ref(rows))
}

/// What each stretch of a parallel fold comes to.
pub(crate) fn totals(
    cluster: &Cluster,
    rows: &Series,
    add: &Closure,
    initial: &Value,
) -> Result<Vec<Value>> {
    let done = cluster.by_morsels(&[add], &Totals(initial.clone()), rows.blocks(), STRETCH_ROWS)?;
    Ok(done.into_iter().flat_map(|done| done.answer).collect())
}

pub(crate) fn names(cluster: &Cluster, rows: &Series) -> Result<Shape> {
    let tasks = cluster.shards(rows.blocks(), 1)?.into_iter().map(|shard| (Names, vec![shard]));
    Ok(cluster.run(&[], tasks)?.iter().flat_map(|done| done.answer.names()).cloned().collect())
}

fn in_one_task(
    cluster: &Cluster,
    closures: &[&Closure],
    work: Work,
    sides: &[Series],
) -> Result<Series> {
    let inputs = sides.iter().map(|rows| Shard::whole(rows.blocks())).collect();
    cluster.blocks(closures, [(work, inputs)]).map(Series::new)
}

/// For tasks that each give one run, whose keys are the places of its rows.
fn merged(
    cluster: &Cluster,
    closures: &[&Closure],
    tasks: Vec<(Work, Vec<Shard>)>,
) -> Result<Series> {
    let runs = cluster.run(closures, tasks)?.into_iter().flat_map(|done| done.outputs);
    cluster.merge_values(runs.map(Run::new).collect()).map(Series::new)
}

#[derive(Serialize, Deserialize)]
enum Work {
    Sort(Order),
    SortShard { order: Order, start: usize },
    Group(Grouping),
    Split { grouping: Grouping, side: usize, start: usize, parts: usize },
    GroupPart(Grouping),
    Fold(Value),
}

impl Task for Work {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        let (scratch, closure) = (desk.scratch, desk.closures.first());
        let sides = || desk.inputs.iter().map(Series::of_values);
        let output = |rows: Series| desk.output_settled(rows.blocks().to_vec());
        let output_merged = |runs: Vec<Vec<Block>>| {
            let runs = runs.into_iter().map(Run::new).collect();
            merge_runs(scratch, runs, Repeats::KeepLast).map(|blocks| desk.output(blocks))
        };
        match self {
            Self::Sort(order) => output(steps::sort(flow(desk), &order)?),
            Self::SortShard { order, start } => {
                output_merged(steps::sorted_runs(scratch, rows(desk), start, &order)?)
            }
            Self::Group(grouping) => output(grouping.run(scratch, closure, sides().collect())?),
            Self::Split { grouping, side, start, parts } => {
                let shard = Part { rows: rows(desk), start: Some(start) };
                let parts =
                    shard.split(scratch, &|rows| grouping.keys(side, rows), parts, SPLIT_SEED)?;
                parts.into_iter().try_for_each(|part| desk.output_settled(part))
            }
            Self::GroupPart(grouping) => {
                let sides = sides().map(|rows| Part { rows, start: None }).collect();
                output_merged(by_parts(scratch, &grouping, closure, sides)?)
            }
            Self::Fold(initial) => {
                output(steps::fold(flow(desk), &desk.closures[0], &initial, None)?)
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Totals(Value);

impl Task for Totals {
    type Answer = Vec<Value>;

    fn perform(self, desk: &Desk, answer: &mut Vec<Value>) -> Result<()> {
        steps::stretch_totals(flow(desk), &desk.closures[0], &self.0, |totals| {
            answer.extend(totals);
            Ok(())
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Names;

impl Task for Names {
    type Answer = Shape;

    fn perform(self, desk: &Desk, answer: &mut Shape) -> Result<()> {
        steps::names_in(desk.scratch, &rows(desk)).map(|names| *answer = names)
    }
}

fn rows(desk: &Desk) -> Series {
    Series::of_values(&desk.inputs[0])
}

fn flow<'a>(desk: &Desk<'a>) -> Flow<'a> {
    Flow::new(desk.scratch, Input::Series(rows(desk)))
}
