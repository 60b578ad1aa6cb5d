//! Round numbers and times, and how they are written.

use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use rhaisin_value::thousands;

use super::Variable;
use super::variable::Sort;

const MAX_TICKS: u8 = 16;
const DAY: f64 = 86_400.0;
pub(super) const TIME_UNITS: [f64; 4] = [DAY, 3600.0, 60.0, 1.0];

/// What the values along an axis are.
#[derive(Clone)]
pub(super) enum Labels {
    Numbers {
        are_whole: bool,
    },
    Percentages,
    /// See [`Sort::Times`].
    Times(Option<i32>),
    /// A value is the place of its name.
    Names(Vec<String>),
}

impl From<&Variable> for Labels {
    fn from(variable: &Variable) -> Self {
        match variable.sort {
            Sort::Times(clock) => Self::Times(clock),
            _ => Self::Numbers { are_whole: variable.is_whole },
        }
    }
}

impl Labels {
    pub(super) fn ticks(
        &self,
        range: [f64; 2],
        is_logarithmic: bool,
        wanted: usize,
    ) -> Vec<(f64, String)> {
        let wanted = wanted.clamp(3, 10) as f64;
        match self {
            Self::Names(names) => (0..).map(f64::from).zip(names.iter().cloned()).collect(),
            Self::Times(clock) => {
                let ahead = f64::from(clock.unwrap_or(0));
                let ticks = times(range.map(|end| end + ahead), wanted).into_iter();
                ticks.map(|(time, text)| (time - ahead, text)).collect()
            }
            Self::Percentages => {
                linear(range, false, wanted).into_iter().map(|(x, text)| (x, text + "%")).collect()
            }
            _ if is_logarithmic => logarithmic(range, wanted),
            Self::Numbers { are_whole } => linear(range, *are_whole, wanted),
        }
    }

    pub(super) fn figure(&self, value: f64) -> String {
        match self {
            Self::Times(clock) => time(value + f64::from(clock.unwrap_or(0))),
            Self::Percentages => figure(value) + "%",
            _ => figure(value),
        }
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `rough`.
pub(super) fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    steps.find(|&step| step >= rough).unwrap_or(10.0 * power)
}

fn linear([low, high]: [f64; 2], is_whole: bool, wanted: f64) -> Vec<(f64, String)> {
    let step = round_step(high / wanted - low / wanted).max(if is_whole { 1.0 } else { 0.0 });
    let largest = low.abs().max(high.abs());
    multiples(step, [low, high]).map(|value| (value, number(value, step, largest))).collect()
}

fn logarithmic([low, high]: [f64; 2], wanted: f64) -> Vec<(f64, String)> {
    let digits: &[f64] = match (high / low).log10() {
        ..1.0 => return linear([low, high], false, wanted),
        decades if 3.0 * decades < wanted + 1.0 || decades < 2.0 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let powers = (low.log10().floor() as i32..=high.log10() as i32).map(|n| 10_f64.powi(n));
    let values = powers.flat_map(|power| digits.iter().map(move |digit| digit * power));
    values
        .filter(|x| (low..=high).contains(x))
        .map(|x| (x, number(x, x, x.max(high.min(1e4)))))
        .collect()
}

fn times([low, high]: [f64; 2], wanted: f64) -> Vec<(f64, String)> {
    const MINUTES: [f64; 13] =
        [1., 2., 5., 10., 30., 60., 180., 360., 720., 1440., 2880., 10080., 20160.];
    let rough = (high - low) / wanted;
    let mut steps = [1.0, 5.0, 10.0, 30.0].into_iter().chain(MINUTES.map(|minutes| 60.0 * minutes));
    // Months name the ticks as soon as there are three.
    let step = steps.find(|&step| step >= rough).filter(|_| high - low < 80.0 * DAY);
    let (values, format): (Vec<f64>, _) = match step {
        Some(step @ ..60.0) => (multiples(step, [low, high]).collect(), "%H:%M:%S"),
        Some(step @ ..DAY) => (multiples(step, [low, high]).collect(), "%-d %b %H:%M"),
        Some(step) => (multiples(step, [low, high]).collect(), "%-d %b %Y"),
        None => {
            let months = rough / (30.5 * DAY);
            let within_year = [1.0, 2.0, 3.0, 6.0].into_iter().find(|&step| step >= months);
            let step = within_year.unwrap_or_else(|| 12.0 * round_step(months / 12.0).max(1.0));
            (month_starts(step as i32, [low, high]), if step < 12.0 { "%b %Y" } else { "%Y" })
        }
    };
    values.into_iter().map(|value| (value, civil(value).strftime(format).to_string())).collect()
}

fn month_starts(months: i32, [low, high]: [f64; 2]) -> Vec<f64> {
    let year = civil(low).year();
    let first = date(year - year % (months / 12).max(1) as i16, 1, 1).series(months.months());
    let seconds = first.filter_map(|day| Offset::UTC.to_timestamp(day.into()).ok());
    let seconds = seconds.map(|time| time.as_second() as f64);
    seconds.take_while(|&time| time <= high).filter(|&time| time >= low).collect()
}

fn multiples(step: f64, [low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
    let first = (low / step - 1e-9).ceil();
    let all = (0..=MAX_TICKS).map(move |n| (first + f64::from(n)) * step);
    all.take_while(move |&value| value <= high + step * 1e-9)
}

fn civil(seconds: f64) -> DateTime {
    Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).unwrap_or_default())
}

fn time(seconds: f64) -> String {
    civil(seconds).strftime(if seconds % DAY == 0.0 { "%F" } else { "%F %T" }).to_string()
}

/// With the digits that tell it from a number `step` away, in a form that suits `largest`.
fn number(value: f64, step: f64, largest: f64) -> String {
    let decimals = |step: f64| (-(step.log10() + 1e-9).floor()).clamp(0.0, 15.0) as usize;
    match largest {
        _ if value.abs() < step / 2.0 => "0".to_owned(),
        ..1e-4 | 1e12.. => {
            format!("{value:.*e}", decimals(step / 10_f64.powf(value.abs().log10().floor())))
        }
        1e9.. if step >= 1e8 => format!("{:.*}B", decimals(step / 1e9), value / 1e9),
        1e6.. if step >= 1e5 => format!("{:.*}M", decimals(step / 1e6), value / 1e6),
        // A year gets no comma.
        1e4.. if step >= 1.0 => {
            let sign = if value < 0.0 { "-" } else { "" };
            format!("{sign}{}", thousands(value.abs().round() as usize))
        }
        _ => format!("{value:.*}", decimals(step)),
    }
}

/// A whole number in full, and any other to three digits or so.
pub(super) fn figure(value: f64) -> String {
    let size = value.abs();
    match value.fract() == 0.0 && size < 1e12 {
        true => number(value, 1.0, size.max(1e4)),
        false if (100.0..1e12).contains(&size) => number(value, 1.0, size.max(1e4)),
        false => number(value, size / 100.0, size),
    }
}
