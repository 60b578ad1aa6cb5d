//! Data files, read into columns of values and written from them.

mod chunks;
mod csv;
mod files;
mod input;
mod json;
mod lines;
mod npy;
mod output;
mod parquet;
mod shares;

pub use chunks::Chunk;
pub use csv::{ColumnType, CsvOptions, CsvSurvey, Decimal, write_csv};
pub use files::{Files, InputFormat, Morsel, Morsels, Predicate, Pushdown};
pub use input::{Input, Source, expand_home};
pub use json::{FieldOrder, parse_json, to_json, write_json};
pub use npy::write_npy;
pub use output::{Columns, Output, OutputFormat};
pub use parquet::write_parquet;
pub use shares::Cuts;

/// The name of the column in which rows that are no maps are written.
const VALUE: &str = "value";
