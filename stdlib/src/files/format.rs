use std::path::Path;

use rhaisin_context::Context;
use rhaisin_formats::{Columns, Output};
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Format {
    /// With the delimiter to write.
    Csv(u8),
    Json,
    Parquet,
}

impl Format {
    /// A file with an ending that names no other format is JSON.
    pub(crate) fn of(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("csv") => Self::Csv(b','),
            Some("tsv") => Self::Csv(b'\t'),
            Some("parquet" | "pq") => Self::Parquet,
            _ => Self::Json,
        }
    }

    pub(crate) fn write(self, context: &Context, rows: Columns, file: &mut Output) -> Result<()> {
        match self {
            Self::Csv(delimiter) => rhaisin_formats::write_csv(context, rows, file, delimiter),
            Self::Json => rhaisin_formats::write_json(context, rows, file),
            Self::Parquet => rhaisin_formats::write_parquet(context, rows, file),
        }
    }
}
