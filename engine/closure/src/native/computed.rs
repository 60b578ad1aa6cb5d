//! Functions of some leaves whose results, for a whole batch, are one more leaf.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Int64Array, UInt32Array};
use parking_lot::Mutex;
use rhaisin_value::{Column, Data, NO_KEY, TimeType, Value, with_simd};

use super::plan::Form;
use crate::ColumnFunction;

pub(super) struct Computed {
    run: ColumnFunction,
    leaves: Vec<usize>,
    given: Vec<Value>,
    /// If not, the code calls the function for each row that reaches it.
    pub(super) succeeds: bool,
    /// For a function of dates, some neighbouring days with their results.
    by_day: Mutex<(Range<i64>, Column)>,
}

/// The results for more days than this would not repay their making.
const MAX_DAYS: i64 = 100_000;
const MIN_ROWS: usize = 256;

impl Computed {
    pub(super) fn new(run: ColumnFunction, leaves: Vec<usize>, given: Vec<Value>) -> Self {
        Self { run, leaves, given, succeeds: true, by_day: Mutex::default() }
    }

    pub(super) fn column<'c>(&self, leaf: impl Fn(usize) -> &'c Column) -> Option<Column> {
        let columns = Vec::from_iter(self.leaves.iter().map(|&number| leaf(number)));
        let is_leaf =
            |made: &Column| matches!(Form::of(made, &mut 0), Form::Leaf(_)) && made.suits_values();
        let made = self.look_up(&columns).or_else(|| (self.run)(&columns, &self.given));
        made.filter(|made| is_leaf(made) && columns.iter().all(|column| column.len() == made.len()))
    }

    fn look_up(&self, columns: &[&Column]) -> Option<Column> {
        let [only] = columns else { return None };
        let Data::Times(days, TimeType::Date) = only.data() else { return None };
        let widen = |all: Range<i64>, day: i64| all.start.min(day)..all.end.max(day + 1);
        let first = days.iter().flatten().next().filter(|_| days.len() >= MIN_ROWS)?;
        let wanted = match only.validity() {
            None => with_simd(|| days.values().iter().copied().fold(first..first, widen)),
            _ => days.iter().flatten().fold(first..first, widen),
        };
        let (known, results) = self.results_for(wanted)?;
        Some(match only.validity() {
            None => results
                .take(&Vec::from_iter(days.values().iter().map(|day| (day - known.start) as u32))),
            _ => results.take_or_null(&Vec::from_iter(
                days.iter().map(|day| day.map_or(NO_KEY, |day| (day - known.start) as u32)),
            )),
        })
    }

    fn results_for(&self, wanted: Range<i64>) -> Option<(Range<i64>, Column)> {
        let (known, results) = &mut *self.by_day.lock();
        if wanted.start < known.start || wanted.end > known.end {
            let old = if known.is_empty() { &wanted } else { &*known };
            let (start, end) = (old.start.min(wanted.start), old.end.max(wanted.end));
            // With a margin, rows in the order of their dates make it grow only a few times.
            let days = Some(start - (end - start) / 4..end + (end - start) / 4)
                .filter(|_| end - start <= MAX_DAYS)?;
            let all =
                Column::from_times(Int64Array::from_iter_values(days.clone()), TimeType::Date)?;
            let made = (self.run)(&[&all], &self.given)?;
            *results = match made.data() {
                Data::Texts(texts) if made.validity().is_none() => Column::from_dictionary(
                    UInt32Array::from_iter_values(0..made.len() as u32),
                    Arc::new(texts.clone()),
                )?,
                _ => made,
            };
            *known = days;
        }
        Some((known.clone(), results.clone()))
    }
}

/// `a + b`, where each is a column of text or else the text that is given in its place.
pub(super) fn join_texts(columns: &[&Column], given: &[Value]) -> Option<Column> {
    let join = |new: &mut String, parts: [&str; 2]| {
        new.extend(parts);
        Some(())
    };
    match (columns, given) {
        ([left], [_, Value::Str(right)]) => left.map_texts(|left, new| join(new, [left, right])),
        ([right], [Value::Str(left), _]) => right.map_texts(|right, new| join(new, [left, right])),
        ([left, right], _) if left.validity().or(right.validity()).is_none() => {
            let (right, mut rows) = (right.without_dictionary(), 0..);
            let Data::Texts(right) = right.data() else { return None };
            left.without_dictionary()
                .map_texts(|left, new| join(new, [left, right.value(rows.next()?)]))
        }
        _ => None,
    }
}
