//! The one evaluator under the kernel, the REPL and the script runner. A [`Session`] runs cells,
//! keeps what they define, reports their errors and helps with typing them.

mod assist;
mod commands;
mod echo;
mod failure;
mod imports;
mod monitor;
mod notes;
mod parameters;
mod runaway;
mod scan;
mod session;
mod settings;
mod source;
mod state;
mod statements;
mod worker;

pub use assist::{Completeness, Completion};
pub use failure::{Failure, guarded};
pub use parameters::{Parameter, set_parameters};
pub use rhaisin_context::{Interrupt, Metered, address_space, stack_bytes};
pub use rhaisin_render::{Bar, Bundle, NOTEBOOK_WIDTH, Shown, printable};
pub use rhaisin_stdlib::{Console, Stream};
pub use rhaisin_value::{Error, Result};
pub use scan::{Token, TokenKind, scan};
pub use session::{Outcome, Session};
pub use settings::Settings;
pub use source::read_script;
pub use worker::work;

pub const BANNER: &str = concat!(
    "Rhaisin ",
    env!("CARGO_PKG_VERSION"),
    ". `help()` lists the functions and `:help` the commands."
);
