//! Writing CSV.

use std::io::Write;

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Shape, Value};

use crate::{Columns, FieldOrder, Output, VALUE, to_json};

/// Writes a header with every field that any row has. Arrays and maps in cells become JSON.
pub fn write_csv(context: &Context, rows: Columns, file: &mut Output, delimiter: u8) -> Result<()> {
    let mut names = Shape::default();
    context.stream(
        rows(),
        |rows| Ok(names_in(rows)),
        |found| {
            found.names().for_each(|name| names.push(name.clone()));
            Ok(())
        },
    )?;
    let writer = || csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let finish = |writer: csv::Writer<Vec<u8>>| writer.into_inner().map_err(failure);

    if names.is_empty() {
        return Ok(());
    }
    let mut header = writer();
    header.write_record(names.names().map(|name| name.as_bytes())).map_err(failure)?;
    file.write_all(&finish(header)?)?;
    let encode = |rows: &Column| {
        let mut writer = writer();
        write_rows(rows, &names, &mut writer).and_then(|()| finish(writer))
    };
    context.stream(rows(), encode, |bytes| Ok(file.write_all(&bytes)?))
}

fn names_in(rows: &Column) -> Shape {
    if let Some((shape, _)) = rows.as_fields() {
        return shape.clone();
    }
    let mut names = Shape::default();
    for row in rows.iter() {
        match row {
            Value::Record(record) => record.iter().for_each(|(name, _)| names.push(name.clone())),
            _ => names.push(VALUE.into()),
        }
    }
    names
}

fn write_rows(rows: &Column, names: &Shape, writer: &mut csv::Writer<Vec<u8>>) -> Result<()> {
    let (rows, mut row, mut text) = (rows.project(None), Value::Unit, Vec::new());
    for index in 0..rows.len() {
        rows.load(index, &mut row);
        for name in names.names() {
            let cell = match &row {
                Value::Record(record) => record.get(name),
                other => (name == VALUE).then_some(other),
            };
            text.clear();
            match cell.unwrap_or(&Value::Unit) {
                Value::Unit => {}
                Value::Str(string) => text.extend(string.as_bytes()),
                Value::Char(c) => write!(text, "{c}")?,
                plain @ (Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
                    write!(text, "{plain}")?
                }
                nested => text.extend(to_json(nested, FieldOrder::Given)?.as_bytes()),
            }
            writer.write_field(&text).map_err(failure)?;
        }
        writer.write_record(None::<&[u8]>).map_err(failure)?;
    }
    Ok(())
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(error.to_string())
}
