//! The first pass over a column, which finds what it holds.

use rhaisin_value::{Abbreviated, Column, Data, Error, Result, Value, with_simd};

use super::levels::{Level, Levels, distinct, instants, readings, seconds_of};
use super::{Sort, Variable, floats};
use crate::cell::Cell;
use crate::picture::ticks::TIME_UNITS;

/// Floats hold no greater integers exactly.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;
const LANES: usize = 8;

pub(in crate::picture) struct Survey {
    found: Variable,
    /// Numbers and times get no more levels than this. Texts all get one.
    max_levels: usize,
    levels: Levels,
    has_all_levels: bool,
    a_number: Option<Value>,
    a_text: Option<Value>,
    /// Those of the first row and of the last, which tell whether the next part goes on with a run.
    ends: Option<[Level; 2]>,
}

impl Survey {
    pub(in crate::picture) fn new(name: &str, max_levels: usize) -> Self {
        let (rows, missing, levels, changes, times, bounds, is_cut) = Default::default();
        let found = Variable {
            name: Cell::label(name).text,
            sort: Sort::Numbers,
            range: [f64::MAX, f64::MIN],
            least_positive: f64::MAX,
            is_whole: true,
            resolution: TIME_UNITS[0],
            is_ambiguous: false,
            rows,
            missing,
            levels,
            changes,
            times,
            bounds,
            is_cut,
        };
        let (levels, a_number, a_text, ends) = Default::default();
        Self { found, max_levels, levels, has_all_levels: true, a_number, a_text, ends }
    }

    pub(in crate::picture) fn add(&mut self, column: &Column) -> Result<()> {
        self.found.rows += column.len();
        let Some(first) = column.first_present() else {
            self.found.missing += column.len();
            return Ok(());
        };
        match column.data() {
            Data::Mixed(mixed) => mixed.values.iter().try_for_each(|value| self.meet(value))?,
            _ => self.meet(&first)?,
        }
        let numbers =
            first.as_number().map(|_| floats(column)).or_else(|| instants(column).map(Into::into));
        numbers
            .iter()
            .filter(|_| first.as_number().is_none())
            .for_each(|times| self.resolve(times));
        let missing = numbers.as_deref().map(|numbers| self.measure(numbers));
        self.has_all_levels &= missing.is_none() || self.levels.len() < self.max_levels;
        if missing.is_none() || self.has_all_levels {
            let (own, codes) = distinct(column);
            let present = Vec::from_iter(
                codes.into_iter().map(|code| code as usize).filter(|&code| code < own.len()),
            );
            let mut counts = vec![0; own.len()];
            present.iter().for_each(|&code| counts[code] += 1);
            self.found.changes +=
                present.windows(2).filter(|pair| own[pair[0]] != own[pair[1]]).count();
            self.follow(
                present
                    .first()
                    .zip(present.last())
                    .map(|(&a, &b)| [own[a].clone(), own[b].clone()]),
            );
            own.into_iter()
                .zip(counts)
                .for_each(|(level, count)| *self.levels.entry(level).or_default() += count);
            self.found.missing += if missing.is_none() { column.len() - present.len() } else { 0 };
        }
        self.found.missing += missing.unwrap_or(0);
        Ok(())
    }

