//! Reading files as rows or tables, and writing rows to files.

mod options;
mod read;
mod write;

pub(crate) use read::all_rows;

use crate::Function;

pub(crate) fn functions() -> Vec<Function> {
    read::functions().into_iter().chain(write::functions()).collect()
}
