//! Parquet, by way of Arrow's arrays.

mod from_arrow;
mod numbers;
mod read;
mod schema;
mod statistics;
mod to_arrow;
mod write;

pub(crate) use read::ParquetFile;
pub use write::write_parquet;

fn failure(error: impl std::fmt::Display) -> rhaisin_value::Error {
    rhaisin_value::Error::new(error.to_string())
}
