//! The rows and the columns of a table that are shown, whether as text or as HTML.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use rhaisin_value::{Result, Shape, Type, Value, counted, thousands};

use crate::Layout;
use crate::cell::{CELL_CHARS, Cell, printable};

/// A table of up to this many rows is shown whole, or up to the next if they were asked for.
const SHOWN_ROWS: usize = 60;
const ASKED_ROWS: usize = 1000;

/// How many rows of a longer one are shown, half from each end.
const SAMPLED_ROWS: usize = 10;

const SHOWN_COLUMNS: usize = 40;

/// How much of a table to show, if not the usual amount.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub rows: Option<usize>,
    pub columns: Option<usize>,
    /// Of each cell.
    pub chars: Option<usize>,
    /// Whether the code has asked for just these rows, as `head(100)` does.
    pub is_asked: bool,
}

pub struct Row {
    pub key: Option<Value>,
    pub value: Value,
}

/// All that a drawing shows. Its size does not depend on the table's.
pub struct Preview {
    /// One or more lines.
    pub caption: Vec<String>,
    pub columns: Vec<Column>,
    /// All the rows, for a front end that lets the user explore them.
    pub source: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) extent: Extent,
    /// How many rows and columns the table has, and how many of them are here.
    pub(crate) totals: [usize; 2],
    pub(crate) shown: [usize; 2],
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
        mut layout: Layout,
        mut fetch: impl FnMut(Range<usize>) -> Result<Vec<Row>>,
    ) -> Result<Self> {
        let is_whole = total <= if extent.is_asked { ASKED_ROWS } else { SHOWN_ROWS };
        let shown = extent.rows.unwrap_or(if is_whole { total } else { SAMPLED_ROWS }).min(total);
        let mut rows = fetch(0..shown.div_ceil(2))?;
        let gap = (shown < total).then_some(rows.len());
        rows.extend(fetch(total - shown / 2..total)?);
        rows.iter().for_each(|row| layout.add_row(row.key.as_ref(), &row.value));

        let sources = sources(&layout, total);
        let mut caption = counted(total, "row");
        if !sources.is_empty() {
            caption += &format!(" × {}", counted(sources.len(), "column"));
        }
        caption.extend(title.map(|title| format!(" · {}", printable(title))));
        caption.extend(
            layout
                .sampled
                .map(|seen| format!(" · types from {} of them", thousands(seen.max(shown)))),
        );
        let column = |source: &(Source, Type)| source.0.column(source.1, &rows, gap, extent);
        let most = extent.columns.unwrap_or(SHOWN_COLUMNS).max(1);
        let columns = if sources.len() <= most {
            sources.iter().map(column).collect()
        } else {
            let (left, right) =
                (&sources[..most.div_ceil(2)], &sources[sources.len() - most / 2..]);
            let gap = Column::gap(rows.len() + usize::from(gap.is_some()));
            left.iter().map(column).chain([gap]).chain(right.iter().map(column)).collect()
        };
        let (totals, shown) = ([total, sources.len()], [shown, sources.len().min(most)]);
        Ok(Self { caption: vec![caption], columns, source: None, extent, totals, shown })
    }

    pub fn captioned(self, lines: impl IntoIterator<Item = String>) -> Self {
        Self { caption: lines.into_iter().map(|line| printable(&line)).collect(), ..self }
    }

    pub fn shown_rows(&self) -> usize {
        self.shown[0]
    }

    /// How to see what is left out. A drawing tells whether it has itself cut columns or cells.
    pub(crate) fn hint(&self, has_cut_columns: bool, has_cut_cells: bool) -> Option<String> {
        let ([rows, columns], mut cells) =
            (self.totals, self.columns.iter().flat_map(|column| &column.cells));
        let chars = 10 * self.extent.chars.unwrap_or(CELL_CHARS);
        let options = [
            (
                "rows",
                rows.min(10 * self.shown[0].max(SAMPLED_ROWS)),
                self.shown[0] < rows && self.extent.rows.is_none(),
            ),
            (
                "columns",
                columns,
                has_cut_columns || self.shown[1] < columns && self.extent.columns.is_none(),
            ),
            ("chars", chars, has_cut_cells || cells.any(|cell| cell.is_cut)),
        ];
        let options = Vec::from_iter(
            options.iter().filter(|option| option.2).map(|(name, n, _)| format!("{name}: {n}")),
        );
        (!options.is_empty())
            .then(|| format!("display(.., #{{{}}}) shows more", options.join(", ")))
    }
}

/// Where a column's cells come from.
enum Source<'a> {
    Key(String),
    Value,
    Field(&'a str),
}

fn sources(layout: &Layout, rows: usize) -> Vec<(Source<'_>, Type)> {
    let fields = layout.fields.iter().filter(|_| layout.value == Type::Map);
    let fields = Vec::from_iter(fields.map(|(name, &found)| (Source::Field(name), found)));
    let has_value = fields.is_empty() && (rows > 0 || layout.key.is_some());
    let value = has_value.then_some((Source::Value, layout.value));
    // A field of the same name keeps it, as it does in the verbs.
    let key = Shape::from_iter(layout.fields.keys().cloned()).unused("key").to_string();
    layout
        .key
        .map(|found| (Source::Key(key), found))
        .into_iter()
        .chain(value)
        .chain(fields)
        .collect()
}

impl Source<'_> {
    fn column(&self, found: Type, rows: &[Row], gap: Option<usize>, extent: Extent) -> Column {
        let values: Vec<&Value> =
            rows.iter().map(|row| self.read(row).unwrap_or(&Value::Unit)).collect();
        // Closures and handles have no type of column.
        let type_name = match values.first() {
            Some(first @ Value::Opaque(_))
                if values.iter().all(|value| value.type_name() == first.type_name()) =>
            {
                first.type_name()
            }
            _ => found.name(),
        };
        let mut cells =
            Cell::column(&values, found == Type::Mixed, extent.chars.unwrap_or(CELL_CHARS));
        if let Some(gap) = gap {
            cells.insert(gap, Cell::gap());
        }
        let name = match self {
            Self::Key(name) => name,
            Self::Value => "value",
            Self::Field(name) => name,
        };
        let is_numeric = found.family() == Type::Number;
        Column { name: Cell::label(name).text, type_name: printable(type_name), is_numeric, cells }
    }

    fn read<'r>(&self, row: &'r Row) -> Option<&'r Value> {
        match (self, &row.value) {
            (Self::Key(_), _) => row.key.as_ref(),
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
