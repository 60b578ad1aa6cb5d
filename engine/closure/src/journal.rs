//! Makes side effects happen once, though a row or a part of a cell may run twice.
//!
//! When compiled code gives one up, the interpreter runs it from its start. Every function with
//! an effect goes through [`once`], which records its result the first time and only repeats that
//! result the second. The journal is per thread because Rhai's `print` callback gets no context.

use std::cell::RefCell;

use rhai::{Dynamic, EvalAltResult};

type Fault = Box<EvalAltResult>;

#[derive(Default)]
struct Journal {
    open_sections: usize,
    open_replays: usize,
    /// An error cannot be copied. Unless it has been handed back, the call is made again for it.
    results: Vec<Result<Dynamic, Option<Fault>>>,
    next: usize,
}

thread_local! {
    static JOURNAL: RefCell<Journal> = RefCell::default();
}

/// Runs `effect`, unless this is a second run of a row in which it has already happened.
pub fn once(effect: impl FnOnce() -> Result<Dynamic, Fault>) -> Result<Dynamic, Fault> {
    if JOURNAL.with_borrow(|journal| journal.open_sections + journal.open_replays == 0) {
        return effect();
    }
    // The effect may run closures of its own, and those start from an empty journal.
    let mut journal = JOURNAL.take();
    let result = match journal.results.get_mut(journal.next) {
        Some(Ok(recorded)) => Ok(recorded.clone()),
        Some(Err(kept)) => kept.take().map_or_else(effect, Err),
        None => effect(),
    };
    if journal.next == journal.results.len() && journal.open_sections > 0 {
        journal.results.push(result.as_ref().cloned().map_err(|_| None));
    }
    journal.next = journal.results.len().min(journal.next + 1);
    JOURNAL.set(journal);
    result
}

/// Keeps the error of the call that has just failed. Making the call again would double the work at
/// each level of operations that run operations.
pub(crate) fn hand_back(fault: Fault) {
    JOURNAL.with_borrow_mut(|journal| {
        if let Some(Err(kept)) = journal.results.get_mut(journal.next.wrapping_sub(1)) {
            *kept = Some(fault);
        }
    });
}

/// A piece of work that may be run again from its start.
pub(crate) struct Section {
    start: usize,
}

impl Section {
    pub(crate) fn open() -> Self {
        JOURNAL.with_borrow_mut(|journal| {
            journal.open_sections += 1;
            Self { start: journal.next }
        })
    }

    pub(crate) fn rewind(&self) {
        JOURNAL.with_borrow_mut(|journal| journal.next = self.start);
    }

    /// Makes this its new start, and forgets what can no longer run again.
    pub(crate) fn advance(&mut self) {
        JOURNAL.with_borrow_mut(|journal| {
            if journal.open_sections == 1 {
                journal.results.drain(..std::mem::take(&mut journal.next));
            }
            self.start = journal.next;
        });
    }

    /// Stops recording, and keeps what lies ahead for the interpreter.
    pub(crate) fn into_replay(self) -> Replay {
        JOURNAL.with_borrow_mut(|journal| journal.open_replays += 1);
        Replay(())
    }
}

pub(crate) struct Replay(());

impl Journal {
    fn close(&mut self) {
        if self.open_sections == 0 {
            let end = if self.open_replays == 0 { self.results.len() } else { self.next };
            self.results.drain(..end);
            self.next = 0;
        }
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        JOURNAL.with_borrow_mut(|journal| {
            journal.open_sections = journal.open_sections.saturating_sub(1);
            journal.close();
        });
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        JOURNAL.with_borrow_mut(|journal| {
            journal.open_replays = journal.open_replays.saturating_sub(1);
            journal.close();
        });
    }
}
