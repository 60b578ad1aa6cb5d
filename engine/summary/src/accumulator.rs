//! What every aggregate does: it holds the states of all groups side by side.

use rhaisin_value::{Column, Order, Result, Text};
use serde::{Deserialize, Serialize};

use crate::Summary;
use crate::count::Counts;
use crate::extreme::Extremes;
use crate::frequency::Frequencies;
use crate::moments::{OF_ONE, OF_TWO, Spreads};
use crate::pick::Picks;
use crate::quantile::Quantiles;
use crate::sum::Sums;
use crate::top::{Ranking, Tops};

/// One value for each group of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Aggregate {
    /// The number of rows, `()` among them.
    Len,
    Summary(Summary),
    /// `()` for a group with no rows.
    First,
    Last,
    /// An array of the greatest rows, by a field or else as they are. Of equal rows the first wins.
    Top {
        count: usize,
        field: Option<Text>,
    },
    /// An array of the rows that come first in an order, which may have no columns.
    Head(usize, Order),
    /// An array of the last rows.
    Tail(usize),
}

/// A batch of values, or of states, and the group of each.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub values: &'a Column,
    pub groups: &'a [u32],
    /// How many groups there are so far.
    pub group_count: usize,
    /// The place of the first value among all. It rises from batch to batch, and settles ties
    /// between states.
    pub position: i64,
}

/// An accumulator is updated with values and gives its states. Those can be spilled or sent, as
/// they are a column, and are merged by another, which is then finished.
pub trait Accumulator: Send {
    fn update(&mut self, rows: Rows) -> Result<()>;

    /// Takes in rows of what [`Self::states`] gave, in any order.
    fn merge(&mut self, states: Rows) -> Result<()>;

    fn states(self: Box<Self>, group_count: usize) -> Column;

    /// The result for each group. `aggregate` has the [state](Aggregate::shares_state) that this
    /// accumulator was made for.
    fn finish(&mut self, aggregate: &Aggregate, group_count: usize) -> Result<Column>;

    /// An estimate of the memory that it holds.
    fn bytes(&self) -> usize;
}

impl Aggregate {
    pub fn accumulator(&self) -> Box<dyn Accumulator> {
        use Summary::*;
        match self {
            Self::Len => Box::new(Counts::default()),
            Self::Summary(Count) => Box::new(Counts::of_values()),
            Self::Summary(Sum | Mean) => Box::new(Sums::default()),
            Self::Summary(Median | Quantile(_)) => Box::new(Quantiles::default()),
            Self::Summary(Variance | Std) => Box::new(Spreads::<OF_ONE>::default()),
            Self::Summary(Covariance | Correlation | Line) => {
                Box::new(Spreads::<OF_TWO>::default())
            }
            Self::Summary(CountDistinct | Mode) => Box::new(Frequencies::default()),
            Self::Summary(extreme @ (Min | Max)) => Box::new(Extremes::new(extreme.order())),
            Self::First | Self::Last => Box::new(Picks::new(*self == Self::Last)),
            Self::Top { count, field } => {
                Box::new(Tops::new(*count, Ranking::Greatest(field.clone())))
            }
            Self::Head(count, order) => Box::new(Tops::new(*count, Ranking::of(order))),
            Self::Tail(count) => Box::new(Tops::new(*count, Ranking::Latest)),
        }
    }

    /// Whether one accumulator can give both.
    pub fn shares_state(&self, other: &Self) -> bool {
        use Summary::*;
        let family = |aggregate: &Self| match aggregate {
            Self::Summary(Sum | Mean) => Some(Sum),
            Self::Summary(Median | Quantile(_)) => Some(Median),
            Self::Summary(Variance | Std) => Some(Variance),
            Self::Summary(Covariance | Correlation | Line) => Some(Covariance),
            Self::Summary(CountDistinct | Mode) => Some(Mode),
            _ => None,
        };
        self == other || family(self).is_some() && family(self) == family(other)
    }

    /// The result for each of so many groups, from one batch of values.
    pub fn by_group(&self, values: &Column, groups: &[u32], group_count: usize) -> Result<Column> {
        let mut accumulator = self.accumulator();
        accumulator.update(Rows { values, groups, group_count, position: 0 })?;
        accumulator.finish(self, group_count)
    }
}

impl Rows<'_> {
    /// Calls `visit` with the group, the row and the slot of each value that is not `()`. `slots`
    /// are those of the column.
    #[inline(always)]
    pub(crate) fn each<T: Copy>(self, slots: &[T], mut visit: impl FnMut(usize, usize, T)) {
        match self.values.validity() {
            None => {
                for (row, (&group, &slot)) in self.groups.iter().zip(slots).enumerate() {
                    visit(group as usize, row, slot);
                }
            }
            Some(valid) => {
                valid
                    .valid_indices()
                    .for_each(|row| visit(self.groups[row] as usize, row, slots[row]));
            }
        }
    }

    /// The columns of states that were made by [`Column::from_items`].
    pub(crate) fn parts<const N: usize>(&self) -> &[Column; N] {
        let parts = self.values.as_items().and_then(|parts| parts.try_into().ok());
        parts.expect("states come from an accumulator of the same kind")
    }
}

