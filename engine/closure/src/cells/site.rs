//! A place in a cell that may be compiled, and when that pays.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rhai::{Dynamic, EvalAltResult, EvalContext, Expr, ImmutableString, Position, Stmt};

use super::items::Rounds;
use super::run::{End, Run};
use super::variables::{CONVERTING, Weights};
use super::{Evaluated, variables};
use crate::journal::Replay;
use crate::lower::{Code, Items};
use crate::timings::{Span, Tier};
use crate::{Host, runaway};

pub(super) struct Site {
    /// For a report.
    pub(super) name: String,
    pub(super) position: Position,
    pub(super) kind: Kind,
    /// The names that it mentions.
    pub(super) variables: Vec<ImmutableString>,
    /// For a loop, one round.
    pub(super) written: Vec<Stmt>,
    /// The same, with the sites within it.
    pub(super) interpreted: Expr,
    /// Until this time, in microseconds from [`EPOCH`], it is left to the interpreter.
    pub(super) resumes: AtomicU64,
}

pub(super) enum Kind {
    Once { work: Work, holds_result: bool },
    Loop { header: Option<Header>, has_sites: bool },
}

/// That of a `for`.
pub(super) struct Header {
    pub(super) item: ImmutableString,
    pub(super) counter: Option<ImmutableString>,
    pub(super) source: Expr,
    pub(super) start: Position,
}

impl Header {
    pub(super) fn code(&self, items: Items) -> Code<'_> {
        Code::For {
            item: &self.item,
            counter: self.counter.as_ref().map(|name| name.as_str()),
            items,
        }
    }
}

/// What the text of a statement tells of how long it takes.
#[derive(Default)]
pub(super) struct Work {
    pub(super) is_unbounded: bool,
    /// The variables whose items it goes through.
    pub(super) scanned: Vec<ImmutableString>,
}

impl Work {
    pub(super) fn is_any(&self) -> bool {
        self.is_unbounded || !self.scanned.is_empty()
    }
}

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

const LOWERING: Duration = Duration::from_micros(50);
/// The interpreter calls back for values of this weight in that time.
const WORTHWHILE_SCAN: usize = 64;
/// Variables up to this weight are converted for work of an unknown size.
const LIGHT: usize = 4096;
/// How long a site that cannot be compiled is left alone.
const RETRY: Duration = Duration::from_millis(2);

/// How compiled code has left a site.
enum Left {
    Finished(Evaluated),
    /// The interpreter is to go on, and must not repeat these effects.
    Unfinished(Option<Replay>),
}

impl Site {
    pub(super) fn run(&self, host: &Host, context: &mut EvalContext) -> Evaluated {
        // The closure of an operation has a tag, and its interpreter is the judge of compiled code.
        let is_on = context.tag().is_unit();
        match &self.kind {
            Kind::Once { work, .. }
                if is_on && self.is_open() && self.pays(host, context, work) =>
            {
                let _span = self.span(host, Tier::Interpreted);
                match self.enter(host, context, Code::Once, None) {
                    Left::Finished(result) => result,
                    Left::Unfinished(_replay) => self.interpret(context),
                }
            }
            Kind::Once { .. } => self.interpret(context),
            Kind::Loop { header, has_sites } => {
                let _span = is_on.then(|| self.span(host, Tier::Interpreted));
                let rounds = Rounds::new(host, context, header.as_ref())?;
                let outer = context.scope().len();
                for name in header.iter().flat_map(|h| h.counter.iter().chain([&h.item])) {
                    context.scope_mut().push_dynamic(name.as_str(), Dynamic::UNIT);
                }
                let result = self.repeat(host, context, rounds, is_on.then_some(*has_sites));
                context.scope_mut().rewind(outer);
                result
            }
        }
    }

    fn interpret(&self, context: &mut EvalContext) -> Evaluated {
        context.eval_expression_tree(&(&self.interpreted).into())
    }

    /// A variable that is held would take the interpreter longer to read than this takes to lower.
    fn pays(&self, host: &Host, context: &EvalContext, work: &Work) -> bool {
        let Weights { held, plain } = Weights::of(context, &self.variables);
        let scanned = Weights::of(context, &work.scanned).plain;
        let has_work = work.is_unbounded || scanned >= WORTHWHILE_SCAN || held > 0;
        has_work && plain <= LIGHT + 8 * (scanned + held) || host.is_eager() && scanned > 1
    }

