//! Loading a graph in three stages: reading its parts, sending them to their fragments, and building those.

use std::sync::Arc;

use rhaisin_exec::operators::exchange::gather;
use rhaisin_formats::{Files, Format, Pushdown, ReadOptions, Source};
use rhaisin_graph::formats::{self, Reading};
use rhaisin_graph::fragment::{Cuts, Fragment, IdSample, Part, Sketch, Survey};
use rhaisin_store::{Block, Run};
use rhaisin_value::{Result, from_wire, to_wire};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::output::Export;
use super::parcel::{pack, unpack, unpack_each};
use super::supersteps::{kept, kept_apart};
use super::{ClusterGraph, Structure};
use crate::Cluster;
use crate::shards::Shard;
use crate::stage::{Done, Stage, Task};
use crate::worker::TaskContext;

/// Vertices or edges that the executors can read.
pub enum GraphInput {
    /// With whether their keys mean something.
    Rows(Run, bool),
    Lines(Box<Files>),
}

impl GraphInput {
    /// Gives `None` for files that only one reader of all their text can make sense of.
    pub fn of_files(cluster: &Cluster, source: &Source, reading: &Reading) -> Result<Option<Self>> {
        let context = cluster.scratch.context();
        if let Some(files) = reading.plain_table(context, source)? {
            return Ok(Some(Self::Rows(
                Run::new(cluster.read_files(&files, Pushdown::default())?),
                false,
            )));
        }
        let lines = || {
            Files::open(context, source.clone(), Format::Lines, ReadOptions::default())
                .map(|files| Self::Lines(files.into()))
        };
        (!source.is_private() && reading.is_by_line(context, source)?).then(lines).transpose()
    }
}

impl Cluster {
    /// Also gives how many pairs of vertices have edges both ways, if those have no direction. Gives
    /// `None` for lists of neighbours beside other edges, which need to be told apart.
    pub fn load_graph(
        self: &Arc<Self>,
        inputs: &[(GraphInput, Reading)],
        is_directed: bool,
        fragments: Option<usize>,
    ) -> Result<Option<(ClusterGraph, usize)>> {
        let (mut parts, mut all) = (Vec::new(), Found::default());
        for (input, reading) in inputs {
            let read = self.read_parts(input, reading)?;
            read.iter()
                .find_map(|done| done.answer.guess.as_ref())
                .inspect(|guess| self.scratch.context().notice(guess));
            for done in read {
                parts.push(done.outputs.concat());
                all.add(done.answer);
            }
        }
        let Found { survey, sample, has_lists, .. } = all;
        if has_lists && !is_directed && inputs.len() > 1 {
            return Ok(None);
        }
        let sketch = Sketch::new(is_directed, survey);
        // Most edges are in two fragments.
        let needed = (2 * sketch.building_bytes()).div_ceil(2 * self.shard_bytes());
        let count = fragments.map_or_else(|| self.whole_waves(needed), Ok)?.min(MAX_FRAGMENTS);
        let cuts = sample.cuts(self.scratch.context(), count);

        let tasks = parts.iter().map(|part| (Load::Split(cuts.clone()), vec![Shard::whole(part)]));
        let split = gather(
            self.run(&Stage::default(), tasks)?.into_iter().map(|done| done.outputs),
            cuts.count(),
        );
        let build = |index| Load::Build {
            sketch: sketch.clone().into(),
            has_lists,
            cuts: cuts.clone(),
            index,
        };
        let tasks = split
            .iter()
            .enumerate()
            .map(|(index, parts)| (build(index), vec![Shard::whole(parts)]));
        let (mut all, mut outputs) = (Found::default(), Vec::new());
        for done in self.run(&Stage::default(), tasks)? {
            outputs.push(done.outputs);
            all.add(done.answer);
        }
        let [fragments, vertices] = kept_apart(&outputs);
        let structure = Structure::new(self, cuts, fragments);
        // Whoever reads the rows of the vertices should not have to go through the edges.
        let vertices = kept(structure.run(&Stage::default(), |_| Export::Copy, &[&vertices])?.0);
        let graph = ClusterGraph::new(structure, sketch.with_survey(all.survey), vertices);
        Ok(Some((graph, all.mutual_pairs)))
    }

