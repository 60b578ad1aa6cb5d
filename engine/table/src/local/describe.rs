//! A summary of each column.

use indexmap::{IndexMap, IndexSet};
use rhaisin_context::Context;
use rhaisin_value::{Projection, Record, Result, Text, Value, compare_keys};
use serde::{Deserialize, Serialize};

use super::morsels::by_count;
use crate::Run;
use crate::rows::Cursor;

/// One for each morsel.
pub(crate) fn summaries(context: &Context, run: &Run, morsel_rows: usize) -> Result<Vec<Columns>> {
    context.run(&by_count(run, morsel_rows), |morsel| {
        let mut columns = Columns::new();
        Cursor::new(run, Projection::ALL).visit(morsel.clone(), |piece| {
            let values = &piece.batch.values;
            match values.as_fields() {
                Some((shape, fields)) => {
                    for (name, field) in shape.names().zip(fields) {
                        let summary = columns.entry(name.clone()).or_default();
                        piece.rows.clone().for_each(|row| summary.add(&field.get(row)));
                    }
                }
                None => piece.rows.for_each(|row| add_row(&mut columns, &values.get(row))),
            }
            Ok(())
        })?;
        Ok(columns)
    })
}

pub(crate) fn describe(summaries: Vec<Columns>, rows: usize) -> Vec<Value> {
    let mut columns = Columns::new();
    for (name, summary) in summaries.into_iter().flatten() {
        columns.entry(name).or_default().merge(summary);
    }
    columns.into_iter().map(|(name, summary)| summary.into_record(name, rows)).collect()
}

pub(crate) type Columns = IndexMap<Text, Summary>;

fn add_row(columns: &mut Columns, row: &Value) {
    let mut add = |name: Text, value| columns.entry(name).or_default().add(value);
    match row {
        Value::Record(record) => record.iter().for_each(|(name, value)| add(name.clone(), value)),
        other => add("value".into(), other),
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    types: IndexSet<Text>,
    present: usize,
    numbers: Moments,
    extremes: Option<(Value, Value)>,
}

impl Summary {
    fn add(&mut self, value: &Value) {
        if value.is_unit() {
            return;
        }
        self.present += 1;
        if self.types.last().is_none_or(|last| last != value.type_name()) {
            self.types.insert(value.type_name().into());
        }
        if let Some(mean) = value.as_number() {
            self.numbers.merge(Moments { count: 1.0, mean, squares: 0.0 });
        }
        if !matches!(value, Value::Array(_) | Value::Record(_) | Value::Blob(_)) {
            self.widen(value);
        }
    }

    fn widen(&mut self, value: &Value) {
        let (least, most) = self.extremes.get_or_insert_with(|| (value.clone(), value.clone()));
        if compare_keys(value, least).is_lt() {
            *least = value.clone();
        } else if compare_keys(value, most).is_gt() {
            *most = value.clone();
        }
    }

    fn merge(&mut self, other: Self) {
        self.types.extend(other.types);
        self.present += other.present;
        self.numbers.merge(other.numbers);
        other.extremes.into_iter().flat_map(<[_; 2]>::from).for_each(|value| self.widen(&value));
    }

    fn into_record(self, name: Text, rows: usize) -> Value {
        let Moments { count, mean, squares } = self.numbers;
        let types: Vec<&str> = self.types.iter().map(Text::as_str).collect();
        let (least, most) = self.extremes.unwrap_or_default();
        let fields = [
            ("column", name.into()),
            ("type", if types.is_empty() { "()".into() } else { types.join(", ").into() }),
            ("count", self.present.into()),
            ("missing", (rows - self.present).into()),
            ("mean", (count > 0.0).then_some(mean).into()),
            ("std", (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()).into()),
            ("min", least),
            ("max", most),
        ];
        Record::from_iter(fields).into()
    }
}

/// Kept as a mean and the squared distances from it, which loses nothing to a large mean.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let (count, distance) = (self.count + other.count, other.mean - self.mean);
            self.squares += other.squares + distance * distance * self.count * other.count / count;
            self.mean += distance * (other.count / count);
            self.count = count;
        }
    }
}
