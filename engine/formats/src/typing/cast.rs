//! Turning the values of a column into another type.

use rhaisin_time::{Cell, Moment, Reader, map_column};
use rhaisin_value::{Abbreviated, Column, ColumnBuilder, Data, Error, Result, Scalar, Type, Value};

/// The types that a column can be given, under each of their names.
pub const CAST_TYPES: [(&str, Type); 12] = [
    ("int", Type::Int),
    ("float", Type::Float),
    ("bool", Type::Bool),
    ("string", Type::Text),
    ("date", Type::Date),
    ("datetime", Type::DateTime),
    ("i64", Type::Int),
    ("integer", Type::Int),
    ("f64", Type::Float),
    ("boolean", Type::Bool),
    ("str", Type::Text),
    ("text", Type::Text),
];

/// Fails with the first row that cannot be cast, or unless `is_strict`, makes it `()`.
pub fn cast(
    values: &Column,
    name: &str,
    to: Type,
    is_strict: bool,
) -> Result<Column, (usize, Error)> {
    let at_once = match (values.data(), to) {
        (Data::Ints(_), Type::Int)
        | (Data::Floats(_), Type::Float)
        | (Data::Bools(_), Type::Bool) => Some(values.clone()),
        (Data::Texts(_) | Data::Dictionary { .. } | Data::Times(..), Type::Text) => {
            Some(values.clone())
        }
        (Data::Ints(ints), Type::Float) => Some(Scalar::column(
            ints.values().iter().map(|&n| n as f64).collect(),
            values.presence(),
        )),
        (_, Type::Date | Type::DateTime) => {
            map_column(values, &Reader::default(), |time| Ok(as_time(time, to)))
        }
        _ => None,
    };
    at_once.map(Ok).unwrap_or_else(|| {
        let mut made = ColumnBuilder::with_capacity(values.len());
        for (row, value) in values.iter().enumerate() {
            match cast_value(&value, to) {
                Some(value) => made.push(value),
                None if is_strict => return Err((row, refuse(&value, name, to))),
                None => made.push(Value::Unit),
            }
        }
        Ok(made.finish())
    })
}

fn as_time(time: Moment, to: Type) -> Moment {
    if to == Type::Date { time.date() } else { Moment { is_date: false, ..time } }
}

fn cast_value(value: &Value, to: Type) -> Option<Value> {
    let whole = |x: f64| (x.abs() < i64::MAX as f64).then_some(Value::Int(x as i64));
    Some(match (value, to) {
        (Value::Unit, _)
        | (Value::Int(_), Type::Int)
        | (Value::Str(_), Type::Text)
        | (Value::Bool(_), Type::Bool) => value.clone(),
        (&Value::Char(c), _) => cast_value(&Value::Str(c.into()), to)?,
        (Value::Bool(_) | Value::Int(_) | Value::Float(_), Type::Text) => value.to_string().into(),
        (&Value::Bool(b), Type::Int | Type::Float) => cast_value(&Value::Int(b.into()), to)?,
        (&Value::Float(x), Type::Int) => whole(x)?,
        // Text such as `12.0` is a whole number, and one with more digits than a float has is not.
        (Value::Str(text), Type::Int) => {
            let (digits, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
            Value::Int(digits.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))?)
        }
        (Value::Str(text), Type::Float) => text.trim().parse::<f64>().ok()?.into(),
        (Value::Str(text), Type::Bool) => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" => true.into(),
            "false" | "f" | "no" | "n" | "0" => false.into(),
            _ => return None,
        },
        (Value::Str(text), _) => as_time(Reader::default().read_text(text).ok()?, to).into_value(),
        (_, Type::Float) => value.as_number()?.into(),
        (_, Type::Bool) => (value.as_number().filter(|x| !x.is_nan())? != 0.0).into(),
        _ => return None,
    })
}

#[cold]
fn refuse(value: &Value, name: &str, to: Type) -> Error {
    let kind = CAST_TYPES.iter().find(|known| known.1 == to).map_or("", |known| known.0);
    let other = match (value, to) {
        (Value::Str(_), Type::Int | Type::Float) => ", and `to_number` reads such as \"$1,200.50\"",
        (_, Type::Date | Type::DateTime) => ", and `to_date` and `to_datetime` take a format",
        _ => "",
    };
    Error::new(format!(
        "{} in the column {name:?} cannot be cast to {kind}",
        Abbreviated(value, 60)
    ))
    .with_help(format!("`#{{strict: false}}` makes such a cell `()`{other}"))
}
