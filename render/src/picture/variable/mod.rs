//! The columns that a picture shows: what each holds, and its values as floats.

mod levels;
mod survey;

use std::borrow::Cow;

pub use levels::seconds_of;
use levels::{Level, Levels, distinct, instants};
use rhaisin_value::{Column, Error, Result, Value};
pub(super) use survey::Survey;

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) sort: Sort,
    /// The least and the greatest of its numbers or times.
    pub(super) range: [f64; 2],
    least_positive: f64,
    pub(super) is_whole: bool,
    /// The longest of a day, an hour, a minute and a second that divides all its times, or else 0.
    pub(super) resolution: f64,
    /// Whether its names are dates of which either the day or the month could come first.
    pub(super) is_ambiguous: bool,
    pub(super) rows: usize,
    pub(super) missing: usize,
    /// Its distinct values, unless they are too many.
    levels: Option<Levels>,
    /// How often a value differs from that of the row before.
    changes: usize,
    /// The time of each level, if they all spell one.
    times: Option<Vec<f64>>,
    /// Its rows need a value within these.
    bounds: Option<[f64; 2]>,
    /// Whether it has values beyond them.
    is_cut: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Numbers,
    /// Seconds since 1970 began in UTC, which are written on a clock so many seconds ahead.
    Times(Option<i32>),
    /// A value is the number of its level.
    Names,
}

impl Variable {
    pub(super) fn of_column(name: &str, column: &Column) -> Result<Self> {
        let mut survey = Survey::new(name, usize::MAX);
        survey.add(column).and_then(|()| survey.finish())
    }

    pub(super) fn is_numeric(&self) -> bool {
        self.sort == Sort::Numbers
    }

    pub(super) fn is_named(&self) -> bool {
        self.sort == Sort::Names
    }

    /// Takes each value for a name, unless there are more than `most`. Tells whether it did.
    pub(super) fn make_named(&mut self, most: usize) -> bool {
        let is_few = self.level_count().is_some_and(|count| count <= most);
        if is_few {
            self.sort = Sort::Names;
        }
        is_few
    }

    pub(super) fn level_count(&self) -> Option<usize> {
        self.levels.as_ref().map(Levels::len)
    }

    /// How many rows have each level.
    pub(super) fn counts(&self) -> Vec<usize> {
        self.levels.iter().flat_map(Levels::values).copied().collect()
    }

    /// Whether the rows of each level stand together.
    pub(super) fn comes_in_runs(&self) -> bool {
        self.changes < self.level_count().unwrap_or(0)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.levels.as_ref().map(levels::names).unwrap_or_default()
    }

    /// The number or the time of each level, if it has one.
    pub(super) fn level_values(&self) -> Option<Vec<f64>> {
        self.times.clone().or_else(|| self.levels.as_ref()?.keys().map(Level::number).collect())
    }

    /// The levels in the order of their numbers or times, if they have any.
    pub(super) fn by_value(&self) -> Option<Vec<usize>> {
        let (values, levels) = (self.level_values()?, self.levels.as_ref()?);
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by(|&a, &b| {
            let exact = |level| levels.get_index(level).map(|(level, _)| level.as_int());
            values[a].total_cmp(&values[b]).then(exact(a).cmp(&exact(b)))
        });
        Some(order)
    }

    /// Leaves out the rows that lack a value.
    pub(super) fn require(&mut self) {
        self.bounds.get_or_insert([f64::MIN, f64::MAX]);
    }

    /// Leaves out those beyond some bounds too.
    pub(super) fn restrict(&mut self, [low, high]: [f64; 2]) {
        let [least, most] = self.bounds.unwrap_or([f64::MIN, f64::MAX]);
        self.bounds = Some([low.max(least), high.min(most)]);
        self.is_cut |= low > self.range[0] || high < self.range[1];
        self.range = [self.range[0].max(low), self.range[1].min(high)];
    }

    pub(super) fn restrict_to_positive(&mut self) {
        self.restrict([self.least_positive, f64::MAX]);
    }

    /// The bounds that rows must be tested against, if any could fail.
    pub(super) fn filter(&self) -> Option<[f64; 2]> {
        let bounds = self.bounds.filter(|_| self.missing > 0 || self.is_cut)?;
        Some(if self.is_named() { [0.0, f64::MAX] } else { bounds })
    }

    /// What is missing or infinite is NaN, and a level that is out of bounds is -1.
    pub(super) fn encode<'c>(&self, column: &'c Column) -> Cow<'c, [f64]> {
        let by_level = |number: &dyn Fn(usize) -> f64| {
            let (own, codes) = distinct(column);
            let find = |level| self.levels.as_ref()?.get_index_of(level);
            let numbers =
                Vec::from_iter(own.iter().map(|level| find(level).map_or(f64::NAN, number)));
            codes
                .iter()
                .map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN))
                .collect()
        };
        match (self.sort, &self.times) {
            (Sort::Names, _)
                if self.is_cut
                    && let (Some([low, high]), Some(values)) =
                        (self.bounds, self.level_values()) =>
            {
                by_level(&|level| {
                    if (low..=high).contains(&values[level]) { level as f64 } else { -1.0 }
                })
            }
            (Sort::Names, _) => by_level(&|level| level as f64),
            (Sort::Times(_), _) if let Some(seconds) = instants(column) => seconds.into(),
            (Sort::Times(_), Some(times)) => by_level(&|level| times[level]),
            (Sort::Times(_), None) => {
                let seconds = |row| Some(seconds_of(column.text(row)?)?.0);
                (0..column.len()).map(|row| seconds(row).unwrap_or(f64::NAN)).collect()
            }
            (Sort::Numbers, _) if self.missing == 0 => floats(column),
            _ => floats(column).iter().map(|&x| if x.is_finite() { x } else { f64::NAN }).collect(),
        }
    }

    /// A bound of a range, as a script gives it.
    pub(super) fn bound(&self, given: &Value) -> Option<f64> {
        match (self.sort, given) {
            (Sort::Numbers, _) => given.as_number().filter(|number| number.is_finite()),
            (Sort::Times(clock), Value::Str(text)) => {
                let (seconds, offset) = seconds_of(text)?;
                Some(seconds - f64::from(clock.filter(|_| offset.is_none()).unwrap_or(0)))
            }
            _ => None,
        }
    }

    pub(super) fn require_numbers(&self, user: &str) -> Result<()> {
        match self.names().first().filter(|_| self.is_named()) {
            Some(first) => Err(Error::new(format!(
                "{user} needs numbers, but `{}` holds {first:?}",
                self.name
            ))),
            None => Ok(()),
        }
    }
}

/// What is no number is NaN.
fn floats(column: &Column) -> Cow<'_, [f64]> {
    match (column.as_floats(), column.as_ints()) {
        (Some(floats), _) => floats.into(),
        (_, Some(ints)) => ints.iter().map(|&n| n as f64).collect(),
        _ => column.iter().map(|value| value.as_number().unwrap_or(f64::NAN)).collect(),
    }
}
