//! One task in a worker. It reads its stage's specification, its own body and its blocks, which an
//! empty frame follows. Then it writes its new blocks and its report.

use std::any::type_name;
use std::cell::RefCell;
use std::env::set_current_dir;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rhaisin_closure::{Closure, Fault, Host, Mode, Packed};
use rhaisin_exec::{Link, Local, Meter, Pipeline, Source, Step};
use rhaisin_store::{Block, IndexEntry, Run, Scratch};
use rhaisin_value::codec::EncodedBatch;
use rhaisin_value::{Error, Result, from_wire, to_wire};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::messages::{Body, Listed, Printed, Report, StageSpec};
use crate::spark::{Delivery, Remote, block_id};
use crate::stage::Task;
use crate::tasks::HANDLERS;

/// What a task works with.
pub(crate) struct TaskContext<'a> {
    pub(crate) local: Local,
    spec: &'a StageSpec,
    /// Those of the operator at the end of the stage.
    pub(crate) closures: &'a [Closure<'a>],
    all_closures: &'a [Closure<'a>],
    pub(crate) inputs: Vec<Run>,
    /// The second input of each step.
    others: Vec<Run>,
    /// For the source and then each step. They only say where in the script an error arose.
    meters: Vec<Meter>,
    /// Its share of some files, unless the stage has a reader for that.
    pub(crate) share: Option<rhaisin_formats::Source>,
    outputs: RefCell<Vec<Vec<Block>>>,
}

impl TaskContext<'_> {
    pub(crate) fn scratch(&self) -> &Scratch {
        &self.local.0
    }

    /// The stage's steps, from one of the inputs.
    pub(crate) fn pipeline(&self, input: usize) -> Result<Pipeline<'_>> {
        let link = |((step, other), meter): ((&Step<usize>, &Run), _)| {
            let step = step.convert(|&number, _| Ok(&self.all_closures[number]))?;
            Ok(Link { step, other: other.clone(), meter: Some(meter) })
        };
        let links = self.spec.steps.iter().zip(&self.others).zip(&self.meters[1..]).map(link);
        Ok(Pipeline {
            source: match &self.spec.files {
                Some(files) => Source::Files(files, Vec::new()),
                None => Source::Rows(self.inputs[input].clone()),
            },
            needs: self.spec.needs.clone(),
            meter: self.meters.first(),
            links: links.collect::<Result<_>>()?,
        })
    }

    pub(crate) fn output(&self, blocks: Vec<Block>) {
        self.outputs.borrow_mut().push(blocks);
    }

    /// Adds to the only output. The blocks are encoded at once, so that their memory is used again
    /// while it is in the processor's cache.
    pub(crate) fn append(&self, blocks: Vec<Block>) -> Result<()> {
        let (joined, mut outputs) = (self.scratch().coalesce(blocks)?, self.outputs.borrow_mut());
        outputs.resize(1, Vec::new());
        joined.blocks().iter().try_for_each(|block| {
            outputs[0].push(Block::received(
                block.entry(),
                block.encoded()?,
                self.scratch(),
                true,
            )?);
            Ok(())
        })
    }

    /// Joins small blocks, as the driver cannot.
    pub(crate) fn output_coalesced(&self, blocks: Vec<Block>) -> Result<()> {
        self.scratch().coalesce(blocks).map(|run| self.output(run.blocks().to_vec()))
    }
}

/// Performs the tasks of one type.
#[derive(Clone, Copy)]
pub(crate) struct TaskHandler {
    kind: fn() -> &'static str,
    perform: fn(&[u8], &TaskContext, &mut Report) -> Result<()>,
}

impl TaskHandler {
    pub(crate) const fn of<T: Task>() -> Self {
        Self {
            kind: type_name::<T>,
            perform: |task, context, report| {
                let mut answer = T::Answer::default();
                let outcome = from_wire::<T>(task)?.perform(context, &mut answer);
                report.answer = Some(to_wire(&answer)?.into());
                outcome
            },
        }
    }
}

/// A task before its blocks have been read.
pub struct Assignment {
    spec: StageSpec,
    body: Body,
}

/// A task before its blocks have been written.
pub struct Performed {
    outputs: Vec<Vec<Block>>,
    report: Report,
    delivery: Delivery,
    has_reports: bool,
    pub outcome: Result<()>,
}

impl Assignment {
    pub fn of(spec: &[u8], body: &[u8]) -> Result<Self> {
        Ok(Self { spec: from_wire(spec)?, body: from_wire(body)? })
    }

    pub fn mode(&self) -> Mode {
        self.spec.mode
    }

    pub fn memory_bytes(&self) -> usize {
        self.spec.memory_bytes
    }

