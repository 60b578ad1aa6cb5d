//! The functions that give a value for each row from its neighbours, for many groups at once.

use std::cmp::Ordering;
use std::ops::Range;

use rhaisin_value::{Abbreviated, Column, Data, Error, NO_KEY, Result, Scalar, Value};

use crate::rolling::Rolling;
use crate::smoothing::{ewm_mean, interpolate};
use crate::summary::{numbers, plain_numbers};
use crate::{Arithmetic, arithmetic};

#[derive(Clone, Debug, PartialEq)]
pub enum Series {
    /// The value so many rows earlier.
    Lag(i64),
    Diff(i64),
    PctChange(i64),
    CumSum,
    /// With how a value compares with one that it beats.
    CumExtreme(Ordering),
    Rank {
        ties: Ties,
        is_reversed: bool,
    },
    Rolling(Rolling),
    FillForward,
    FillBackward,
    Interpolate,
    /// With the share of its weight that a value keeps from one row to the next.
    EwmMean(f64),
}

/// The rank of equal values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ties {
    Min,
    Max,
    Average,
    Dense,
    Ordinal,
}

impl Series {
    /// The function that a call on an array means, if its name is that of one.
    pub fn called(name: &str, given: &[Value]) -> Option<Result<Self>> {
        let steps = || match option(given, 0, "n") {
            Value::Unit => Ok(1),
            Value::Int(n) => Ok(n.clamp(-i64::from(u32::MAX), u32::MAX.into())),
            other => Err(refuse("`n`", "an integer", &other)),
        };
        Some(match name {
            "lag" => steps().map(Self::Lag),
            "lead" => steps().map(|n| Self::Lag(-n)),
            "diff" => steps().map(Self::Diff),
            "pct_change" => steps().map(Self::PctChange),
            "cum_sum" => Ok(Self::CumSum),
            "cum_min" => Ok(Self::CumExtreme(Ordering::Less)),
            "cum_max" => Ok(Self::CumExtreme(Ordering::Greater)),
            "rank" => rank_of(given),
            "rolling" => Rolling::called(given).map(Self::Rolling),
            "fill_forward" => Ok(Self::FillForward),
            "fill_backward" => Ok(Self::FillBackward),
            "interpolate" => Ok(Self::Interpolate),
            "ewm_mean" => match option(given, 0, "span") {
                given if let Some(span @ 1.0..) = given.as_number() => {
                    Ok(Self::EwmMean(1.0 - 2.0 / (span + 1.0)))
                }
                other => Err(refuse("`span`", "a number from 1 up", &other)),
            },
            _ => return None,
        })
    }

    /// How far from a row the values lie that its result depends on, if that has a bound.
    pub fn reach(&self) -> Option<usize> {
        match self {
            Self::Lag(steps) | Self::Diff(steps) | Self::PctChange(steps) => {
                usize::try_from(steps.unsigned_abs()).ok()
            }
            Self::Rolling(rolling) => Some(rolling.size),
            _ => None,
        }
    }

