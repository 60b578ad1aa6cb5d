//! The formats, and their names.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::source::Codec;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    /// With the delimiter that its name suggests.
    Csv(u8),
    /// One array, or when it is read, any values that follow each other.
    Json,
    JsonLines,
    Parquet,
    Arrow,
    ArrowStream,
    Xlsx,
    /// The workbooks that are only read: xls, xlsb, xlsm and ods.
    Workbook,
    Sqlite,
    /// One string for each line, empty ones too, without its ending.
    Lines,
}

/// Each name is also the ending of a file.
pub const FORMATS: [(&str, Format); 12] = [
    ("csv", Format::Csv(b',')),
    ("tsv", Format::Csv(b'\t')),
    ("json", Format::Json),
    ("jsonl", Format::JsonLines),
    ("parquet", Format::Parquet),
    ("arrow", Format::Arrow),
    ("arrows", Format::ArrowStream),
    ("xlsx", Format::Xlsx),
    ("xls", Format::Workbook),
    ("ods", Format::Workbook),
    ("sqlite", Format::Sqlite),
    ("lines", Format::Lines),
];

impl Format {
    /// The format that a file's name states.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        Self::named(&ending(path.as_ref()))
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "tab" => Self::Csv(b'\t'),
            "psv" => Self::Csv(b'|'),
            "geojson" => Self::Json,
            "ndjson" | "jsonlines" => Self::JsonLines,
            "pq" | "parq" => Self::Parquet,
            "feather" | "ipc" => Self::Arrow,
            "xlsm" | "xlsb" => Self::Workbook,
            "db" | "sqlite3" => Self::Sqlite,
            _ => FORMATS.iter().find(|known| known.0 == name)?.1,
        })
    }

    pub fn name(self) -> &'static str {
        FORMATS.iter().find(|known| known.1 == self).map_or("csv", |known| known.0)
    }

    /// The one format that stands for all which share a reader.
    pub fn family(self) -> Self {
        match self {
            Self::Csv(_) => Self::Csv(b','),
            Self::JsonLines => Self::Json,
            Self::ArrowStream => Self::Arrow,
            Self::Workbook => Self::Xlsx,
            other => other,
        }
    }

    /// Whether a file states its columns and their types.
    pub(crate) fn has_schema(self) -> bool {
        matches!(self.family(), Self::Parquet | Self::Arrow)
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self.family(), Self::Csv(_) | Self::Json | Self::Lines)
    }
}

/// In lower case, and before any ending of compression.
pub fn ending(path: &Path) -> String {
    let name = if Codec::of_name(path).is_some() { path.with_extension("") } else { path.into() };
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
