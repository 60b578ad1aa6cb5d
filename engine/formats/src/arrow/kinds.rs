//! The plainest type that fits all values of a column.

use arrow_schema::{DataType, Field};
use indexmap::IndexMap;
use rhaisin_value::{Column, Data, Error, Result, Text, Value};

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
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
    /// `is_ragged` if the maps differ in their names.
    Record {
        fields: IndexMap<Text, Kind>,
        is_ragged: bool,
    },
}

impl Kind {
    pub(super) fn of_column(column: &Column) -> Result<Self> {
        let mut kind = Self::Unit;
        match column.data() {
            Data::Mixed(_) | Data::Records { .. } | Data::Arrays(_) | Data::Lists { .. } => {
                column.iter().try_for_each(|value| kind.add(&value))?;
            }
            Data::Ints(ints) if ints.values().iter().any(|&n| is_long(n)) => {
                ints.iter().try_for_each(|n| kind.add(&n.into()))?;
            }
            _ => kind.add(&column.first_present().into())?,
        }
        Ok(kind)
    }

    fn add(&mut self, value: &Value) -> Result<()> {
        match (&mut *self, value) {
            (Self::Array(kind), Value::Array(items)) => {
                items.iter().try_for_each(|item| kind.add(item))
            }
            (Self::Record { fields, is_ragged }, Value::Record(record)) => {
                *is_ragged |= !fields.keys().eq(record.shape().names());
                record.iter().try_for_each(|(name, value)| {
                    within(name, fields.entry(name.clone()).or_default().add(value))
                })
            }
            (_, Value::Unit | Value::Opaque(_)) => Ok(()),
            (_, Value::Bool(_)) => self.merge(Self::Bool),
            (_, &Value::Int(n)) => {
                self.merge(Self::Number { is_float: false, is_long: is_long(n) })
            }
            (_, Value::Float(_)) => self.merge(Self::Number { is_float: true, is_long: false }),
            (_, Value::Char(_) | Value::Str(_)) => self.merge(Self::Text),
            (_, Value::Blob(_)) => self.merge(Self::Blob),
            (_, Value::Array(_)) => {
                self.merge(Self::Array(Box::default())).and_then(|()| self.add(value))
            }
            (_, Value::Record(record)) => {
                let fields =
                    record.shape().names().map(|name| (name.clone(), Self::Unit)).collect();
                self.merge(Self::Record { fields, is_ragged: false }).and_then(|()| self.add(value))
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) -> Result<()> {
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
            (
                Self::Record { fields, is_ragged },
                Self::Record { fields: theirs, is_ragged: ragged },
            ) => {
                *is_ragged |= ragged || !fields.keys().eq(theirs.keys());
                for (name, kind) in theirs {
                    within(&name, fields.entry(name.clone()).or_default().merge(kind))?;
                }
            }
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
            Self::Record { .. } => "maps",
        }
    }

    /// With `finds_maps`, maps that differ in their names and not in their types are no structs, which
    /// would give each of them all the names.
    pub(super) fn data_type(&self, finds_maps: bool) -> DataType {
        match self {
            Self::Unit => DataType::Null,
            Self::Bool => DataType::Boolean,
            Self::Number { is_float: false, .. } => DataType::Int64,
            Self::Number { is_float: true, .. } => DataType::Float64,
            Self::Text => DataType::Utf8,
            Self::Blob => DataType::Binary,
            Self::Array(items) => DataType::new_list(items.data_type(finds_maps), true),
            Self::Record { fields, is_ragged } => {
                let field =
                    |name: &str, kind: &Self| Field::new(name, kind.data_type(finds_maps), true);
                let mut all = Self::Unit;
                let is_map = (fields.is_empty() || *is_ragged && finds_maps)
                    && fields.values().all(|kind| all.merge(kind.clone()).is_ok());
                match is_map {
                    true => {
                        let entries =
                            vec![Field::new("key", DataType::Utf8, false), field("value", &all)];
                        DataType::Map(Field::new_struct("entries", entries, false).into(), false)
                    }
                    false => DataType::Struct(
                        fields.iter().map(|(name, kind)| field(name, kind)).collect(),
                    ),
                }
            }
        }
    }
}

fn is_long(n: i64) -> bool {
    n.unsigned_abs() > 1 << 53
}

pub(super) fn within<T>(column: &str, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| error.within(format_args!("column {column:?}")))
}

fn mixed(first: &str, second: &str) -> Error {
    Error::new(format!(
        "it has both {first} and {second}, and in this format a column has one type"
    ))
    .with_help("convert the values with `cast` or `to_string`, or write JSON")
}
