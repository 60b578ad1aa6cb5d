//! Specialises [`crate::ir`] on the types in some columns, and runs it as machine code.
//!
//! The code is a loop over rows that returns at the first one that it is not sure of. That row has
//! then had no effect, and portable code runs it. So anything may be left out of native code: the
//! path that reaches it simply gives its row up.
//!
//! Code is looked up by its Cranelift text. Captured values reach it through a table, so they are no
//! part of that text.

mod cell;
mod code;
mod computed;
mod driver;
mod emit;
mod kinds;
mod launch;
mod leaf;
mod lookup;
mod output;
mod plan;
mod services;
mod stores;
mod vectorise;

pub(crate) use cell::{CellCode, Ending};
pub(crate) use code::Compiler;
pub(crate) use driver::Driver;
pub use driver::{Items, Step};
pub(crate) use emit::MAX_INLINED;
pub(crate) use kinds::Kinds;
pub(crate) use launch::Workspace;
pub use plan::Method;
pub(crate) use plan::{Goal, Plans, obstacles};
