//! Each operation as one or more stages.

use std::mem::replace;
use std::ops::RangeInclusive;

use rhaisin_closure::Closure;
use rhaisin_value::{Batch, Result, Value};
use serde::{Deserialize, Serialize};

use super::rekey::rekey;
use super::{Cluster, Desk, Shard, Task, partitions};
use crate::local::{self, Gives};
use crate::{BLOCK_ROWS, Block, Contents, Operation, Repeats, Run};

pub(crate) fn apply(
    cluster: &Cluster,
    source: &Contents,
    operation: &Operation,
) -> Result<Vec<Block>> {
    let rows = &source.rows;
    let each = |task: Transform, closures: &[&Closure]| {
        let shards = cluster.shards(rows.blocks(), 1)?;
        cluster.blocks(closures, shards.into_iter().map(|shard| (task, vec![shard])))
    };
    match operation {
        Operation::MapValues(closure) => each(Transform::MapValues, &[closure]),
        Operation::Filter(closure) => each(Transform::Filter, &[closure]),
        &Operation::Sample { fraction, seed } => each(Transform::Sample { fraction, seed }, &[]),
        Operation::Join(other, closure) => {
            beside(cluster, rows, &other.contents()?.rows, Transform::Join, &[closure])
        }
        Operation::SubtractByKey(other) => {
            beside(cluster, rows, &other.contents()?.rows, Transform::Subtract, &[])
        }
        Operation::Union(other, closure) => {
            let repeats = closure.as_ref().map_or(Repeats::KeepFirst, Repeats::Fold);
            cluster.merge(vec![rows.clone(), other.contents()?.rows], repeats)
        }
        Operation::Repartition(_) => Ok(rows.blocks().to_vec()),
        Operation::Map(closure) => rekey(cluster, rows, Gives::Pair, closure, None),
        Operation::FlatMap(closure) => rekey(cluster, rows, Gives::Pairs, closure, None),
        Operation::MapReduce { map, reduce } => {
            rekey(cluster, rows, Gives::Pairs, map, Some(reduce))
        }
        Operation::MapPartitions(closure) => partitions::map(cluster, source, Some(closure)),
        Operation::Glom => partitions::map(cluster, source, None),
    }
}

/// Each shard of the left gets those blocks of the right that may have its keys.
fn beside(
    cluster: &Cluster,
    left: &Run,
    right: &Run,
    task: Transform,
    closures: &[&Closure],
) -> Result<Vec<Block>> {
    let with_partners = |shard: Shard| {
        let partners = shard.blocks.last().map(|last| {
            let before = left.block_at(shard.start).0.checked_sub(1);
            right.blocks_between(
                before.map(|block| left.blocks()[block].last_key()),
                last.last_key(),
            )
        });
        let partners = Shard::whole(partners.unwrap_or_default());
        (task, vec![shard, partners])
    };
    cluster.blocks(closures, cluster.shards(left.blocks(), 1)?.into_iter().map(with_partners))
}

impl Cluster {
    /// The integers of a range, keyed by position. Each task makes those that it needs.
    pub fn range(&self, range: RangeInclusive<i64>) -> Run {
        let rows = range.size_hint().0;
        let block = |start| {
            Block::counting(range.start() + start as i64, start..rows.min(start + BLOCK_ROWS))
        };
        Run::new((0..rows).step_by(BLOCK_ROWS).map(block).collect())
    }

    /// The same rows, in blocks whose bytes have their true keys.
    pub(super) fn copy(&self, blocks: &[Block]) -> Result<Vec<Block>> {
        let shards = self.shards(blocks, 1)?.into_iter();
        self.blocks(&[], shards.map(|shard| (Transform::Copy, vec![shard])))
    }

    /// The values of some blocks, or else their rows as pairs, keyed by position.
    pub fn number(&self, blocks: &[Block], as_pairs: bool) -> Result<Run> {
        if !as_pairs && blocks.iter().all(Block::is_remote) {
            let number =
                |end: &mut usize, b: &Block| Some(b.numbered(replace(end, *end + b.rows())));
            return Ok(Run::new(blocks.iter().scan(0, number).collect()));
        }
        let task = |shard: Shard| (Transform::Number { start: shard.start, as_pairs }, vec![shard]);
        self.blocks(&[], self.shards(blocks, 1)?.into_iter().map(task)).map(Run::new)
    }
}

/// Makes rows that are in order among those of the other tasks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Transform {
    MapValues,
    Filter,
    Sample { fraction: f64, seed: u64 },
    Join,
    Subtract,
    Number { start: usize, as_pairs: bool },
    Copy,
}

/// How many blocks a task makes before it encodes them.
const BLOCKS_AT_A_TIME: usize = 64;

impl Task for Transform {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        let Desk { scratch, closures, inputs, .. } = desk;
        let each = |work: &dyn Fn(&Run) -> Result<Vec<Block>>| {
            let mut parts = inputs[0].blocks().chunks(BLOCKS_AT_A_TIME);
            parts.try_for_each(|part| desk.append(work(&Run::new(part.to_vec()))?))
        };
        match self {
            Self::MapValues => each(&|rows| local::map_values(scratch, rows, &closures[0])),
            Self::Filter => each(&|rows| local::filter(scratch, rows, &closures[0])),
            Self::Sample { fraction, seed } => {
                each(&|rows| local::sample(scratch, rows, fraction, seed))
            }
            Self::Join => each(&|rows| local::join(scratch, rows, &inputs[1], &closures[0])),
            Self::Subtract => each(&|rows| local::subtract(scratch, rows, &inputs[1])),
            Self::Copy => each(&|rows| Ok(rows.blocks().to_vec())),
            Self::Number { mut start, as_pairs } => inputs[0].batches().try_for_each(|batch| {
                let Batch { keys, values } = batch?;
                let pairs = keys.iter().zip(values.iter()).map(|(k, v)| Value::pair(k, v));
                let (values, mut blocks) =
                    (if as_pairs { pairs.collect() } else { values.clone() }, Vec::new());
                scratch.keep(&Batch::numbered(start, values), &mut blocks)?;
                start += keys.len();
                desk.append(blocks)
            }),
        }
    }
}
