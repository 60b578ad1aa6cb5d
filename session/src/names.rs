//! What a front end needs to know of the language before it has a session.

use rhai::{Engine, OptimizationLevel};

use crate::cell::Cell;
use crate::scan::significant;
use crate::script::cells_of;
use crate::session::MAX_EXPRESSION_DEPTH;

/// Whether a text says that it is a script, or parses as one.
pub fn is_script(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    text.starts_with("#!") || parses(cells_of(text)[0])
}

/// Whether a text is a cell without a syntax error.
pub(crate) fn parses(cell: &str) -> bool {
    let (mut engine, code) = (Engine::new_raw(), Cell::of(cell).code);
    engine.set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH);
    engine.set_optimization_level(OptimizationLevel::None);
    let continues = significant(&code).first().is_some_and(|first| first.text == ".");
    engine.compile(if continues { format!("x {code}") } else { code }).is_ok()
}

/// A name for a variable that is as near to some text as the language allows.
pub fn variable_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_").to_lowercase();
    match Engine::new_raw().compile(format!("let {name};")) {
        Ok(_) => name,
        Err(_) => format!("data_{name}").trim_end_matches('_').to_owned(),
    }
}
