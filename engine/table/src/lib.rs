//! Key-value tables and the operations on them.
//!
//! A table's rows are one [`Run`]: blocks in key order, each in memory, spilled or stored.
//! Partitions are a function of the key and no part of that layout, so any two tables merge
//! without a shuffle.

mod catalog;
mod disk;
mod local;
mod name;
mod operation;
mod partition;
mod rows;
mod table;

pub use catalog::{Catalog, Naming, OpenOptions};
pub use local::{Repeats, Sorter, describe, merge_values, not_a_verdict};
pub use name::TableName;
pub use operation::{Operation, Reduction};
pub use partition::Partitions;
pub use rows::{BLOCK_BYTES, BLOCK_ROWS, Block, Run, RunBuilder, Scratch};
pub use table::{Contents, Table};