    /// Interprets rounds until compiling promises to save more than it costs. Without `has_sites`, it
    /// never does.
    fn repeat(
        &self,
        host: &Host,
        context: &mut EvalContext,
        mut rounds: Rounds,
        has_sites: Option<bool>,
    ) -> Evaluated {
        let (mut since, mut interpreted, mut cost) = (Instant::now(), 0_u32, None);
        loop {
            let mut _replay = None;
            if let Some(has_sites) =
                has_sites.filter(|_| self.is_open() && rounds.left() != Some(0))
            {
                // The sites within may have converted variables meanwhile.
                cost.take_if(|_| interpreted.is_power_of_two());
                let cost = *cost.get_or_insert_with(|| self.cost(host, context, has_sites));
                let ahead = rounds.left().map_or(1.0, |n| n as f64 / f64::from(interpreted.max(1)));
                if cost.is_zero()
                    || interpreted > 1 && since.elapsed().as_secs_f64() * ahead > cost.as_secs_f64()
                {
                    match self.enter(host, context, rounds.code(), Some(&mut rounds)) {
                        Left::Finished(result) => return result,
                        Left::Unfinished(replay) => _replay = replay,
                    }
                    (since, interpreted) = (Instant::now(), 0);
                }
            }
            if host.interrupt.is_raised() {
                return Err(self.interrupted());
            } else if !rounds.start_next(host, context)? {
                return Ok(Dynamic::UNIT);
            }
            interpreted = interpreted.saturating_add(1);
            match self.interpret(context).map_err(|error| *error) {
                Ok(_) | Err(EvalAltResult::LoopBreak(false, ..)) => {}
                Err(EvalAltResult::LoopBreak(true, value, _)) => return Ok(value),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// That of compiling a loop, or zero where interpreting even one round may cost more.
    fn cost(&self, host: &Host, context: &EvalContext, has_sites: bool) -> Duration {
        let Weights { held, plain } = Weights::of(context, &self.variables);
        match host.is_eager() || (has_sites || held > 0) && plain <= LIGHT + held {
            true => Duration::ZERO,
            false => 2 * (LOWERING + CONVERTING * plain.try_into().unwrap_or(u32::MAX)),
        }
    }

    fn enter(
        &self,
        host: &Host,
        context: &mut EvalContext,
        code: Code,
        rounds: Option<&mut Rounds>,
    ) -> Left {
        let start = Instant::now();
        let (piece, mut frame) = match variables::move_in(self, host, context, code) {
            Ok(entered) => entered,
            Err(obstacle) => {
                host.timings.hold_back(self.position, &self.name, || obstacle);
                self.rest(RETRY + 8 * start.elapsed());
                return Left::Unfinished(None);
            }
        };
        runaway::forget();
        let mut run = Run::new(self, host, context, &piece, &mut frame);
        let (end, is_once) = match rounds {
            Some(rounds) => (run.rounds(rounds), false),
            None => (run.once(), true),
        };
        let (replay, costs, deferred) = run.finish();
        let span = self.span(host, Tier::Moving);
        variables::move_out(host, context, &piece, frame);
        let left = match end {
            End::Done(value) => {
                let holds = matches!(self.kind, Kind::Once { holds_result: true, .. });
                let result = variables::result(host, &piece, value, holds);
                Left::Finished(result.ok_or_else(|| self.interrupted()))
            }
            End::Interrupted => Left::Finished(Err(self.interrupted())),
            End::Failed => match runaway::check() {
                Ok(()) => Left::Unfinished(Some(replay)),
                Err(error) => Left::Finished(Err(EvalAltResult::ErrorRuntime(
                    error.to_string().into(),
                    self.position,
                )
                .into())),
            },
        };
        drop(span);

        // Entering again and again must not cost more than the interpreter would.
        let overhead =
            start.elapsed().saturating_sub(costs.running + costs.compiling) + costs.copying;
        let mut rest = if overhead > 4 * costs.running { 8 * overhead } else { Duration::ZERO };
        if let Left::Unfinished(_) = left {
            let operation = deferred.as_deref().unwrap_or("an error");
            let why = || format!("the interpreter took over at {operation}");
            host.timings.hold_back(self.position, &self.name, why);
            // A function that calls itself meets this site again at once, and fails there too.
            rest += 4 * overhead
                + if is_once {
                    costs.running.min(RETRY) * 4 + costs.running
                } else {
                    Duration::ZERO
                };
        }
        if !host.is_eager() || is_once && matches!(left, Left::Unfinished(_)) || rest > RETRY {
            self.rest(rest);
        }
        left
    }

    fn is_open(&self) -> bool {
        let resumes = self.resumes.load(Relaxed);
        resumes == 0 || resumes <= EPOCH.elapsed().as_micros() as u64
    }

    fn rest(&self, time: Duration) {
        let end = if time.is_zero() { time } else { EPOCH.elapsed() + time };
        self.resumes.store(end.as_micros() as u64, Relaxed);
    }

    pub(super) fn span<'h>(&self, host: &'h Host, tier: Tier) -> Option<Span<'h>> {
        host.timings.span(self.position, &self.name, tier)
    }

    fn interrupted(&self) -> Box<EvalAltResult> {
        EvalAltResult::ErrorTerminated(Dynamic::UNIT, self.position).into()
    }
}
