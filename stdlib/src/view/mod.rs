//! Rows as an explorer shows them: searched, filtered, sorted, and read a page at a time.
//!
//! A view is made by the verbs that a user would write, and so runs as they do.

mod arrangement;
mod profile;
mod source;
mod text;

use std::ops::Range;
use std::sync::Arc;

pub use arrangement::{Arrangement, Filter, string_literal};
use arrangement::{Columns, literal};
pub use profile::Profile;
use rhai::{Dynamic, Engine, Scope};
use rhaisin_render::{Extent, Layout, Preview, Row};
use rhaisin_value::{Column, Error, Result, Type, Value};
pub use source::Viewed;

use crate::Library;
use crate::rows::Rows;

/// A profile looks at about so many cells, in stretches that are spread evenly over the rows.
const PROFILED_CELLS: usize = 1 << 19;
const STRETCHES: usize = 32;

pub struct View {
    engine: Arc<Engine>,
    opening: String,
    layout: Layout,
    all: Rows,
    shown: Rows,
    arrangement: Arrangement,
}

impl View {
    /// It takes as long for many rows as for few.
    pub fn new(library: &Library, engine: Arc<Engine>, viewed: &Viewed) -> Result<Self> {
        let all = viewed.rows(library)?;
        let (layout, arrangement) =
            (Layout { sampled: None, ..all.layout(true)? }, Arrangement::default());
        Ok(Self {
            engine,
            opening: viewed.opening.clone(),
            layout,
            shown: all.clone(),
            all,
            arrangement,
        })
    }

    pub fn arrangement(&self) -> &Arrangement {
        &self.arrangement
    }

    /// The rows that are shown, and all the rows.
    pub fn lengths(&self) -> Result<[usize; 2]> {
        Ok([self.shown.len()?, self.all.len()?])
    }

    /// If it fails, the view stays as it was.
    pub fn arrange(&mut self, arrangement: Arrangement) -> Result<()> {
        if arrangement != self.arrangement {
            (self.shown, self.arrangement) =
                (self.run(&self.columns().verbs(&arrangement)?)?, arrangement);
        }
        Ok(())
    }

    /// What follows the value to make an arrangement of it, a verb to a line.
    pub fn code(&self, arrangement: &Arrangement) -> Result<String> {
        let opening = Some(self.opening.clone()).filter(|opening| !opening.is_empty());
        Ok(Vec::from_iter(opening.into_iter().chain(self.columns().verbs(arrangement)?)).join("\n"))
    }

    /// Every column of the rows at some positions, as far as there are any.
    pub fn page(&self, rows: Range<usize>) -> Result<Preview> {
        let rows = Vec::from_iter(self.rows(rows)?.iter().flat_map(Column::iter));
        let extent =
            Extent { rows: Some(rows.len()), columns: Some(usize::MAX), ..Extent::default() };
        let fetch = |some: Range<usize>| {
            Ok(rows[some].iter().map(|row| Row { key: None, value: row.clone() }).collect())
        };
        let mut page = Preview::new(None, rows.len(), extent, self.layout.clone(), fetch)?;
        // A field that only a few of many rows have may be unknown to the view.
        page.columns.truncate(self.layout.fields.len());
        Ok(page)
    }

    /// The values of some columns, each for the rows at some positions.
    fn values(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Vec<(&str, Vec<Value>)>> {
        let (rows, names) =
            (self.rows(rows)?, self.layout.fields.keys().take(columns.end).skip(columns.start));
        let field = |rows: &Column, name: &str| match rows.as_fields() {
            Some((shape, fields)) => shape
                .index_of(name)
                .map_or(Column::nulls(rows.len()), |place| fields[place].clone()),
            None => rows
                .iter()
                .map(|row| row.as_row().ok().and_then(|row| row.get(name).cloned()).into())
                .collect(),
        };
        let values =
            |name| rows.iter().flat_map(|rows| Vec::from_iter(field(rows, name).iter())).collect();
        Ok(names.map(|name| (name.as_str(), values(name))).collect())
    }

    /// That of each column in the rows that are shown, and how many of those have been looked at.
    pub fn profiles(&self) -> Result<(Vec<Profile>, usize)> {
        let (length, count) = (self.shown.len()?, self.layout.fields.len());
        let wanted = (PROFILED_CELLS / count.max(8)).max(STRETCHES);
        let (stretches, each) =
            if length <= wanted { (1, length) } else { (STRETCHES, wanted / STRETCHES) };
        let mut all = vec![Vec::new(); count];
        for start in (0..stretches).map(|stretch| stretch * (length - each) / (STRETCHES - 1)) {
            rhaisin_context::Interrupt::current().check()?;
            all.iter_mut()
                .zip(self.values(start..start + each, 0..count)?)
                .for_each(|(all, some)| all.extend(some.1));
        }
        let profiles = all
            .iter()
            .zip(self.layout.fields.values())
            .map(|(values, &found)| Profile::of(values, found));
        Ok((profiles.collect(), stretches * each))
    }

    /// The commonest values of a column under the other filters, each with its literal and its count.
    pub fn choices(&self, column: usize, most: usize) -> Result<Vec<(String, String, i64)>> {
        let (columns, mut others) =
            (self.columns(), Arrangement { order: None, ..self.arrangement.clone() });
        others.filters.retain(|filter| filter.column != column);
        let (name, found) = columns.get(column)?;
        if matches!(found, Type::Array | Type::Map | Type::Blob) {
            return Ok(Vec::new());
        }
        let counting =
            format!(".map(|r| #{{value: {}}}).counts(\"value\").head({most})", columns.cell(name));
        let counts = self.run(&[columns.verbs(&others)?, vec![counting]].concat())?;
        let choice = |row: Row| match row.value.as_row().ok()?.values() {
            [value, Value::Int(count)] => Some((profile::label(value), literal(value)?, *count)),
            _ => None,
        };
        Ok(counts.shown(0..counts.len()?)?.into_iter().filter_map(choice).collect())
    }

    fn rows(&self, rows: Range<usize>) -> Result<Vec<Column>> {
        let length = self.shown.len()?;
        self.shown.tabulated(rows.start.min(length)..rows.end.min(length))
    }

    fn columns(&self) -> Columns<'_> {
        Columns { types: &self.layout.fields, engine: &self.engine }
    }

    fn run(&self, verbs: &[String]) -> Result<Rows> {
        let mut scope = Scope::new();
        scope.push_dynamic("rows", Dynamic::from(self.all.clone()));
        let rows =
            self.engine.eval_with_scope::<Rows>(&mut scope, &format!("rows{}", verbs.concat()));
        let rows = rows.map_err(|error| match error.unwrap_inner() {
            rhai::EvalAltResult::ErrorRuntime(message, _) => Error::new(message.to_string()),
            other => Error::new(other.to_string()),
        })?;
        (!rows.is_at_hand()).then(|| rows.force()).transpose()?;
        Ok(rows)
    }
}