    /// `starts` has the first row of each group, and then the number of rows.
    pub fn apply(&self, values: &Column, starts: &[u32]) -> Result<Column> {
        let groups = || starts.windows(2).map(|ends| ends[0]..ends[1]);
        match self {
            &Self::Lag(steps) => Ok(lag(values, starts, steps)),
            &Self::Diff(steps) => {
                arithmetic(Arithmetic::Minus, values, &lag(values, starts, steps))
            }
            &Self::PctChange(steps) => {
                let before = lag(values, starts, steps);
                arithmetic(
                    Arithmetic::Over,
                    &arithmetic(Arithmetic::Minus, values, &before)?,
                    &before,
                )
            }
            Self::Interpolate => Ok(interpolate(numbers(values)?, groups())),
            &Self::EwmMean(decay) => Ok(ewm_mean(numbers(values)?, groups(), decay)),
            Self::CumSum => cum_sum(&plain_numbers(values), groups()),
            &Self::CumExtreme(order) => Ok(cum_extreme(values, groups(), order)),
            &Self::Rank { ties, is_reversed } => Ok(rank(values, groups(), ties, is_reversed)),
            Self::Rolling(rolling) => rolling.apply(values, starts),
            Self::FillForward | Self::FillBackward => {
                let Some(present) = values.presence() else { return Ok(values.clone()) };
                let mut sources = Vec::from_iter(0..values.len() as u32);
                let fill = |last: u32, row: &mut u32| {
                    *row = if present.is_valid(*row as usize) { *row } else { last };
                    *row
                };
                for group in groups() {
                    let rows = sources[group.start as usize..group.end as usize].iter_mut();
                    match self {
                        Self::FillForward => rows.fold(NO_KEY, fill),
                        _ => rows.rfold(NO_KEY, fill),
                    };
                }
                Ok(values.take_or_null(&sources))
            }
        }
    }
}

/// An argument by its place, or by its name in a last map.
pub(crate) fn option(given: &[Value], place: usize, name: &str) -> Value {
    match given.split_last() {
        Some((Value::Record(named), others)) => others.get(place).or(named.get(name)),
        _ => given.get(place),
    }
    .cloned()
    .into()
}

/// Refuses a last map that has any other names.
pub(crate) fn check_options(given: &[Value], names: &[&str]) -> Result<()> {
    let Some(Value::Record(named)) = given.last() else { return Ok(()) };
    match named.shape().names().find(|name| !names.contains(&name.as_str())) {
        Some(name) => Err(Error::new(format!("there is no option `{name}`"))),
        None => Ok(()),
    }
}

pub(crate) fn refuse(subject: &str, expected: &str, given: &Value) -> Error {
    Error::new(format!("{subject} must be {expected}, but is {}", Abbreviated(given, 60)))
}

fn rank_of(given: &[Value]) -> Result<Series> {
    check_options(given, &["method", "reverse"])?;
    let method = option(given, 0, "method");
    let ties = match if let Value::Str(name) = &method { name.as_str() } else { "" } {
        _ if method.is_unit() => Ties::Min,
        "min" => Ties::Min,
        "max" => Ties::Max,
        "average" => Ties::Average,
        "dense" => Ties::Dense,
        "ordinal" | "first" => Ties::Ordinal,
        _ => {
            let known = r#""min", "max", "average", "dense" or "ordinal""#;
            return Err(refuse("`method`", known, &method));
        }
    };
    match option(given, 1, "reverse") {
        Value::Unit => Ok(Series::Rank { ties, is_reversed: false }),
        Value::Bool(is_reversed) => Ok(Series::Rank { ties, is_reversed }),
        other => Err(refuse("`reverse`", "true or false", &other)),
    }
}

fn lag(values: &Column, starts: &[u32], steps: i64) -> Column {
    let (length, gap) = (values.len(), values.len().min(steps.unsigned_abs() as usize));
    match starts.len() {
        2 if steps >= 0 => Column::concat([&Column::nulls(gap), &values.slice(0..length - gap)]),
        2 => Column::concat([&values.slice(gap..length), &Column::nulls(gap)]),
        _ => {
            let mut sources = Vec::with_capacity(length);
            for group in starts.windows(2).map(|ends| i64::from(ends[0])..ends[1].into()) {
                let source = |row| {
                    if group.contains(&(row - steps)) { (row - steps) as u32 } else { NO_KEY }
                };
                sources.extend(group.clone().map(source));
            }
            values.take_or_null(&sources)
        }
    }
}

