//! Quantiles and other quantiles, which need all the numbers of a group.

use rhaisin_value::{Column, Data, Result};
use smallvec::SmallVec;

use crate::accumulator::{Lists, lists};
use crate::summary::number;
use crate::{Accumulator, Aggregate, Rows, Summary};

/// The number that this share of the others is below, on the line between its two neighbours. Any
/// NaN makes it NaN.
pub fn quantile(numbers: &mut [f64], share: f64) -> Option<f64> {
    let count = numbers.len();
    if count == 0 || numbers.iter().fold(false, |any, x| any | x.is_nan()) {
        return (count > 0).then_some(f64::NAN);
    }
    let place = share * (count - 1) as f64;
    let (below, &mut upper, _) =
        numbers.select_nth_unstable_by(place.ceil() as usize, f64::total_cmp);
    let lower = (place.fract() > 0.0).then(|| below.iter().copied().max_by(f64::total_cmp));
    Some(lower.flatten().map_or(upper, |lower| between(lower, upper, place.fract())))
}

/// Starting from the nearer end keeps the result within the two.
fn between(lower: f64, upper: f64, share: f64) -> f64 {
    let gap = upper - lower;
    match share {
        0.5 => lower.midpoint(upper),
        _ if !gap.is_finite() => lower * (1.0 - share) + upper * share,
        ..0.5 => lower + gap * share,
        _ => upper - gap * (1.0 - share),
    }
}

#[derive(Default)]
pub(crate) struct Quantiles {
    groups: Vec<SmallVec<[f64; 2]>>,
    count: usize,
}

impl Accumulator for Quantiles {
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
        let Lists { offsets, items, .. } = lists(states);
        let numbers = items.as_floats().unwrap_or_default();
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

    fn finish(&mut self, aggregate: &Aggregate, group_count: usize) -> Result<Column> {
        self.groups.resize_with(group_count, SmallVec::new);
        let share =
            if let Aggregate::Summary(Summary::Quantile(share)) = *aggregate { share } else { 0.5 };
        Ok(self.groups.iter_mut().map(|numbers| quantile(numbers, share).into()).collect())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + size_of::<f64>() * self.count
    }
}
