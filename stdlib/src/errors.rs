//! The engine's errors as Rhai's, so that `catch` takes them and the session can locate them.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rhai::{Dynamic, Engine, EvalAltResult, Position};
use rhaisin_value::{Cause, Error};

/// Marks the source of a call frame that carries advice.
pub const HELP_PREFIX: &str = "help: ";

/// Marks the source of a call frame that names the row on which a closure failed.
pub const ROW_PREFIX: &str = "row: ";

/// Marks a system error that stands for a panic.
pub const INTERNAL: &str = "internal error";

/// Rhai checks only when it calls a script's function, and `eval` or `add_lib` can recurse without.
#[inline]
pub fn check_call_level(engine: &Engine, level: usize) -> Result<(), Box<EvalAltResult>> {
    match level > 2 * engine.max_call_levels() {
        true => Err(EvalAltResult::ErrorStackOverflow(Position::NONE).into()),
        false => Ok(()),
    }
}

/// A panic that unwound through Rhai would poison the lock of a captured variable.
pub(crate) fn without_panic<T>(
    work: impl FnOnce() -> Result<T, Box<EvalAltResult>>,
) -> Result<T, Box<EvalAltResult>> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        Err(EvalAltResult::ErrorSystem(INTERNAL.to_owned(), panic_message(&*panic).into()).into())
    })
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref().copied()).unwrap_or("no message")
}

/// Rhai's errors have no room for notes, so each note rides in a call frame around the error.
/// `catch` looks through such frames, and so a script still gets the very value that it threw.
pub fn to_rhai(error: Error, function: &str) -> Box<EvalAltResult> {
    let notes = [(HELP_PREFIX, error.help()), (ROW_PREFIX, error.row())];
    let notes = notes.map(|(prefix, note)| note.map(|note| format!("{prefix}{note}")));
    let runtime = |text: String| Box::new(EvalAltResult::ErrorRuntime(text.into(), Position::NONE));
    let inner = match error.into_cause() {
        Cause::Interrupted => EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into(),
        unhandled @ (Cause::Bailout | Cause::MapFull) => {
            EvalAltResult::ErrorSystem(INTERNAL.to_owned(), format!("{unhandled:?}").into()).into()
        }
        Cause::Message(message) => runtime(message),
        Cause::Script(error) => error.downcast().unwrap_or_else(|other| runtime(other.to_string())),
    };
    if inner.is_system_exception() || inner.is_pseudo_error() {
        return inner;
    }
    notes.into_iter().flatten().fold(inner, |inner, note| {
        EvalAltResult::ErrorInFunctionCall(function.to_owned(), note, inner, Position::NONE).into()
    })
}