fn cum_sum(values: &Column, groups: impl Iterator<Item = Range<u32>>) -> Result<Column> {
    #[inline(always)]
    fn running<T: Scalar>(
        values: &Column,
        slots: &[T],
        groups: impl Iterator<Item = Range<u32>>,
        (zero, mut add): (T, impl FnMut(T, T) -> T),
    ) -> Column {
        let (mut totals, present) = (Vec::with_capacity(slots.len()), values.validity());
        for group in groups {
            let mut total = zero;
            totals.extend(group.map(|row| {
                if present.is_none_or(|present| present.is_valid(row as usize)) {
                    total = add(total, slots[row as usize]);
                }
                total
            }));
        }
        T::column(totals, present.cloned())
    }
    let too_large = || Error::new("the running sum is too large for an integer");
    match values.data() {
        Data::Floats(floats) => Ok(running(values, floats.values(), groups, (-0.0, |a, b| a + b))),
        Data::Ints(ints) => {
            let mut has_wrapped = false;
            let add = |a: i64, b| {
                let (sum, wraps) = a.overflowing_add(b);
                has_wrapped |= wraps;
                sum
            };
            let totals = running(values, ints.values(), groups, (0, add));
            if has_wrapped { Err(too_large()) } else { Ok(totals) }
        }
        _ => {
            let mut totals = Vec::with_capacity(values.len());
            for group in groups {
                let mut total = Value::Unit;
                for value in group.map(|row| values.get(row as usize)) {
                    if !value.is_unit() {
                        let first =
                            if total.is_unit() { Arithmetic::Times } else { Arithmetic::Plus };
                        total = first
                            .on(if total.is_unit() { &Value::Int(1) } else { &total }, &value)?;
                    }
                    totals.push(if value.is_unit() { value } else { total.clone() });
                }
            }
            Ok(totals.into_iter().collect())
        }
    }
}

fn cum_extreme(
    values: &Column,
    groups: impl Iterator<Item = Range<u32>>,
    order: Ordering,
) -> Column {
    #[inline(always)]
    fn sources(
        values: &Column,
        groups: impl Iterator<Item = Range<u32>>,
        beats: impl Fn(usize, usize) -> bool,
    ) -> Vec<u32> {
        let (mut sources, present) = (Vec::with_capacity(values.len()), values.presence());
        for group in groups {
            let mut best = NO_KEY;
            sources.extend(group.map(|row| {
                if present.as_ref().is_some_and(|present| present.is_null(row as usize)) {
                    return NO_KEY;
                } else if best == NO_KEY || beats(row as usize, best as usize) {
                    best = row;
                }
                best
            }));
        }
        sources
    }
    let ranks = values.ranks();
    values.take_or_null(&sources(values, groups, |a, b| ranks[a].cmp(&ranks[b]) == order))
}

fn rank(
    values: &Column,
    groups: impl Iterator<Item = Range<u32>>,
    ties: Ties,
    is_reversed: bool,
) -> Column {
    let (keys, present) = (values.ranks(), values.presence());
    let (mut ranks, mut sorted) = (vec![0_i64; values.len()], Vec::new());
    for group in groups {
        let rows = group.filter(|&row| present.as_ref().is_none_or(|p| p.is_valid(row as usize)));
        let key = |row: u32| if is_reversed { !keys[row as usize] } else { keys[row as usize] };
        sorted.clear();
        sorted.extend(rows.map(|row| (key(row), row)));
        sorted = rhaisin_value::sort_ranks(sorted);
        let mut below = 0;
        for (equal, dense) in sorted.chunk_by(|a, b| a.0 == b.0).zip(1..) {
            let count = equal.len() as i64;
            for (&(_, row), ordinal) in equal.iter().zip(below + 1..) {
                ranks[row as usize] = match ties {
                    Ties::Min => below + 1,
                    Ties::Max => below + count,
                    Ties::Average => 2 * below + count + 1,
                    Ties::Dense => dense,
                    Ties::Ordinal => ordinal,
                };
            }
            below += count;
        }
    }
    match ties {
        Ties::Average => {
            Scalar::column(ranks.into_iter().map(|twice| twice as f64 / 2.0).collect(), present)
        }
        _ => Scalar::column(ranks, present),
    }
}
