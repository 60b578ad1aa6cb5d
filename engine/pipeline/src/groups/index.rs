use rhaisin_context::Context;
use rhaisin_value::{Column, NO_KEY, Numbering, Result, Value, first_rows};

use super::Address;
use crate::series::bundles;

/// The rows of each key. Groups are numbered by first appearance, and their rows keep their order.
pub(crate) struct Index {
    keys: Numbering,
    values: Vec<Value>,
    /// Where each group starts in `members`, and then where the last one ends.
    starts: Vec<usize>,
    members: Vec<Address>,
}

impl Index {
    pub(crate) fn new(context: &Context, columns: &[Column], _threads: usize) -> Result<Self> {
        let (mut keys, mut groups, mut values) = (Numbering::default(), Vec::new(), Vec::new());
        for column in columns {
            context.interrupt().check()?;
            let start = groups.len();
            keys.number_all(column, &mut groups);
            values.extend(column.take(&first_rows(&groups[start..], values.len())).iter());
        }
        let mut starts = vec![0; keys.len() + 1];
        groups.iter().for_each(|&group| starts[group as usize + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let (mut members, mut free) = (vec![Address::default(); groups.len()], starts.clone());
        let mut groups = groups.into_iter().map(|group| group as usize);
        for (column, piece) in columns.iter().zip(0..) {
            context.interrupt().check()?;
            for (row, group) in (0..column.len() as u32).zip(&mut groups) {
                members[free[group]] = Address { piece, row };
                free[group] += 1;
            }
        }
        Ok(Self { keys, values, starts, members })
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn key(&self, group: usize) -> &Value {
        &self.values[group]
    }

    #[inline]
    pub(crate) fn find(&self, key: &Value) -> Option<usize> {
        let mut found = Vec::new();
        self.keys.find_all(&Column::from_values(vec![key.clone()]), &mut found);
        (found[0] != NO_KEY).then_some(found[0] as usize)
    }

    /// Puts groups together until they have about so many rows.
    pub(crate) fn batches(
        &self,
        groups: impl IntoIterator<Item = usize>,
        most_rows: usize,
    ) -> Vec<Vec<usize>> {
        bundles(groups, |group| self.members(group).len(), most_rows)
    }

    pub(crate) fn members(&self, group: usize) -> &[Address] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }
}
