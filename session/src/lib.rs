//! The one evaluator under the kernel, the REPL and the script runner. A [`Session`] runs cells,
//! keeps what they define, reports their errors and helps with typing them.

mod assist;
mod cell;
mod commands;
mod echo;
mod failure;
mod imports;
mod last_value;
mod monitor;
mod names;
mod notes;
mod parameters;
mod runaway;
mod scan;
mod script;
mod session;
mod settings;
mod source;
mod state;
mod statements;
mod viewer;
mod worker;

pub use assist::{Candidate, Completeness, Completion, Syntax, indentation};
pub use failure::{Failure, guarded};
pub use names::{is_script, variable_name};
pub use parameters::{Parameter, set_parameters};
pub use rhaisin_cluster::release_leases;
pub use rhaisin_context::{Interrupt, Metered, address_space, stack_bytes};
pub use rhaisin_render::{Bar, Bundle, NOTEBOOK_WIDTH, Shown, printable};
pub use rhaisin_stdlib::{Arrangement, Console, Stream, View, Viewed, string_literal};
pub use rhaisin_value::{Error, Result, counted, thousands};
pub use scan::{Token, TokenKind, scan};
pub use script::cells_of;
pub use session::{Outcome, Session};
pub use settings::Settings;
pub use source::read_script;
pub use viewer::Viewer;
pub use worker::work;

pub const BANNER: &str = concat!(
    "Rhaisin ",
    env!("CARGO_PKG_VERSION"),
    ". `help()` lists the functions and `:help` the commands."
);
