//! Summaries of a window that slides along a series. Each is what the summary of that window's array
//! would be, and takes about as long whatever the window's size.

use std::collections::VecDeque;
use std::ops::Range;

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use rhaisin_value::{Column, ColumnBuilder, Data, NO_KEY, Result, Scalar, Value, with_simd};

use crate::Summary;
use crate::exact::ExactSum;
use crate::moments::{Moments, OF_ONE};
use crate::series::{check_options, option, refuse};
use crate::sum::Total;
use crate::summary::{Numbers, numbers, plain_numbers};

#[derive(Clone, Debug, PartialEq)]
pub struct Rolling {
    pub size: usize,
    /// A window with fewer values that are not `()` gives `()`.
    pub least: usize,
    summary: Summary,
}

/// What is known of the rows within a window.
trait Window {
    /// A `sign` of −1 takes out the earliest row.
    fn add(&mut self, row: usize, sign: i64);

    fn clear(&mut self);

    /// Whether it has grown slow, and is better made again from its rows.
    fn is_worn(&self) -> bool {
        false
    }
}

impl Rolling {
    pub(crate) fn called(given: &[Value]) -> Result<Self> {
        use Summary::*;
        let name = option(given, 1, "summary");
        match if let Value::Str(name) = &name { Summary::named(name) } else { None } {
            Some(summary @ (Sum | Mean | Median | Min | Max | Std | Variance)) => {
                Self::sizes(given).map(|(size, least)| Self { size, least, summary })
            }
            _ => {
                let known =
                    r#""sum", "mean", "median", "min", "max", "std", "variance" or a closure"#;
                Err(refuse("the summary of `rolling`", known, &name))
            }
        }
    }

    /// The size of the window that a call names, and the least number of values in it.
    pub fn sizes(given: &[Value]) -> Result<(usize, usize)> {
        check_options(given, &["min_count"])?;
        let size = match option(given, 0, "n") {
            Value::Int(size @ 1..) => size,
            other => return Err(refuse("the size of a window", "an integer of 1 or more", &other)),
        };
        let fit = |n: i64| usize::try_from(n).unwrap_or(usize::MAX);
        match option(given, 2, "min_count") {
            Value::Unit => Ok((fit(size), fit(size))),
            Value::Int(least) if (1..=size).contains(&least) => Ok((fit(size), fit(least))),
            other => Err(refuse("`min_count`", "from 1 to the size of the window", &other)),
        }
    }

    pub(crate) fn apply(&self, values: &Column, starts: &[u32]) -> Result<Column> {
        let (summary, present) = (self.summary, values.presence());
        let slider = Slider { rolling: self, present: present.as_ref(), starts };
        if let Summary::Min | Summary::Max = summary {
            let ranks = values.ranks();
            let best =
                Best { ranks: &ranks, is_max: summary == Summary::Max, rows: VecDeque::new() };
            let (rows, _) = slider.slide(best, NO_KEY, |best, _| best.rows[0] as u32);
            return Ok(values.take_or_null(&rows));
        }
        let (plain, Numbers { slots, .. }) = (plain_numbers(values), numbers(values)?);
        let floats = |(results, present)| Ok(Scalar::column(results, present));
        match (summary, plain.data()) {
            (Summary::Median, _) => floats(slider.slide(
                Sorted { slots: &slots, numbers: Vec::new() },
                0.0,
                |w, _| w.median(),
            )),
            (Summary::Std | Summary::Variance, _) => {
                let spread = Finite::new(&slots, Moments::<OF_ONE>::default());
                let (results, _) = with_simd(
                    #[inline(always)]
                    || {
                        slider.slide(
                            spread,
                            None,
                            #[inline(always)]
                            |w, count| match (w.special(), w.state.variance()) {
                                (Some(_), _) => (count > 1).then_some(f64::NAN),
                                (_, variance) if summary == Summary::Std => variance.map(f64::sqrt),
                                (_, variance) => variance,
                            },
                        )
                    },
                );
                Ok(Column::from_options(results.iter().copied()))
            }
            (_, Data::Floats(_)) => {
                let read = |w: &Finite<ExactSum>, count: usize| {
                    let sum = w.special().unwrap_or_else(|| w.state.round());
                    if summary == Summary::Mean { sum / count as f64 } else { sum }
                };
                floats(slider.slide(Finite::new(&slots, ExactSum::default()), 0.0, read))
            }
            (Summary::Mean, Data::Ints(ints)) => {
                let read = |w: &Ints, count: usize| {
                    i64::try_from(w.1).map_or_else(|_| w.1 as f64, |n| n as f64) / count as f64
                };
                floats(slider.slide(Ints(ints.values(), 0), 0.0, read))
            }
            _ => {
                let sums = Sums {
                    values: &plain,
                    ints: 0,
                    floats: Finite::new(&slots, ExactSum::default()),
                    float_count: 0,
                };
                let (mut results, mut outcome) =
                    (ColumnBuilder::with_capacity(values.len()), Ok(()));
                let mut made = 0;
                let (rows, _) = slider.slide(sums, NO_KEY, |sums, count| {
                    match sums.total(count).finish(summary) {
                        Ok(result) => results.push(result),
                        Err(error) => outcome = Err(error),
                    }
                    made += 1;
                    made - 1
                });
                outcome.map(|()| results.finish().take_or_null(&rows))
            }
        }
    }
}

