//! Running a user's vertex program. A superstep is one stage, and another if it changes the graph.

use rhaisin_closure::Closure;
use rhaisin_graph::Size;
use rhaisin_graph::fragment::{Cuts, Fragment, Sketch, Survey};
use rhaisin_graph::program::{
    self, Compiled, Control, Master, Post, Program, Progress, State, Supersteps,
};
use rhaisin_value::{Column, Result, Text, Value, to_wire};
use serde::{Deserialize, Serialize};

use super::load::output_fragment;
use super::parcel::{pack, parcels, unpack, values_of};
use super::supersteps::{Outputs, exchanged, kept, kept_apart, output_with_columns};
use super::{ClusterGraph, PerFragment, Structure};
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// The numbers of the two kinds of parcel.
const STATE: usize = 0;
const POST: usize = 1;

impl ClusterGraph {
    /// Fails unless all that a program has captured can be taken to the executors.
    pub fn check_sendable(program: &Compiled) -> Result<()> {
        let (numbered, closures) = numbered(program);
        to_wire(&numbered)?;
        closures.iter().try_for_each(|closure| closure.pack().map(drop))
    }

    /// The vertices' last values become the column `name`.
    pub fn run_program(&self, program: &Compiled, name: Text, master: Master) -> Result<Self> {
        let mail = vec![Vec::new(); self.num_fragments()];
        let mut run = Run { program, graph: self.clone(), mail, last: None, superstep: 0 };
        let report = program.drive(self.structure.cluster.scratch.context(), &mut run, master)?;
        let sketch = run.graph.sketch.with_result(std::slice::from_ref(&name), 1, report)?;
        let vertices = kept(run.stage(|| Phase::Finish(name.clone()))?.0);
        Ok(Self::new(run.graph.structure, sketch, vertices))
    }
}

/// The program with each closure's place in a list, and that list.
fn numbered<'a>(program: &Compiled<'a>) -> (Program<usize>, Vec<&'a Closure<'a>>) {
    let mut closures = Vec::new();
    let numbered = program.convert(|&closure| {
        closures.push(closure);
        closures.len() - 1
    });
    (numbered, closures)
}

struct Run<'a> {
    program: &'a Compiled<'a>,
    graph: ClusterGraph,
    /// The state of each fragment, and its posts.
    mail: PerFragment,
    last: Option<Progress>,
    superstep: usize,
}

impl Run<'_> {
    fn stage(&self, phase: impl Fn() -> Phase) -> Result<(Outputs, Outcome)> {
        let ClusterGraph { structure, sketch, vertices, .. } = &self.graph;
        let (program, closures) = numbered(self.program);
        let task = |index| ProgramTask {
            program: program.convert(|&number| number),
            sketch: (**sketch).clone(),
            cuts: structure.cuts.clone(),
            index,
            phase: phase(),
        };
        let nothing = vec![Vec::new(); self.mail.len()];
        let fragments =
            if matches!(phase(), Phase::Finish(_)) { &nothing } else { &structure.fragments };
        let (outputs, answers) =
            structure.run(&Stage::calling(closures), task, &[fragments, &self.mail, vertices])?;
        let mut all = Outcome::default();
        for Outcome { progress, survey } in answers {
            all.progress.add(progress);
            all.survey.add(survey);
        }
        Ok((outputs, all))
    }
}

