//! Specialises [`crate::ir`] on the types in some columns, and runs it as machine code.
//!
//! The code is a loop over rows that returns at the first one that it is not sure of. That row has
//! then had no effect, and portable code runs it. So anything may be left out of native code: the
//! path that reaches it simply gives its row up.

mod code;
mod driver;
mod emit;
mod kinds;
mod launch;
mod leaf;
mod lookup;
mod output;
mod plan;
mod services;

pub(crate) use code::Compiler;
pub(crate) use driver::Driver;
pub use driver::{Made, Step};
pub use plan::Method;
pub(crate) use plan::{Goal, Plans, obstacles};
