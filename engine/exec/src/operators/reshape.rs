//! The steps that change rows without a closure.

use std::fmt;

use rhaisin_formats::cast;
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Batch, Column, Data, Error, NO_KEY, Record, Result, Scalar, Shape,
    Text, Type, Value, quoted,
};
use serde::{Deserialize, Serialize};

use super::blame_row;
use super::write::with_keys;
use crate::{Flow, Needs};

/// The column of values that are no maps.
pub const VALUE: &str = "value";

#[derive(Clone, Serialize, Deserialize)]
pub enum Reshape {
    /// Makes a map of each value that is none, and with `true` puts the key first.
    Tabulate(bool),
    /// Adds columns of `()`.
    AddNulls(Vec<Text>),
    Drop(Vec<Text>),
    /// Each old name with the new one.
    Rename(Vec<(Text, Text)>),
    /// Without columns, a `()` in any counts.
    DropNulls(Option<Vec<Text>>),
    FillNulls(Vec<(Text, Value)>),
    Cast {
        types: Vec<(Text, Type)>,
        is_strict: bool,
    },
    Explode(Text),
    Unnest(Text),
    /// Without `columns`, they are all but the `index`. `names` has those of the two new ones.
    Unpivot {
        index: Vec<Text>,
        columns: Option<Vec<Text>>,
        names: [Text; 2],
    },
}

type Fields = Vec<(Text, Column)>;

impl Reshape {
    /// The columns that it names.
    pub fn columns(&self) -> Vec<Text> {
        match self {
            Self::Tabulate(_) | Self::AddNulls(_) | Self::DropNulls(None) => Vec::new(),
            Self::Drop(names) | Self::DropNulls(Some(names)) => names.clone(),
            Self::Rename(pairs) => pairs.iter().map(|pair| pair.0.clone()).collect(),
            Self::FillNulls(pairs) => pairs.iter().map(|pair| pair.0.clone()).collect(),
            Self::Cast { types, .. } => types.iter().map(|pair| pair.0.clone()).collect(),
            Self::Explode(name) | Self::Unnest(name) => vec![name.clone()],
            Self::Unpivot { index, columns, .. } => {
                index.iter().chain(columns.iter().flatten()).cloned().collect()
            }
        }
    }

    /// Those of its rows, if they follow from those of its input.
    pub(crate) fn names(&self, input: &Shape) -> Option<Shape> {
        let all = input.names().cloned();
        Some(match self {
            Self::Tabulate(_) | Self::Unnest(_) => return None,
            Self::AddNulls(names) => all.chain(names.iter().cloned()).collect(),
            Self::Drop(names) => all.filter(|name| !names.contains(name)).collect(),
            Self::Rename(pairs) => all.map(|name| renamed(pairs, name)).collect(),
            Self::Unpivot { index, names, .. } => index.iter().chain(names).cloned().collect(),
            _ => input.clone(),
        })
    }

    /// Refuses an input whose columns would come to share a name.
    pub fn check(&self, input: impl Iterator<Item = Text>) -> Result<()> {
        match self {
            Self::Rename(pairs) => check_unique(input.map(|name| renamed(pairs, name))),
            Self::Unpivot { index, names, .. } => check_unique(index.iter().chain(names).cloned())
                .map_err(|error| {
                    error.with_help("the options `name` and `value` name the new columns")
                }),
            _ => Ok(()),
        }
    }

    pub(crate) fn needs(&self, result: &Needs) -> Needs {
        let Some(wanted) = &result.fields else {
            return Needs { keys: matches!(self, Self::Tabulate(true)), fields: None };
        };
        let (own, wanted) = (self.columns(), wanted.iter().cloned());
        let fields: Vec<_> = match self {
            Self::Tabulate(keys) => {
                return Needs { keys: *keys, fields: Some(wanted.chain([Text::new()]).collect()) };
            }
            Self::DropNulls(None) | Self::Unpivot { columns: None, .. } => return Needs::VALUES,
            Self::Drop(_) => wanted.collect(),
            Self::Rename(pairs) => {
                let old = |name: Text| {
                    pairs.iter().find(|pair| pair.1 == name).map_or(name, |pair| pair.0.clone())
                };
                wanted.map(old).collect()
            }
            _ => wanted.chain(own).collect(),
        };
        Needs { keys: false, fields: Some([fields, vec![Text::new()]].concat()) }
    }

