//! The one error that compiled code raises itself: a value that nests without end. The interpreter
//! would copy the whole value for each level on its way to the same error.

use std::cell::Cell;

use rhaisin_value::{Error, Result, Value};

thread_local! {
    static FOUND: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Gives the steps that it took, or else keeps the error for [`check`]. The caller then gives up.
pub(crate) fn probe(value: &Value) -> Option<usize> {
    value.probe_depth().map_err(|error| FOUND.set(Some(error))).ok()
}

/// Takes the error that a probe on this thread has kept.
pub(crate) fn check() -> Result<()> {
    FOUND.take().map_or(Ok(()), Err)
}

/// New work must not get the error of work that has ended in another way.
pub(crate) fn forget() {
    FOUND.set(None);
}
