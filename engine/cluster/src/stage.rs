//! Running tasks on the cluster with the outcome that running them in order would have.

use std::any::type_name;
use std::sync::Arc;

use rhaisin_closure::Closure;
use rhaisin_exec::{Link, Needs, Pipeline, Source, Step};
use rhaisin_formats::Files;
use rhaisin_store::{Block, Run};
use rhaisin_value::{Error, Result, from_wire, to_wire};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Cluster;
use crate::messages::{Body, Listed, Report, StageSpec};
use crate::shards::Shard;
use crate::spark::{Dataset, Delivery, Order, Piece, Remote};
use crate::worker::TaskContext;

/// What may stay in a worker's memory. Several share an executor's machine.
const WORKER_BYTES: usize = 256 << 20;

/// Spark's driver holds what it is sent for as long as any result stems from it.
const MAX_SENT_BYTES: usize = 256 << 20;

/// A result this small comes with the reports, as fetching it would take as long as making it.
const ENCLOSED_BYTES: usize = 4 << 20;

/// Work for one worker. Spark may run it again, and it must then give the same blocks.
pub(crate) trait Task: Serialize + DeserializeOwned {
    /// Reaches this process even if the task fails.
    type Answer: Serialize + DeserializeOwned + Default;

    /// Whether this process may want to read its blocks.
    const GIVES_ROWS: bool = true;

    fn perform(self, context: &TaskContext, answer: &mut Self::Answer) -> Result<()>;

    /// If its outputs are the parts of an exchange, how many. Each then goes straight to the task of
    /// its number in the next stage.
    fn parts(&self) -> Option<usize> {
        None
    }

    /// Whether it has stopped early, and left the work to a plainer way. It does not fail for that,
    /// as calling off the other tasks would end their workers.
    fn has_given_up(_: &Self::Answer) -> bool {
        false
    }

    /// Whether it has done the rows that an [`crate::morsels::Inner`] would pass on.
    fn has_done_edges(_: &Self::Answer) -> bool {
        false
    }
}

pub(crate) struct Done<A> {
    pub(crate) outputs: Vec<Vec<Block>>,
    pub(crate) answer: A,
}

/// The code that the tasks of a stage run.
#[derive(Default)]
pub(crate) struct Stage<'a> {
    /// It starts from a task's first input, or from its share of the files.
    pipeline: Option<&'a Pipeline<'a>>,
    /// Those of the operator at its end.
    closures: Vec<&'a Closure<'a>>,
}

impl<'a> Stage<'a> {
    pub(crate) fn calling(closures: impl IntoIterator<Item = &'a Closure<'a>>) -> Self {
        Self { closures: closures.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn of(
        pipeline: &'a Pipeline<'a>,
        closures: impl IntoIterator<Item = &'a Closure<'a>>,
    ) -> Self {
        Self { pipeline: Some(pipeline), ..Self::calling(closures) }
    }

    fn links(&self) -> &'a [Link<'a>] {
        self.pipeline.map_or(&[], |pipeline| &pipeline.links)
    }

    /// Those of the operator, and then those of the steps.
    pub(crate) fn all_closures(&self) -> impl Iterator<Item = &'a Closure<'a>> {
        self.closures
            .iter()
            .chain(self.links().iter().filter_map(|link| link.step.closure()))
            .copied()
    }
}

impl Cluster {
    /// Runs each task on its inputs. The error is that of the first that fails.
    pub(crate) fn run<T: Task>(
        &self,
        stage: &Stage,
        tasks: impl IntoIterator<Item = (T, Vec<Shard>)>,
    ) -> Result<Vec<Done<T::Answer>>> {
        let (done, outcome) = self.attempt(stage, tasks, false)?;
        outcome.map(|()| done)
    }

    /// As [`Self::run`], for tasks whose outputs follow on from each other.
    pub(crate) fn blocks<T: Task>(
        &self,
        stage: &Stage,
        tasks: impl IntoIterator<Item = (T, Vec<Shard>)>,
    ) -> Result<Vec<Block>> {
        Ok(self.run(stage, tasks)?.into_iter().flat_map(|done| done.outputs).flatten().collect())
    }

