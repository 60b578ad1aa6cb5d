//! Runs a piece in portable code, and in native code once it has had enough work.
//!
//! Neither can hand over in the middle. So a run keeps a checkpoint: the variables that it changes,
//! which share their parts until they are written, and a place in the journal. To go on in another
//! tier, it goes back to that. If a round of a loop fails, the rounds before it run again, and the
//! interpreter gets just the one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rhai::EvalContext;
use rhaisin_value::Value;

use super::held::weight_of_copy;
use super::items::Rounds;
use super::piece::Piece;
use super::site::{Kind, Site};
use crate::ir::Slot;
use crate::journal::{Replay, Section};
use crate::lower::slots;
use crate::machine::{Machine, Stop};
use crate::native::{CellCode, Ending, MAX_INLINED, Workspace};
use crate::timings::Tier;
use crate::{Host, Mode};

pub(super) struct Run<'a> {
    site: &'a Site,
    host: &'a Host,
    piece: &'a Piece,
    frame: &'a mut [Value],
    machine: Machine<'a>,
    workspace: Workspace,
    checkpoint: Checkpoint,
    section: Section,
    costs: Costs,
}

struct Checkpoint {
    values: Vec<(Slot, Value)>,
    /// Theirs. The first change to each copies it.
    weight: usize,
    time: Instant,
}

#[derive(Default)]
pub(super) struct Costs {
    pub(super) running: Duration,
    pub(super) compiling: Duration,
    /// An estimate of the part of `running` that checkpoints took.
    pub(super) copying: Duration,
}

pub(super) enum End {
    Done(Value),
    /// The variables are as they were before the statement or the round that failed.
    Failed,
    Interrupted,
}

/// What a piece has learnt of its tiers, which lasts from entry to entry.
#[derive(Default)]
pub(super) struct Tiers {
    /// In rounds and calls of portable code.
    work: usize,
    code: Vec<Arc<CellCode>>,
    /// How often native code has gone back to a checkpoint to be made for other types.
    restarts: u32,
    /// How often it has failed in a row, and until when it is then passed over.
    failures: u32,
    resumes: Option<Instant>,
    is_hopeless: bool,
}

/// Making native code takes about as long as so many rounds or calls of portable code.
const WORTHWHILE_WORK: usize = 8_000;
/// Portable code is stopped after so many, though they must then run again.
const MAX_TRIAL_WORK: usize = 30_000;
/// Copying variables of this weight takes longer than making native code.
const HEAVY: usize = 200_000;
const COPYING: Duration = Duration::from_nanos(10);

/// After so many, native code expects no types.
const MAX_RESTARTS: u32 = 4;
/// So much work may be thrown away for code that knows more types.
const MAX_WASTED: Duration = Duration::from_millis(50);
const MAX_VERSIONS: usize = 8;

/// The types that a loop has met are looked at about this often.
const BATCH: Duration = Duration::from_millis(10);
/// A failure makes at least so much work run again, and more if the variables are slow to copy.
const MIN_CHECKPOINT: Duration = Duration::from_millis(200);
/// The weight of the items and the results of effects that may be kept for that.
const MAX_KEPT: usize = 1 << 17;

impl<'a> Run<'a> {
    pub(super) fn new(
        site: &'a Site,
        host: &'a Host,
        context: &EvalContext<'a, '_, '_, '_, '_, '_>,
        piece: &'a Piece,
        frame: &'a mut [Value],
    ) -> Self {
        let mut machine = Machine::new(&piece.program, host, context.engine());
        machine.calls_left = piece.program.calls_left_at(context.engine(), context.call_level());
        machine.cell.has_shared_variables =
            piece.variables.iter().any(|v| v.outer.is_shared) || !piece.program.by_name.is_empty();
        let (checkpoint, section) = (Checkpoint::new(piece, frame), Section::open());
        let costs = Costs { copying: checkpoint.copying(), ..Costs::default() };
        let workspace = Workspace::default();
        Self { site, host, piece, frame, machine, workspace, checkpoint, section, costs }
    }

