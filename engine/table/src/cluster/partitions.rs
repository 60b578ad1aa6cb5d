//! The operations that see a whole partition at once. Each task gets some neighbouring partitions.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use super::{Cluster, Desk, Shard, Task};
use crate::local::{Partitioned, in_key_order};
use crate::{Block, Contents, Partitions};

pub(super) fn map(
    cluster: &Cluster,
    source: &Contents,
    closure: Option<&Closure>,
) -> Result<Vec<Block>> {
    let (blocks, partitions) = (source.rows.blocks(), source.partitions);
    let step = partitions.count().div_ceil(cluster.task_count(blocks, 1)?);
    let mut parts = vec![blocks.to_vec()];
    if step < partitions.count() {
        let split = |shard| (ByPartition::Split { partitions, step }, vec![shard]);
        parts = vec![Vec::new(); partitions.count().div_ceil(step)];
        for done in cluster.run(&[], cluster.shards(blocks, 1)?.into_iter().map(split))? {
            parts.iter_mut().zip(done.outputs).for_each(|(part, blocks)| part.extend(blocks));
        }
    }
    let tasks = parts.iter().zip((0..).step_by(step)).map(|(part, first)| {
        (ByPartition::Map { partitions, numbers: first..first + step }, vec![Shard::whole(part)])
    });
    cluster.blocks(closure.as_slice(), tasks).map(in_key_order)
}

#[derive(Serialize, Deserialize)]
pub(super) enum ByPartition {
    Split { partitions: Partitions, step: usize },
    Map { partitions: Partitions, numbers: Range<usize> },
}

impl Task for ByPartition {
    type Answer = ();

    fn perform(self, desk: &Desk, (): &mut ()) -> Result<()> {
        let (Self::Split { partitions, .. } | Self::Map { partitions, .. }) = self;
        let work =
            Partitioned { scratch: desk.scratch, partitions, closure: desk.closures.first() };
        match self {
            Self::Split { step, .. } => {
                let parts = work.split(&desk.inputs[0], 0..partitions.count(), step)?;
                parts.iter().try_for_each(|part| desk.output_settled(part.blocks().to_vec()))
            }
            Self::Map { numbers, .. } => {
                work.among(numbers, &desk.inputs[0]).map(|rows| desk.output(rows))
            }
        }
    }
}
