//! What is given to `plot`, as named columns.

use rhaisin_exec::{Operator, Step};
use rhaisin_render::picture::{Channels, Source};
use rhaisin_store::Run;
use rhaisin_value::{
    BLOCK_ROWS, Batch, Column, Error, Projection, Record, Result, Shape, Text, Value, thousands,
};

use crate::Handle;
use crate::items::Items;
use crate::registry::{Argument, Call, nearest};
use crate::rows::{Held, Relation, Rows};
use crate::tables::numbered;
use crate::verbs::of_arrays;

const MAX_ROWS: usize = 1_000_000_000;
const KEY: &str = "key";
const VALUE: &str = "value";

pub(super) struct Data {
    /// All the rows, or the first of a plan.
    rows: Run,
    /// One that reads files, of which only the columns that are drawn need decoding.
    plan: Option<Relation>,
    first: Batch,
    /// Whether the keys are more than row numbers.
    keys_matter: bool,
    /// Those of the first rows, without the key.
    pub(super) names: Vec<Text>,
    /// Whether it was a map with the arrays `x` and `y`.
    pub(super) has_axes: bool,
}

/// The columns that are drawn. Several for y stand one below another, with their names for colours.
pub(super) struct Selected {
    data: Data,
    names: Channels<Option<String>>,
    series: Vec<String>,
    fields: Vec<Text>,
}

impl Data {
    /// With `is_grid`, an array of arrays is a matrix, whose cells have a `column` and a `row`.
    pub(super) fn of(call: &Call, is_grid: bool) -> Result<Self> {
        let (given, library) = (call.dynamic("data"), call.library);
        if Handle::of(given) == Some(Handle::PropertyGraph) {
            return Err(Error::new("`plot` takes rows, not a graph")
                .with_help("`draw` draws a graph, and `to_dataframe` gives its columns as rows"));
        }
        let arrays = given
            .as_map_ref()
            .ok()
            .filter(|map| !map.is_empty() && map.values().all(|field| field.is_array()));
        let has_axes =
            arrays.as_ref().is_some_and(|map| map.contains_key("x") && map.contains_key("y"));
        let plan = Rows::read(given)
            .filter(Rows::is_pending)
            .map(|rows| rows.relation(library))
            .transpose()?;
        let held = match (&plan, arrays.map(drop)) {
            (Some(plan), _) => {
                Some(plan.then(&Operator::Limit(BLOCK_ROWS), None, None)?.run(library)?.held)
            }
            (_, Some(())) => Some(of_arrays(call)?.held()?.clone()),
            _ => Rows::of(given)?,
        };
        let (rows, keys_matter) = match held {
            Some(Held::Pairs(contents)) => (contents.rows, !contents.numbered),
            Some(Held::Values(run)) => {
                (library.catalog.scratch().number(run.blocks().to_vec())?, false)
            }
            None => of_value(call, is_grid)?,
        };
        let first = check_length(rows.len()).and_then(|()| rows.batches().next().transpose())?;
        let first = first.ok_or_else(|| Error::new("there are no rows to plot"))?;
        Ok(Self { names: names_in(&first.values), rows, plan, first, keys_matter, has_axes })
    }

    /// The columns that an axis may get unasked, in order. Row numbers serve only a lone column.
    pub(super) fn candidates(&self) -> Vec<&str> {
        let keys: &[&str] = match self.first.keys.get(0) {
            key if key.as_pair().is_some() => &["key[0]", "key[1]"],
            _ if self.keys_matter || self.names.len() == 1 => &[KEY],
            _ => &[],
        };
        keys.iter().copied().chain(self.names.iter().map(Text::as_str)).collect()
    }

    /// Judged by the first rows, as the next is.
    pub(super) fn is_numeric(&self, name: &str) -> bool {
        self.first_value(name).is_some_and(|value| value.as_number().is_some())
    }

    pub(super) fn is_text(&self, name: &str) -> bool {
        self.first_value(name).is_some_and(|value| value.as_number().is_none())
    }

    fn first_value(&self, name: &str) -> Option<Value> {
        column(&self.first, name)?.first_present()
    }

    pub(super) fn select(
        mut self,
        call: &Call,
        names: Channels<Option<String>>,
        series: Vec<String>,
    ) -> Result<Selected> {
        let wanted = Vec::from_iter(names.all().into_iter().flatten().chain(&series));
        wanted.iter().try_for_each(|name| self.require(call, name))?;
        if let Some(text) = series.iter().find(|name| series.len() > 1 && self.is_text(name)) {
            return Err(Error::new(format!(
                "a plot of several columns needs numbers, which `{text}` lacks"
            )));
        }
        let fields = Vec::from_iter(wanted.into_iter().map(|name| Text::from(name.as_str())));
        if let Some(plan) = self.plan.take() {
            let own = self.names.iter().enumerate().filter(|(place, name)| {
                fields.contains(name) || *place == 0 && fields.iter().all(|f| f == KEY)
            });
            let made = plan
                .step(Step::Select(own.map(|(_, name)| name.clone()).collect()))?
                .run(call.library)?;
            check_length(made.held.len())?;
            self.rows = call.library.catalog.scratch().number(made.held.run().blocks().to_vec())?;
        }
        Ok(Selected { data: self, names, series, fields })
    }

