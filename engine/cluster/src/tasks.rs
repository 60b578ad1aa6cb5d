//! The tasks that are one call of the local back end, and the list of all tasks.

use rhaisin_exec::operators::{
    Description, ExactFold, Folding, Repeats, Totals, describe, sorted_runs,
};
use rhaisin_exec::{Backend, Needs, Order, Stop};
use rhaisin_summary::Summary;
use rhaisin_value::{Cause, Error, Result, Shape};
use serde::{Deserialize, Serialize};

use crate::morsels::Inner;
use crate::stage::Task;
use crate::worker::{TaskContext, TaskHandler};
use crate::{exchange, files, merge, partitions, rekey, store};

pub(crate) const HANDLERS: &[TaskHandler] = &[
    TaskHandler::of::<Collect>(),
    TaskHandler::of::<Describe>(),
    TaskHandler::of::<Fold>(),
    TaskHandler::of::<Inner<Fold>>(),
    TaskHandler::of::<Names>(),
    TaskHandler::of::<Sort>(),
    TaskHandler::of::<Summarise>(),
    TaskHandler::of::<exchange::Exchange>(),
    TaskHandler::of::<files::Survey>(),
    TaskHandler::of::<files::Write>(),
    TaskHandler::of::<merge::Merge>(),
    TaskHandler::of::<partitions::ByPartition>(),
    TaskHandler::of::<rekey::Rekey>(),
    TaskHandler::of::<rekey::RekeyExactly>(),
    TaskHandler::of::<Inner<rekey::Rekey>>(),
    TaskHandler::of::<store::BlockFile>(),
];

/// How many blocks a task makes before it encodes them.
const BLOCKS_AT_A_TIME: usize = 64;

/// Gives the rows of the stage's pipeline, or at least so many of them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Collect(pub(crate) Option<usize>);

impl Task for Collect {
    type Answer = ();

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        let (mut pending, mut rows) = (Vec::new(), 0);
        let outcome = context.local.stream(&context.pipeline(0)?, self.0, &mut |blocks| {
            rows += blocks.iter().map(|block| block.rows()).sum::<usize>();
            pending.extend(blocks);
            if pending.len() >= BLOCKS_AT_A_TIME {
                context.append(std::mem::take(&mut pending))?;
            }
            if self.0.is_some_and(|limit| rows >= limit) { Err(Stop::Enough) } else { Ok(()) }
        });
        context.append(pending).and(outcome)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Describe {
    pub(crate) start: usize,
}

impl Task for Describe {
    type Answer = Vec<Description>;

    fn perform(self, context: &TaskContext, answer: &mut Self::Answer) -> Result<()> {
        describe::partial(context.scratch().context(), &context.inputs[0], self.start)
            .map(|all| *answer = all)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fold(pub(crate) Folding);

impl Task for Fold {
    type Answer = Vec<Totals>;

    fn perform(self, context: &TaskContext, answer: &mut Self::Answer) -> Result<()> {
        let pipeline = context.pipeline(0)?;
        context
            .local
            .fold(&pipeline, &self.0, &context.closures[0], &mut |totals| answer.push(totals))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Names;

impl Task for Names {
    type Answer = Shape;

    fn perform(self, context: &TaskContext, answer: &mut Shape) -> Result<()> {
        context.local.names(&context.inputs[0]).map(|names| *answer = names)
    }
}

/// Unless it has all the rows, it gives a run that is keyed by the order.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sort {
    pub(crate) order: Order,
    pub(crate) needs: Needs,
    pub(crate) is_whole: bool,
}

impl Task for Sort {
    type Answer = ();

    fn perform(self, context: &TaskContext, (): &mut ()) -> Result<()> {
        let (Self { order, needs, is_whole }, rows) = (self, &context.inputs[0]);
        if is_whole {
            return context.output_coalesced(context.local.sort(rows, &order, &needs)?);
        }
        let runs = sorted_runs(context.scratch(), rows, &order, &needs)?;
        context.local.merge(runs, Repeats::KeepAll).map(|blocks| context.output(blocks))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summarise(pub(crate) Summary);

impl Task for Summarise {
    type Answer = Option<ExactFold>;

    fn perform(self, context: &TaskContext, answer: &mut Self::Answer) -> Result<()> {
        match ExactFold::of_pipeline(context.scratch(), &context.pipeline(0)?, self.0) {
            Ok(total) => *answer = Some(total),
            Err(error) if matches!(error.cause(), Cause::Bailout) => {}
            Err(_) => return Err(Error::bailout()),
        }
        Ok(())
    }

    fn has_given_up(answer: &Self::Answer) -> bool {
        answer.is_none()
    }
}
