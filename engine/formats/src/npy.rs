//! NumPy's `.npy` format, version 1.0.

use std::io::Write;

use rhaisin_value::{Abbreviated, Error, Result, Value};

use crate::Output;

/// Writes values of one type, or arrays of them that are equally long. Among numbers `()` is NaN,
/// which makes them all floats, and among strings it is empty.
pub fn write_npy(rows: &[Value], file: &mut Output) -> Result<()> {
    let width = if let Some(Value::Array(first)) = rows.first() { Some(first.len()) } else { None };
    let mut cells = Vec::with_capacity(rows.len());
    for row in rows {
        match row {
            Value::Array(items) if width == Some(items.len()) => cells.extend(items),
            _ if width.is_none() => cells.push(row),
            _ => return Err(unfit(&rows[0], row)),
        }
    }
    let (kind, bytes) = encode(&cells)?;
    let shape =
        format!("({},{})", rows.len(), width.map(|width| format!(" {width}")).unwrap_or_default());
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}");
    // With the ten bytes before it and its line's end, the header fills whole blocks of 64 bytes.
    let length = (header.len() + 11).next_multiple_of(64) - 10;
    file.write_all(b"\x93NUMPY\x01\x00")?;
    file.write_all(&(length as u16).to_le_bytes())?;
    writeln!(file, "{header:0$}", length - 1)?;
    Ok(file.write_all(&bytes)?)
}

fn encode(cells: &[&Value]) -> Result<(String, Vec<u8>)> {
    let first = cells.iter().copied().find(|cell| !cell.is_unit()).unwrap_or(&Value::Unit);
    let are_ints = cells.iter().all(|cell| matches!(cell, Value::Int(_)));
    let length = |cell: &&Value| if let Value::Str(text) = cell { text.chars().count() } else { 1 };
    let (longest, mut bytes) = (cells.iter().map(length).max().unwrap_or(0).max(1), Vec::new());
    for &cell in cells {
        let start = bytes.len();
        match (first, cell) {
            (_, Value::Int(n)) if are_ints => bytes.extend(n.to_le_bytes()),
            (Value::Bool(_), Value::Bool(b)) => bytes.push(u8::from(*b)),
            (Value::Str(_), Value::Str(text)) => {
                bytes.extend(text.chars().flat_map(|c| u32::from(c).to_le_bytes()))
            }
            (Value::Str(_), Value::Unit) => {}
            (
                Value::Int(_) | Value::Float(_) | Value::Unit,
                Value::Int(_) | Value::Float(_) | Value::Unit,
            ) => {
                bytes.extend(cell.as_number().unwrap_or(f64::NAN).to_le_bytes());
            }
            _ => return Err(unfit(first, cell)),
        }
        if let Value::Str(_) = first {
            bytes.resize(start + size_of::<char>() * longest, 0);
        }
    }
    let kind = match first {
        Value::Str(_) => format!("<U{longest}"),
        Value::Bool(_) => "|b1".to_owned(),
        _ => if are_ints { "<i8" } else { "<f8" }.to_owned(),
    };
    Ok((kind, bytes))
}

fn unfit(first: &Value, other: &Value) -> Error {
    let (first, other) = (Abbreviated(first, 40), Abbreviated(other, 40));
    Error::new(format!("one NumPy array cannot hold {first} and {other}"))
        .with_help("it holds numbers, strings or booleans, or rows of them that are equally long")
}
