//! The engine's errors as Rhai's, so that `catch` takes them and the session can locate them.

use rhai::{Dynamic, EvalAltResult, Position};
use rhaisin_value::{Cause, Error};

/// Marks the source of a call frame that carries advice.
pub const HELP_PREFIX: &str = "help: ";

/// Marks the source of a call frame that names the row on which a closure failed.
pub const ROW_PREFIX: &str = "row: ";

/// Rhai's errors have no room for notes, so each note rides in a call frame around the error.
/// `catch` looks through such frames, and so a script still gets the very value that it threw.
pub(crate) fn to_rhai(error: Error, function: &str) -> Box<EvalAltResult> {
    let notes = [(HELP_PREFIX, error.help()), (ROW_PREFIX, error.row())];
    let notes = notes.map(|(prefix, note)| note.map(|note| format!("{prefix}{note}")));
    let runtime = |text: String| Box::new(EvalAltResult::ErrorRuntime(text.into(), Position::NONE));
    let inner = match error.into_cause() {
        Cause::Interrupted => EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into(),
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
