//! The rows and the columns of a table that are shown, whether as text or as HTML.

use std::ops::Range;

use indexmap::IndexSet;
use rhaisin_value::{Record, Result, Type, Value, counted};

use crate::cell::{Cell, printable};

/// A table of up to this many rows is shown whole.
pub const SHOWN_ROWS: usize = 30;

/// How many rows of a longer one are shown, half from each end.
const SAMPLED_ROWS: usize = 10;

const SHOWN_COLUMNS: usize = 40;

/// How much of a table to show, if not the usual amount.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub rows: Option<usize>,
    pub columns: Option<usize>,
}

pub struct Row {
    pub key: Option<Value>,
    pub value: Value,
}

/// All that a drawing shows. Its size does not depend on the table's.
pub struct Preview {
    /// One or more lines.
    pub(crate) caption: Vec<String>,
    pub columns: Vec<Column>,
    /// The columns were asked for, so text leaves none out.
    pub(crate) keeps_columns: bool,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub type_name: String,
    pub is_numeric: bool,
    pub cells: Vec<Cell>,
}

impl Preview {
    /// Asks `fetch` only for the rows that are shown.
    pub fn new(
        title: Option<&str>,
        total: usize,
        extent: Extent,
        mut fetch: impl FnMut(Range<usize>) -> Result<Vec<Row>>,
    ) -> Result<Self> {
        let shown = extent
            .rows
            .unwrap_or(if total <= SHOWN_ROWS { total } else { SAMPLED_ROWS })
            .min(total);
        let mut rows = fetch(0..shown.div_ceil(2))?;
        let gap = (shown < total).then_some(rows.len());
        rows.extend(fetch(total - shown / 2..total)?);
        Ok(Self::of(title, total, extent, &rows, gap))
    }

    pub fn whole(extent: Extent, rows: &[Row]) -> Self {
        Self::of(None, rows.len(), extent, rows, None)
    }

    /// No rows, under the names and the types of an example.
    pub fn empty(title: Option<&str>, extent: Extent, example: &Record) -> Self {
        let row = (!example.is_empty()).then(|| Row { key: None, value: example.clone().into() });
        let mut preview = Self::of(title, 0, extent, row.as_slice(), None);
        preview.columns.iter_mut().for_each(|column| column.cells.clear());
        preview
    }

    fn of(
        title: Option<&str>,
        total: usize,
        extent: Extent,
        rows: &[Row],
        gap: Option<usize>,
    ) -> Self {
        let sources = sources(rows);
        let mut caption = counted(total, "row");
        if !sources.is_empty() {
            caption += &format!(" × {}", counted(sources.len(), "column"));
        }
        caption.extend(title.map(|title| format!(" · {}", printable(title))));
        let column = |source: &Source| source.column(rows, gap);
        let most = extent.columns.unwrap_or(SHOWN_COLUMNS).max(1);
        let columns = if sources.len() <= most {
            sources.iter().map(column).collect()
        } else {
            let (left, right) =
                (&sources[..most.div_ceil(2)], &sources[sources.len() - most / 2..]);
            let gap = Column::gap(rows.len() + usize::from(gap.is_some()));
            left.iter().map(column).chain([gap]).chain(right.iter().map(column)).collect()
        };
        Self { caption: vec![caption], columns, keeps_columns: extent.columns.is_some() }
    }

    pub fn captioned(self, lines: impl IntoIterator<Item = String>) -> Self {
        Self { caption: lines.into_iter().map(|line| printable(&line)).collect(), ..self }
    }
}

/// Where a column's cells come from.
enum Source<'a> {
    Key,
    Value,
    Field(&'a str),
}

/// Maps are spread into columns if every value that is there is one.
fn sources(rows: &[Row]) -> Vec<Source<'_>> {
    let mut fields = IndexSet::new();
    for row in rows {
        match &row.value {
            Value::Record(record) => fields.extend(record.iter().map(|(name, _)| name.as_str())),
            Value::Unit => {}
            _ => {
                fields.clear();
                break;
            }
        }
    }
    let key = rows.iter().any(|row| row.key.is_some()).then_some(Source::Key);
    let value = (fields.is_empty() && !rows.is_empty()).then_some(Source::Value);
    key.into_iter().chain(value).chain(fields.into_iter().map(Source::Field)).collect()
}

impl Source<'_> {
    fn column(&self, rows: &[Row], gap: Option<usize>) -> Column {
        let values: Vec<&Value> =
            rows.iter().map(|row| self.read(row).unwrap_or(&Value::Unit)).collect();
        let present = || values.iter().filter(|value| !value.is_unit());
        let types: IndexSet<&str> = present().map(|value| value.type_name()).collect();
        let is_numeric = !types.is_empty() && present().all(|value| value.as_number().is_some());
        let type_name = match types.len() {
            0 => "()",
            1 if types[0] == Type::Text.name() => {
                present().map(|value| Type::of(value)).fold(Type::Null, Type::or).name()
            }
            1 => types[0],
            _ if is_numeric => "number",
            _ => "mixed",
        };
        let mut cells: Vec<_> =
            values.iter().map(|value| Cell::of(value, types.len() > 1)).collect();
        if let Some(gap) = gap {
            cells.insert(gap, Cell::gap());
        }
        let name = match self {
            Self::Key => "key",
            Self::Value => "value",
            Self::Field(name) => name,
        };
        Column { name: Cell::label(name).text, type_name: printable(type_name), is_numeric, cells }
    }

    fn read<'r>(&self, row: &'r Row) -> Option<&'r Value> {
        match (self, &row.value) {
            (Self::Key, _) => row.key.as_ref(),
            (Self::Value, value) => Some(value),
            (Self::Field(name), Value::Record(record)) => record.get(name),
            (Self::Field(_), _) => None,
        }
    }
}

impl Column {
    /// Stands for the columns that are left out.
    pub(crate) fn gap(rows: usize) -> Self {
        let (name, cells) = (Cell::gap().text, vec![Cell::gap(); rows]);
        Self { name, type_name: String::new(), is_numeric: false, cells }
    }
}