struct Slider<'a> {
    rolling: &'a Rolling,
    present: Option<&'a NullBuffer>,
    starts: &'a [u32],
}

impl Slider<'_> {
    /// `read` gets each window that has enough values, with their number. Any other row is `blank`.
    #[inline(always)]
    fn slide<W: Window, T: Clone>(
        &self,
        mut window: W,
        blank: T,
        mut read: impl FnMut(&W, usize) -> T,
    ) -> (Vec<T>, Option<NullBuffer>) {
        let (&Rolling { size, least, .. }, length) =
            (self.rolling, self.starts[self.starts.len() - 1] as usize);
        let (mut results, mut are_full) =
            (Vec::with_capacity(length), BooleanBufferBuilder::new(length));
        are_full.append_n(length, true);
        let is_present = |&row: &usize| self.present.is_none_or(|present| present.is_valid(row));
        for group in self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
            let (mut count, mut made_at) = (0, group.start);
            window.clear();
            for row in group.clone() {
                let rows: Range<usize> = group.start.max((row + 1).saturating_sub(size))..row + 1;
                if rows.start > group.start && is_present(&(rows.start - 1)) {
                    window.add(rows.start - 1, -1);
                    count -= 1;
                }
                if is_present(&row) {
                    window.add(row, 1);
                    count += 1;
                }
                if window.is_worn() && row - made_at >= size {
                    window.clear();
                    rows.filter(is_present).for_each(|row| window.add(row, 1));
                    made_at = row;
                }
                if count < least {
                    are_full.set_bit(row, false);
                }
                results.push(if count < least { blank.clone() } else { read(&window, count) });
            }
        }
        (results, Some(are_full.finish().into()))
    }
}

/// The rows that may yet be the best, the best first.
struct Best<'a> {
    ranks: &'a [u64],
    is_max: bool,
    rows: VecDeque<usize>,
}

impl Window for Best<'_> {
    #[inline(always)]
    fn add(&mut self, row: usize, sign: i64) {
        let key = |row: usize| if self.is_max { self.ranks[row] } else { !self.ranks[row] };
        if sign < 0 {
            self.rows.pop_front_if(|first| *first == row);
            return;
        }
        while self.rows.pop_back_if(|last| key(*last) < key(row)).is_some() {}
        self.rows.push_back(row);
    }

    fn clear(&mut self) {
        self.rows.clear();
    }
}

struct Sorted<'a> {
    slots: &'a [f64],
    numbers: Vec<f64>,
}

impl Sorted<'_> {
    fn median(&self) -> f64 {
        let (all, count) = (&self.numbers, self.numbers.len());
        match all[0].is_nan() || all[count - 1].is_nan() {
            true => f64::NAN,
            false => all[(count - 1) / 2].midpoint(all[count / 2]),
        }
    }
}

