//! Sums and means.

use foldhash::HashMap;
use rhaisin_value::{Column, ColumnBuilder, Data, Error, Result, Value, with_simd};

use crate::exact::ExactSum;
use crate::summary::{not_a_number, plain_numbers};
use crate::{Accumulator, Aggregate, Rows, Summary};

/// Of one group. Integers and floats are kept apart, as a sum of integers alone is an integer.
#[derive(Default)]
pub(crate) struct Total {
    pub(crate) ints: i128,
    pub(crate) int_count: i64,
    pub(crate) floats: ExactSum,
    pub(crate) float_count: i64,
}

impl Total {
    #[inline]
    pub(crate) fn add(&mut self, value: &Value) -> Result<()> {
        match *value {
            Value::Int(n) => {
                (self.ints, self.int_count) = (self.ints + i128::from(n), self.int_count + 1)
            }
            Value::Bool(b) => return self.add(&Value::Int(b.into())),
            Value::Float(x) => {
                self.floats.add(x);
                self.float_count += 1;
            }
            _ => return Err(not_a_number(value)),
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn finish(mut self, summary: Summary) -> Result<Value> {
        let count = self.int_count + self.float_count;
        if self.float_count > 0 && self.int_count > 0 {
            self.floats.add_int(self.ints);
        }
        let float = || if self.float_count > 0 { self.floats.round() } else { self.ints as f64 };
        match summary {
            Summary::Mean => Ok((count > 0).then(|| float() / count as f64).into()),
            _ if self.float_count > 0 => Ok(float().into()),
            _ => i64::try_from(self.ints).map(Value::Int).map_err(|_| too_large(self.ints)),
        }
    }
}

#[cold]
fn too_large(total: i128) -> Error {
    Error::new(format!("the sum, {total}, is too large for an integer"))
}

/// The halves are summed apart, so that no lane can overflow.
pub(crate) fn sum_ints(values: &[i64]) -> i128 {
    let halves = |values: &[i64]| {
        let add = |(high, low), n: &i64| (high + (n >> 32), low + (n & 0xffff_ffff));
        let (high, low) = with_simd(|| values.iter().fold((0, 0), add));
        (i128::from(high) << 32) + i128::from(low)
    };
    values.chunks(1 << 30).map(halves).sum()
}

/// Each vector stays empty until a value of its type comes, and has a count beside each sum.
#[derive(Default)]
pub(crate) struct Sums {
    ints: Vec<(i64, i64)>,
    /// How many times 2⁶⁴ the sum of a group's integers has wrapped around.
    wraps: HashMap<usize, i64>,
    floats: Vec<(ExactSum, i64)>,
}

impl Sums {
    #[inline(always)]
    fn add_ints(
        ints: &mut [(i64, i64)],
        wraps: &mut HashMap<usize, i64>,
        group: usize,
        more: (i64, i64),
    ) {
        let (sum, count) = &mut ints[group];
        let has_wrapped;
        ((*sum, has_wrapped), *count) = (sum.overflowing_add(more.0), *count + more.1);
        if has_wrapped {
            wrap(wraps, group, more.0.signum());
        }
    }

    fn total(&self, group: usize) -> Total {
        let (ints, int_count) = self.ints.get(group).copied().unwrap_or_default();
        let (floats, float_count) = self.floats.get(group).cloned().unwrap_or_default();
        let wraps = if self.wraps.is_empty() { 0 } else { *self.wraps.get(&group).unwrap_or(&0) };
        Total { ints: i128::from(ints) + (i128::from(wraps) << 64), int_count, floats, float_count }
    }
}

#[cold]
fn wrap(wraps: &mut HashMap<usize, i64>, group: usize, times: i64) {
    *wraps.entry(group).or_default() += times;
}

/// The states of so many groups.
fn grown<T: Default>(states: &mut Vec<T>, group_count: usize) -> &mut [T] {
    states.resize_with(group_count, T::default);
    states
}

impl Accumulator for Sums {
    fn update(&mut self, rows: Rows) -> Result<()> {
        let (values, groups) = (plain_numbers(rows.values), rows.group_count);
        let (is_one_run, count) = (groups == 1 && values.validity().is_none(), values.len() as i64);
        let Self { ints, wraps, floats } = self;
        match values.data() {
            Data::Ints(more) if is_one_run => {
                let sum = sum_ints(more.values());
                Self::add_ints(grown(ints, 1), wraps, 0, (sum as i64, count));
                wrap(wraps, 0, ((sum - i128::from(sum as i64)) >> 64) as i64);
            }
            Data::Ints(more) => {
                let ints = grown(ints, groups);
                rows.each(more.values(), |group, _, n| Self::add_ints(ints, wraps, group, (n, 1)));
            }
            Data::Floats(more) if is_one_run => {
                let only = &mut grown(floats, 1)[0];
                only.0.add_all(more.values());
                only.1 += count;
            }
            Data::Floats(more) => {
                let floats = grown(floats, groups);
                rows.each(more.values(), |group, _, x| {
                    floats[group].0.add(x);
                    floats[group].1 += 1;
                });
            }
            _ => {
                for (value, group) in values.iter().zip(rows.groups.iter().map(|&g| g as usize)) {
                    match value {
                        Value::Unit => {}
                        Value::Bool(b) => {
                            Self::add_ints(grown(ints, groups), wraps, group, (b.into(), 1))
                        }
                        Value::Int(n) => Self::add_ints(grown(ints, groups), wraps, group, (n, 1)),
                        Value::Float(x) => {
                            grown(floats, groups)[group].0.add(x);
                            floats[group].1 += 1;
                        }
                        other => return Err(not_a_number(&other)),
                    }
                }
            }
        }
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        let [sums, int_counts, wraps, highs, lows, rests, float_counts] = states.parts();
        let of = |values| Rows { values, ..states };
        if let (Data::Ints(all), Data::Ints(counts)) = (sums.data(), int_counts.data()) {
            let ints = grown(&mut self.ints, states.group_count);
            of(sums).each(all.values(), |group, row, sum| {
                Self::add_ints(ints, &mut self.wraps, group, (sum, counts.value(row)));
            });
        }
        if let Data::Ints(all) = wraps.data() {
            of(wraps).each(all.values(), |group, _, times| wrap(&mut self.wraps, group, times));
        }
        if let (Data::Floats(all), Data::Floats(lows), Data::Ints(counts)) =
            (highs.data(), lows.data(), float_counts.data())
        {
            let floats = grown(&mut self.floats, states.group_count);
            of(highs).each(all.values(), |group, row, high| {
                floats[group].0.add_pair(high, lows.value(row));
                floats[group].1 += counts.value(row);
            });
            for (rest, &group) in rests.as_values().unwrap_or_default().iter().zip(states.groups) {
                floats[group as usize].0.add_rest(rest);
            }
        }
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        let mut parts = vec![Column::nulls(group_count); 7];
        if !self.ints.is_empty() {
            let (sums, counts) = grown(&mut self.ints, group_count).iter().copied().unzip();
            (parts[0], parts[1]) = (Column::from_ints(sums), Column::from_ints(counts));
        }
        if !self.wraps.is_empty() {
            parts[2] = Column::from_options((0..group_count).map(|g| self.wraps.get(&g).copied()));
        }
        if !self.floats.is_empty() {
            let floats = grown(&mut self.floats, group_count).iter();
            parts[3] = Column::from_floats(floats.clone().map(|state| state.0.high).collect());
            parts[4] = Column::from_floats(floats.clone().map(|state| state.0.low).collect());
            if floats.clone().any(|state| state.0.rest.is_some()) {
                parts[5] = floats.clone().map(|state| state.0.rest_value()).collect();
            }
            parts[6] = Column::from_ints(floats.map(|state| state.1).collect());
        }
        Column::from_items(parts)
    }

    fn finish(&mut self, aggregate: &Aggregate, group_count: usize) -> Result<Column> {
        let summary =
            if let Aggregate::Summary(summary) = aggregate { *summary } else { Summary::Sum };
        let mut results = ColumnBuilder::with_capacity(group_count);
        for group in 0..group_count {
            results.push(self.total(group).finish(summary)?);
        }
        Ok(results.finish())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.ints[..]) + size_of_val(&self.floats[..])
    }
}