    fn read_parts(&self, input: &GraphInput, reading: &Reading) -> Result<Vec<Done<Found>>> {
        let reading = ByteBuf::from(to_wire(reading)?);
        let read = |are_keyed| Load::Read { reading: reading.clone(), are_keyed };
        match input {
            GraphInput::Rows(rows, are_keyed) => {
                self.run(&Stage::default(), self.each_shard(rows.blocks(), |_| read(*are_keyed))?)
            }
            GraphInput::Lines(files) => {
                self.on_shares(files, &mut self.shares(files, Pushdown::default())?, |shards| {
                    self.attempt(
                        &Stage::default(),
                        shards.into_iter().map(|shard| (read(false), vec![shard])),
                        false,
                    )
                })
            }
        }
    }
}

/// The driver keeps track of a message for each pair of fragments.
pub const MAX_FRAGMENTS: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(crate) enum Load {
    Read { reading: ByteBuf, are_keyed: bool },
    Split(Cuts),
    Build { sketch: Box<Sketch>, has_lists: bool, cuts: Cuts, index: usize },
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Found {
    survey: Survey,
    sample: IdSample,
    has_lists: bool,
    guess: Option<String>,
    mutual_pairs: usize,
}

impl Found {
    fn add(&mut self, later: Self) {
        self.survey.add(later.survey);
        self.sample.add(later.sample);
        self.has_lists |= later.has_lists;
        self.mutual_pairs += later.mutual_pairs;
    }
}

impl Task for Load {
    type Answer = Found;
    const GIVES_ROWS: bool = false;

    fn parts(&self) -> Option<usize> {
        if let Self::Split(cuts) = self { Some(cuts.count()) } else { None }
    }

    fn perform(self, task: &TaskContext, found: &mut Found) -> Result<()> {
        let (scratch, input) = (task.scratch(), &task.inputs[0]);
        let context = scratch.context();
        match self {
            Self::Read { reading, are_keyed } => {
                let reading: Reading = from_wire(&reading)?;
                let part = Part::of(&match &task.share {
                    Some(share) => formats::read(context, share, &reading)?,
                    None => reading.rows(context, input.batches(), are_keyed)?,
                });
                (found.survey, found.sample) = (part.survey(), part.sample());
                (found.has_lists, found.guess) =
                    (part.has_lists(), reading.fields.guess.into_inner());
                task.output(pack(scratch, 0, &part)?);
            }
            Self::Split(cuts) => {
                for part in unpack::<Part>(input.blocks())?.split(&cuts) {
                    task.output(part.map_or(Ok(Vec::new()), |part| pack(scratch, 0, &part))?);
                }
            }
            Self::Build { sketch, has_lists, cuts, index } => {
                let fragment = Fragment::of_parts(
                    context,
                    unpack_each(input.blocks()),
                    (&sketch, has_lists),
                    (&cuts, index),
                )?;
                found.survey = fragment.survey();
                if !sketch.size().is_directed {
                    found.mutual_pairs = fragment.mutual_pairs(context)?;
                }
                output_fragment(task, &fragment)?;
            }
        }
        Ok(())
    }
}

/// As two outputs: its parcel, and the rows of its vertices.
pub(super) fn output_fragment(task: &TaskContext, fragment: &Fragment) -> Result<()> {
    let mut rows: Vec<Block> = Vec::new();
    task.scratch().keep(&fragment.vertex_rows(), &mut rows)?;
    task.output(pack(task.scratch(), 0, fragment)?);
    task.output(rows);
    Ok(())
}
