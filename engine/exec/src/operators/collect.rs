//! The sinks that keep a pipeline's rows as blocks.

use rhaisin_store::{Block, Scratch};
use rhaisin_value::Result;

use crate::scheduler::{Schedule, Stream, Waves, drive};
use crate::{Flow, Pipeline, Stop};

pub(crate) fn collect(scratch: &Scratch, pipeline: &Pipeline) -> Result<Vec<Block>> {
    let mut all = Vec::new();
    let work = |(): &mut (), stream: Stream| {
        let (blocks, outcome) = keep(scratch, stream, usize::MAX);
        outcome.map(|()| blocks)
    };
    drive(
        scratch,
        pipeline,
        Schedule::ANY,
        || (),
        work,
        |blocks| {
            all.extend(blocks);
            Ok(())
        },
    )?;
    Ok(all)
}

/// See [`crate::Backend::stream`].
pub(crate) fn stream(
    scratch: &Scratch,
    pipeline: &Pipeline,
    limit: Option<usize>,
    consume: &mut dyn FnMut(Vec<Block>) -> Flow,
) -> Result<()> {
    if let Some(rows) = pipeline.unchanged_rows().filter(|_| pipeline.links.is_empty()) {
        let stage = scratch.context().progress().stage(Some(rows.blocks().len()));
        let outcome =
            rows.blocks().chunks(4 * scratch.context().threads()).try_for_each(|blocks| {
                scratch.context().interrupt().check()?;
                consume(blocks.to_vec()).map(|()| stage.finish(blocks.len()))
            });
        return outcome.or_else(Stop::into_result);
    }
    let schedule =
        Schedule { waves: limit.map_or(Waves::Bounded, |_| Waves::Growing), ..Schedule::ANY };
    let work = |(): &mut (), stream: Stream| Ok(keep(scratch, stream, limit.unwrap_or(usize::MAX)));
    // The rows before a failure may be all that is wanted.
    drive(
        scratch,
        pipeline,
        schedule,
        || (),
        work,
        |(blocks, outcome)| consume(blocks).and(outcome.map_err(Stop::from)),
    )
}

fn keep(scratch: &Scratch, mut stream: Stream, mut wanted: usize) -> (Vec<Block>, Result<()>) {
    let mut blocks = Vec::new();
    let outcome = stream.each(|batch| {
        scratch.keep(&batch, &mut blocks)?;
        wanted = wanted.saturating_sub(batch.len());
        if wanted == 0 { Err(Stop::Enough) } else { Ok(()) }
    });
    (blocks, outcome)
}