    /// Reads the rest of the input. An error here is worth another try elsewhere.
    pub fn read_blocks(
        &self,
        scratch: &Scratch,
        frames: impl Iterator<Item = Arc<[u8]>>,
    ) -> Result<Vec<Run>> {
        let mut awaited = HashMap::default();
        for listed in self.body.inputs.iter().flat_map(|(listing, _)| listing) {
            if let Listed::Sent { id, entry, .. } = listed {
                awaited.insert(*id, entry.clone());
            }
        }
        let mut arrived = HashMap::default();
        for bytes in frames.take_while(|frame| !frame.is_empty()) {
            if let Some((id, entry)) = awaited.remove_entry(&block_id(&bytes)) {
                EncodedBatch::verify(&bytes)?;
                arrived.insert(id, Block::received(entry, bytes, scratch, true)?);
            }
        }
        let block = |listed: &Listed| match *listed {
            Listed::Counting { first, ref positions } => {
                Ok(Block::counting(first, positions.clone()))
            }
            Listed::Sent { id, first_number, .. } => {
                let block: &Block = arrived.get(&id).ok_or_else(Remote::lost)?;
                Ok(first_number.map_or_else(|| block.clone(), |first| block.numbered(first)))
            }
        };
        let input = |(listing, within): &(Vec<_>, Range<usize>)| {
            let blocks = listing.iter().map(block).collect::<Result<_>>()?;
            scratch.slice(&Run::new(blocks), within.clone()).map(Run::new)
        };
        self.body.inputs.iter().map(input).collect()
    }

    pub fn perform<'a>(
        mut self,
        scratch: &Arc<Scratch>,
        mut inputs: Vec<Run>,
        unpack: impl Fn(&Packed) -> Result<Closure<'a>>,
    ) -> Performed {
        let (mut outputs, mut report) = (Vec::new(), Report::default());
        let perform = || {
            let handler = HANDLERS
                .iter()
                .chain(crate::graph::HANDLERS)
                .find(|known| (known.kind)() == self.spec.kind);
            let handler = handler.ok_or_else(|| Error::new("the worker knows no such task"))?;
            let closures = self.spec.closures.iter().map(unpack).collect::<Result<Vec<_>>>()?;
            let is_in_folder =
                self.spec.folder.as_ref().is_some_and(|f| set_current_dir(f).is_ok());
            let mut share = self.body.share.take();
            share.iter().try_for_each(|share| share.check_seen(is_in_folder))?;
            if let Some(files) = &mut self.spec.files {
                files.source = share.take().ok_or_else(Error::bailout)?;
            }
            let (spec, steps) = (&self.spec, &self.spec.steps);
            let context = TaskContext {
                local: Local(scratch.clone()),
                spec,
                closures: &closures
                    [..closures.len() - steps.iter().filter_map(Step::closure).count()],
                all_closures: &closures,
                others: inputs.split_off(inputs.len() - steps.len()),
                inputs,
                meters: spec.origins.iter().map(|&origin| Meter::new(origin, None)).collect(),
                share,
                outputs: RefCell::default(),
            };
            fastrand::seed(self.body.seed);
            let outcome = (handler.perform)(&self.body.task, &context, &mut report);
            outputs = context.outputs.take();
            let names = |step: &Step<_>| {
                if let Step::Require(required) = step { required.names_seen() } else { None }
            };
            report.names_seen = steps.iter().map(names).collect();
            report.fields_seen = closures.into_iter().map(Closure::into_fields_seen).collect();
            outcome
        };
        let outcome = perform();
        report.survey = self.spec.files.map(|files| files.survey);
        Performed {
            outputs,
            report,
            delivery: self.spec.delivery,
            has_reports: self.spec.has_reports,
            outcome,
        }
    }
}

impl Performed {
    pub fn write(self, host: &Host, printed: Vec<Printed>, output: &mut dyn Write) -> Result<()> {
        let fault = match self.outcome {
            Err(error) if !self.has_reports => return Err(error),
            outcome => outcome.err().map(|error| Fault::of(error, host)),
        };
        let (notes, outputs) = (host.watches.take_packed_notes(), &self.outputs);
        let blocks = outputs.iter().enumerate().flat_map(|(number, blocks)| {
            blocks.iter().map(move |block| Ok((number, block.encoded()?)))
        });
        self.delivery.write(output, blocks, |written| {
            let mut written = written.into_iter();
            let listed = |blocks: &Vec<Block>| {
                let both = blocks.iter().zip(&mut written);
                both.map(|(block, (id, length))| (id, length, block.entry())).collect()
            };
            let outputs = outputs.iter().map(listed).collect();
            to_wire(&Report { outputs, fault, printed, notes, ..self.report })
        })
    }
}

/// Rows that travel with a closure.
#[derive(Serialize, Deserialize)]
pub struct Bundle(Vec<(IndexEntry, ByteBuf)>);

impl Bundle {
    pub fn of(blocks: &[Block]) -> Result<Self> {
        let encode = |block: &Block| Ok((block.entry(), block.encoded()?.to_vec().into()));
        blocks.iter().map(encode).collect::<Result<_>>().map(Self)
    }

    pub fn into_run(self, scratch: &Scratch) -> Result<Run> {
        let block =
            |(entry, bytes): (_, ByteBuf)| Block::received(entry, bytes[..].into(), scratch, true);
        self.0.into_iter().map(block).collect::<Result<_>>().map(Run::new)
    }
}
