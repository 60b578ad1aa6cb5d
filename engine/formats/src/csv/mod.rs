//! CSV and its kin, as people really save them.

mod cell;
mod grid;
mod layout;
mod non_numeric;
mod read;
mod rows;
mod types;
mod write;

pub use read::CsvSurvey;
pub(crate) use read::morsels;
use serde::{Deserialize, Serialize};

pub use write::write_csv;

/// Whatever is not given is recognised from the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CsvOptions {
    pub delimiter: Option<u8>,
    pub header: Option<bool>,
    /// Lines to pass over before the header.
    pub skip: Option<usize>,
    pub decimal: Option<Decimal>,
    pub types: Vec<(String, ColumnType)>,
    /// Cells that mean `()` in any column.
    pub nulls: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnType {
    Int,
    Float,
    Bool,
    Text,
}

/// What starts a number's fraction. The other sign may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    Point,
    Comma,
}
