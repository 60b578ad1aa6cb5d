//! One task in a worker. It reads the brief, the body and its blocks, and writes its new blocks and
//! then its report. An empty frame follows the last block.

use std::any::type_name;
use std::cell::RefCell;
use std::env::set_current_dir;
use std::io::{Read, Write};
use std::ops::Range;

use foldhash::HashMap;
use rhaisin_closure::{Closure, Fault, Host, Mode, Packed};
use rhaisin_cluster::{Remote, block_id, read_frame, write_frame};
use rhaisin_value::codec::EncodedBatch;
use rhaisin_value::{Error, Result, from_wire, to_wire};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::stage::{Body, Brief, Listed, Report};
use super::{Printed, Task};
use crate::disk::IndexEntry;
use crate::{Block, Run, Scratch};

/// What a task works with.
pub struct Desk<'a> {
    pub scratch: &'a Scratch,
    pub closures: &'a [Closure<'a>],
    pub inputs: Vec<Run>,
    /// Whether this machine has the folder in which the script runs.
    pub is_in_folder: bool,
    outputs: RefCell<Vec<Vec<Block>>>,
}

impl Desk<'_> {
    pub fn output(&self, blocks: Vec<Block>) {
        self.outputs.borrow_mut().push(blocks);
    }

    /// Adds to the only output. The blocks are encoded at once, so that their memory is used again
    /// while it is in the processor's cache.
    pub(super) fn append(&self, blocks: Vec<Block>) -> Result<()> {
        let Scratch { context, spill, .. } = self.scratch;
        let (settled, mut outputs) = (self.scratch.settle(blocks)?, self.outputs.borrow_mut());
        outputs.resize(1, Vec::new());
        settled.blocks().iter().try_for_each(|block| {
            outputs[0].push(Block::received(
                block.entry(),
                block.encoded()?,
                context,
                Some(spill),
            )?);
            Ok(())
        })
    }

    /// Joins small blocks, as the driver cannot.
    pub fn output_settled(&self, blocks: Vec<Block>) -> Result<()> {
        self.scratch.settle(blocks).map(|run| self.output(run.blocks().to_vec()))
    }
}

/// Performs the tasks of one type.
#[derive(Clone, Copy)]
pub struct Performer {
    kind: fn() -> &'static str,
    perform: fn(&[u8], &Desk, &mut Report) -> Result<()>,
}

impl Performer {
    pub const fn of<T: Task>() -> Self {
        Self {
            kind: type_name::<T>,
            perform: |task, desk, report| {
                let mut answer = T::Answer::default();
                let outcome = from_wire::<T>(task)?.perform(desk, &mut answer);
                report.answer = Some(to_wire(&answer)?.into());
                outcome
            },
        }
    }
}

/// A task before its blocks have been read.
pub struct Assignment {
    brief: Brief,
    body: Body,
}

/// A task before its blocks have been written.
pub struct Performed {
    outputs: Vec<Vec<Block>>,
    report: Report,
    pub outcome: Result<()>,
}

impl Assignment {
    pub fn read(input: &mut dyn Read) -> Result<Self> {
        Ok(Self { brief: from_wire(&read_frame(input)?)?, body: from_wire(&read_frame(input)?)? })
    }

    pub fn mode(&self) -> Mode {
        self.brief.mode
    }

    pub fn memory_bytes(&self) -> usize {
        self.brief.memory_bytes
    }

    /// Reads the rest of the input. An error here is worth another try elsewhere.
    pub fn read_blocks(&self, scratch: &Scratch, input: &mut dyn Read) -> Result<Vec<Run>> {
        let mut awaited = HashMap::default();
        for listed in self.body.inputs.iter().flat_map(|(listing, _)| listing) {
            if let Listed::Sent { id, entry, .. } = listed {
                awaited.insert(*id, entry.clone());
            }
        }
        let mut arrived = HashMap::default();
        while let bytes = read_frame(input)?
            && !bytes.is_empty()
        {
            if let Some((id, entry)) = awaited.remove_entry(&block_id(&bytes)) {
                EncodedBatch::verify(&bytes)?;
                arrived.insert(
                    id,
                    Block::received(entry, bytes.into(), &scratch.context, Some(&scratch.spill))?,
                );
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
            clip(scratch, listing.iter().map(block).collect::<Result<_>>()?, within.clone())
        };
        self.body.inputs.iter().map(input).collect()
    }

    pub fn perform<'a>(
        &self,
        performers: &[Performer],
        scratch: &Scratch,
        inputs: Vec<Run>,
        unpack: impl Fn(&Packed) -> Result<Closure<'a>>,
    ) -> Performed {
        let (mut outputs, mut report) = (Vec::new(), Report::default());
        let perform = || {
            let performer = performers.iter().find(|known| (known.kind)() == self.brief.kind);
            let performer = performer.ok_or_else(|| Error::new("the worker knows no such task"))?;
            let closures = self.brief.closures.iter().map(unpack).collect::<Result<Vec<_>>>()?;
            let is_in_folder =
                self.brief.folder.as_ref().is_some_and(|f| set_current_dir(f).is_ok());
            let desk = Desk {
                scratch,
                closures: &closures,
                inputs,
                is_in_folder,
                outputs: RefCell::default(),
            };
            fastrand::seed(self.body.seed);
            let outcome = (performer.perform)(&self.body.task, &desk, &mut report);
            outputs = desk.outputs.take();
            report.sightings = closures.into_iter().map(Closure::into_sightings).collect();
            outcome
        };
        let outcome = perform();
        Performed { outputs, report, outcome }
    }
}

impl Performed {
    pub fn write(self, host: &Host, printed: Vec<Printed>, output: &mut dyn Write) -> Result<()> {
        let fault = self.outcome.err().map(|error| Fault::of(error, host));
        let mut report = Report { fault, printed, ..self.report };
        for blocks in self.outputs {
            let write = |block: Block| {
                let bytes = block.encoded()?;
                write_frame(output, &bytes)?;
                Ok((block_id(&bytes), bytes.len(), block.entry()))
            };
            report.outputs.push(blocks.into_iter().map(write).collect::<Result<_>>()?);
        }
        write_frame(output, &[])?;
        write_frame(output, &to_wire(&report)?)?;
        Ok(output.flush()?)
    }
}

fn clip(scratch: &Scratch, blocks: Vec<Block>, within: Range<usize>) -> Result<Run> {
    let (mut clipped, mut start) = (Vec::new(), 0);
    for block in blocks {
        let rows = within.start.saturating_sub(start)..block.rows().min(within.end - start);
        start += block.rows();
        if rows.len() == block.rows() {
            clipped.push(block);
        } else {
            scratch
                .keep(&block.rows_at(&Vec::from_iter(rows.map(|row| row as u32)))?, &mut clipped)?;
        }
    }
    Ok(Run::new(clipped))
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
        let block = |(entry, bytes): (_, ByteBuf)| {
            Block::received(entry, bytes[..].into(), &scratch.context, Some(&scratch.spill))
        };
        self.0.into_iter().map(block).collect::<Result<_>>().map(Run::new)
    }
}
