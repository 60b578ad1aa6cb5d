//! What is given to `plot`, as named columns.

use rhaisin_context::Context;
use rhaisin_render::picture::Variable;
use rhaisin_store::Run;
use rhaisin_value::{
    BLOCK_ROWS, Batch, Column, Error, Record, Result, Shape, Text, Value, thousands,
};

use crate::Handle;
use crate::items::Items;
use crate::registry::{Call, nearest};
use crate::rows::{Held, Rows};
use crate::tables::numbered;

/// Each takes 24 bytes or more while the plot is made.
const MAX_ROWS: usize = 20_000_000;
const KEY: &str = "key";
const VALUE: &str = "value";

pub(super) struct Data<'a> {
    context: &'a Context,
    rows: Source,
    /// Whether the keys are more than row numbers.
    keys_matter: bool,
    /// Those of the first rows, without the key.
    pub(super) names: Vec<Text>,
}

enum Source {
    Run(Run),
    Batch(Batch),
}

impl<'a> Data<'a> {
    /// With `is_grid`, an array of arrays is a matrix, whose cells have a `column` and a `row`.
    pub(super) fn of(call: &Call<'a>, is_grid: bool) -> Result<Self> {
        let (given, context) = (call.dynamic("data"), &*call.library.context);
        if Handle::of(given) == Some(Handle::PropertyGraph) {
            return Err(Error::new("`plot` takes rows, not a graph")
                .with_help("`draw` draws a graph, and `to_dataframe` gives its columns as rows"));
        }
        let rows = Rows::of(given)?;
        let length = match &rows {
            Some(rows) => Some(rows.len()),
            None if given.is_map() => None,
            None => Items::of(call, "data", given)?.known_length(),
        };
        if let Some(length) = length.filter(|&length| length > MAX_ROWS) {
            let (most, length) = (thousands(MAX_ROWS), thousands(length));
            return Err(Error::new(format!(
                "`plot` takes up to {most} rows, and this has {length}"
            ))
            .with_help("group the rows first, or take a `sample` of them"));
        }
        let whole = (given.is_map() || given.is_array()).then(|| call.value("data")).transpose()?;
        let (rows, keys_matter) = match (&rows, whole.and_then(|x| keyed(&x, is_grid))) {
            (Some(Held::Pairs(contents)), _) => {
                (Source::Run(contents.rows.clone()), !contents.numbered)
            }
            (_, Some((batch, keys_matter))) => (Source::Batch(batch), keys_matter),
            _ => (Source::Run(numbered(call, "data", given, BLOCK_ROWS)?), false),
        };
        let mut data = Self { context, rows, keys_matter, names: Vec::new() };
        let first = data.batches().next().transpose()?.filter(|batch| !batch.values.is_empty());
        data.names =
            names_in(&first.ok_or_else(|| Error::new("there are no rows to plot"))?.values);
        Ok(data)
    }

    /// The columns that an axis may get unasked, in order. Row numbers serve only a lone column.
    pub(super) fn candidates(&self) -> Vec<&str> {
        let first = self.batches().next().and_then(Result::ok).map(|batch| batch.keys.get(0));
        let keys: &[&str] = match first {
            Some(key) if key.as_pair().is_some() => &["key[0]", "key[1]"],
            _ if self.keys_matter || self.names.len() == 1 => &[KEY],
            _ => &[],
        };
        keys.iter().copied().chain(self.names.iter().map(Text::as_str)).collect()
    }

    /// Judged by the first rows.
    pub(super) fn is_numeric(&self, name: &str) -> bool {
        let first = self.batches().next().and_then(|batch| column(&batch.ok()?, name));
        first.is_some_and(|first| {
            first.iter().find(|x| !x.is_unit()).is_some_and(|x| x.as_number().is_some())
        })
    }

