//! The terminal front end: the prompt, and the runner of scripts.

mod console;
mod editor;
mod prompt;
mod script;

pub use console::report;
pub use prompt::run_prompt;
pub use script::{Script, run_script};