    /// Also tells which operation was left to the interpreter, if that is known.
    pub(super) fn finish(mut self) -> (Replay, Costs, Option<String>) {
        (self.section.into_replay(), self.costs, self.machine.cell.deferred.take())
    }

    pub(super) fn once(&mut self) -> End {
        loop {
            match self.attempt() {
                None => self.undo(),
                Some(End::Failed) => {
                    self.undo();
                    return End::Failed;
                }
                Some(end) => return end,
            }
        }
    }

    /// An item that cannot be converted counts as a round that fails.
    pub(super) fn rounds(&mut self, rounds: &mut Rounds) -> End {
        let (mut start, mut batch, mut failing) = (rounds.done, 1_i64, i64::MAX);
        loop {
            let limit = rounds.lend(self.host, self.frame).min(failing);
            if limit == rounds.done {
                let is_over = limit < failing && rounds.is_over();
                return if is_over { End::Done(Value::Unit) } else { End::Failed };
            }
            let (limit, since) = (limit.min(rounds.done.saturating_add(batch)), Instant::now());
            self.frame[slots::ROUNDS] = Value::Int(rounds.done);
            self.frame[slots::LIMIT] = Value::Int(limit);
            match (self.attempt(), &self.frame[slots::ROUNDS..=slots::LIMIT]) {
                (Some(End::Done(_)), [_, Value::Int(-1)]) => rounds.done = limit,
                (end @ (None | Some(End::Failed)), &[Value::Int(started), _]) => {
                    failing = end.map_or(failing, |_| rounds.done.max(started - 1));
                    rounds.done = start;
                    self.undo();
                    continue;
                }
                (end, _) => return end.unwrap_or(End::Failed),
            }
            if since.elapsed() < BATCH {
                batch = batch.saturating_mul(4);
            }
            let kept = rounds.kept() + self.machine.cell.recorded;
            if kept > MAX_KEPT.max(self.checkpoint.weight.min(4 * MAX_KEPT))
                || self.checkpoint.time.elapsed()
                    > MIN_CHECKPOINT.max(50 * self.checkpoint.copying())
            {
                batch = if self.machine.cell.recorded > MAX_KEPT { 1 + batch / 8 } else { batch };
                (start, self.machine.cell.recorded) = (rounds.done, 0);
                self.checkpoint = Checkpoint::new(self.piece, self.frame);
                self.section.advance();
                rounds.forget();
            }
        }
    }

    fn undo(&mut self) {
        self.checkpoint.values.iter().for_each(|(slot, value)| self.frame[*slot] = value.clone());
        (self.checkpoint.time, self.machine.cell.recorded) = (Instant::now(), 0);
        self.costs.copying += self.checkpoint.copying();
        self.section.rewind();
    }

    /// Gives `None` if the work is to be undone, and tried again in another way.
    fn attempt(&mut self) -> Option<End> {
        let tiers = &mut std::mem::take(&mut *self.piece.tiers.lock());
        let may_be_native = self.host.compiler.is_available()
            && self.machine.calls_left >= MAX_INLINED
            && !tiers.is_hopeless
            && tiers.resumes.is_none_or(|time| time < Instant::now());
        // A trial that is stopped would have copied the variables in vain.
        let is_heavy = self.checkpoint.weight > HEAVY
            && matches!(self.site.kind, Kind::Loop { has_sites: true, .. });
        let is_hot = tiers.work >= WORTHWHILE_WORK || is_heavy || self.host.mode == Mode::Native;
        let code = (may_be_native && is_hot).then(|| self.code(tiers)).flatten();
        let start = Instant::now();
        let end = match code {
            Some(code) => self.natively(&code, tiers),
            None => self.portably(may_be_native && !is_hot, tiers),
        };
        self.costs.running += start.elapsed();
        *self.piece.tiers.lock() = std::mem::take(tiers);
        // A call that an interrupt has ended looks like a failure.
        let has_stopped = !matches!(end, Some(End::Done(_)));
        if has_stopped && self.host.interrupt.is_raised() { Some(End::Interrupted) } else { end }
    }