    /// As [`Self::run`], for tasks whose outputs are each sorted.
    pub(crate) fn runs<T: Task>(
        &self,
        stage: &Stage,
        tasks: impl IntoIterator<Item = (T, Vec<Shard>)>,
    ) -> Result<Vec<Run>> {
        Ok(self
            .run(stage, tasks)?
            .into_iter()
            .flat_map(|done| done.outputs)
            .map(Run::new)
            .collect())
    }

    /// Gives what the tasks did, up to and with the first that fails, and then its error. If there is
    /// one, their blocks can be used only with `finishes`, which lets the later tasks run too.
    pub(crate) fn attempt<T: Task>(
        &self,
        stage: &Stage,
        tasks: impl IntoIterator<Item = (T, Vec<Shard>)>,
        finishes: bool,
    ) -> Result<Attempt<T::Answer>> {
        let (context, tasks) = (self.scratch.context(), Vec::from_iter(tasks));
        let Some((first, inputs)) = tasks.first() else { return Ok((Vec::new(), Ok(()))) };
        let enclosed_bytes = if T::GIVES_ROWS { ENCLOSED_BYTES / tasks.len() } else { 0 };
        let delivery = Delivery { parts: first.parts(), enclosed_bytes };
        let files = match stage.pipeline.map(|pipeline| &pipeline.source) {
            Some(Source::Files(files, _)) if inputs[0].files.is_some() => Some(*files),
            _ => None,
        };
        let spec =
            StageSpec { files: files.map(Files::for_shares), ..self.spec::<T>(stage, delivery)? };
        let mut sent = Sent::default();
        let orders = tasks.into_iter().map(|(task, mut inputs)| {
            let other = |Link { step, other, .. }: &Link| match step {
                Step::MergeJoin(_) | Step::Subtract => inputs[0].beside(other),
                _ => Shard::whole(other.blocks()),
            };
            inputs.extend(Vec::from_iter(stage.links().iter().map(other)));
            self.order(&task, &inputs, &mut sent)
        });
        let orders = orders.collect::<Result<Vec<_>>>()?;

        let progress = context.progress().stage(Some(orders.len()));
        let (mut waiting, mut reports) = (Vec::from_iter(orders.iter().map(|_| None)), Vec::new());
        let has_failed = |reports: &[Report]| reports.last().is_some_and(|r| r.fault.is_some());
        let dataset =
            self.spark.run(&to_wire(&spec)?, &orders, delivery, &mut |task, report| {
                progress.finish(1);
                waiting[task] = Some(from_wire::<Report>(report)?);
                while !has_failed(&reports)
                    && let Some(report) = waiting.get_mut(reports.len()).and_then(Option::take)
                {
                    report.printed.iter().for_each(&self.print);
                    reports.push(report);
                }
                Ok(finishes || !has_failed(&reports))
            })?;

        for report in reports.iter().chain(waiting.iter().flatten()) {
            if let Some(closure) = stage.all_closures().next() {
                report.notes.iter().for_each(|note| closure.give_note(note));
            }
            for (closure, fields_seen) in stage.all_closures().zip(&report.fields_seen) {
                fields_seen.iter().for_each(|other| closure.add_fields_seen(other));
            }
            for (link, names) in stage.links().iter().zip(&report.names_seen) {
                if let (Step::Require(requirement), Some(names)) = (&link.step, names) {
                    requirement.see_names(names);
                }
            }
        }
        let fault = reports.last_mut().and_then(|report| report.fault.take());
        if let Some(files) = files.filter(|_| fault.is_none()) {
            reports
                .iter_mut()
                .filter_map(|report| report.survey.take())
                .for_each(|own| files.survey.add_later(own));
        }
        let done = reports
            .into_iter()
            .enumerate()
            .map(|(task, report)| done(&dataset, delivery, task, report));
        Ok((
            done.collect::<Result<_>>()?,
            fault.map_or(Ok(()), |fault| Err(fault.into_error(&self.host))),
        ))
    }

    /// The frames of a stage without inputs, which Spark runs whenever it needs the blocks.
    pub(crate) fn deferred<T: Task>(&self, tasks: &[T]) -> Result<Vec<Vec<u8>>> {
        let delivery = Delivery { parts: None, enclosed_bytes: 0 };
        let spec = StageSpec { has_reports: false, ..self.spec::<T>(&Stage::default(), delivery)? };
        let bodies = tasks.iter().map(|task| Ok(self.order(task, &[], &mut Sent::default())?.body));
        std::iter::once(to_wire(&spec)).chain(bodies).collect()
    }