    pub(super) fn variable(&self, name: &str) -> Result<Variable> {
        let mut is_found = false;
        let parts = self.batches().map(|batch| {
            let batch = self.context.interrupt().check().and(batch)?;
            let found = column(&batch, name).inspect(|_| is_found = true);
            Ok(found.unwrap_or_else(|| Column::repeat(&Value::Unit, batch.values.len())))
        });
        let is_row_number =
            name == KEY && !self.keys_matter && !self.names.iter().any(|n| n == KEY);
        let variable = Variable::new(if is_row_number { "row" } else { name }, parts)?;
        if is_found {
            return Ok(variable);
        }
        let names = self.candidates();
        let help = match nearest(name, names.iter().copied()) {
            Some(near) => format!("did you mean {near:?}?"),
            None => format!("the columns are {}", names[..names.len().min(50)].join(", ")),
        };
        Err(Error::new(format!("no row has a column {name:?}")).with_help(help))
    }

    fn batches(&self) -> Box<dyn Iterator<Item = Result<Batch>> + '_> {
        match &self.rows {
            Source::Run(run) => Box::new(run.batches()),
            Source::Batch(batch) => Box::new(std::iter::once(Ok(batch.clone()))),
        }
    }
}

/// A map, a matrix or an array of pairs, and whether it has keys of its own.
fn keyed(data: &Value, is_grid: bool) -> Option<(Batch, bool)> {
    let (keys, values): (Vec<Value>, Vec<Value>) = match data {
        Value::Record(map) => {
            map.iter().map(|(key, value)| (key.clone().into(), value.clone())).unzip()
        }
        Value::Array(rows) if is_grid && let Some(cells) = cells(rows) => {
            return Some((Batch::numbered(0, cells), false));
        }
        Value::Array(items) => {
            let pairs =
                items.iter().map(|item| item.as_pair().map(|(k, v)| (k.clone(), v.clone())));
            pairs.collect::<Option<_>>()?
        }
        _ => return None,
    };
    Some((Batch { keys: keys.into_iter().collect(), values: values.into_iter().collect() }, true))
}

fn cells(rows: &[Value]) -> Option<Column> {
    let (shape, mut cells): (Shape, _) =
        (["column", "row", VALUE].into_iter().collect(), Vec::new());
    for (row, items) in rows.iter().enumerate() {
        let Value::Array(items) = items else { return None };
        for (column, value) in items.iter().enumerate() {
            value.as_number().or(value.is_unit().then_some(0.0))?;
            cells.push(Value::from(Record::new(
                shape.clone(),
                [column.into(), row.into(), value.clone()],
            )));
        }
    }
    Some(cells.into_iter().collect())
}

fn names_in(values: &Column) -> Vec<Text> {
    let mut names = Shape::default();
    for value in values.iter().take(100) {
        match value {
            Value::Record(record) => {
                record.shape().names().for_each(|name| names.push(name.clone()))
            }
            Value::Unit => {}
            _ => names.push(VALUE.into()),
        }
    }
    if names.is_empty() { vec![VALUE.into()] } else { names.names().cloned().collect() }
}

/// A field, or else the keys, a part of them such as `key[0]`, or the values that are no maps.
fn column(batch: &Batch, name: &str) -> Option<Column> {
    let field = |value: Value| match value {
        Value::Record(record) => record.get(name).cloned(),
        other => (name == VALUE).then_some(other),
    };
    let found =
        match batch.values.as_fields() {
            Some((shape, fields)) => shape.index_of(name).map(|index| fields[index].clone()),
            None => batch.values.iter().any(|value| field(value).is_some()).then(|| {
                batch.values.iter().map(|value| field(value).unwrap_or_default()).collect()
            }),
        };
    let part = || {
        let index: usize = name.strip_prefix("key[")?.strip_suffix(']')?.parse().ok()?;
        let part =
            |key| if let Value::Array(parts) = key { parts.get(index).cloned() } else { None };
        batch.keys.iter().map(part).collect()
    };
    found.or_else(|| (name == KEY).then(|| batch.keys.clone())).or_else(part)
}
