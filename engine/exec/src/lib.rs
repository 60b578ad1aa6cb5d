//! Plans over rows, and running them. Table operations, `Graph` and the row verbs all build a [`Plan`].
//!
//! The operators that take a batch at a time are strung into a [`Pipeline`], which ends at one that
//! needs all its rows. A [`Backend`] runs each of those: [`Local`] cuts the pipeline's source into
//! morsels for its threads, and a cluster cuts it into shards for workers that each run [`Local`].

mod backend;
mod execute;
mod local;
pub mod operators;
mod pipeline;
mod plan;
mod profile;
mod scheduler;
mod steps;
#[cfg(test)]
mod testing;

pub use backend::{Backend, Executor};
pub use execute::{Input, MIN_STREAMED_BYTES, Query};
pub use local::Local;
pub use pipeline::{Flow, Link, Needs, Pipeline, Source, Stop, generate};
pub use plan::{
    AsOf, Fold, Join, NewKeys, Node, Operator, Plan, Scan, Scanned, Step, Strategy, Top,
};
pub use profile::Meter;
pub use rhaisin_value::Order;
pub use scheduler::morsel_rows;
