//! JSON and JSON Lines.

mod parse;
mod read;
mod write;

pub use parse::parse_json;
pub(crate) use read::{is_json_lines, morsels};
pub use write::{FieldOrder, to_json, write_json};
