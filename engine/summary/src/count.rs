//! The number of rows in each group.

use rhaisin_value::{Column, Result};

use crate::{Accumulator, Aggregate, Rows};

#[derive(Default)]
pub(crate) struct Counts(Vec<i64>);

impl Accumulator for Counts {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.0.resize(rows.group_count, 0);
        match &mut self.0[..] {
            [only] => *only += rows.groups.len() as i64,
            counts => rows.groups.iter().for_each(|&group| counts[group as usize] += 1),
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
