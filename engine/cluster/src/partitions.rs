//! The operations that see a whole partition at once. Each task gets some neighbouring partitions.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_exec::operators::exchange::gather;
use rhaisin_exec::operators::{Partitioned, in_key_order};
use rhaisin_store::{Block, Partitions};
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::Shard;
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

pub(crate) fn map(
    cluster: &Cluster,
    blocks: &[Block],
    partitions: Partitions,
    closure: Option<&Closure>,
) -> Result<Vec<Block>> {
    let step = partitions.count().div_ceil(cluster.task_count(blocks, 1)?);
    let mut parts = vec![blocks.to_vec()];
    if step < partitions.count() {
        let tasks = cluster.each_shard(blocks, |_| ByPartition::Split { partitions, step })?;
        let pieces = cluster.run(&Stage::default(), tasks)?.into_iter().map(|done| done.outputs);
        parts = gather(pieces, partitions.count().div_ceil(step));
    }
    let tasks = parts.iter().zip((0..).step_by(step)).map(|(part, first)| {
        (ByPartition::Map { partitions, numbers: first..first + step }, vec![Shard::whole(part)])
    });
    cluster.blocks(&Stage::calling(closure), tasks).map(in_key_order)
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ByPartition {
    Split { partitions: Partitions, step: usize },
    Map { partitions: Partitions, numbers: Range<usize> },
}

impl Task for ByPartition {
    type Answer = ();

    fn parts(&self) -> Option<usize> {
        if let Self::Split { partitions, step } = self {
            Some(partitions.count().div_ceil(*step))
        } else {
            None
        }
    }

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        let (Self::Split { partitions, .. } | Self::Map { partitions, .. }) = self;
        let work = Partitioned {
            scratch: context.scratch(),
            partitions,
            closure: context.closures.first(),
        };
        match self {
            Self::Split { step, .. } => {
                let parts = work.split(&context.inputs[0], 0..partitions.count(), step)?;
                parts.iter().try_for_each(|part| context.output_coalesced(part.blocks().to_vec()))
            }
            Self::Map { numbers, .. } => {
                work.among(numbers, &context.inputs[0]).map(|rows| context.output(rows))
            }
        }
    }
}
