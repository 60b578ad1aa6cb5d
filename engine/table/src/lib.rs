//! Key-value tables and the operations on them.
//!
//! A table's rows are one [`Run`]: blocks in key order, each in memory, spilled, stored or
//! on a cluster.
//! Partitions are a function of the key and no part of that layout, so any two tables merge
//! without a shuffle.

mod catalog;
pub mod cluster;
mod disk;
mod local;
mod name;
mod operation;
mod partition;
mod persistent;
mod rows;
mod table;

pub use catalog::{Catalog, Naming, OpenOptions, WorkMode};
pub use local::{Repeats, Sorter, merge_runs, merge_values, not_a_verdict};
pub use name::TableName;
pub use operation::{Operation, Reduction, describe};
pub use partition::Partitions;
pub use rows::{BLOCK_BYTES, BLOCK_ROWS, Block, Run, RunBuilder, Scratch};
pub use table::{Contents, Table};
