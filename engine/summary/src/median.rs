//! Medians, which need all the numbers of a group.

use rhaisin_value::{Column, Data, Result};
use smallvec::SmallVec;

use crate::accumulator::lists;
use crate::summary::number;
use crate::{Accumulator, Aggregate, Rows};

/// The middle number, or the mean of the middle two. Any NaN makes it NaN.
pub(crate) fn middle(numbers: &mut [f64]) -> Option<f64> {
    let count = numbers.len();
    if count == 0 || numbers.iter().fold(false, |any, x| any | x.is_nan()) {
        return (count > 0).then_some(f64::NAN);
    }
    let (below, &mut middle, _) = numbers.select_nth_unstable_by(count / 2, f64::total_cmp);
    let partner = below.iter().copied().max_by(f64::total_cmp).filter(|_| count.is_multiple_of(2));
    Some(partner.map_or(middle, |partner| partner.midpoint(middle)))
}

#[derive(Default)]
pub(crate) struct Medians {
    groups: Vec<SmallVec<[f64; 2]>>,
    count: usize,
}

impl Accumulator for Medians {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.groups.resize_with(rows.group_count, SmallVec::new);
        self.count += rows.groups.len();
        let (groups, values) = (&mut self.groups[..], rows.values.without_decimals());
        match values.data() {
            Data::Floats(floats) => rows.each(floats.values(), |g, _, x| groups[g].push(x)),
            Data::Ints(ints) => rows.each(ints.values(), |g, _, n| groups[g].push(n as f64)),
            _ => {
                for (value, &group) in values.iter().zip(rows.groups).filter(|v| !v.0.is_unit()) {
                    groups[group as usize].push(number(&value)?);
                }
            }
        }
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        self.groups.resize_with(states.group_count, SmallVec::new);
        let (offsets, numbers) = lists(states.values);
        let numbers = numbers.as_floats().unwrap_or_default();
        for (ends, &group) in offsets.windows(2).zip(states.groups) {
            let own = &numbers[ends[0] as usize..ends[1] as usize];
            self.groups[group as usize].extend_from_slice(own);
            self.count += own.len();
        }
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        self.groups.resize_with(group_count, SmallVec::new);
        let mut all = Vec::with_capacity(self.count);
        self.groups.iter().for_each(|numbers| all.extend_from_slice(numbers));
        Column::from_lists(self.groups.iter().map(SmallVec::len), Column::from_floats(all))
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        self.groups.resize_with(group_count, SmallVec::new);
        Ok(self.groups.iter_mut().map(|numbers| middle(numbers).into()).collect())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + size_of::<f64>() * self.count
    }
}
