//! The first or the last value of each group.

use rhaisin_value::{Column, NO_KEY, Result};

use crate::{Accumulator, Aggregate, Rows};

/// Rows that are kept by column as they come, each in a numbered slot.
#[derive(Default)]
pub(crate) struct RowStore {
    chunks: Vec<Column>,
    pub(crate) len: u32,
    pub(crate) bytes: usize,
}

impl RowStore {
    /// Puts some rows in the next slots.
    pub(crate) fn push(&mut self, values: &Column, rows: &[u32]) {
        let chunk = values.take(rows).compact();
        (self.len, self.bytes) = (self.len + rows.len() as u32, self.bytes + chunk.bytes());
        self.chunks.extend((!rows.is_empty()).then_some(chunk));
    }

    pub(crate) fn take(&self, slots: &[u32]) -> Column {
        self.all().take(slots)
    }

    pub(crate) fn all(&self) -> Column {
        Column::concat(&self.chunks)
    }

    /// Whether most of it is no longer needed, if so many rows are.
    pub(crate) fn is_wasteful(&self, needed: usize) -> bool {
        self.len as usize > 4 * needed + 256
    }

    /// Drops all but the given slots, and gives those their new numbers.
    pub(crate) fn retain<'s>(&mut self, slots: impl Iterator<Item = &'s mut u32>) {
        let kept: Vec<u32> = slots.zip(0..).map(|(old, new)| std::mem::replace(old, new)).collect();
        let all = Column::concat(&std::mem::take(self).chunks);
        self.push(&all, &kept);
    }
}

pub(crate) struct Picks {
    is_last: bool,
    /// Each group's position, and its slot or [`NO_KEY`].
    picked: Vec<(i64, u32)>,
    store: RowStore,
}

impl Picks {
    pub(crate) fn new(is_last: bool) -> Self {
        Self { is_last, picked: Vec::new(), store: RowStore::default() }
    }

    /// `position` gives `None` for the state of a group that had no rows.
    #[inline(always)]
    fn offer(&mut self, rows: Rows, position: impl Fn(usize) -> Option<i64>) {
        self.picked.resize(rows.group_count, (0, NO_KEY));
        let (mut taken, count) = (Vec::new(), rows.groups.len());
        // In this direction, a group takes at most one row of a batch.
        for row in (0..count).map(|step| if self.is_last { count - 1 - step } else { step }) {
            let picked = &mut self.picked[rows.groups[row] as usize];
            if let Some(position) = position(row)
                && (picked.1 == NO_KEY || (position > picked.0) == self.is_last)
            {
                *picked = (position, self.store.len + taken.len() as u32);
                taken.push(row as u32);
            }
        }
        self.store.push(rows.values, &taken);
        if self.store.is_wasteful(self.picked.len()) {
            let slots = self.picked.iter_mut().map(|picked| &mut picked.1);
            self.store.retain(slots.filter(|slot| **slot != NO_KEY));
        }
    }

    fn values(&mut self, group_count: usize) -> Column {
        self.picked.resize(group_count, (0, NO_KEY));
        self.store.all().take_or_null(&Vec::from_iter(self.picked.iter().map(|picked| picked.1)))
    }
}

impl Accumulator for Picks {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.offer(rows, |row| Some(rows.position + row as i64));
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        let [values, positions] = states.parts();
        let positions = positions.as_ints().unwrap_or_default();
        self.offer(Rows { values, ..states }, |row| Some(positions[row]).filter(|&p| p >= 0));
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        let values = self.values(group_count);
        let positions = self.picked.iter().map(|&(at, slot)| if slot == NO_KEY { -1 } else { at });
        Column::from_items(vec![values, Column::from_ints(positions.collect())])
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        Ok(self.values(group_count))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.picked[..]) + self.store.bytes
    }
}
