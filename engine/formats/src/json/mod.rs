mod parse;
mod read;
mod write;

pub use parse::parse_json;
pub use read::read_json;
pub use write::{FieldOrder, to_json, write_json};
