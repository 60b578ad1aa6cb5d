//! Parquet, by way of Arrow's arrays.

mod numbers;
mod read;
mod statistics;
mod times;
mod write;

pub(crate) use read::ParquetFile;
use rhaisin_value::Result;
pub(crate) use write::write;

fn guarded<T, E: std::fmt::Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    crate::guard::guarded(crate::Format::Parquet, decode)
}
