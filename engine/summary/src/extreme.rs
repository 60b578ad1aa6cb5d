//! The least and the greatest values.

use std::cmp::Ordering;

use rhaisin_value::{Column, Data, Result, TimeType, Value, collate, collate_texts, with_simd};

use crate::{Accumulator, Aggregate, Rows};

/// Whether `value` takes the place of an earlier `best`.
#[inline]
pub(crate) fn wins(order: Ordering, value: &Value, best: &Value) -> bool {
    collate(value, best) == order
}

pub(crate) struct Extremes {
    order: Ordering,
    best: Vec<Value>,
    /// Values such as `1` and `1.0` are equal and still differ, so the first must be known.
    positions: Vec<i64>,
    /// The best tick of each group among times of one type, which spares writing most of them out.
    ticks: Option<(TimeType, Vec<Option<i64>>)>,
}

impl Extremes {
    pub(crate) fn new(order: Ordering) -> Self {
        Self { order, best: Vec::new(), positions: Vec::new(), ticks: None }
    }

    fn grow(&mut self, group_count: usize) {
        self.best.resize(group_count, Value::Unit);
        self.positions.resize(group_count, 0);
    }

    #[inline(never)]
    fn offer(&mut self, group: usize, value: Value, position: i64) {
        let best = &self.best[group];
        let is_better = match collate(&value, best) {
            _ if value.is_unit() || best.is_unit() => best.is_unit(),
            Ordering::Equal => position < self.positions[group],
            order => order == self.order,
        };
        if is_better {
            (self.best[group], self.positions[group]) = (value, position);
        }
    }

    /// A loop for each direction is quicker than a test in one.
    fn update_towards<const IS_MAX: bool>(&mut self, rows: Rows) {
        let (values, position) = (rows.values.without_decimals(), |row| rows.position + row as i64);
        fn loses<const IS_MAX: bool, T: PartialOrd>(value: T, best: T) -> bool {
            if IS_MAX { value <= best } else { value >= best }
        }
        match values.data() {
            _ if let Some(row) = best_row(&values, IS_MAX, rows.group_count) => {
                self.offer(0, values.get(row), position(row));
            }
            Data::Ints(ints) => rows.each(ints.values(), |group, row, n| {
                if !matches!(self.best[group], Value::Int(best) if loses::<IS_MAX, _>(n, best)) {
                    self.offer(group, n.into(), position(row));
                }
            }),
            Data::Floats(floats) => rows.each(floats.values(), |group, row, x| {
                if !matches!(self.best[group], Value::Float(best) if loses::<IS_MAX, _>(x, best)) {
                    self.offer(group, x.into(), position(row));
                }
            }),
            Data::Times(ticks, time) => {
                let known = self.ticks.take().filter(|(known, _)| known == time);
                let mut best = known.map(|(_, best)| best).unwrap_or_default();
                best.resize(rows.group_count, None);
                rows.each(ticks.values(), |group, row, tick| {
                    if !best[group].is_some_and(|best| loses::<IS_MAX, _>(tick, best)) {
                        best[group] = Some(tick);
                        self.offer(group, time.text(tick).into(), position(row));
                    }
                });
                self.ticks = Some((time.clone(), best));
            }
            _ => {
                for (row, group) in rows.groups.iter().map(|&group| group as usize).enumerate() {
                    match (values.text(row), &self.best[group]) {
                        (Some(text), Value::Str(best))
                            if collate_texts(text, best) != self.order => {}
                        _ => self.offer(group, values.get(row), position(row)),
                    }
                }
            }
        }
    }
}

/// For plain numbers that are all one group, the first row with the extreme.
fn best_row(values: &Column, is_max: bool, group_count: usize) -> Option<usize> {
    if group_count > 1 {
        None
    } else if let Some(ints) = values.as_ints() {
        let best = extreme_int(ints, is_max)?;
        ints.iter().position(|&n| n == best)
    } else {
        let floats = values.as_floats()?;
        let best = extreme_float(floats, is_max)?;
        floats.iter().position(|&x| x == best)
    }
}

/// The greatest or else the least, by vector instructions.
pub fn extreme_int(values: &[i64], is_max: bool) -> Option<i64> {
    let all = values.iter().copied();
    values.first().map(|&first| {
        with_simd(|| if is_max { all.fold(first, i64::max) } else { all.fold(first, i64::min) })
    })
}

/// As [`extreme_int`], but it gives `None` if there is a NaN, and a zero may have either sign.
pub fn extreme_float(values: &[f64], is_max: bool) -> Option<f64> {
    const LANES: usize = 16;
    let (first, (rounds, rest)) = (*values.first()?, values.as_chunks::<LANES>());
    let sign = if is_max { 1.0 } else { -1.0 };
    let (best, has_nan) = with_simd(|| {
        let (mut best, mut has_nan) = ([sign * first; LANES], [0_u64; LANES]);
        for round in rounds {
            for lane in 0..LANES {
                let x = sign * round[lane];
                best[lane] = if x > best[lane] { x } else { best[lane] };
                has_nan[lane] |= u64::from(x.is_nan());
            }
        }
        (best, has_nan != [0; LANES])
    });
    let best = best.into_iter().chain(rest.iter().map(|x| sign * x)).fold(best[0], f64::max);
    (!has_nan && !rest.iter().any(|x| x.is_nan())).then_some(sign * best)
}

impl Accumulator for Extremes {
    fn update(&mut self, rows: Rows) -> Result<()> {
        self.grow(rows.group_count);
        match self.order {
            Ordering::Greater => self.update_towards::<true>(rows),
            _ => self.update_towards::<false>(rows),
        }
        Ok(())
    }

    fn merge(&mut self, states: Rows) -> Result<()> {
        self.grow(states.group_count);
        let [best, positions] = states.parts();
        let positions = positions.as_ints().unwrap_or_default();
        for ((value, &position), &group) in best.iter().zip(positions).zip(states.groups) {
            self.offer(group as usize, value, position);
        }
        Ok(())
    }

    fn states(mut self: Box<Self>, group_count: usize) -> Column {
        self.grow(group_count);
        Column::from_items(vec![self.best.into_iter().collect(), Column::from_ints(self.positions)])
    }

    fn finish(&mut self, _: &Aggregate, group_count: usize) -> Result<Column> {
        self.grow(group_count);
        Ok(self.best.iter().cloned().collect())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.best[..]) + size_of_val(&self.positions[..])
    }
}
