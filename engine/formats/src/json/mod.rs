//! JSON and JSON Lines.

mod document;
mod parse;
mod read;
mod rows;
mod write;

pub use parse::parse_json;
pub(crate) use read::{is_json_lines, lines, morsels};
pub(crate) use write::write;
pub use write::{FieldOrder, to_json};

/// Stands before a lone row that would be taken for a whole file. To any other reader it is white space.
const LONE_ROW: u8 = b'\t';
