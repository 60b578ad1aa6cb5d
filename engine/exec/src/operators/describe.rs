//! A summary of each column, by the accumulators that reducers use.

use indexmap::{IndexMap, IndexSet};
use rhaisin_context::Context;
use rhaisin_store::Run;
use rhaisin_summary::{Accumulator, Aggregate, Rows, Summary};
use rhaisin_value::{
    BLOCK_ROWS, Column, ColumnBuilder, Data, Projection, Record, Result, Text, Value,
};
use serde::{Deserialize, Serialize};

use crate::morsel_rows;
use crate::scheduler::by_block;

/// The first two are of the numbers, and the others of all values that have no parts.
const AGGREGATES: [Aggregate; 4] = [
    Aggregate::Summary(Summary::Mean),
    Aggregate::Summary(Summary::Variance),
    Aggregate::Summary(Summary::Min),
    Aggregate::Summary(Summary::Max),
];

/// What some rows have in each column, with the states of its accumulators.
pub type Description = IndexMap<Text, Profile<Column>>;

#[derive(Serialize, Deserialize)]
pub struct Profile<A> {
    types: IndexSet<Text>,
    present: usize,
    accumulators: [A; 4],
}

type Accumulating = IndexMap<Text, Profile<Box<dyn Accumulator>>>;

impl Default for Profile<Box<dyn Accumulator>> {
    fn default() -> Self {
        Self {
            types: IndexSet::new(),
            present: 0,
            accumulators: AGGREGATES.each_ref().map(Aggregate::accumulator),
        }
    }
}

/// One for each morsel. `start` is the position of the first row.
pub fn partial(context: &Context, run: &Run, start: usize) -> Result<Vec<Description>> {
    context.run(&by_block(run, morsel_rows(run, BLOCK_ROWS)), |morsel| {
        let (mut profiles, mut position) = (Accumulating::new(), (start + morsel.start) as i64);
        for (block, rows) in run.spans(morsel.clone()) {
            let rows = block.slice(rows, Projection::VALUES)?.values;
            for (name, values) in columns_of(&rows) {
                profiles.entry(name).or_default().add(&values, position)?;
            }
            position += rows.len() as i64;
        }
        let states = |(name, Profile { types, present, accumulators }): (
            Text,
            Profile<Box<dyn Accumulator>>,
        )| {
            (name, Profile { types, present, accumulators: accumulators.map(|one| one.states(1)) })
        };
        Ok(profiles.into_iter().map(states).collect())
    })
}

pub(crate) fn finish(parts: Vec<Description>, rows: usize) -> Result<Vec<Value>> {
    let mut profiles = Accumulating::new();
    for (name, part) in parts.into_iter().flatten() {
        let profile = profiles.entry(name).or_default();
        profile.types.extend(part.types);
        profile.present += part.present;
        for (accumulator, values) in profile.accumulators.iter_mut().zip(&part.accumulators) {
            accumulator.merge(Rows { values, groups: &[0], group_count: 1, position: 0 })?;
        }
    }
    profiles.into_iter().map(|(name, profile)| profile.into_record(name, rows)).collect()
}

/// The values that the rows have under each name.
fn columns_of(rows: &Column) -> Vec<(Text, Column)> {
    if let Some((shape, fields)) = rows.as_fields() {
        return shape.names().cloned().zip(fields.iter().cloned()).collect();
    } else if rows.as_values().is_none() {
        return vec![("value".into(), rows.clone())];
    }
    let mut columns = IndexMap::<Text, ColumnBuilder>::new();
    for row in rows.as_values().unwrap_or_default() {
        let mut add = |name: Text, value| columns.entry(name).or_default().push_ref(value);
        match row {
            Value::Record(record) => {
                record.iter().for_each(|(name, value)| add(name.clone(), value))
            }
            other => add("value".into(), other),
        }
    }
    columns.into_iter().map(|(name, values)| (name, values.finish())).collect()
}

impl Profile<Box<dyn Accumulator>> {
    fn add(&mut self, values: &Column, position: i64) -> Result<()> {
        let has_no_parts =
            |value: &Value| !matches!(value, Value::Array(_) | Value::Record(_) | Value::Blob(_));
        let is_number = |value: &Value| value.as_number().is_some();
        let mut present = values.iter().filter(|value| !value.is_unit());
        let (numbers, ordered) = if let Data::Mixed(_) = values.data() {
            self.present += present.clone().count();
            self.types.extend(present.clone().map(|value| value.type_name().into()));
            (present.clone().filter(is_number).collect(), present.filter(has_no_parts).collect())
        } else {
            let Some(first) = present.next() else { return Ok(()) };
            self.present += values.len() - values.validity().map_or(0, |valid| valid.null_count());
            self.types.insert(first.type_name().into());
            let all_if = |holds| if holds { values.clone() } else { Column::default() };
            (all_if(is_number(&first)), all_if(has_no_parts(&first)))
        };
        let groups = vec![0; values.len()];
        for (accumulator, values) in
            self.accumulators.iter_mut().zip([&numbers, &numbers, &ordered, &ordered])
        {
            accumulator.update(Rows {
                values,
                groups: &groups[..values.len()],
                group_count: 1,
                position,
            })?;
        }
        Ok(())
    }

    fn into_record(mut self, name: Text, rows: usize) -> Result<Value> {
        let mut result = |index: usize| {
            self.accumulators[index].finish(&AGGREGATES[index], 1).map(|one| one.get(0))
        };
        let (mean, variance, least, greatest) = (result(0)?, result(1)?, result(2)?, result(3)?);
        let types: Vec<&str> = self.types.iter().map(Text::as_str).collect();
        let fields = [
            ("column", name.into()),
            ("type", if types.is_empty() { "()".into() } else { types.join(", ").into() }),
            ("count", self.present.into()),
            ("missing", (rows - self.present).into()),
            ("mean", mean),
            ("std", variance.as_number().map(f64::sqrt).into()),
            ("min", least),
            ("max", greatest),
        ];
        Ok(Record::from_iter(fields).into())
    }
}
