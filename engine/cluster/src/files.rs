//! Files that the executors write. They write to a place that this process has made, and it commits them.

use rhaisin_exec::operators::{FileSink, PartFiles, ShareSurvey};
use rhaisin_exec::{Needs, Pipeline};
use rhaisin_formats::{Destination, Staging};
use rhaisin_store::Block;
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::{FEW_ROWS, Shard};
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

pub(crate) fn write(
    cluster: &Cluster,
    blocks: &[Block],
    sink: &FileSink,
) -> Result<Option<String>> {
    let staging = Staging::create(&sink.path, sink.is_folder())?;
    staging.open_to_others();
    let (destination, whole) = (&staging.destination, || vec![Shard::whole(blocks)]);
    let (shards, (sink, files)) = if sink.is_folder() {
        let shards = if cluster.task_count(blocks, FEW_ROWS)? == 1 {
            whole()
        } else {
            cluster.shards(blocks, 1)?
        };
        let tasks = shards.iter().map(|shard| (Survey(sink.clone()), vec![shard.clone()]));
        let surveys = cluster.run(&Stage::default(), tasks)?.into_iter().map(|done| done.answer);
        (shards, sink.plan_parts(surveys.collect())?)
    } else {
        (whole(), (sink.clone(), vec![vec![(destination.file_name(), 0..0)]]))
    };
    let task = |files: &PartFiles| Write {
        sink: sink.clone(),
        destination: destination.clone(),
        files: files.clone(),
    };
    let tasks = files.iter().zip(shards).map(|(files, shard)| (task(files), vec![shard]));
    let note = cluster.run(&Stage::default(), tasks)?.into_iter().find_map(|done| done.answer);
    staging.commit(files.iter().flatten().map(|(path, _)| path)).map(|()| note)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Survey(FileSink);

impl Task for Survey {
    type Answer = ShareSurvey;

    fn perform(self, context: &TaskContext, survey: &mut ShareSurvey) -> Result<()> {
        self.0.survey(context.scratch(), &context.inputs[0]).map(|own| *survey = own)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Write {
    sink: FileSink,
    destination: Destination,
    files: PartFiles,
}

impl Task for Write {
    type Answer = Option<String>;

    fn perform(self, context: &TaskContext, note: &mut Option<String>) -> Result<()> {
        let (Self { sink, destination, files }, rows) = (self, &context.inputs[0]);
        *note = if sink.is_folder() {
            sink.write_parts(context.scratch(), rows, &destination, &files)?
        } else {
            let file = destination.create(&destination.file_name())?;
            sink.write_file(context.scratch(), &Pipeline::of(rows.clone(), Needs::ALL), file)?
        };
        Ok(())
    }
}