impl Supersteps for Run<'_> {
    fn size(&self) -> Size {
        self.graph.sketch.size()
    }

    fn is_busy(&self) -> bool {
        self.last.as_ref().map_or(self.size().vertices > 0, Progress::is_busy)
    }

    fn compute(&mut self, control: &Control, only_starts: bool) -> Result<Vec<Vec<Value>>> {
        let last = self.last.take().unwrap_or_default();
        let (outputs, Outcome { mut progress, .. }) = self.stage(|| Phase::Compute {
            control: control.clone(),
            only_starts,
            last: last.clone(),
        })?;
        (self.mail, self.superstep) = (exchanged(outputs, self.superstep)?, self.superstep + 1);
        let aggregated = std::mem::take(&mut progress.aggregated);
        self.last = Some(progress);
        Ok(aggregated)
    }

    fn deliver(&mut self) -> Result<()> {
        let Progress { has_requests, has_strays, .. } = self.last.clone().unwrap_or_default();
        if !(has_requests || has_strays && self.stage(|| Phase::FindStrays)?.1.progress.has_strays)
        {
            return Ok(());
        }
        let (outputs, Outcome { progress, survey }) = self.stage(|| Phase::Change)?;
        let [fragments, vertices, mail] = kept_apart(&outputs);
        let Structure { cluster, cuts, .. } = &*self.graph.structure;
        let structure = Structure::new(cluster, cuts.clone(), fragments);
        self.graph = ClusterGraph::new(structure, self.graph.sketch.with_survey(survey), vertices);
        (self.mail, self.last) = (mail, Some(progress));
        Ok(())
    }
}

/// Its inputs are the fragment, the mail, and the vertices' rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct ProgramTask {
    program: Program<usize>,
    sketch: Sketch,
    cuts: Cuts,
    index: usize,
    phase: Phase,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Compute { control: Control, only_starts: bool, last: Progress },
    FindStrays,
    Change,
    Finish(Text),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    progress: Progress,
    survey: Survey,
}

impl Task for ProgramTask {
    type Answer = Outcome;
    const GIVES_ROWS: bool = false;

    fn parts(&self) -> Option<usize> {
        matches!(self.phase, Phase::Compute { .. }).then(|| self.cuts.count())
    }

    fn perform(self, task: &TaskContext, outcome: &mut Outcome) -> Result<()> {
        let (Self { program, sketch, cuts, index, phase }, scratch) = (&self, task.scratch());
        let program = program.convert(|&number| &task.closures[number]);
        let mail = |kind| {
            parcels(task.inputs[1].blocks())
                .filter(move |parcel| parcel.0 == kind)
                .map(|parcel| parcel.1)
        };
        let state = || mail(STATE).next().map(unpack::<State>).transpose();
        let stage = || -> Result<_> {
            let fragment = unpack::<Fragment>(task.inputs[0].blocks())?.conformed(sketch);
            let fragment = fragment.with_vertex_rows(sketch, &values_of(&task.inputs[2])?)?;
            let (context, posts) =
                (scratch.context(), mail(POST).map(unpack).collect::<Result<_>>()?);
            Ok(program::Stage {
                program: &program,
                context,
                sketch,
                cuts,
                fragment,
                state: state()?,
                posts,
            })
        };
        let output = |state: Option<&State>, post: Option<Post>| -> Result<()> {
            let state = state.map(|state| pack(scratch, STATE, state)).transpose()?;
            let post = post.map(|post| pack(scratch, POST, &post)).transpose()?;
            task.output(state.into_iter().chain(post).flatten().collect());
            Ok(())
        };
        match phase {
            Phase::Compute { control, only_starts, last } => {
                let (state, posts, progress) = stage()?.compute(control, *only_starts, last)?;
                outcome.progress = progress;
                posts
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(to, post)| output((to == *index).then_some(&state), post))
            }
            Phase::FindStrays => {
                stage().map(|stage| outcome.progress.has_strays = stage.has_strays())
            }
            Phase::Change => {
                let (fragment, state, post, progress) = stage()?.change()?;
                *outcome = Outcome { progress, survey: fragment.survey() };
                output_fragment(task, &fragment).and_then(|()| output(Some(&state), post))
            }
            Phase::Finish(name) => {
                let values = state()?
                    .map_or_else(|| Column::nulls(task.inputs[2].len()), |state| state.values);
                output_with_columns(task, 2, &[(name.clone(), values)])
            }
        }
    }
}
