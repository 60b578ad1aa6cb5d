//! Stops a string or a nesting that grows without end. A loop must read its variable to grow it, so
//! the checks run when Rhai looks one up.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rhai::{Dynamic, FnPtr, Scope};
use rhaisin_value::{Result, check_text_length, probe_depth};

const READS_PER_PROBE: usize = 4096;

/// Rhai waits for a variable that is locked, about as long as so many steps take.
const STEPS_OF_A_LOCK: usize = 5_000_000;

thread_local! {
    static READS_LEFT: Cell<usize> = const { Cell::new(READS_PER_PROBE) };
}

#[derive(Default)]
pub(crate) struct Runaway {
    /// What an earlier cell left can be read, however long it is.
    longest_text: AtomicUsize,
}

impl Runaway {
    pub(crate) fn start_cell(&self, scope: &Scope) {
        let longest = scope.iter_raw().map(|(.., value)| text_length(value)).max();
        self.longest_text.store(longest.unwrap_or(0), Relaxed);
        READS_LEFT.set(READS_PER_PROBE);
    }

    pub(crate) fn check(&self, variable: &Dynamic) -> Result<()> {
        let length = text_length(variable);
        if length > self.longest_text.load(Relaxed) {
            return check_text_length(length);
        }
        let has_parts = variable.is_array() || variable.is_map() || variable.is_fnptr();
        if !has_parts || READS_LEFT.replace(READS_LEFT.get().saturating_sub(1)) > 0 {
            return Ok(());
        }
        READS_LEFT.set(READS_PER_PROBE);
        let steps = probe(variable)?;
        // The longer a probe takes, the rarer it is.
        READS_LEFT.set(READS_PER_PROBE.max(4 * steps));
        Ok(())
    }
}

fn text_length(value: &Dynamic) -> usize {
    if value.is_string() { value.as_immutable_string_ref().map_or(0, |text| text.len()) } else { 0 }
}

fn probe(value: &Dynamic) -> Result<usize> {
    let (captured, met_lock) = (RefCell::new(HashSet::new()), Cell::new(false));
    let steps = probe_depth(value, &|value, visit| match value {
        // A closure may rightly reach itself through a variable that it captured.
        _ if value.is_shared() => match value.read_lock::<Dynamic>() {
            Some(inner) => !captured.borrow_mut().insert(&raw const *inner) || visit(&inner),
            None => {
                met_lock.set(true);
                true
            }
        },
        _ if let Ok(items) = value.as_array_ref() => items.iter().all(visit),
        _ if let Ok(map) = value.as_map_ref() => map.values().all(visit),
        _ => value.read_lock::<FnPtr>().is_none_or(|pointer| pointer.iter_curry().all(visit)),
    });
    steps.map(|steps| if met_lock.get() { STEPS_OF_A_LOCK } else { steps })
}