/// States that were made by [`Column::from_lists`].
pub(crate) struct Lists<'a> {
    pub(crate) offsets: &'a [i64],
    pub(crate) items: &'a Column,
    groups: &'a [u32],
}

pub(crate) fn lists(states: Rows<'_>) -> Lists<'_> {
    let parts =
        states.values.as_lists().and_then(|[offsets, items]| Some((offsets.as_ints()?, items)));
    let (offsets, items) = parts.expect("states come from an accumulator of the same kind");
    Lists { offsets, items, groups: states.groups }
}

impl Lists<'_> {
    /// The items of all, and the group of each.
    pub(crate) fn flatten(self) -> (Column, Vec<u32>) {
        let Self { offsets, items, groups } = self;
        let repeated = offsets.windows(2).zip(groups);
        let all = repeated.flat_map(|(ends, &group)| (ends[0]..ends[1]).map(move |_| group));
        (items.slice(offsets[0] as usize..offsets[groups.len()] as usize), all.collect())
    }
}

#[cfg(test)]
mod tests {
    use rhaisin_value::codec::{EncodedBatch, encode_batch};
    use rhaisin_value::{Batch, Projection, TimeType, Value, collate};

    use super::*;

    fn batch(rng: &mut fastrand::Rng, rows: usize, are_numbers: bool) -> Column {
        let (kind, has_gaps) = (rng.u8(..if are_numbers { 6 } else { 8 }), rng.bool());
        let numbers = (0..rows).map(|_| Some(rng.i64(-9..9)).filter(|n| !has_gaps || n % 3 != 0));
        let numbers: Vec<_> = numbers.collect();
        let of =
            |value: fn(i64) -> Value| numbers.iter().map(move |n| n.map(value).into()).collect();
        match kind {
            0 => of(Value::Int),
            1 => of(|n| (n << 54).into()),
            2 => of(|n| (n as f64).into()),
            3 => of(|n| (0.1 * 1e9_f64.powi(n as i32)).into()),
            4 => of(|n| if n % 2 == 0 { n.into() } else { (n as f64 - 1.0).into() }),
            5 => Column::from_decimals(numbers.into(), 2).unwrap(),
            6 => Column::from_times(numbers.into(), TimeType::Date).unwrap(),
            _ => of(|n| format!("1970-01-0{}", n.abs()).into()),
        }
    }

    fn expected(aggregate: &Aggregate, mut values: Vec<Value>) -> Value {
        match aggregate {
            Aggregate::Len => values.len().into(),
            Aggregate::Summary(summary) => summary.of(values.iter()).unwrap(),
            Aggregate::First => values.first().cloned().into(),
            Aggregate::Last => values.pop().into(),
            Aggregate::Top { count, .. } => {
                values.sort_by(|a, b| collate(b, a));
                values.into_iter().take(*count).collect()
            }
            Aggregate::Head(count, _) => values.into_iter().take(*count).collect(),
            Aggregate::Tail(count) => values[values.len().saturating_sub(*count)..].to_vec().into(),
        }
    }

    #[test]
    fn batches_shared_out_spilled_and_merged_give_the_summary_of_each_groups_array() {
        use Summary::*;
        let summaries = [Sum, Mean, Median, Variance, Min, Max, Count, CountDistinct, Mode]
            .map(Aggregate::Summary);
        let tops = [0, 3].map(|count| Aggregate::Top { count, field: None });
        let others = [
            Aggregate::Len,
            Aggregate::First,
            Aggregate::Last,
            Aggregate::Head(3, Order::default()),
            Aggregate::Tail(3),
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for (index, aggregate) in summaries.iter().chain(&tops).chain(&others).enumerate() {
            for group_count in [1, 1, 1, 3, 3, 50, 50] {
                let mut threads = [(); 3].map(|()| aggregate.accumulator());
                let mut arrays = vec![Vec::new(); group_count];
                for position in (0..8).map(|number| number * 100) {
                    let values = batch(&mut rng, 40, index < 4);
                    let groups: Vec<_> = (0..40).map(|_| rng.u32(..group_count as u32)).collect();
                    values.iter().zip(&groups).for_each(|(v, &g)| arrays[g as usize].push(v));
                    let rows = Rows { values: &values, groups: &groups, group_count, position };
                    threads[rng.usize(..3)].update(rows).unwrap();
                }
                let (mut all, groups) = (aggregate.accumulator(), Vec::from_iter(0..50));
                for thread in threads {
                    let bytes = encode_batch(&Batch::keyless(thread.states(group_count)));
                    let states =
                        EncodedBatch::new(&bytes).unwrap().decode(Projection::ALL).unwrap();
                    let (values, groups) = (&states.values, &groups[..group_count]);
                    all.merge(Rows { values, groups, group_count, position: 0 }).unwrap();
                }
                let found = all.finish(aggregate, group_count).unwrap();
                for (found, array) in found.iter().zip(arrays) {
                    assert_eq!(found.to_string(), expected(aggregate, array).to_string());
                }
            }
        }
    }
}
