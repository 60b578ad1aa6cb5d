//! Writing JSON and JSON Lines.

use std::io::Write;

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Value};
use serde::ser::{self, Serialize, Serializer};

use crate::{Columns, Output};

#[derive(Clone, Copy)]
pub enum FieldOrder {
    /// As a file or a literal gave them.
    Given,
    /// As Rhai itself writes a map.
    ByName,
}

/// One line of JSON. `()` is `null`, and so are the floats that JSON lacks.
pub fn to_json(value: &Value, order: FieldOrder) -> Result<String> {
    serde_json::to_string(&Json(value, order)).map_err(|error| Error::new(error.to_string()))
}

/// Appends JSON Lines.
pub fn write_json(context: &Context, rows: Columns, file: &mut Output) -> Result<()> {
    let encode = |rows: &Column| {
        rows.iter()
            .map(|row| Ok(to_json(&row, FieldOrder::Given)? + "\n"))
            .collect::<Result<String>>()
    };
    context.stream(rows(), encode, |text| Ok(file.write_all(text.as_bytes())?))
}

struct Json<'a>(&'a Value, FieldOrder);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let Self(value, order) = *self;
        match value {
            Value::Unit => json.serialize_unit(),
            Value::Bool(b) => json.serialize_bool(*b),
            Value::Int(n) => json.serialize_i64(*n),
            Value::Float(x) => json.serialize_f64(*x),
            Value::Char(c) => json.serialize_char(*c),
            Value::Str(text) => json.serialize_str(text),
            Value::Blob(bytes) => json.serialize_bytes(bytes),
            Value::Array(items) => json.collect_seq(items.iter().map(|item| Json(item, order))),
            Value::Record(record) => {
                let fields = match order {
                    FieldOrder::Given => record.iter().collect(),
                    FieldOrder::ByName => record.sorted(),
                };
                json.collect_map(fields.iter().map(|(name, v)| (name.as_str(), Json(v, order))))
            }
            Value::Opaque(opaque) => Err(ser::Error::custom(format_args!(
                "a value of type {} cannot be written as JSON",
                opaque.type_name()
            ))),
        }
    }
}
