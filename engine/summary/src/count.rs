//! The number of rows in each group, or of those that are neither `()` nor false.

use arrow_buffer::BooleanBuffer;
use rhaisin_value::{Column, Data, Result, Value};

use crate::{Accumulator, Aggregate, Rows};

#[derive(Default)]
pub(crate) struct Counts(Vec<i64>, bool);

impl Counts {
    pub(crate) fn of_values() -> Self {
        Self(Vec::new(), true)
    }
}

/// Which of the values count, unless all do.
fn counted(values: &Column) -> Option<BooleanBuffer> {
    let present = || values.presence().map(|present| present.into_inner());
    match values.data() {
        Data::Bools(bools) => {
            Some(present().map_or(bools.values().clone(), |p| &p & bools.values()))
        }
        Data::Mixed(mixed) => Some(
            mixed.values.iter().map(|v| !matches!(v, Value::Unit | Value::Bool(false))).collect(),
        ),
        _ => present(),
    }
}

impl Accumulator for Counts {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.0.resize(rows.group_count, 0);
        match (&mut self.0[..], self.1.then(|| counted(rows.values)).flatten()) {
            ([only], None) => *only += rows.groups.len() as i64,
            ([only], Some(some)) => *only += some.count_set_bits() as i64,
            (counts, None) => rows.groups.iter().for_each(|&group| counts[group as usize] += 1),
            (counts, Some(some)) => {
                some.set_indices().for_each(|row| counts[rows.groups[row] as usize] += 1)
            }
        }
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        self.0.resize(states.group_count, 0);
        states.each(states.values.as_ints().unwrap_or_default(), |g, _, count| self.0[g] += count);
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        self.0.resize(group_count, 0);
        Column::from_ints(self.0)
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        self.0.resize(group_count, 0);
        Ok(Column::from_ints(self.0.clone()))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
