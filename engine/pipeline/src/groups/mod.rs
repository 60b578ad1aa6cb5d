//! Bringing together the rows that share a key: in memory by an index, and past the budget by first
//! splitting them into parts that each fit.

mod grouping;
mod index;
mod output;
mod parts;
mod pieces;

pub(crate) use grouping::Grouping;
pub(crate) use index::Index;
pub(crate) use output::Output;
pub(crate) use parts::{Loaded, Part, by_parts};
pub(crate) use pieces::{Address, Pieces};
