//! Running a built-in app: a stage that lays the fragments out, one for each superstep, and one that
//! adds the result to the vertices' rows.

use rhaisin_exec::operators::exchange::gather;
use rhaisin_graph::fragment::{Algorithm, Fragment, Sketch};
use rhaisin_store::Block;
use rhaisin_value::{Batch, Column, Record, Result, Text};
use serde::{Deserialize, Serialize};

use super::parcel::{pack, parcels, unpack};
use super::{ClusterGraph, PerFragment, Structure};
use crate::shards::Shard;
use crate::spark::Remote;
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// After a loss, Spark runs no more than so many supersteps again.
const CHECKPOINT_INTERVAL: usize = 25;

impl ClusterGraph {
    /// Gives the graph with the app's columns, of which the first is `v.data`, and the app as it has ended.
    pub fn run<A: Algorithm>(&self, mut app: A, names: &[Text]) -> Result<(Self, A)> {
        let (structure, sketch) =
            (&*self.structure, self.sketch.with_result(names, 1, Record::default())?);
        let context = structure.cluster.scratch.context();
        let progress =
            context.progress().stage(app.most_supersteps().map(|most| most.saturating_add(2)));
        let run = |app: &A, phase: &dyn Fn(usize) -> Phase, inputs: &[&PerFragment]| {
            progress.begin(1);
            structure.run(
                &Stage::default(),
                |index| AppTask { app: app.clone(), phase: phase(index) },
                inputs,
            )
        };
        let layouts =
            kept(run(&app, &|_| Phase::LayOut((*self.sketch).clone()), &[&structure.fragments])?.0);
        let (count, mut mail) = (self.num_fragments(), vec![Vec::new(); self.num_fragments()]);
        for superstep in 0.. {
            let (outputs, summaries) =
                run(&app, &|index| Phase::Superstep { index, count }, &[&layouts, &mail])?;
            mail = exchanged(outputs, superstep)?;
            if !app.goes_on(context, summaries) {
                break;
            }
        }
        let finish = |index| Phase::Finish { index, names: names.to_vec() };
        let layouts = if A::FINISH_READS_LAYOUT { layouts } else { vec![Vec::new(); count] };
        let vertices = kept(run(&app, &finish, &[&layouts, &mail, &self.vertices])?.0);
        Ok((Self::new(self.structure.clone(), sketch, vertices), app))
    }
}

/// For each task, its outputs.
pub(super) type Outputs = Vec<Vec<Vec<Block>>>;

impl Structure {
    /// A task for each fragment, on its share of each input. Gives their outputs and their answers.
    pub(super) fn run<T: Task>(
        &self,
        stage: &Stage,
        task: impl Fn(usize) -> T,
        inputs: &[&PerFragment],
    ) -> Result<(Outputs, Vec<T::Answer>)> {
        let shards =
            |index: usize| inputs.iter().map(|input| Shard::whole(&input[index])).collect();
        let done = self
            .cluster
            .run(stage, (0..self.cuts.count()).map(|index| (task(index), shards(index))))?;
        Ok(done.into_iter().map(|done| (done.outputs, done.answer)).unzip())
    }
}

pub(super) fn kept(outputs: Outputs) -> PerFragment {
    outputs.iter().map(|own| own.concat()).collect()
}

/// For each of the tasks' outputs, what each fragment has of it.
pub(super) fn kept_apart<const N: usize>(outputs: &Outputs) -> [PerFragment; N] {
    std::array::from_fn(|output| outputs.iter().map(|own| own[output].clone()).collect())
}

/// What each fragment has been sent in a superstep.
pub(super) fn exchanged(outputs: Outputs, superstep: usize) -> Result<PerFragment> {
    let count = outputs.len();
    let mail = gather(outputs, count);
    if (superstep + 1).is_multiple_of(CHECKPOINT_INTERVAL)
        && let Some(any) = mail.iter().flatten().find_map(Block::remote::<Remote>)
    {
        any.dataset.checkpoint()?;
    }
    Ok(mail)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AppTask<A> {
    app: A,
    phase: Phase,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    LayOut(Sketch),
    Superstep { index: usize, count: usize },
    Finish { index: usize, names: Vec<Text> },
}

impl<A: Algorithm> Task for AppTask<A> {
    type Answer = A::Summary;
    const GIVES_ROWS: bool = false;

    fn parts(&self) -> Option<usize> {
        if let Phase::Superstep { count, .. } = self.phase { Some(count) } else { None }
    }

    fn perform(self, task: &TaskContext, summary: &mut A::Summary) -> Result<()> {
        let (Self { app, phase }, scratch, first) = (self, task.scratch(), task.inputs[0].blocks());
        // A fragment's state is the parcel that it has sent itself.
        let mail = || parcels(task.inputs[1].blocks());
        let state = |index: usize| {
            mail().find(|(sender, _)| *sender == index).map_or(&[][..], |(_, state)| state)
        };
        match phase {
            Phase::LayOut(sketch) => {
                let layout =
                    app.lay_out(scratch.context(), &unpack::<Fragment>(first)?.conformed(&sketch))?;
                task.output(pack(scratch, 0, &layout)?);
            }
            Phase::Superstep { index, count } => {
                let (old, mut outputs) =
                    (Some(state(index)).filter(|state| !state.is_empty()), vec![Vec::new(); count]);
                let others = mail().filter(|(sender, _)| *sender != index);
                let mut inbox = others.map(|(sender, message)| Ok((sender, unpack(message)?)));
                let mut outbox = |to: usize, message: &A::Message| {
                    pack(scratch, index, message).map(|own| outputs[to] = own)
                };
                let new;
                (new, *summary) = app.superstep(
                    &unpack(first)?,
                    old.map(unpack).transpose()?,
                    &mut inbox,
                    &mut outbox,
                )?;
                outputs[index] = pack(scratch, index, &new)?;
                outputs.into_iter().for_each(|blocks| task.output(blocks));
            }
            Phase::Finish { index, names } => {
                let columns = app.finish(|| unpack(first), unpack(state(index))?)?;
                output_with_columns(task, 2, &Vec::from_iter(names.into_iter().zip(columns)))?;
            }
        }
        Ok(())
    }
}

/// Outputs the vertices' rows, which are one of the inputs, with new columns at their end.
pub(super) fn output_with_columns(
    task: &TaskContext,
    input: usize,
    new: &[(Text, Column)],
) -> Result<()> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    for batch in task.inputs[input].batches() {
        let Batch { keys, values } = batch?;
        let values = values.by_shape(|rows, mut columns| {
            columns.retain(|(name, _)| new.iter().all(|(other, _)| other != name));
            let own = new.iter().map(|(name, column)| {
                (name.clone(), column.slice(start + rows.start..start + rows.end))
            });
            Ok(Column::from_named(columns.into_iter().chain(own), rows.len()))
        })?;
        start += keys.len();
        task.scratch().keep(&Batch { keys, values }, &mut blocks)?;
    }
    task.output(blocks);
    Ok(())
}
