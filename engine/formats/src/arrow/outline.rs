//! Settling the columns of a folder, whose files must agree though each sees only its own rows.

use arrow_schema::DataType;
use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Text};
use serde::{Deserialize, Serialize};

use super::kinds::{Kind, within};
use super::schema_of;
use crate::cells::field;
use crate::writer::names_in;
use crate::{Columns, Writer};

/// For each column of some rows, the type that they alone would give it, and the kind of its values.
#[derive(Default, Serialize, Deserialize)]
pub struct Outline(IndexMap<Text, (DataType, Kind)>);

impl Outline {
    pub fn of(context: &Context, rows: Columns, writer: &Writer) -> Result<Self> {
        if !writer.format.has_schema() {
            let names = names_in(context, rows)?;
            return Ok(Self(
                names.names().map(|name| (name.clone(), (DataType::Null, Kind::Unit))).collect(),
            ));
        }
        let schema = schema_of(context, rows, writer)?;
        let mut kinds = vec![Some(Kind::Unit); schema.len()];
        let look = |rows: &Column| {
            Ok(Vec::from_iter(schema.keys().map(|name| Kind::of_column(&field(rows, name)).ok())))
        };
        context.stream(rows(), look, |more| {
            for (kind, more) in kinds.iter_mut().zip(more) {
                *kind = kind
                    .take()
                    .zip(more)
                    .and_then(|(mut all, more)| all.merge(more).ok().map(|()| all));
            }
            Ok(())
        })?;
        // A stated type may fit values of no one kind, as a wide decimal does.
        let column =
            |((name, own), kind): (_, Option<Kind>)| (name, (own, kind.unwrap_or_default()));
        Ok(Self(schema.into_iter().zip(kinds).map(column).collect()))
    }
}

impl Writer {
    /// A writer that gives each file the columns of all the rows.
    pub fn settled(&self, outlines: impl IntoIterator<Item = Outline>) -> Result<Self> {
        let mut all = Outline::default();
        for (name, (own, more)) in outlines.into_iter().flat_map(|outline| outline.0) {
            let (known, kind) = all.0.entry(name.clone()).or_insert((DataType::Null, Kind::Unit));
            within(&name, kind.merge(more))?;
            if *known != own && !own.is_null() {
                *known = if known.is_null() { own } else { kind.data_type(self.interprets) };
            }
        }
        let schema = all.0.into_iter().map(|(name, (data_type, _))| (name, data_type)).collect();
        Ok(Self { schema, is_settled: true, ..self.clone() })
    }
}
