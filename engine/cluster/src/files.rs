//! Files that the executors read and write.

use std::path::Path;

use rhaisin_exec::Backend;
use rhaisin_exec::operators::FileSink;
use rhaisin_exec::{Local, Needs, Pipeline};
use rhaisin_formats::{Files, Pushdown, Survey, expand_home};
use rhaisin_store::Block;
use rhaisin_value::{Batch, Error, Result, Text};
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::Shard;
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// Rows take about this many times the room of their file.
const GROWTH: usize = 2;

pub(crate) fn read(
    cluster: &Cluster,
    files: &Files,
    fields: Option<&[Text]>,
) -> Result<Vec<Block>> {
    if files.source.is_private() {
        return Local(cluster.scratch.clone()).read(files, Pushdown { fields, predicates: &[] });
    }
    let shares = files.shares(cluster.tasks_for(GROWTH * files.source.bytes())?)?;
    let task = |source| (Read(files.of_share(source), fields.map(<[_]>::to_vec)), Vec::new());
    loop {
        let (done, outcome) =
            cluster.attempt(&Stage::default(), shares.iter().cloned().map(task), false)?;
        if let Err(error) = outcome {
            // Only a reader of the whole file can tell on which line the fault is.
            cluster.run(&Stage::default(), shares[done.len() - 1].uncut().map(task))?;
            return Err(error);
        }
        let mut blocks = Vec::new();
        for done in done {
            files.survey.add_later(done.answer);
            blocks.extend(done.outputs.concat());
        }
        if files.conclude(cluster.scratch.context())? {
            return Ok(blocks);
        }
    }
}

pub(crate) fn write(
    cluster: &Cluster,
    blocks: &[Block],
    file: &FileSink,
) -> Result<Option<String>> {
    // An executor may have another home.
    let path = expand_home(&file.path).to_string_lossy().into_owned();
    let task = Write(FileSink { path, ..file.clone() });
    let done = cluster.run(&Stage::default(), [(task, vec![Shard::whole(blocks)])])?;
    Ok(done.into_iter().find_map(|done| done.answer))
}

/// One pass over a share of the files, for some of their fields.
#[derive(Serialize, Deserialize)]
pub(crate) struct Read(Files, Option<Vec<Text>>);

impl Task for Read {
    /// A column has one type in all shares, which only all of them together can tell.
    type Answer = Survey;

    fn perform(self, context: &TaskContext, survey: &mut Survey) -> Result<()> {
        let (Self(files, fields), scratch) = (self, context.scratch());
        files.source.paths().into_iter().try_for_each(|path| check_seen(context, path, true))?;
        let pushdown = Pushdown { fields: fields.as_deref(), predicates: &[] };
        let blocks = files.pass(scratch.context(), pushdown, |rows, blocks| {
            scratch.keep(&Batch::keyless(rows), blocks)
        })?;
        *survey = files.survey;
        context.output_coalesced(blocks)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Write(FileSink);

impl Task for Write {
    type Answer = Option<String>;

    fn perform(self, context: &TaskContext, note: &mut Option<String>) -> Result<()> {
        check_seen(context, self.0.path.as_ref(), false)?;
        *note =
            context.local.write(&Pipeline::of(context.inputs[0].clone(), Needs::ALL), &self.0)?;
        Ok(())
    }
}

/// On an executor, a path must mean what it means to the script.
fn check_seen(context: &TaskContext, path: &Path, must_exist: bool) -> Result<()> {
    if (path.is_absolute() || context.is_in_folder) && (!must_exist || path.exists()) {
        return Ok(());
    }
    Err(Error::new(format!("an executor cannot see {}", path.display()))
        .with_help("on a cluster, files lie on a disk that every machine has under the same path"))
}