    /// The memory that a task may keep its rows in.
    pub(crate) fn task_bytes(&self) -> usize {
        self.scratch.context().memory_bytes().min(WORKER_BYTES)
    }

    fn spec<T>(&self, stage: &Stage, delivery: Delivery) -> Result<StageSpec> {
        let mut numbers = stage.closures.len()..;
        let steps = stage
            .links()
            .iter()
            .map(|link| link.step.convert(|_, _| Ok(numbers.next().unwrap_or(0))));
        let meters = [stage.pipeline.and_then(|pipeline| pipeline.meter)].into_iter();
        let meters = meters.chain(stage.links().iter().map(|link| link.meter));
        Ok(StageSpec {
            kind: type_name::<T>().to_owned(),
            closures: stage.all_closures().map(Closure::pack).collect::<Result<_>>()?,
            needs: stage.pipeline.map_or(Needs::ALL, |pipeline| pipeline.needs.clone()),
            steps: steps.collect::<Result<_>>()?,
            origins: meters.map(|meter| meter?.origin).collect(),
            files: None,
            delivery,
            has_reports: true,
            mode: self.host.mode,
            memory_bytes: self.task_bytes(),
            folder: std::env::current_dir().ok().map(Into::into),
        })
    }

    fn order(&self, task: &impl Task, shards: &[Shard], sent: &mut Sent) -> Result<Order> {
        let (mut pieces, mut inputs) = (Vec::new(), Vec::new());
        for Shard { blocks, within, .. } in shards {
            let mut listing = Vec::new();
            for block in blocks {
                if let (Some(first), Some(start)) = (block.counts_from(), block.first_number()) {
                    listing
                        .push(Listed::Counting { first, positions: start..start + block.rows() });
                    continue;
                }
                let piece = sent.piece(self, block)?;
                let first_number =
                    block.first_number().filter(|_| matches!(piece, Piece::There(_)));
                listing.push(Listed::Sent { id: piece.id(), entry: block.entry(), first_number });
                pieces.push(piece);
            }
            inputs.push((listing, within.clone()));
        }
        let share = shards.first().and_then(|first| first.files.clone());
        let body = Body { task: to_wire(task)?.into(), inputs, share, seed: fastrand::u64(..) };
        Ok(Order { body: to_wire(&body)?, pieces })
    }
}

pub(crate) type Attempt<A> = (Vec<Done<A>>, Result<()>);

fn done<A: DeserializeOwned + Default>(
    dataset: &Arc<Dataset>,
    delivery: Delivery,
    task: usize,
    report: Report,
) -> Result<Done<A>> {
    let output = |(output, blocks): (usize, Vec<_>)| {
        let partition = delivery.partition(task, output);
        let block = |(id, length, entry)| {
            Block::on_cluster(entry, Remote { dataset: dataset.clone(), partition, id, length })
        };
        blocks.into_iter().map(block).collect()
    };
    Ok(Done {
        outputs: report.outputs.into_iter().enumerate().map(output).collect(),
        answer: report.answer.map(|answer| from_wire(&answer)).transpose()?.unwrap_or_default(),
    })
}

/// The blocks of this process that a stage needs, each encoded once.
#[derive(Default)]
struct Sent {
    blocks: foldhash::HashMap<usize, (Block, Arc<[u8]>)>,
    bytes: usize,
}

impl Sent {
    fn piece(&mut self, cluster: &Cluster, block: &Block) -> Result<Piece> {
        if let Some(remote) =
            block.remote::<Remote>().filter(|remote| remote.dataset.is_in(&cluster.spark))
        {
            return Ok(Piece::There(remote.clone()));
        } else if let Some((_, known)) = self.blocks.get(&block.address()) {
            return Ok(Piece::Here(known.clone()));
        }
        cluster.scratch.context().interrupt().check()?;
        let encoded = block.encoded()?;
        self.bytes += encoded.len();
        if self.bytes > MAX_SENT_BYTES {
            return Err(Error::new(
                "an operation can send 256 MB of this machine's rows to the cluster",
            )
            .with_help("copy the table there with `save_as`, or let the executors read a file"));
        }
        self.blocks.insert(block.address(), (block.clone(), encoded.clone()));
        Ok(Piece::Here(encoded))
    }
}
