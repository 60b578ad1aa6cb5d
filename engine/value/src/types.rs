//! The types that a schema names. They follow from the values, and not from how those are held.

use crate::{Column, Data, Text, TimeType, Value};

/// The types that a file has stated for its columns. They are finer than a [`Type`], and serve only
/// to write the columns as they were.
pub type Schema = indexmap::IndexMap<Text, arrow_schema::DataType>;

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Type {
    /// Every value is `()`.
    #[default]
    Null,
    Bool,
    Int,
    Float,
    /// Integers beside floats.
    Number,
    Char,
    Text,
    /// Text such as `2024-01-31`.
    Date,
    /// Text such as `2024-01-31T10:00:00`, with or without an offset.
    DateTime,
    Blob,
    Array,
    Map,
    Mixed,
}

impl Type {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Unit => Self::Null,
            Value::Bool(_) => Self::Bool,
            Value::Int(_) => Self::Int,
            Value::Float(_) => Self::Float,
            Value::Char(_) => Self::Char,
            Value::Str(text) => Self::of_text(text),
            Value::Blob(_) => Self::Blob,
            Value::Array(_) => Self::Array,
            Value::Record(_) => Self::Map,
            Value::Opaque(_) => Self::Mixed,
        }
    }

    fn of_text(text: &str) -> Self {
        match text.as_bytes() {
            [_, _, _, _, b'-', _, _, b'-', _, _] if text.parse::<jiff::civil::Date>().is_ok() => {
                Self::Date
            }
            [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', ..]
                if jiff::fmt::temporal::Pieces::parse(text).is_ok() =>
            {
                Self::DateTime
            }
            _ => Self::Text,
        }
    }

    /// The type of a column that has values of both.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, only) | (only, Self::Null) => only,
            _ if self == other => self,
            _ if self.family() == other.family() => self.family(),
            _ => Self::Mixed,
        }
    }

    /// Values can be equal only if their types are of one family.
    pub fn family(self) -> Self {
        match self {
            Self::Int | Self::Float => Self::Number,
            Self::Char | Self::Date | Self::DateTime => Self::Text,
            other => other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "()",
            Self::Bool => "bool",
            Self::Int => "i64",
            Self::Float => "f64",
            Self::Number => "number",
            Self::Char => "char",
            Self::Text => "string",
            Self::Date => "date",
            Self::DateTime => "datetime",
            Self::Blob => "blob",
            Self::Array => "array",
            Self::Map => "map",
            Self::Mixed => "mixed",
        }
    }
}

impl Column {
    pub fn value_type(&self) -> Type {
        match self.data() {
            Data::Mixed(mixed) => mixed.values.iter().map(Type::of).fold(Type::Null, Type::or),
            Data::Texts(_) | Data::Dictionary { .. } => {
                let mut types = (0..self.len()).filter_map(|row| self.text(row)).map(Type::of_text);
                let first = types.next().unwrap_or_default();
                if first != Type::Text && types.all(|other| other == first) {
                    first
                } else {
                    Type::Text
                }
            }
            Data::Times(_, TimeType::Time(_)) if self.first_present().is_some() => Type::Text,
            _ => self.first_present().map_or(Type::Null, |value| Type::of(&value)),
        }
    }

    /// The first value that is not `()`.
    pub fn first_present(&self) -> Option<Value> {
        match (self.data(), self.validity()) {
            (Data::Nulls(_), _) => None,
            (_, Some(valid)) => valid.valid_indices().next().map(|row| self.get(row)),
            _ => self.iter().find(|value| !value.is_unit()),
        }
    }
}
