//! What is done to the rows of any format once they are decoded.

use rhaisin_value::{Column, Error, Record, Result, Shape, Text, Value};

use crate::source::Entry;
use crate::stated::Stated;
use crate::{Files, VALUE, typing};

impl Files {
    /// Converts the columns, and adds those of the file's folders, its name, and those of other files.
    pub(crate) fn finish(
        &self,
        file: &Entry,
        rows: Column,
        fields: Option<&[Text]>,
    ) -> Result<Column> {
        let Self { options, survey, .. } = self;
        let common = self.stated.as_ref().and_then(Stated::common_names);
        let is_asked =
            options.source.is_some() || !options.types.is_empty() || options.nulls.is_some();
        let has_work = is_asked
            || !file.partition.is_empty()
            || match (rows.as_fields(), &self.stated) {
                (Some((names, _)), Some(_)) => common.is_some_and(|common| common != names),
                (Some(_), None) => true,
                (None, _) => options.interprets,
            };
        let rows = match rows.as_fields().is_some()
            || has_work && rows.iter().all(|row| row.as_row().is_ok())
        {
            true if has_work => rows,
            // The readers of tables leave plain values as they are, whatever folder they lie in.
            false if is_asked || options.interprets && !file.partition.is_empty() => {
                rows.iter().map(as_map).collect()
            }
            _ => return Ok(rows),
        };
        rows.by_shape(|range, mut columns| {
            let has =
                |columns: &[(Text, Column)], name: &Text| columns.iter().any(|own| own.0 == *name);
            let repeated = |name: &Text, value: &Value| {
                let is_read = fields.is_none_or(|fields| fields.contains(name));
                (
                    name.clone(),
                    Column::repeat(if is_read { value } else { &Value::Unit }, range.len()),
                )
            };
            for (name, value) in &file.partition {
                if !has(&columns, name) {
                    columns.push(repeated(name, value));
                }
            }
            for (name, column) in &mut columns {
                *column = typing::convert(&survey.typing, options, self.format, name, column)?;
            }
            if let Some(name) = &options.source {
                if has(&columns, name) {
                    return Err(Error::new(format!(
                        "`source` names the column {:?}, which the file has already",
                        name.as_str()
                    )));
                }
                columns.push(repeated(name, &file.name.as_str().into()));
            }
            let all = common
                .into_iter()
                .flat_map(Shape::names)
                .map(|name| (name.clone(), Column::nulls(range.len())));
            Ok(Column::from_named(all.chain(columns), range.len()))
        })
    }
}

fn as_map(row: Value) -> Value {
    if row.as_row().is_ok() { row } else { Record::from_iter([(Text::from(VALUE), row)]).into() }
}
