//! The Jupyter kernel. It knows the protocol, and of the language only what a
//! [`rhaisin_session::Session`] offers.
//!
//! One thread serves the sockets and another runs the session, so that heartbeats, interrupts and
//! output flow while a cell runs. A third serves the explorers of tables.

mod console;
mod control;
mod execute;
mod explorer;
mod history;
mod install;
mod iopub;
mod publisher;
mod serve;
mod shell;
mod wire;

pub use install::{Location, install};
pub use serve::serve;