    fn meet(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Unit => {}
            Value::Int(_) | Value::Float(_) => {
                _ = self.a_number.get_or_insert_with(|| value.clone())
            }
            Value::Str(_) | Value::Char(_) | Value::Bool(_) => {
                _ = self.a_text.get_or_insert_with(|| value.clone())
            }
            other => return Err(self.not_drawable(Abbreviated(other, 40).to_string())),
        }
        Ok(())
    }

    /// Gives how many are missing or infinite.
    fn measure(&mut self, numbers: &[f64]) -> usize {
        let Variable { range: [low, high], least_positive, is_whole, .. } = &mut self.found;
        let mut lanes = ([*low; LANES], [*high; LANES], [*least_positive; LANES], [0_usize; LANES]);
        let (whole, rest) = numbers.as_chunks::<LANES>();
        let mut last = [f64::NAN; LANES];
        last[..rest.len()].copy_from_slice(rest);
        // Lanes that do not depend on each other get vector instructions.
        with_simd(
            #[inline(always)]
            || {
                for chunks in [whole, &[last]] {
                    for chunk in chunks {
                        for (lane, &x) in chunk.iter().enumerate() {
                            let x = if x.abs() < f64::INFINITY { x } else { f64::NAN };
                            lanes.0[lane] = if x < lanes.0[lane] { x } else { lanes.0[lane] };
                            lanes.1[lane] = if x > lanes.1[lane] { x } else { lanes.1[lane] };
                            let positive = if x > 0.0 { x } else { f64::MAX };
                            lanes.2[lane] =
                                if positive < lanes.2[lane] { positive } else { lanes.2[lane] };
                            lanes.3[lane] += usize::from(x.is_nan());
                        }
                    }
                }
                *is_whole = *is_whole && numbers.iter().all(|x| x.trunc() == *x || x.is_nan());
            },
        );
        *low = lanes.0.into_iter().fold(*low, f64::min);
        *high = lanes.1.into_iter().fold(*high, f64::max);
        *least_positive = lanes.2.into_iter().fold(*least_positive, f64::min);
        lanes.3.iter().sum::<usize>() - (LANES - rest.len())
    }

    fn resolve(&mut self, times: &[f64]) {
        let divides =
            |unit: f64| times.iter().all(|time| time.is_nan() || (time / unit).fract() == 0.0);
        let fits = |&unit: &f64| unit <= self.found.resolution && divides(unit);
        self.found.resolution = TIME_UNITS.into_iter().find(fits).unwrap_or(0.0);
    }

    fn follow(&mut self, later: Option<[Level; 2]>) {
        let Some([first, last]) = later else { return };
        let [_, end] = self.ends.get_or_insert_with(|| [first.clone(), first.clone()]);
        self.found.changes += usize::from(*end != first);
        *end = last;
    }

    /// Takes in the survey of the rows that follow.
    pub(in crate::picture) fn merge(mut self, later: Self) -> Self {
        let (own, other) = (&mut self.found, later.found);
        own.range = [own.range[0].min(other.range[0]), own.range[1].max(other.range[1])];
        own.least_positive = own.least_positive.min(other.least_positive);
        own.is_whole &= other.is_whole;
        own.resolution = own.resolution.min(other.resolution);
        own.rows += other.rows;
        own.missing += other.missing;
        own.changes += other.changes;
        self.follow(later.ends);
        later
            .levels
            .into_iter()
            .for_each(|(level, count)| *self.levels.entry(level).or_default() += count);
        self.has_all_levels &= later.has_all_levels;
        Self {
            a_number: self.a_number.or(later.a_number),
            a_text: self.a_text.or(later.a_text),
            ..self
        }
    }

    pub(in crate::picture) fn finish(mut self) -> Result<Variable> {
        if let (Some(number), Some(text)) = (&self.a_number, &self.a_text) {
            return Err(self.not_drawable(format!("both {number} and {}", Abbreviated(text, 40))));
        } else if let Some(first) = self.a_text.clone() {
            self.read_times(&first)?;
        } else if self.has_all_levels && self.has_inexact_integers() {
            self.found.sort = Sort::Names;
        }
        Ok(Variable { levels: self.has_all_levels.then_some(self.levels), ..self.found })
    }

    /// Whether an axis of numbers would merge some of them.
    fn has_inexact_integers(&self) -> bool {
        let [low, high] = self.found.range;
        let is_large = low.abs().max(high.abs()) > MAX_EXACT && high - low < MAX_EXACT / 1e6;
        is_large
            && self.levels.len() > 1
            && self.levels.keys().all(|level| level.as_int().is_some())
    }

    /// Times are written on the clock of the first, whatever offsets the others have.
    fn read_times(&mut self, first: &Value) -> Result<()> {
        let mut readings = readings(&self.levels);
        self.found.is_ambiguous = readings.len() > 1;
        let Some(times) = readings.pop().filter(|_| readings.is_empty()) else {
            self.found.sort = Sort::Names;
            return match self.has_all_levels {
                true => Ok(()),
                false => Err(self.not_drawable("both times and other text".to_owned())),
            };
        };
        let clock = if let Value::Str(text) = first {
            seconds_of(text).and_then(|time| time.1)
        } else {
            None
        };
        let clock = clock.or_else(|| times.iter().find_map(|time| time.1).map(|_| 0));
        let seconds = Vec::from_iter(times.iter().map(|time| time.0));
        self.measure(&seconds);
        self.resolve(&seconds);
        self.found.sort = Sort::Times(clock);
        self.found.times = self.has_all_levels.then_some(seconds);
        Ok(())
    }

    fn not_drawable(&self, held: String) -> Error {
        Error::new(format!("`{}` cannot be drawn, as it holds {held}", self.found.name))
            .with_help("a column must hold only numbers or only text, and `()` for what is missing")
    }
}
