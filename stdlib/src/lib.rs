//! All that a script can call. Each function is declared once, with its help and its examples, as
//! a [`Function`].

mod call_sites;
mod callback;
mod cluster;
mod console;
mod errors;
mod files;
mod general;
mod graphs;
mod handles;
mod items;
mod library;
mod modules;
pub mod notes;
mod pictures;
mod pipelines;
mod pure;
mod registry;
mod rows;
mod sample;
mod show;
mod tables;
mod verbs;
mod view;

pub use call_sites::CallSites;
pub use console::{Console, Stream};
pub use errors::{HELP_PREFIX, INTERNAL, ROW_PREFIX, check_call_level, panic_message, to_rhai};
pub use handles::Handle;
pub use library::{Library, Role, constant};
pub use modules::{BuiltInModule, module_members};
pub use pipelines::TASKS;
pub use registry::{Example, Function, Group, Parameter, Registry, nearest, stock_examples};
pub use sample::Sample;
pub use view::{Arrangement, Filter, Profile, View, Viewed, string_literal};
