//! The one Parquet type that fits all values of a column.

use arrow_schema::{DataType, Field, Fields};
use indexmap::IndexMap;
use rhaisin_value::{Column, Error, Result, Text, Value};

use crate::VALUE;

#[derive(Default)]
pub(super) enum Kind {
    #[default]
    Unit,
    Bool,
    /// `is_long` if there is an integer that a float cannot hold.
    Number {
        is_float: bool,
        is_long: bool,
    },
    Text,
    Blob,
    Array(Box<Kind>),
    Record(Kinds),
}

#[derive(Default)]
pub(super) struct Kinds(IndexMap<Text, Kind>);

impl Kinds {
    pub(super) fn of_rows(rows: &Column) -> Result<Self> {
        let mut kinds = Self::default();
        if let Some((shape, fields)) = rows.as_fields() {
            for (name, field) in shape.names().zip(fields) {
                kinds.change(name, |kind| field.iter().try_for_each(|value| kind.add(&value)))?;
            }
            return Ok(kinds);
        }
        for row in rows.iter() {
            match &row {
                Value::Record(record) => record
                    .iter()
                    .try_for_each(|(name, value)| kinds.change(name, |kind| kind.add(value)))?,
                other => kinds.change(&VALUE.into(), |kind| kind.add(other))?,
            }
        }
        Ok(kinds)
    }

    pub(super) fn merge(&mut self, other: Self) -> Result<()> {
        other
            .0
            .into_iter()
            .try_for_each(|(name, other)| self.change(&name, |kind| kind.merge(other)))
    }

    fn change(&mut self, name: &Text, change: impl FnOnce(&mut Kind) -> Result<()>) -> Result<()> {
        change(self.0.entry(name.clone()).or_default())
            .map_err(|e| e.within(format_args!("column {:?}", name.as_str())))
    }

    pub(super) fn fields(&self) -> Fields {
        self.0
            .iter()
            .map(|(name, kind)| Field::new(name.as_str(), kind.data_type(), true))
            .collect()
    }
}

impl Kind {
    fn add(&mut self, value: &Value) -> Result<()> {
        self.merge(match value {
            Value::Unit | Value::Opaque(_) => Self::Unit,
            Value::Bool(_) => Self::Bool,
            Value::Int(n) => Self::Number { is_float: false, is_long: n.unsigned_abs() > 1 << 53 },
            Value::Float(_) => Self::Number { is_float: true, is_long: false },
            Value::Char(_) | Value::Str(_) => Self::Text,
            Value::Blob(_) => Self::Blob,
            Value::Array(_) => Self::Array(Box::default()),
            Value::Record(_) => Self::Record(Kinds::default()),
        })?;
        match (self, value) {
            (Self::Array(kind), Value::Array(items)) => {
                items.iter().try_for_each(|item| kind.add(item))
            }
            (Self::Record(kinds), Value::Record(record)) => record
                .iter()
                .try_for_each(|(name, value)| kinds.change(name, |kind| kind.add(value))),
            _ => Ok(()),
        }
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        match (self, other) {
            (_, Self::Unit)
            | (Self::Bool, Self::Bool)
            | (Self::Text, Self::Text)
            | (Self::Blob, Self::Blob) => {}
            (ours @ Self::Unit, other) => *ours = other,
            (
                Self::Number { is_float, is_long },
                Self::Number { is_float: float, is_long: long },
            ) => {
                (*is_float, *is_long) = (*is_float || float, *is_long || long);
                if *is_float && *is_long {
                    return Err(mixed("floats", "integers too large for a float"));
                }
            }
            (Self::Array(ours), Self::Array(theirs)) => ours.merge(*theirs)?,
            (Self::Record(ours), Self::Record(theirs)) => ours.merge(theirs)?,
            (ours, other) => return Err(mixed(ours.plural(), other.plural())),
        }
        Ok(())
    }

    fn plural(&self) -> &'static str {
        match self {
            Self::Unit => "()",
            Self::Bool => "booleans",
            Self::Number { .. } => "numbers",
            Self::Text => "strings",
            Self::Blob => "blobs",
            Self::Array(_) => "arrays",
            Self::Record(_) => "maps",
        }
    }

    fn data_type(&self) -> DataType {
        match self {
            Self::Unit => DataType::Null,
            Self::Bool => DataType::Boolean,
            Self::Number { is_float: false, .. } => DataType::Int64,
            Self::Number { is_float: true, .. } => DataType::Float64,
            Self::Text => DataType::Utf8,
            Self::Blob => DataType::Binary,
            Self::Array(items) => DataType::new_list(items.data_type(), true),
            Self::Record(kinds) => DataType::Struct(kinds.fields()),
        }
    }
}

fn mixed(first: &str, second: &str) -> Error {
    Error::new(format!("it has both {first} and {second}, and a Parquet column has one type"))
        .with_help("convert the values with `to_string`, or use `write_json`")
}
