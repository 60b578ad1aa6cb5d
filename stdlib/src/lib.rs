//! All that a script can call. Each function is declared once, with its help and its examples, as
//! a [`Function`].

mod console;
mod errors;
mod files;
mod general;
mod items;
mod library;
mod registry;
mod rows;
mod show;
mod tables;

pub use console::{Console, Stream};
pub use errors::{HELP_PREFIX, ROW_PREFIX};
pub use library::Library;
pub use registry::{Example, Function, Group, Parameter, Receiver, Registry, nearest};
pub use tables::is_table;
