//! Files and folders that are being written. None is ever seen in part.

mod commit;
mod file;
mod staging;

pub(crate) use commit::{committed, is_folder_mark};
pub use file::Output;
pub use staging::{Destination, Staging};
