//! Values as Arrow's arrays, of a type that is known to fit them.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Float64Array, Int64Array, ListArray, NullArray,
    StringArray, StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Fields};
use rhaisin_value::{Column, Result, Text, Value};

use super::failure;
use crate::VALUE;

pub(super) fn arrays(rows: &Column, fields: &Fields) -> Result<Vec<ArrayRef>> {
    let values = |name: &str| match rows
        .as_fields()
        .map(|(shape, all)| shape.index_of(name).map(|i| &all[i]))
    {
        Some(Some(field)) => field.iter().collect(),
        Some(None) => vec![Value::Unit; rows.len()],
        None => rows
            .iter()
            .map(|row| if name == VALUE && !is_record(&row) { row } else { field(&row, name) })
            .collect(),
    };
    fields.iter().map(|field| array(&values(field.name()), field.data_type())).collect()
}

fn array(values: &[Value], data_type: &DataType) -> Result<ArrayRef> {
    let nulls = || Some(values.iter().map(|value| !value.is_unit()).collect::<NullBuffer>());
    let each = values.iter();
    Ok(match data_type {
        DataType::Boolean => Arc::new(BooleanArray::from_iter(
            each.map(|value| if let Value::Bool(b) = value { Some(*b) } else { None }),
        )),
        DataType::Int64 => Arc::new(Int64Array::from_iter(
            each.map(|value| if let Value::Int(n) = value { Some(*n) } else { None }),
        )),
        DataType::Float64 => Arc::new(Float64Array::from_iter(each.map(Value::as_number))),
        DataType::Utf8 => Arc::new(StringArray::from_iter(each.map(text))),
        DataType::Binary => Arc::new(BinaryArray::from_iter(
            each.map(|value| if let Value::Blob(bytes) = value { Some(bytes) } else { None }),
        )),
        DataType::List(item) => {
            let ends = OffsetBuffer::from_lengths(each.clone().map(|value| items(value).len()));
            let all: Vec<Value> = each.flat_map(items).cloned().collect();
            Arc::new(
                ListArray::try_new(item.clone(), ends, array(&all, item.data_type())?, nulls())
                    .map_err(failure)?,
            )
        }
        DataType::Struct(fields) => {
            let of = |name: &str| values.iter().map(|value| field(value, name)).collect::<Vec<_>>();
            let arrays = fields.iter().map(|field| array(&of(field.name()), field.data_type()));
            let arrays = arrays.collect::<Result<_>>()?;
            Arc::new(StructArray::try_new(fields.clone(), arrays, nulls()).map_err(failure)?)
        }
        _ => Arc::new(NullArray::new(values.len())),
    })
}

fn is_record(value: &Value) -> bool {
    matches!(value, Value::Record(_))
}

fn field(value: &Value, name: &str) -> Value {
    if let Value::Record(record) = value { record.get(name).cloned().into() } else { Value::Unit }
}

fn items(value: &Value) -> &[Value] {
    if let Value::Array(items) = value { items } else { &[] }
}

fn text(value: &Value) -> Option<Text> {
    match value {
        Value::Str(text) => Some(text.clone()),
        Value::Char(c) => Some((*c).into()),
        _ => None,
    }
}
