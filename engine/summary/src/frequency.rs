//! How often each value comes in each group, for counts of different values and for modes.

use rhaisin_value::{Column, GroupTable, Groups, NO_KEY, Result, first_rows};

use crate::accumulator::lists;
use crate::pick::RowStore;
use crate::{Accumulator, Aggregate, Rows, Summary};

/// What a hash table takes for a group with a value.
const KEY_BYTES: usize = 32;

pub(crate) struct Frequencies {
    /// Numbers each group with each of its values.
    table: GroupTable,
    entries: Vec<Entry>,
    values: RowStore,
}

#[derive(Clone, Copy)]
struct Entry {
    group: u32,
    /// Of the first of its values, as `1` and `1.0` are equal and still differ.
    slot: u32,
    position: i64,
    count: i64,
}

impl Default for Frequencies {
    fn default() -> Self {
        Self { table: GroupTable::new(2), entries: Vec::new(), values: RowStore::default() }
    }
}

impl Frequencies {
    /// `seen` gives the position and the count of a row.
    fn add(&mut self, values: &Column, groups: &[u32], seen: impl Fn(usize) -> (i64, i64)) {
        let keys =
            [Column::from_ints(groups.iter().map(|&group| group.into()).collect()), values.clone()];
        let (numbers, known) = (self.table.number(&keys, groups.len()), self.entries.len());
        let new = first_rows(&numbers, known).into_iter().map(|row| groups[row as usize]);
        self.entries.extend(new.map(|group| Entry {
            group,
            slot: 0,
            position: i64::MAX,
            count: 0,
        }));
        let mut taken = Vec::new();
        for (row, number) in numbers.into_iter().enumerate() {
            let (entry, (position, count)) = (&mut self.entries[number as usize], seen(row));
            entry.count += count;
            if position < entry.position {
                (entry.position, entry.slot) = (position, self.values.len + taken.len() as u32);
                taken.push(row as u32);
            }
        }
        self.values.push(values, &taken);
    }

    fn counts(&self, group_count: usize) -> Vec<i64> {
        let mut counts = vec![0; group_count];
        self.entries.iter().for_each(|entry| counts[entry.group as usize] += 1);
        counts
    }
}

impl Accumulator for Frequencies {
    fn update(&mut self, rows: Rows) -> Result<()> {
        let Some(present) = rows.values.presence() else {
            self.add(rows.values, rows.groups, |row| (rows.position + row as i64, 1));
            return Ok(());
        };
        let kept = Vec::from_iter(present.inner().set_indices_u32());
        let groups = Vec::from_iter(kept.iter().map(|&row| rows.groups[row as usize]));
        self.add(&rows.values.take(&kept), &groups, |row| {
            (rows.position + i64::from(kept[row]), 1)
        });
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        let (items, groups) = lists(states).flatten();
        let Some([values, positions, counts]) = items.as_items() else { return Ok(()) };
        let [positions, counts] =
            [positions, counts].map(|part| part.as_ints().unwrap_or_default());
        self.add(values, &groups, |row| (positions[row], counts[row]));
        Ok(())
    }

    fn states(self: Box<Self>, group_count: usize) -> Column {
        let groups = self.entries.iter().map(|entry| entry.group as usize);
        let order = Groups::by_number(groups, group_count).into_order();
        let entries = || order.iter().map(|&number| self.entries[number as usize]);
        let items = Column::from_items(vec![
            self.values.take(&Vec::from_iter(entries().map(|entry| entry.slot))),
            Column::from_ints(entries().map(|entry| entry.position).collect()),
            Column::from_ints(entries().map(|entry| entry.count).collect()),
        ]);
        Column::from_lists(self.counts(group_count).into_iter().map(|count| count as usize), items)
    }

    fn finish(&mut self, aggregate: &Aggregate, group_count: usize) -> Result<Column> {
        if *aggregate != Aggregate::Summary(Summary::Mode) {
            return Ok(Column::from_ints(self.counts(group_count)));
        }
        let mut best = vec![(0, 0, NO_KEY); group_count];
        for &Entry { group, slot, position, count } in &self.entries {
            best[group as usize] = best[group as usize].max((count, -position, slot));
        }
        Ok(self.values.all().take_or_null(&Vec::from_iter(best.iter().map(|best| best.2))))
    }

    fn bytes(&self) -> usize {
        self.entries.len() * (size_of::<Entry>() + KEY_BYTES) + self.values.bytes
    }
}