    /// Only a name that the first rows lack costs a look at the others.
    fn require(&self, call: &Call, name: &str) -> Result<()> {
        for batch in [Ok(self.first.clone())].into_iter().chain(self.rows.batches().skip(1)) {
            if column(&call.library.context.interrupt().check().and(batch)?, name).is_some() {
                return Ok(());
            }
        }
        let names = self.candidates();
        let help = match nearest(name, names.iter().copied()) {
            Some(near) => format!("did you mean {near:?}?"),
            None => format!("the columns are {}", names[..names.len().min(50)].join(", ")),
        };
        Err(Error::new(format!("no row has a column {name:?}")).with_help(help))
    }
}

impl Selected {
    pub(super) fn has_series(&self) -> bool {
        self.series.len() > 1
    }

    /// What the picture calls each column.
    pub(super) fn titles(&self) -> Channels<Option<String>> {
        let is_row_number = |name: &str| {
            name == KEY && !self.data.keys_matter && !self.data.names.iter().any(|own| own == KEY)
        };
        let title = |name: Option<&String>| {
            name.map(|name| if is_row_number(name) { "row" } else { name }.to_owned())
        };
        let titles = Channels::from_all(self.names.all().map(|name| title(name.as_ref())));
        match self.has_series() {
            true => Channels { y: Some(VALUE.to_owned()), color: Some(String::new()), ..titles },
            false => Channels { y: title(self.series.first()), ..titles },
        }
    }
}

impl Source for Selected {
    fn blocks(&self) -> usize {
        self.data.rows.blocks().len() * self.series.len().max(1)
    }

    fn load(&self, block: usize) -> Result<Channels<Option<Column>>> {
        let blocks = self.data.rows.blocks();
        let keys = self.fields.iter().any(|name| name.starts_with(KEY));
        let batch =
            blocks[block % blocks.len()].load(Projection { keys, fields: Some(&self.fields) })?;
        let load =
            |name: &String| column(&batch, name).unwrap_or_else(|| Column::nulls(batch.len()));
        let (columns, y) = (
            Channels::from_all(self.names.all().map(|name| name.as_ref().map(load))),
            self.series.get(block / blocks.len()),
        );
        let names = y
            .filter(|_| self.has_series())
            .map(|name| Column::repeat(&name.as_str().into(), batch.len()));
        Ok(Channels { y: y.map(load), color: names.or(columns.color), ..columns })
    }
}

fn check_length(length: usize) -> Result<()> {
    (length <= MAX_ROWS).then_some(()).ok_or_else(|| {
        Error::new(format!(
            "`plot` takes up to {} rows, and this has {}",
            thousands(MAX_ROWS),
            thousands(length)
        ))
        .with_help("group the rows first, or take a `sample` of them")
    })
}

/// The rows of a map, an array or a range, and whether they have keys of their own.
fn of_value(call: &Call, is_grid: bool) -> Result<(Run, bool)> {
    let (given, mut blocks) = (call.dynamic("data"), Vec::new());
    if !given.is_map() {
        check_length(Items::of(call, "data", given)?.known_length().unwrap_or(0))?;
    }
    let has_parts = given
        .as_array_ref()
        .map_or(given.is_map(), |items| items.first().is_some_and(|first| first.is_array()));
    let Some((batch, keys_matter)) =
        has_parts.then(|| call.value("data")).transpose()?.and_then(|whole| keyed(&whole, is_grid))
    else {
        return Ok((numbered(call, "data", given, BLOCK_ROWS)?, false));
    };
    batch
        .keys
        .iter()
        .chain(batch.values.iter())
        .try_for_each(|value| rhaisin_value::check_value(&value).map(drop))?;
    call.library.catalog.scratch().keep(&batch, &mut blocks)?;
    Ok((Run::new(blocks), keys_matter))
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
    let found = match batch.values.as_fields() {
        None if batch.values.as_values().is_none() => (name == VALUE).then(|| batch.values.clone()),
        Some((shape, fields)) => shape.index_of(name).map(|index| fields[index].clone()),
        None => {
            batch.values.iter().any(|value| field(value).is_some()).then(|| {
                batch.values.iter().map(|value| field(value).unwrap_or_default()).collect()
            })
        }
    };
    let part = || {
        let index: usize = name.strip_prefix("key[")?.strip_suffix(']')?.parse().ok()?;
        let part =
            |key| if let Value::Array(parts) = key { parts.get(index).cloned() } else { None };
        batch.keys.iter().map(part).collect()
    };
    found.or_else(|| (name == KEY).then(|| batch.keys.clone())).or_else(part)
}
