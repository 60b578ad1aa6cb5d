mod from_arrow;
mod read;
mod schema;
mod to_arrow;
mod write;

pub use read::read_parquet;
pub use write::write_parquet;

fn failure(error: impl std::fmt::Display) -> rhaisin_value::Error {
    rhaisin_value::Error::new(error.to_string())
}
