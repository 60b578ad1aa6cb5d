//! Rows on disk: persistent tables in LMDB, and temporary blocks that did not fit in memory.

mod claim;
mod entries;
mod folder;
mod free_space;
pub(crate) mod layout;
mod lmdb;
mod open_files;
mod pages;
mod snapshot;
mod spill;
mod stored;

use folder::Folder;
pub use layout::{Header, IndexEntry};
pub(crate) use snapshot::Snapshot;
pub(crate) use spill::{Spill, Spilled};
pub(crate) use stored::DataFolder;
pub use stored::in_table;
