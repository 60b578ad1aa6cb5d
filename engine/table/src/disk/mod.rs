//! Rows in LMDB: persistent tables, and temporary blocks that did not fit in memory.

mod folder;
mod layout;
mod lmdb;
mod spill;
mod stored;

pub(crate) use folder::Folder;
pub(crate) use spill::{Spill, Spilled};
pub(crate) use stored::{Condition, Snapshot, Stored};
