//! The terminal front end: the prompt, and the runner of scripts and notebooks.

mod colours;
mod console;
mod data_files;
mod editor;
mod graphics;
mod keys;
mod notebook;
mod prompt;
mod recorder;
mod script;
mod viewer;

pub use console::report;
pub use data_files::{is_data_file, reading};
pub use notebook::Notebook;
pub use prompt::run_prompt;
pub use script::{Run, run_code, run_file};
