//! The fields of a column of rows, which are maps and need not all have the same names.

use super::Column;
use crate::{Abbreviated, Error, FieldName, Record, Result, Shape, Text, Value};

impl Column {
    /// One field, with `()` for a row that lacks it.
    pub fn field(&self, name: &str) -> Result<Column> {
        if let Some((shape, fields)) = self.as_fields() {
            let missing = || Column::nulls(self.len());
            return Ok(shape.index_of(name).map_or_else(missing, |index| fields[index].clone()));
        }
        let name = FieldName::new(name);
        let read =
            |record: &Record| name.index_in(record.shape()).map(|i| record.values()[i].clone());
        self.iter().map(|row| Ok(read(row.as_row()?).into())).collect()
    }

    pub fn fields(&self, names: &[Text]) -> Result<Vec<Column>> {
        names.iter().map(|name| self.field(name)).collect()
    }

    /// Adds the names that any of the rows has.
    pub fn add_names(&self, names: &mut Shape) -> Result<()> {
        let mut add = |shape: &Shape| shape.names().for_each(|name| names.push(name.clone()));
        match self.as_fields() {
            Some((shape, _)) => add(shape),
            None => self.iter().try_for_each(|row| row.as_row().map(|row| add(row.shape())))?,
        }
        Ok(())
    }
}

impl Value {
    pub fn as_row(&self) -> Result<&Record> {
        let Self::Record(record) = self else {
            let row = Abbreviated(self, 80);
            return Err(Error::new(format!("the row {row} is not a map, so it has no columns"))
                .with_help("make maps first, as in `.map(|x| #{value: x})`"));
        };
        Ok(record)
    }
}
