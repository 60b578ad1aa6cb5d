use rhaisin_context::Context;
use rhaisin_value::{Column, Numbering, Result, Value};

use super::Address;
use crate::series::bundles;

/// The rows of each key. Groups are numbered by first appearance, and their rows keep their order.
pub(crate) struct Index {
    keys: Numbering,
    /// Where each group starts in `members`, and then where the last one ends.
    starts: Vec<usize>,
    members: Vec<Address>,
}

impl Index {
    /// Each thread numbers the keys of a share of the columns, and then the numberings are joined.
    pub(crate) fn new(context: &Context, columns: &[Column], threads: usize) -> Result<Self> {
        let shares: Vec<_> = columns.chunks(columns.len().div_ceil(threads).max(1)).collect();
        let mut numbered = context.run(&shares, |share| number(context, share))?.into_iter();
        let (mut keys, mut groups) = numbered.next().unwrap_or_default();
        for (own_keys, own_groups) in numbered {
            let renumber = |key| context.interrupt().check().map(|()| keys.number(key));
            let renumbered = own_keys.keys().iter().map(renumber).collect::<Result<Vec<_>>>()?;
            groups.extend(own_groups.into_iter().map(|group| renumbered[group as usize]));
        }

        let mut starts = vec![0; keys.keys().len() + 1];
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
        Ok(Self { keys, starts, members })
    }

    pub(crate) fn len(&self) -> usize {
        self.keys.keys().len()
    }

    pub(crate) fn key(&self, group: usize) -> &Value {
        &self.keys.keys()[group]
    }

    #[inline]
    pub(crate) fn find(&self, key: &Value) -> Option<usize> {
        self.keys.find(key).map(|group| group as usize)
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

/// The different keys, and each row's number among them.
fn number(context: &Context, columns: &[Column]) -> Result<(Numbering, Vec<u32>)> {
    let (mut keys, mut groups) =
        (Numbering::default(), Vec::with_capacity(columns.iter().map(Column::len).sum()));
    for column in columns {
        context.interrupt().check()?;
        keys.number_all(column, &mut groups);
    }
    Ok((keys, groups))
}
