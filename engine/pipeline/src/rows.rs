//! Reading the columns of rows, and taking rows from closures.

use rhaisin_closure::Spread;
use rhaisin_table::{BLOCK_BYTES, BLOCK_ROWS};
use rhaisin_value::{
    Abbreviated, Column, ColumnBuilder, Error, FieldName, Record, Result, Shape, Text, Value,
    encode_collated,
};

use crate::Order;

/// One column of some rows, with `()` for a row that lacks it.
pub(crate) fn field(rows: &Column, name: &str) -> Result<Column> {
    if let Some((shape, fields)) = rows.as_fields() {
        let missing = || std::iter::repeat_n(Value::Unit, rows.len()).collect();
        return Ok(shape.index_of(name).map_or_else(missing, |index| fields[index].clone()));
    }
    let name = FieldName::new(name);
    let read = |record: &Record| name.index_in(record.shape()).map(|i| record.values()[i].clone());
    rows.iter().map(|row| Ok(read(as_record(&row)?).into())).collect()
}

/// Each row's key: the value of one column, or else an array of the values.
pub(crate) fn keys(rows: &Column, names: &[Text]) -> Result<Column> {
    let mut fields = names.iter().map(|name| field(rows, name)).collect::<Result<Vec<_>>>()?;
    if fields.len() == 1 {
        return Ok(fields.swap_remove(0));
    }
    Ok((0..rows.len()).map(|row| fields.iter().map(|f| f.get(row)).collect::<Value>()).collect())
}

/// Adds the names that any of the rows has.
pub(crate) fn add_names(rows: &Column, names: &mut Shape) -> Result<()> {
    let mut add = |shape: &Shape| shape.names().for_each(|name| names.push(name.clone()));
    match rows.as_fields() {
        Some((shape, _)) => add(shape),
        None => {
            rows.iter().try_for_each(|row| as_record(&row).map(|record| add(record.shape())))?
        }
    }
    Ok(())
}

pub(crate) fn as_record(row: &Value) -> Result<&Record> {
    match row {
        Value::Record(record) => Ok(record),
        other => Err(Error::new(format!(
            "the row {} is not a map, so it has no columns",
            Abbreviated(other, 80)
        ))
        .with_help("make maps first, as in `.map(|x| #{value: x})`")),
    }
}

impl Order {
    /// Appends bytes that order as the key does, which [`keys`] made of this order's columns.
    pub(crate) fn encode(&self, key: &Value, out: &mut Vec<u8>) {
        let values = match key {
            Value::Array(values) if self.columns.len() != 1 => values,
            single => std::slice::from_ref(single),
        };
        for (value, &reversed) in values.iter().zip(&self.reversed) {
            let start = out.len();
            encode_collated(value, out);
            if reversed {
                out[start..].iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
    }
}

/// The rows that closures have returned.
#[derive(Default)]
pub(crate) struct NewRows(ColumnBuilder);

impl NewRows {
    /// Takes an array of rows, one row or `()`, and tells how many rows that was.
    #[inline]
    pub(crate) fn add(&mut self, result: Spread) -> Result<usize> {
        let result = match result {
            Spread::Whole(result) => result,
            Spread::Fields(shape, values) => {
                let count = values.len() / shape.len();
                return self.0.push_fields_checked(shape, values).map(|()| count);
            }
        };
        let is_row = |value: &Value| matches!(value, Value::Record(_));
        match result {
            Value::Unit => Ok(0),
            Value::Record(_) => self.0.push_checked(result).map(|()| 1),
            Value::Array(rows) if rows.iter().all(is_row) => {
                let count = rows.len();
                rows.into_iter().try_for_each(|row| self.0.push_checked(row)).map(|()| count)
            }
            other => Err(not_rows(&other)),
        }
    }

    pub(crate) fn append(&mut self, rows: &Column) {
        if !rows.is_empty() {
            self.0.append_checked(rows);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn pass_if_full(&mut self, next: impl FnOnce(Column) -> Result<()>) -> Result<()> {
        // Half a block, so that the rows of one more call seldom make it more than a whole one.
        let is_full = self.0.len() >= BLOCK_ROWS / 2 || self.0.heap_bytes() >= BLOCK_BYTES;
        if is_full { next(self.take()) } else { Ok(()) }
    }

    pub(crate) fn take(&mut self) -> Column {
        let expected = self.0.len().min(BLOCK_ROWS);
        std::mem::replace(&mut self.0, ColumnBuilder::with_capacity(expected)).finish()
    }
}

#[cold]
fn not_rows(result: &Value) -> Error {
    Error::new(format!(
        "the closure must return a row, an array of rows or (), but returned {}",
        Abbreviated(result, 80)
    ))
    .with_help("a row is a map, such as `#{value: x}`")
}

#[cold]
pub(crate) fn blame(error: Error, row: &Value) -> Error {
    error.on_row(Abbreviated(row, 400))
}
