//! Headlines for Rhai's errors.

use rhai::EvalAltResult::{self, *};
use rhai::{Engine, ParseErrorType};
use rhaisin_stdlib::Library;
use rhaisin_value::counted;

use crate::state::is_closure_name;

pub(super) fn message(error: &EvalAltResult, library: &Library, engine: &Engine) -> String {
    let headline = headline(error, library);
    if matches!(error, ErrorRuntime(..)) { headline } else { without_rust_names(&headline, engine) }
}

/// Rhai names some types by their path in Rust, and a closure by its hash.
fn without_rust_names(text: &str, engine: &Engine) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_:<>$".contains(c);
    let plain = |piece: &str| {
        let name = piece.trim_end_matches(|c| !is_in_name(c));
        let is_path = ["core::", "alloc::", "std::", "rhai::", "rhaisin_"]
            .iter()
            .any(|root| name.starts_with(root));
        let plain = match name {
            _ if is_closure_name(name) => "closure",
            _ if is_path => engine.map_type_name(name).rsplit("::").next().unwrap_or_default(),
            _ => name,
        };
        format!("{plain}{}", &piece[name.len()..])
    };
    text.replace("&str | ImmutableString | String", "string")
        .split_inclusive(|c| !is_in_name(c))
        .map(plain)
        .collect()
}

fn headline(error: &EvalAltResult, library: &Library) -> String {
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
        ErrorStringBounds(length, index, _) => {
            format!("there is no index {index} in a string of {}", counted(*length, "character"))
        }
        ErrorArithmetic(text, _) if let Some(rest) = text.strip_prefix("Error parsing ") => {
            let kind = if rest.starts_with("integer") { "an integer" } else { "a number" };
            let given = rest.split_once('\'').and_then(|(_, rest)| rest.rsplit_once("': "));
            format!("{:?} is not {kind}", given.map_or(rest, |(given, _)| given))
        }
        ErrorDataRace(..) => {
            "a variable is used by a closure during a method call on it".to_owned()
        }
        ErrorNonPureMethodCallOnConstant(name, _) => {
            format!("`{name}` cannot be called on a constant")
        }
        ErrorIndexingType(signature, _) => format!("this cannot be indexed: {signature}"),
        ErrorDotExpr(text, _)
            if let [_, name, _, owner, _] = text.split('\'').collect::<Vec<_>>()[..]
                && text.contains("getter") =>
        {
            format!("{owner} has no property `{name}`")
        }
        ErrorDotExpr(text, _)
            if let [_, name, _, owner, ..] = text.split('\'').collect::<Vec<_>>()[..]
                && text.contains("setter") =>
        {
            format!("{owner} has no property `{name}` to set")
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
