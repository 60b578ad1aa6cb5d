//! Calling decoders that panic on some kinds of damage.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use rhaisin_value::{Error, Result};

use crate::Format;
use crate::signature::title;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Any failure is blamed on the file, and a panic prints nothing.
pub(crate) fn guarded<T, E: Display>(
    format: Format,
    decode: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                report(info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    outcome
        .map_err(|_| damaged(format, "a part cannot be decoded"))?
        .map_err(|e| damaged(format, e))
}

pub(crate) fn damaged(format: Format, cause: impl Display) -> Error {
    Error::new(format!("this is not {}, or it is damaged: {cause}", title(format)))
}