impl Window for Sorted<'_> {
    fn add(&mut self, row: usize, sign: i64) {
        let x = self.slots[row];
        let place = self.numbers.partition_point(|other| other.total_cmp(&x).is_lt());
        if sign > 0 { self.numbers.insert(place, x) } else { _ = self.numbers.remove(place) }
    }

    fn clear(&mut self) {
        self.numbers.clear();
    }
}

struct Ints<'a>(&'a [i64], i128);

impl Window for Ints<'_> {
    #[inline(always)]
    fn add(&mut self, row: usize, sign: i64) {
        self.1 += i128::from(sign) * i128::from(self.0[row]);
    }

    fn clear(&mut self) {
        self.1 = 0;
    }
}

/// Exact sums, from which a number can be taken out again.
trait Reversible: Default {
    /// The greatest number that it takes.
    const LIMIT: f64;

    fn add_signed(&mut self, x: f64, sign: i64);

    fn is_compact(&self) -> bool;
}

impl Reversible for ExactSum {
    const LIMIT: f64 = f64::MAX;

    #[inline(always)]
    fn add_signed(&mut self, x: f64, sign: i64) {
        self.add(sign as f64 * x);
    }

    #[inline(always)]
    fn is_compact(&self) -> bool {
        self.rest.is_none()
    }
}

impl Reversible for Moments<OF_ONE> {
    const LIMIT: f64 = 1.340_780_792_994_259_6e154;

    #[inline(always)]
    fn add_signed(&mut self, x: f64, sign: i64) {
        self.add(x, x, sign);
    }

    #[inline(always)]
    fn is_compact(&self) -> bool {
        Moments::is_compact(self)
    }
}

/// Keeps out of a state the numbers that it could never be rid of.
struct Finite<'a, S> {
    slots: &'a [f64],
    state: S,
    /// How many there are of −∞, ∞ and NaN.
    specials: [i64; 3],
}

impl<'a, S> Finite<'a, S> {
    fn new(slots: &'a [f64], state: S) -> Self {
        Self { slots, state, specials: [0; 3] }
    }

    /// The sum, if it is not finite.
    #[inline(always)]
    fn special(&self) -> Option<f64> {
        match self.specials {
            [0, 0, 0] => None,
            [_, 0, 0] => Some(f64::NEG_INFINITY),
            [0, _, 0] => Some(f64::INFINITY),
            _ => Some(f64::NAN),
        }
    }
}

impl<S: Reversible> Window for Finite<'_, S> {
    #[inline(always)]
    fn add(&mut self, row: usize, sign: i64) {
        match self.slots[row] {
            x if x.abs() <= S::LIMIT => self.state.add_signed(x, sign),
            x => self.specials[if x.is_nan() { 2 } else { usize::from(x > 0.0) }] += sign,
        }
    }

    fn clear(&mut self) {
        (self.state, self.specials) = Default::default();
    }

    #[inline(always)]
    fn is_worn(&self) -> bool {
        !self.state.is_compact()
    }
}

/// The sum of numbers of any types.
struct Sums<'a> {
    values: &'a Column,
    ints: i128,
    floats: Finite<'a, ExactSum>,
    float_count: i64,
}

impl Sums<'_> {
    fn total(&self, count: usize) -> Total {
        let mut floats = self.floats.state.clone();
        self.floats.special().inspect(|&special| floats.add(special));
        let int_count = count as i64 - self.float_count;
        Total { ints: self.ints, int_count, floats, float_count: self.float_count }
    }
}

impl Window for Sums<'_> {
    fn add(&mut self, row: usize, sign: i64) {
        match self.values.get(row) {
            Value::Int(n) => self.ints += i128::from(sign) * i128::from(n),
            Value::Bool(b) => self.ints += i128::from(sign * i64::from(b)),
            _ => {
                self.floats.add(row, sign);
                self.float_count += sign;
            }
        }
    }

    fn clear(&mut self) {
        self.floats.clear();
        (self.ints, self.float_count) = (0, 0);
    }

    fn is_worn(&self) -> bool {
        self.floats.is_worn()
    }
}
