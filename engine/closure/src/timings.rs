//! Where a cell's time goes, and how its closures and loops ran, for `:time`.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rhai::Position;
use rhaisin_value::{counted, thousands};

use crate::Closure;
use crate::syntax::body;

#[derive(Default)]
pub struct Timings {
    is_on: AtomicBool,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    entries: Vec<Entry>,
    /// The sum of all the entries' times.
    total: Duration,
}

#[derive(Default)]
struct Entry {
    position: Position,
    name: String,
    times: [Duration; TIERS.len()],
    calls: [usize; TIERS.len()],
    obstacle: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tier {
    Native,
    Portable,
    Interpreted,
    Compiling,
    Moving,
    Library,
}

const TIERS: [&str; 6] =
    ["native", "portable", "interpreted", "compiling", "moving variables", "in the library"];

/// The report leaves out all but the slowest so many.
const MAX_ENTRIES: usize = 24;

/// Counts the time until it is dropped, less that of the spans within it.
pub struct Span<'t> {
    timings: &'t Timings,
    entry: usize,
    tier: Tier,
    start: Instant,
    total_before: Duration,
}

impl Timings {
    pub fn start(&self) {
        *self.log.lock() = Log::default();
        self.is_on.store(true, Relaxed);
    }

    /// Gives a line for each closure, loop and call, and one for the rest of the time.
    pub fn finish(&self, whole: Duration) -> String {
        self.is_on.store(false, Relaxed);
        let mut entries = std::mem::take(&mut *self.log.lock()).entries;
        let time = |entry: &Entry| entry.times.iter().sum::<Duration>();
        entries.sort_by_key(|entry| std::cmp::Reverse((entry.calls != [0; 6], time(entry))));
        let more = entries.len().saturating_sub(MAX_ENTRIES);
        entries.truncate(MAX_ENTRIES);
        entries.sort_by_key(|entry| (entry.position.line(), entry.position.position()));
        let mut report: String = entries.iter().map(Entry::line).collect();
        if !entries.is_empty() {
            let rest = whole.saturating_sub(entries.iter().map(time).sum());
            let more =
                if more > 0 { format!(", with {} more", thousands(more)) } else { "".into() };
            let _ = writeln!(report, "the rest{more}: {rest:.1?}");
        }
        report
    }

    /// For a function of the library that the script calls itself.
    pub fn call(&self, position: Position, name: &str) -> Option<Span<'_>> {
        self.is_on
            .load(Relaxed)
            .then(|| self.span(position, &format!("`{name}`"), Tier::Library))?
    }

    pub(crate) fn span(&self, position: Position, name: &str, tier: Tier) -> Option<Span<'_>> {
        let log = &mut *self.is_on.load(Relaxed).then(|| self.log.lock())?;
        let (entry, total_before) = (log.find(position, name), log.total);
        Some(Span { timings: self, entry, tier, start: Instant::now(), total_before })
    }

    /// Notes what keeps some code from a faster tier.
    pub(crate) fn hold_back(&self, position: Position, name: &str, why: impl FnOnce() -> String) {
        if let Some(mut log) = self.is_on.load(Relaxed).then(|| self.log.lock()) {
            let entry = log.find(position, name);
            log.entries[entry].obstacle.get_or_insert_with(why);
        }
    }
}

impl Log {
    fn find(&mut self, position: Position, name: &str) -> usize {
        let is_same = |entry: &Entry| entry.position == position && entry.name == name;
        self.entries.iter().rposition(is_same).unwrap_or_else(|| {
            self.entries.push(Entry { position, name: name.to_owned(), ..Entry::default() });
            self.entries.len() - 1
        })
    }
}

impl Entry {
    fn line(&self) -> String {
        let part = |((tier, time), calls): ((&str, Duration), usize)| match calls {
            0 => (!time.is_zero()).then(|| format!("{time:.1?} {tier}")),
            _ => Some(format!("{} {tier}", counted(calls, "call"))),
        };
        let parts = TIERS.into_iter().zip(self.times).zip(self.calls).filter_map(part);
        let place = self.position.line().map_or(String::new(), |line| format!("line {line}, "));
        let obstacle = self.obstacle.as_ref().map_or(String::new(), |why| format!("; {why}"));
        format!("{place}{}: {}{obstacle}\n", self.name, Vec::from_iter(parts).join(", "))
    }
}

impl Drop for Span<'_> {
    fn drop(&mut self) {
        let log = &mut *self.timings.log.lock();
        let own = self.start.elapsed().saturating_sub(log.total.saturating_sub(self.total_before));
        if let Some(entry) = log.entries.get_mut(self.entry) {
            entry.times[self.tier as usize] += own;
            log.total += own;
        }
    }
}

/// One thread's count of a closure's calls in one tier, which it reports when it is dropped.
pub(crate) struct Calls<'a> {
    closure: &'a Closure<'a>,
    tier: Tier,
    pub(crate) count: usize,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(closure: &'a Closure<'a>, tier: Tier) -> Self {
        Self { closure, tier, count: 0 }
    }
}

impl Drop for Calls<'_> {
    fn drop(&mut self) {
        let (Self { closure, tier, count }, host) = (&*self, self.closure.host);
        match tier {
            Tier::Native => _ = host.native_calls.fetch_add(*count, Relaxed),
            Tier::Interpreted => _ = host.interpreted_calls.fetch_add(*count, Relaxed),
            _ => {}
        }
        if *count == 0 || !host.timings.is_on.load(Relaxed) {
            return;
        }
        let pointer = &closure.function.pointer;
        let start = |function| Some(body(&function).first()?.position());
        let position = closure.environment.overloads(pointer.fn_name()).pop().and_then(start);
        let name = match pointer.is_anonymous() {
            true => "closure".to_owned(),
            false => format!("`{}` as a closure", pointer.fn_name()),
        };
        let position = position.unwrap_or(Position::NONE);
        if *tier != Tier::Native {
            host.timings.hold_back(position, &name, || closure.obstacle(*tier));
        }
        let log = &mut *host.timings.log.lock();
        let entry = log.find(position, &name);
        log.entries[entry].calls[*tier as usize] += count;
    }
}
