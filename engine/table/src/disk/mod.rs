//! Rows on disk: persistent tables in LMDB, and temporary blocks that did not fit in memory.

mod claim;
mod entries;
mod folder;
mod layout;
mod lmdb;
mod open_files;
mod pages;
mod snapshot;
mod spill;
mod stored;

pub(crate) use folder::Folder;
pub(crate) use snapshot::Snapshot;
pub(crate) use spill::{Spill, Spilled};
pub(crate) use stored::{Condition, Stored};
