//! The fields of a column of rows, which are maps and need not all have the same names.

use std::ops::Range;

use indexmap::IndexMap;

use super::Column;
use crate::{Abbreviated, Error, FieldName, Record, Result, Shape, Text, Value, nearest, quoted};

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

    /// So many rows with the given fields, of which there may be none.
    pub fn from_named(fields: impl IntoIterator<Item = (Text, Column)>, rows: usize) -> Self {
        let fields = IndexMap::<Text, Column>::from_iter(fields);
        match fields.is_empty() {
            true => Self::from_values(vec![Record::default().into(); rows]),
            false => {
                Self::from_fields(fields.keys().cloned().collect(), fields.into_values().collect())
            }
        }
    }

    /// Joins what `work` makes of each run of rows that have the same names. It gets their
    /// positions, and a column for each name.
    pub fn by_shape(
        &self,
        mut work: impl FnMut(Range<usize>, Vec<(Text, Column)>) -> Result<Column>,
    ) -> Result<Column> {
        if let Some((shape, fields)) = self.as_fields() {
            return work(0..self.len(), shape.names().cloned().zip(fields.to_vec()).collect());
        }
        let rows = self.iter().map(|row| row.as_row().cloned()).collect::<Result<Vec<_>>>()?;
        let (mut made, mut start) = (Vec::new(), 0);
        for run in rows.chunk_by(|a, b| a.shape() == b.shape()) {
            let field = |(index, name): (usize, &Text)| {
                (name.clone(), run.iter().map(|row| row.values()[index].clone()).collect())
            };
            let fields = run[0].shape().names().enumerate().map(field).collect();
            made.push(work(start..start + run.len(), fields)?);
            start += run.len();
        }
        Ok(Self::concat(&made))
    }

    /// Each row with the fields of the one in the same place of `more`, which replace or follow its own.
    pub fn with_fields(&self, more: &Column) -> Result<Column> {
        self.by_shape(|rows, own| {
            more.slice(rows).by_shape(|rows, more| {
                let own = own.iter().map(|(name, field)| (name.clone(), field.slice(rows.clone())));
                Ok(Self::from_named(own.chain(more), rows.len()))
            })
        })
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

/// A message lists no more columns than this.
const LISTED_NAMES: usize = 50;

impl Shape {
    /// A name for a new column, with as many `_` after it as keep it apart from these.
    pub fn unused(&self, wanted: &str) -> Text {
        let mut name = Text::from(wanted);
        while self.contains(&name) {
            name.push('_');
        }
        name
    }

    /// Refuses a name that is none of these columns.
    pub fn require(&self, name: &str) -> Result<()> {
        match self.contains(name) {
            true => Ok(()),
            false => {
                Err(Error::new(format!("there is no column {name:?}")).with_help(self.advice(name)))
            }
        }
    }

    /// What to tell someone who has named a column that is none of these.
    pub fn advice(&self, name: &str) -> String {
        let near = nearest(name, self.names().map(Text::as_str));
        match (near, self.len(), quoted(self.names().take(LISTED_NAMES))) {
            (Some(near), ..) => format!("did you mean {near:?}?"),
            (_, 0, _) => "the rows are empty".to_owned(),
            (_, 1..=LISTED_NAMES, names) => format!("the columns are {names}"),
            (.., names) => format!("the columns are {names} and more"),
        }
    }
}
