//! Data files, read into columns of values and written from them.

mod chunks;
mod csv;
mod input;
mod json;
mod lines;
mod npy;
mod output;
mod parquet;
mod shares;

pub use chunks::Chunk;
pub use csv::{ColumnType, CsvOptions, CsvSurvey, Decimal, read_csv, write_csv};
pub use input::{Input, Restartable, Sink, Source, expand_home};
pub use json::{FieldOrder, parse_json, read_json, to_json, write_json};
pub use lines::read_lines;
pub use npy::write_npy;
pub use output::{Columns, Output};
pub use parquet::{read_parquet, write_parquet};
pub use shares::Cuts;

/// The name of the column in which rows that are no maps are written.
const VALUE: &str = "value";
