//! Giving a column one type. A file may write the weights 1 and 1.5, or the postal codes 01234 and 99999.

use rhaisin_value::{Column, Value};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Conversion {
    None,
    Floats,
    Codes,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Missing,
    Integer,
    Float,
    /// Digits in a string.
    Code,
    Other,
}

impl Class {
    fn of(value: &Value) -> Self {
        match value {
            Value::Unit => Self::Missing,
            Value::Int(_) => Self::Integer,
            Value::Float(_) => Self::Float,
            Value::Str(code) if code.parse::<u128>().is_ok() => Self::Code,
            _ => Self::Other,
        }
    }
}

impl Conversion {
    pub(crate) fn of_column(column: &Column) -> Self {
        column.as_values().map_or(Self::None, Self::of)
    }

    pub(crate) fn of(values: &[Value]) -> Self {
        let mut has = [false; 5];
        values.iter().for_each(|value| has[Class::of(value) as usize] = true);
        match has {
            [_, true, true, false, false] => Self::Floats,
            [_, true, false, true, false] => Self::Codes,
            _ => Self::None,
        }
    }

    /// Keeps as few of some values as tell their conversion.
    pub(crate) fn add_examples(examples: &mut Vec<Value>, values: impl Iterator<Item = Value>) {
        let mut classes = Vec::from_iter(examples.iter().map(Class::of));
        for value in values {
            let class = Class::of(&value);
            if !classes.contains(&class) {
                classes.push(class);
                examples.push(if class == Class::Other { "".into() } else { value });
            }
        }
    }

    pub(crate) fn apply(self, column: Column) -> Column {
        let as_code = |value| if let Value::Int(n) = value { n.to_string().into() } else { value };
        match self {
            Self::Floats if column.as_floats().is_none() => {
                column.iter().map(|v| v.as_number().into()).collect()
            }
            Self::Codes => column.iter().map(as_code).collect(),
            _ => column,
        }
    }
}
