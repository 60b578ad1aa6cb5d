//! What a user can say about files that are read.

use rhaisin_value::{Text, Type};
use serde::{Deserialize, Serialize};

/// Whatever is not given is recognised from the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ReadOptions {
    /// Whether dates, marks for missing text and JSON's wrappers are taken for what they mean, as by
    /// `read`. The readers that give tables leave them as they are.
    pub interprets: bool,
    pub types: Vec<(Text, GivenType)>,
    /// Cells that mean `()` in any column.
    pub nulls: Option<Vec<String>>,
    pub decimal: Option<Decimal>,
    /// The name of a column for each row's file.
    pub source: Option<Text>,
    pub header: Option<bool>,
    /// Lines to pass over before the header.
    pub skip: Option<usize>,
    /// Lines to pass over at the end.
    pub footer: Option<usize>,
    pub delimiter: Option<u8>,
    pub escape: Option<u8>,
    pub aligned: Option<bool>,
    pub ragged: bool,
    /// Where the rows lie in a JSON document, with a dot between names.
    pub field: Option<String>,
    pub sheet: Option<Sheet>,
    pub table: Option<String>,
    pub query: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum GivenType {
    Plain(Type),
    /// Floats that may have a currency or a per cent sign.
    Number,
    /// Times in a format such as `%d/%m/%Y`.
    Format(Text),
}

/// What starts a number's fraction. The other sign may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Sheet {
    Named(String),
    /// The first is 0.
    At(usize),
}

impl ReadOptions {
    pub(crate) fn type_of(&self, column: &str) -> Option<&GivenType> {
        self.types.iter().find(|(name, _)| name == column).map(|(_, given)| given)
    }

    pub(crate) fn given_nulls(&self) -> &[String] {
        self.nulls.as_deref().unwrap_or_default()
    }
}