    fn portably(&mut self, is_on_trial: bool, tiers: &mut Tiers) -> Option<End> {
        let (_span, program) = (self.site.span(self.host, Tier::Portable), &self.piece.program);
        if is_on_trial {
            self.machine.polls_left = MAX_TRIAL_WORK;
        }
        self.machine.cell.is_on_trial = is_on_trial;
        let result = self.machine.run(program.root(), self.frame);
        self.machine.cell.is_on_trial = false;
        // What the locals share with a variable would make its next change copy it.
        self.frame[program.root().parameters.len()..].fill(Value::Unit);
        if is_on_trial {
            tiers.work += MAX_TRIAL_WORK - self.machine.polls_left;
        }
        match result {
            _ if std::mem::take(&mut self.machine.cell.is_hot) => None,
            Ok(value) => Some(End::Done(value)),
            Err(Stop::Interrupted) => Some(End::Interrupted),
            Err(_) => Some(End::Failed),
        }
    }

    fn code(&mut self, tiers: &mut Tiers) -> Option<Arc<CellCode>> {
        let (program, speculates) = (&self.piece.program, tiers.restarts < MAX_RESTARTS);
        if let Some(known) =
            tiers.code.iter().find(|code| code.suits(program, self.frame, speculates))
        {
            return Some(known.clone());
        }
        let (_span, start) = (self.site.span(self.host, Tier::Compiling), Instant::now());
        let code = Arc::new(CellCode::new(self.host, program, self.frame, speculates));
        self.costs.compiling += start.elapsed();
        tiers.code.truncate(MAX_VERSIONS - 1);
        tiers.code.insert(0, code.clone());
        tiers.is_hopeless |= !code.is_passable();
        if let Some(why) = code.shortfall() {
            self.host.timings.hold_back(self.site.position, &self.site.name, || why);
        }
        code.is_passable().then_some(code)
    }

    fn natively(&mut self, code: &CellCode, tiers: &mut Tiers) -> Option<End> {
        let (_span, start) = (self.site.span(self.host, Tier::Native), Instant::now());
        let deadline =
            self.checkpoint.time + MAX_WASTED.saturating_sub(10 * self.checkpoint.copying());
        let calls_left = self.machine.calls_left;
        let ending = code.run(&mut self.workspace, self.frame, &mut self.machine, deadline);
        self.machine.calls_left = calls_left;
        if start.elapsed() > BATCH / 2 {
            tiers.failures = 0;
        }
        match ending {
            Ending::Done => return Some(End::Done(self.frame[slots::RESULT].take())),
            Ending::OtherTypes => tiers.restarts += 1,
            Ending::Failed if code.has_obstacles() => tiers.is_hopeless = true,
            Ending::Failed => {
                // If it is no error, portable code may well cover it.
                tiers.failures += 1;
                let rest = Duration::from_micros(100) * 4_u32.pow(tiers.failures.min(8));
                tiers.resumes = Some(Instant::now() + rest).filter(|_| tiers.failures > 1);
                return Some(End::Failed);
            }
        }
        None
    }
}

impl Checkpoint {
    fn new(piece: &Piece, frame: &[Value]) -> Self {
        let changed = piece.variables.iter().filter(|variable| variable.needs_undoing);
        let values = Vec::from_iter(changed.map(|v| (v.slot, frame[v.slot].clone())));
        let weight =
            values.iter().map(|(_, value)| weight_of_copy(value)).fold(0, usize::saturating_add);
        Self { values, weight, time: Instant::now() }
    }

    fn copying(&self) -> Duration {
        COPYING * self.weight.try_into().unwrap_or(u32::MAX)
    }
}
