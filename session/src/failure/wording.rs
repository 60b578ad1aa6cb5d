//! Headlines for Rhai's errors.

use rhai::EvalAltResult::{self, *};
use rhai::ParseErrorType;
use rhaisin_stdlib::Library;
use rhaisin_value::counted;

use crate::state::is_closure_name;

pub(super) fn message(error: &EvalAltResult, library: &Library) -> String {
    match error {
        ErrorRuntime(thrown, _) if thrown.is_string() => thrown.to_string(),
        ErrorRuntime(thrown, _) => {
            format!("uncaught {}", library.spell(thrown).unwrap_or_else(|_| "value".to_owned()))
        }
        ErrorVariableNotFound(name, _) => format!("there is no variable `{name}`"),
        ErrorFunctionNotFound(signature, _) => no_function(signature),
        ErrorModuleNotFound(name, _) => format!("there is no module `{name}`"),
        ErrorMismatchDataType(expected, found, _) | ErrorMismatchOutputType(expected, found, _) => {
            format!("expected {expected}, but found {found}")
        }
        ErrorArrayBounds(length, index, _) => {
            format!("there is no index {index} in an array of {}", counted(*length, "item"))
        }
        ErrorIndexingType(signature, _) => format!("this cannot be indexed: {signature}"),
        ErrorDotExpr(text, _)
            if let [_, name, _, owner, _] = text.split('\'').collect::<Vec<_>>()[..]
                && text.contains("getter") =>
        {
            format!("{owner} has no property `{name}`")
        }
        ErrorFor(_) => "`for` cannot loop over this".to_owned(),
        ErrorStackOverflow(_) => "calls nest too deeply".to_owned(),
        ErrorParsing(ParseErrorType::UnexpectedEOF, _) => "the code ends too early".to_owned(),
        ErrorParsing(fault, _) => in_lower_case(&fault.to_string()),
        _ => {
            let text = error.to_string();
            in_lower_case(text.trim_end_matches(&format!(" ({})", error.position())))
        }
    }
}

/// The name and the argument types in Rhai's `name (i64, string)`.
pub(super) fn split_signature(signature: &str) -> (&str, Vec<&str>) {
    let (name, types) = signature.split_once(" (").unwrap_or((signature, ")"));
    let types = types.strip_suffix(')').unwrap_or(types).split(", ").filter(|t| !t.is_empty());
    (
        name,
        types.map(|name| if name.contains("ImmutableString") { "string" } else { name }).collect(),
    )
}

fn no_function(signature: &str) -> String {
    match split_signature(signature) {
        (name, _) if is_closure_name(name) => "the closure takes other arguments".to_owned(),
        (name, types) if !name.contains(char::is_alphabetic) => {
            format!("`{name}` does not work on {}", types.join(" and "))
        }
        (name, types) => format!("there is no function `{name}({})`", types.join(", ")),
    }
}

fn in_lower_case(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}