    pub(crate) fn apply(&self, batch: &Batch, emit: &mut dyn FnMut(Column) -> Flow) -> Flow {
        let rows = &batch.values;
        let each = |change: &dyn Fn(Fields) -> Result<Fields>| {
            rows.by_shape(|some, fields| Ok(Column::from_named(change(fields)?, some.len())))
        };
        emit(match self {
            &Self::Tabulate(keys) => tabulated(batch, keys),
            Self::AddNulls(names) => {
                let nulls = names.iter().map(|name| (name.clone(), Column::nulls(rows.len())));
                rows.with_fields(&Column::from_named(nulls, rows.len()))?
            }
            Self::Drop(names) => {
                each(&|fields| Ok(fields.into_iter().filter(|f| !names.contains(&f.0)).collect()))?
            }
            Self::Rename(pairs) => each(&|fields| {
                self.check(fields.iter().map(|field| field.0.clone()))?;
                Ok(fields.into_iter().map(|(name, field)| (renamed(pairs, name), field)).collect())
            })?,
            Self::DropNulls(Some(names)) => without_nulls(rows, &rows.fields(names)?),
            Self::DropNulls(None) => rows.by_shape(|some, fields| {
                Ok(without_nulls(
                    &rows.slice(some),
                    &Vec::from_iter(fields.into_iter().map(|field| field.1)),
                ))
            })?,
            Self::FillNulls(pairs) => {
                let filled = pairs
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), fill(&rows.field(name)?, value))));
                rows.with_fields(&Column::from_named(
                    filled.collect::<Result<Fields>>()?,
                    rows.len(),
                ))?
            }
            Self::Cast { types, is_strict } => cast_all(rows, types, *is_strict)?,
            Self::Explode(name) => return explode(rows, name, emit),
            Self::Unnest(name) => unnest(rows, name)?,
            Self::Unpivot { index, columns, names } => {
                let width = columns
                    .as_ref()
                    .map(Vec::len)
                    .or(rows.as_fields().map(|(shape, _)| shape.len()));
                let step = (BLOCK_ROWS / width.unwrap_or(1).max(1)).max(1);
                return (0..rows.len()).step_by(step).try_for_each(|start| {
                    emit(unpivot(
                        &rows.slice(start..rows.len().min(start + step)),
                        index,
                        columns.as_deref(),
                        names,
                    )?)
                });
            }
        })
    }
}

impl fmt::Display for Reshape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.verb(), quoted(self.columns())).trim_end())
    }
}

impl Reshape {
    pub(crate) fn verb(&self) -> &'static str {
        match self {
            Self::Tabulate(_) => "to_rows",
            Self::AddNulls(_) => "add missing columns",
            Self::Drop(_) => "drop",
            Self::Rename(_) => "rename",
            Self::DropNulls(_) => "drop_nulls",
            Self::FillNulls(_) => "fill_nulls",
            Self::Cast { .. } => "cast",
            Self::Explode(_) => "explode",
            Self::Unnest(_) => "unnest",
            Self::Unpivot { .. } => "unpivot",
        }
    }
}

fn renamed(pairs: &[(Text, Text)], name: Text) -> Text {
    pairs.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1.clone())
}

pub(super) fn check_unique(names: impl Iterator<Item = Text>) -> Result<()> {
    let mut seen = Shape::default();
    for name in names {
        if seen.contains(&name) {
            return Err(Error::new(format!("two columns would be called {:?}", name.as_str()))
                .with_help("`rename` or `drop` one of them first"));
        }
        seen.push(name);
    }
    Ok(())
}

pub fn tabulated(batch: &Batch, keys: bool) -> Column {
    if keys { with_keys(batch) } else { tabulate(&batch.values) }
}

fn tabulate(values: &Column) -> Column {
    let shape = Shape::from_iter([VALUE]);
    match values.data() {
        Data::Records { .. } => values.clone(),
        Data::Mixed(mixed) => {
            let row = |value: &Value| match value {
                Value::Record(_) => value.clone(),
                _ => Record::new(shape.clone(), [value.clone()]).into(),
            };
            mixed.values.iter().map(row).collect()
        }
        _ => Column::from_fields(shape, vec![values.clone()]),
    }
}

/// The rows that a verb's `map` makes of a closure's results.
pub(crate) fn project(results: &Column) -> Column {
    let is_row = |item: &Value| matches!(item, Value::Record(_));
    tabulate(&match results.data() {
        Data::Mixed(_) | Data::Arrays(_) | Data::Lists { .. } => {
            let rows = results.iter().flat_map(|result| match result {
                Value::Unit => Vec::new(),
                Value::Array(items) if items.iter().all(is_row) => items.to_vec(),
                other => vec![other],
            });
            rows.collect()
        }
        _ => without_nulls(results, std::slice::from_ref(results)),
    })
}

fn without_nulls(rows: &Column, fields: &[Column]) -> Column {
    let present = fields
        .iter()
        .filter_map(|field| Some(field.presence()?.into_inner()))
        .reduce(|a, b| &a & &b);
    present.map_or_else(
        || rows.clone(),
        |present| rows.filter(&Vec::from_iter(present.set_indices_u32())),
    )
}

fn fill(values: &Column, filler: &Value) -> Column {
    let Some(present) = values.presence().filter(|_| !filler.is_unit()) else {
        return values.clone();
    };
    fn filled<T: Scalar>(slots: &[T], present: impl Iterator<Item = bool>, filler: T) -> Column {
        T::column(
            slots
                .iter()
                .zip(present)
                .map(|(&slot, is_there)| if is_there { slot } else { filler })
                .collect(),
            None,
        )
    }
    match (values.without_decimals().data(), filler) {
        (Data::Ints(ints), &Value::Int(n)) => filled(ints.values(), present.iter(), n),
        (Data::Floats(floats), &Value::Float(x)) => filled(floats.values(), present.iter(), x),
        _ => values
            .iter()
            .map(|value| if value.is_unit() { filler.clone() } else { value })
            .collect(),
    }
}

