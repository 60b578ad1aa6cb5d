//! Where rows are kept, and the tables that hold them. Nothing here runs a closure.
//!
//! A table's rows are one [`Run`]: blocks in key order, each in memory, spilled, stored or
//! on a cluster. Partitions are a function of the key and no part of that layout, so any two tables
//! merge without a shuffle, and an ordered read is a plain scan. LMDB holds whole blocks by column, so
//! a scan decodes only the fields that it needs.

mod catalog;
mod disk;
mod name;
mod partition;
pub mod persistent;
mod rows;
mod table;

pub use catalog::{Catalog, Naming, OpenOptions, Placement, WorkMode};
pub use disk::IndexEntry;
pub use name::TableName;
pub use partition::Partitions;
pub use rows::{Block, RemoteBlock, Run, RunBuilder, Scratch};
pub use table::{Contents, Table};
