//! Writing rows in any format.

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Schema, Shape, Value};
use serde::{Deserialize, Serialize};

use crate::{Format, Output, VALUE, arrow, csv, json, parquet, sheet};

/// Rows to write. A writer may go through them more than once.
pub type Columns<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Result<Column>> + Send + 'a>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Writer {
    pub format: Format,
    /// Whether the file is to give `read` all its values back: empty text, NaN, dates and maps. The
    /// first writers leave those as they always did.
    pub interprets: bool,
    /// The types that the columns have had, and their names if there are no rows.
    pub schema: Schema,
    /// Whether the file has just those columns and types, whatever its own rows suggest.
    pub is_settled: bool,
    /// Whether a cell of CSV that a spreadsheet would run gets a `'` before it. Unless this is set, such
    /// a cell gets a note.
    pub escapes_formulas: Option<bool>,
    pub sheet: Option<String>,
}

impl Writer {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            interprets: false,
            schema: Schema::new(),
            is_settled: false,
            escapes_formulas: None,
            sheet: None,
        }
    }

    pub fn check(&self) -> Result<()> {
        match self.format {
            Format::Workbook | Format::Sqlite | Format::Lines => {
                let help = r#"`write` has "csv", "tsv", "json", "jsonl", "parquet", "arrow", "arrows" and "xlsx""#;
                Err(Error::new("this format can be read, and not written").with_help(help))
            }
            _ => Ok(()),
        }
    }

    /// Writes a column for every field that any row has, and gives a note if there is one. Only JSON
    /// Lines can be written to a file a part at a time.
    pub fn write(
        &self,
        context: &Context,
        rows: Columns,
        file: &mut Output,
    ) -> Result<Option<String>> {
        self.check()?;
        let names = || {
            let names = if self.is_settled { Shape::default() } else { names_in(context, rows)? };
            Ok::<_, Error>(if names.is_empty() {
                self.schema.keys().cloned().collect()
            } else {
                names
            })
        };
        let targets = || arrow::targets(context, rows, &names()?, self);
        let note = match self.format {
            Format::Json | Format::JsonLines => json::write(context, rows, file, self)?,
            Format::Csv(delimiter) => {
                csv::write(context, rows, &names()?, file, (delimiter, self))?
            }
            Format::Xlsx => sheet::write(context, rows, &names()?, file, self).map(|()| None)?,
            Format::Parquet => parquet::write(context, rows, &targets()?, file).map(|()| None)?,
            format => arrow::write(context, rows, &targets()?, file, format == Format::ArrowStream)
                .map(|()| None)?,
        };
        Ok(note)
    }
}

pub(crate) fn names_in(context: &Context, rows: Columns) -> Result<Shape> {
    let of_block = |rows: &Column| {
        if let Some((shape, _)) = rows.as_fields() {
            return Ok(shape.clone());
        }
        let mut names = Shape::default();
        for row in rows.iter() {
            match row {
                Value::Record(record) => {
                    record.iter().for_each(|(name, _)| names.push(name.clone()))
                }
                _ => names.push(VALUE.into()),
            }
        }
        Ok(names)
    };
    let mut names = Shape::default();
    context.stream(rows(), of_block, |found| {
        found.names().for_each(|name| names.push(name.clone()));
        Ok(())
    })?;
    Ok(names)
}

/// Neighbouring blocks, until they reach so many rows or bytes.
pub(crate) fn grouped<'a>(
    rows: Columns<'a>,
    max_rows: usize,
    max_bytes: usize,
) -> impl Iterator<Item = Result<Vec<Column>>> + Send + 'a {
    let mut blocks = rows().fuse();
    std::iter::from_fn(move || {
        let (mut group, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < max_rows && bytes < max_bytes {
            match blocks.next() {
                Some(Ok(block)) => {
                    (rows, bytes) = (rows + block.len(), bytes + block.bytes());
                    group.push(block);
                }
                Some(Err(error)) => return Some(Err(error)),
                None => break,
            }
        }
        (rows > 0).then_some(Ok(group))
    })
}
