//! What a front end needs to know of the language before it has a session.

use rhai::Engine;

use crate::cell::Cell;
use crate::script::cells_of;

/// Whether a text says that it is a script, or parses as one.
pub fn is_script(text: &str) -> bool {
    let mut engine = Engine::new_raw();
    engine.set_max_expr_depths(
        crate::session::MAX_EXPRESSION_DEPTH,
        crate::session::MAX_EXPRESSION_DEPTH,
    );
    let text = text.trim_start_matches('\u{feff}');
    text.starts_with("#!") || engine.compile(Cell::of(cells_of(text)[0]).code).is_ok()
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
