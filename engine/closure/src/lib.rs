//! Runs a script's closures on engine values, on any thread.
//!
//! A [`Closure`] is a snapshot of a Rhai function pointer, lowered to a small tree of our own. A
//! [`Runner`] runs that tree as native code where it can, and otherwise evaluates it as portable
//! code, which hands every row that it is not sure of to Rhai's interpreter. So compiled code only
//! has to be right when it succeeds: errors, and all that is rare, are the interpreter's by
//! construction. The loops and calls of a cell go the same way, through `cells`.

mod absence;
mod analysis;
mod builtins;
mod cells;
mod closure;
mod converter;
mod dropping;
mod environment;
mod host;
mod interpreter;
mod ir;
pub mod journal;
mod lower;
mod machine;
mod native;
mod nulls;
mod opaque;
mod operators;
mod order;
mod runaway;
mod runner;
mod syntax;
mod timings;
mod travel;
mod watches;

pub use absence::{FieldsSeen, Subject};
pub use analysis::{Aggregated, Aggregation, Condition, Test, Usage, View, ViewKind};
pub use closure::{Closure, Snapshot};
pub use converter::Converter;
pub use dropping::drop_iteratively;
pub use environment::Environment;
pub use host::{ColumnFunction, Host, Invoke, LibraryFunction, Mode, Shortcut, WithCallbacks};
pub use ir::Member;
pub use machine::Spread;
pub use native::{Items, Method, Step};
pub use opaque::{Foreign, Streamed, is_function};
pub use runner::{Fold, Runner};
pub use syntax::{
    Chain, Form, Place, Step as ChainStep, StepKind, function_call, places, variable_name,
};
pub use timings::Timings;
pub use travel::{Fault, Packed, seed_hashes};
pub use watches::{Interest, Judge, Note, PackedNote, Sink, Trigger, Watch, Watches};
