mod parse;
mod read;
mod write;

pub use parse::parse_json;
pub(crate) use read::is_json_lines;
pub use read::read_json;
pub use write::{FieldOrder, to_json, write_json};
