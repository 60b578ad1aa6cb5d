//! Data files, read into columns of values and written from them.

mod chunks;
mod csv;
mod input;
mod json;
mod lines;
mod output;
mod parquet;

pub use csv::{ColumnType, CsvOptions, Decimal, read_csv, write_csv};
pub use input::{Restartable, Sink, Source};
pub use json::{FieldOrder, read_json, to_json, write_json};
pub use lines::read_lines;
pub use output::{Columns, Output};
pub use parquet::{read_parquet, write_parquet};

/// The name of the column in which rows that are no maps are written.
const VALUE: &str = "value";
