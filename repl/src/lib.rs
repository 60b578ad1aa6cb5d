//! The terminal front end: the prompt, and the runner of scripts and notebooks.

mod colours;
mod console;
mod editor;
mod notebook;
mod prompt;
mod recorder;
mod script;

pub use console::report;
pub use notebook::Notebook;
pub use prompt::run_prompt;
pub use script::{Run, run_code, run_file, run_stdin};