fn cast_all(rows: &Column, types: &[(Text, Type)], is_strict: bool) -> Result<Column> {
    let (mut fields, mut failures) = (Vec::new(), Vec::new());
    for (name, to) in types {
        match cast(&rows.field(name)?, name, *to, is_strict) {
            Ok(field) => fields.push((name.clone(), field)),
            Err(failure) => failures.push(failure),
        }
    }
    match failures.into_iter().min_by_key(|failure| failure.0) {
        Some((row, error)) => Err(blame_row(error, &rows.get(row))),
        None => rows.with_fields(&Column::from_named(fields, rows.len())),
    }
}

/// An empty array gives one row with `()`, and any other value stays as it is.
fn explode(rows: &Column, name: &Text, emit: &mut dyn FnMut(Column) -> Flow) -> Flow {
    let (arrays, mut sources, mut places) = (rows.field(name)?, Vec::new(), Vec::new());
    let items =
        match arrays.as_lists().and_then(|[offsets, items]| Some((offsets.as_ints()?, items))) {
            Some((offsets, items)) => {
                for (ends, row) in offsets.windows(2).zip(0..) {
                    places.extend(
                        (ends[0] as u32..ends[1] as u32)
                            .chain((ends[0] == ends[1]).then_some(NO_KEY)),
                    );
                    sources.resize(places.len(), row);
                }
                items.clone()
            }
            None => {
                let mut items = Vec::new();
                for (array, row) in arrays.iter().zip(0..) {
                    match array {
                        Value::Array(own) if own.is_empty() => items.push(Value::Unit),
                        Value::Array(own) => items.extend(own),
                        other => items.push(other),
                    }
                    sources.resize(items.len(), row);
                }
                places.extend(0..items.len() as u32);
                items.into_iter().collect()
            }
        };
    // Gathering the arrays too would copy each once for every item.
    let others = rows.with_fields(&Column::from_named(
        [(name.clone(), Column::nulls(rows.len()))],
        rows.len(),
    ))?;
    sources.chunks(BLOCK_ROWS).zip(places.chunks(BLOCK_ROWS)).try_for_each(|(sources, places)| {
        let field = Column::from_named([(name.clone(), items.take_or_null(places))], sources.len());
        emit(others.take(sources).with_fields(&field)?)
    })
}

fn unnest(rows: &Column, name: &Text) -> Result<Column> {
    rows.by_shape(|some, fields| {
        let Some(place) = fields.iter().position(|field| field.0 == *name) else {
            return Ok(rows.slice(some));
        };
        let as_map = |value: Value| match value {
            Value::Unit => Ok(Record::default().into()),
            Value::Record(_) => Ok(value),
            other => Err(Error::new(format!(
                "`unnest` needs maps, but the column {:?} has {}",
                name.as_str(),
                Abbreviated(other, 60)
            ))),
        };
        let maps = &fields[place].1;
        let maps = if maps.as_fields().is_some() {
            maps.clone()
        } else {
            maps.iter().map(as_map).collect::<Result<_>>()?
        };
        maps.by_shape(|some, inner| {
            let outer = |fields: &[(Text, Column)]| {
                Fields::from_iter(
                    fields.iter().map(|(name, field)| (name.clone(), field.slice(some.clone()))),
                )
            };
            let all = [outer(&fields[..place]), inner, outer(&fields[place + 1..])].concat();
            check_unique(all.iter().map(|field| field.0.clone()))?;
            Ok(Column::from_named(all, some.len()))
        })
    })
}

/// The new rows of each row stay together.
fn unpivot(
    rows: &Column,
    index: &[Text],
    columns: Option<&[Text]>,
    names: &[Text; 2],
) -> Result<Column> {
    rows.by_shape(|some, fields| {
        let others = fields.into_iter().map(|field| field.0).filter(|name| !index.contains(name));
        let (rows, columns) =
            (rows.slice(some), columns.map_or_else(|| others.collect(), <[_]>::to_vec));
        let (count, width) = (rows.len() as u32, columns.len() as u32);
        let cells = |place: fn(u32, u32, u32) -> u32| {
            Vec::from_iter(
                (0..count).flat_map(|row| (0..width).map(move |column| place(row, column, count))),
            )
        };
        let (sources, labels) =
            (cells(|row, _, _| row), Column::from_iter(columns.iter().cloned().map(Value::from)));
        let new = [
            labels.take(&cells(|_, column, _| column)),
            Column::concat(&rows.fields(&columns)?)
                .take(&cells(|row, column, count| column * count + row)),
        ];
        let kept = rows.fields(index)?.into_iter().map(|field| field.take(&sources));
        Ok(Column::from_named(
            index.iter().chain(names).cloned().zip(kept.chain(new)),
            sources.len(),
        ))
    })
}
