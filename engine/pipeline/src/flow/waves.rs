//! Runs the pieces of an input through a chain in parallel, a bounded wave of them at a time.

use std::ops::{ControlFlow, Range};

use rhaisin_table::{Block, Scratch};
use rhaisin_value::{Column, Result};

use super::chain::{Link, Worker, pass, pass_block};
use super::{Consume, Passage};
use crate::groups::Grouping;
use crate::series::{Series, keep};

const TASKS_PER_THREAD: usize = 8;
const WAVE_BYTES_PER_THREAD: usize = 8 << 20;
/// The most that a task holds before it thins it.
const UNTHINNED_BYTES: usize = 8 << 20;

pub(super) enum Piece {
    Block(Block),
    Column(Column),
}

type Task<'p> = Vec<(&'p Piece, Range<usize>)>;

pub(super) struct Waves<'a> {
    scratch: &'a Scratch,
    links: &'a [Link<'a>],
    thin: Option<&'a Grouping>,
    consume: Consume<'a>,
    pending: Vec<Piece>,
    pending_bytes: usize,
    /// The size at which the next wave starts, and the most that this grows to.
    quota: Range<usize>,
}

impl<'a> Waves<'a> {
    pub(super) fn new(
        scratch: &'a Scratch,
        links: &'a [Link<'a>],
        thin: Option<&'a Grouping>,
        starts_small: bool,
        consume: Consume<'a>,
    ) -> Self {
        let context = scratch.context();
        let most =
            (context.memory_bytes() / 16).clamp(1 << 20, WAVE_BYTES_PER_THREAD * context.threads());
        let quota = if starts_small { 0..most } else { most..most };
        Self { scratch, links, thin, consume, pending: Vec::new(), pending_bytes: 0, quota }
    }
}

impl Passage for Waves<'_> {
    fn push(&mut self, piece: Piece) -> Result<ControlFlow<()>> {
        self.scratch.context().interrupt().check()?;
        self.pending_bytes += piece.bytes();
        self.pending.push(piece);
        if self.pending_bytes < self.quota.start {
            return Ok(ControlFlow::Continue(()));
        }
        self.quota.start = self.quota.end.min(2 * self.pending_bytes);
        self.flush()
    }

    fn flush(&mut self) -> Result<ControlFlow<()>> {
        let Self { scratch, links, thin, .. } = *self;
        let pieces = std::mem::take(&mut self.pending);
        let is_full = std::mem::take(&mut self.pending_bytes) >= self.quota.end;
        // Output should come in the order of the rows, so a closure that prints gets one task.
        let wanted = match thin {
            _ if links.iter().any(Link::prints) => 1,
            // The more rows are thinned together, the fewer are left.
            Some(_) if is_full => scratch.context().threads(),
            _ => TASKS_PER_THREAD * scratch.context().threads(),
        };
        let new_workers = || links.iter().map(Worker::new).collect::<Vec<_>>();
        let outcomes = scratch.context().outcomes(
            cut(&pieces, wanted).iter(),
            new_workers,
            |workers, task| {
                let mut blocks = Vec::new();
                let outcome = run(scratch, workers, thin, task, &mut blocks);
                Ok((Series::new(blocks), outcome))
            },
        );
        for outcome in outcomes {
            // The rows before a failure may be all that is wanted.
            let (rows, outcome) = outcome?;
            if (self.consume)(rows)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            outcome?;
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn cut(pieces: &[Piece], wanted: usize) -> Vec<Task<'_>> {
    if pieces.len() >= wanted {
        let bundle =
            |task: usize| &pieces[pieces.len() * task / wanted..pieces.len() * (task + 1) / wanted];
        return (0..wanted)
            .map(|task| bundle(task).iter().map(|p| (p, 0..p.rows())).collect())
            .collect();
    }
    let mut tasks = Vec::new();
    for piece in pieces {
        let (rows, parts) = (piece.rows(), (wanted / pieces.len()).min(piece.rows()));
        tasks.extend(
            (0..parts).map(|part| vec![(piece, rows * part / parts..rows * (part + 1) / parts)]),
        );
    }
    tasks
}

fn run(
    scratch: &Scratch,
    workers: &mut [Worker],
    thin: Option<&Grouping>,
    task: &Task,
    blocks: &mut Vec<Block>,
) -> Result<()> {
    let (mut held, mut held_bytes) = (Vec::new(), 0);
    let mut emit = |rows: Column| {
        scratch.context().interrupt().check()?;
        let Some(thin) = thin else { return keep(scratch, rows, blocks) };
        held_bytes += rows.bytes();
        held.push(rows);
        if held_bytes < UNTHINNED_BYTES {
            return Ok(());
        }
        held_bytes = 0;
        keep(scratch, thin.thin(scratch.context(), std::mem::take(&mut held))?, blocks)
    };
    for (piece, range) in task {
        match piece {
            Piece::Block(block) => pass_block(workers, block, range.clone(), &mut emit)?,
            Piece::Column(column) => pass(workers, column.slice(range.clone()), &mut emit)?,
        }
    }
    thin.filter(|_| !held.is_empty())
        .map_or(Ok(()), |thin| keep(scratch, thin.thin(scratch.context(), held)?, blocks))
}

impl Piece {
    fn rows(&self) -> usize {
        match self {
            Self::Block(block) => block.rows(),
            Self::Column(column) => column.len(),
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Block(block) => block.bytes(),
            Self::Column(column) => column.bytes(),
        }
    }
}
