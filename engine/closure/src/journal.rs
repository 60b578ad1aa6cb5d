//! Makes side effects happen once, though a row may run twice.
//!
//! When compiled code gives a row up, the interpreter runs it from its start. Every function with
//! an effect goes through [`once`], which records its result the first time and only repeats that
//! result the second. The journal is per thread because Rhai's `print` callback gets no context.

use std::cell::RefCell;

use rhai::Dynamic;

#[derive(Default)]
struct Journal {
    open_sections: usize,
    /// `None` stands for a call that failed, and is made again for its error.
    results: Vec<Option<Dynamic>>,
    next: usize,
}

thread_local! {
    static JOURNAL: RefCell<Journal> = RefCell::default();
}

/// Runs `effect`, unless this is a second run of a row in which it has already happened.
pub fn once<E>(effect: impl FnOnce() -> Result<Dynamic, E>) -> Result<Dynamic, E> {
    if JOURNAL.with_borrow(|journal| journal.open_sections == 0) {
        return effect();
    }
    // The effect may run closures of its own, and those start from an empty journal.
    let mut journal = JOURNAL.take();
    let result = match journal.results.get(journal.next) {
        Some(Some(recorded)) => Ok(recorded.clone()),
        _ => effect(),
    };
    if journal.next == journal.results.len() {
        journal.results.push(result.as_ref().ok().cloned());
    }
    journal.next += 1;
    JOURNAL.set(journal);
    result
}

/// A stretch of work that may be run again from its start.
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
}

impl Drop for Section {
    fn drop(&mut self) {
        JOURNAL.with_borrow_mut(|journal| {
            journal.open_sections = journal.open_sections.saturating_sub(1);
            if journal.open_sections == 0 {
                journal.results.clear();
                journal.next = 0;
            }
        });
    }
}
