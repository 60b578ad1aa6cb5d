//! Data files, read into columns of values and written from them.

mod arrow;
mod cells;
mod chunks;
mod csv;
mod files;
mod finish;
mod format;
mod guard;
mod json;
mod lines;
mod npy;
mod options;
mod output;
mod parquet;
mod shared_file;
mod sheet;
mod signature;
mod source;
mod sqlite;
mod stated;
mod survey;
mod table;
mod typing;
mod writer;

pub use arrow::{Outline, schema_of};
pub use chunks::Chunk;
pub use files::{Files, Morsel, Morsels, Predicate, Pushdown};
pub use format::{FORMATS, Format, ending};
pub use json::{FieldOrder, parse_json, to_json};
pub use npy::write_npy;
pub use options::{Decimal, GivenType, ReadOptions, Sheet};
pub use output::{Destination, Output, Staging};
pub use source::{Access, Input, Source, expand_home, partition_folders, unseen};
pub use stated::example;
pub use survey::Survey;
pub use typing::{CAST_TYPES, cast};
pub use writer::{Columns, Writer};

/// The name of the column of rows that are no maps.
const VALUE: &str = "value";

fn failure(error: impl std::fmt::Display) -> rhaisin_value::Error {
    rhaisin_value::Error::new(error.to_string())
}

/// A cell as a message quotes it.
fn shown(cell: &str) -> impl std::fmt::Display + use<> {
    rhaisin_value::Abbreviated(rhaisin_value::Value::from(cell), 40)
}
