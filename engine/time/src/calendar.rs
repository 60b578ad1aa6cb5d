//! Rounding times down, and adding to them.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use rhaisin_value::{Abbreviated, Error, Result, Value, quoted};

use crate::Moment;
use crate::moment::out_of_range;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Unit {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
}

const UNITS: [(&str, Unit); 8] = [
    ("year", Unit::Year),
    ("quarter", Unit::Quarter),
    ("month", Unit::Month),
    ("week", Unit::Week),
    ("day", Unit::Day),
    ("hour", Unit::Hour),
    ("minute", Unit::Minute),
    ("second", Unit::Second),
];

impl Unit {
    /// The name may be in the plural.
    pub fn named(name: &str) -> Result<Self> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        let found = UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(singular));
        found.map(|&(_, unit)| unit).ok_or_else(|| {
            Error::new(format!("there is no unit of time {name:?}"))
                .with_help(format!("the units are {}", quoted(UNITS.map(|(name, _)| name))))
        })
    }
}

/// Months and days are of the calendar, and differ in length.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    months: i64,
    days: i64,
    /// Even one of no length makes a time of a date.
    time: Option<SignedDuration>,
}

impl Amount {
    /// A map such as `#{months: 1, days: -2}`.
    pub fn of(value: &Value) -> Result<Self> {
        let refuse = || {
            let shown = Abbreviated(value, 60);
            Error::new(format!("expected whole numbers by their units, but found {shown}"))
                .with_help("write an amount of time as `#{months: 1, days: -2}`")
        };
        let Value::Record(counts) = value else { return Err(refuse()) };
        counts.iter().try_fold(Self::default(), |amount, (name, count)| {
            match (Unit::named(name)?, count) {
                (unit, &Value::Int(count)) => Ok(amount.and(count, unit)),
                _ => Err(refuse()),
            }
        })
    }

    pub fn times(self, count: i64) -> Self {
        let time =
            self.time.map(|time| SignedDuration::from_secs(time.as_secs().saturating_mul(count)));
        Self {
            months: self.months.saturating_mul(count),
            days: self.days.saturating_mul(count),
            time,
        }
    }

    /// An amount that is too large stays so, and is refused when it is added.
    pub fn and(mut self, count: i64, unit: Unit) -> Self {
        let of = |length: i64| count.clamp(-1 << 40, 1 << 40) * length;
        let later =
            |seconds| Some(self.time.unwrap_or_default() + SignedDuration::from_secs(seconds));
        match unit {
            Unit::Year => self.months += of(12),
            Unit::Quarter => self.months += of(3),
            Unit::Month => self.months += of(1),
            Unit::Week => self.days += of(7),
            Unit::Day => self.days += of(1),
            Unit::Hour => self.time = later(of(3600)),
            Unit::Minute => self.time = later(of(60)),
            Unit::Second => self.time = later(of(1)),
        }
        self
    }
}

impl Moment {
    /// The start of a day or more is a date. With an offset, the hours of one day could give two
    /// different starts.
    #[inline(always)]
    pub fn floor(self, unit: Unit) -> Result<Self> {
        let (date, time) = (self.clock.date(), self.clock.time());
        let on_clock = |minute, second| {
            let clock = date.to_datetime(Time::constant(time.hour(), minute, second, 0));
            Ok(Self { clock, is_date: false, ..self })
        };
        let first_of = |month| Date::new(date.year(), month, 1);
        let start = match unit {
            Unit::Year => first_of(1),
            Unit::Quarter => first_of((date.month() - 1) / 3 * 3 + 1),
            Unit::Month => Ok(date.first_of_month()),
            Unit::Week => date.checked_sub(days(date.weekday().to_monday_zero_offset().into())),
            Unit::Day => Ok(date),
            Unit::Hour => return on_clock(0, 0),
            Unit::Minute => return on_clock(time.minute(), 0),
            Unit::Second => return on_clock(time.minute(), time.second()),
        };
        Ok(Self::new(start.map_err(out_of_range)?, None, None))
    }

    /// Months come first, and stop at the end of a shorter one. With the `zone` that it is in, days
    /// keep the reading of the clock across a change of it.
    #[inline(always)]
    pub fn plus(mut self, amount: &Amount, zone: Option<&TimeZone>) -> Result<Self> {
        if amount.months != 0 || amount.days != 0 {
            let mut date = self.clock.date();
            if amount.months != 0 {
                date = months_later(date, amount.months).map_err(out_of_range)?;
            }
            if amount.days != 0 {
                date = date.checked_add(days(amount.days)).map_err(out_of_range)?;
            }
            self.clock = date.to_datetime(self.clock.time());
            self = zone.map_or(Ok(self), |zone| Self { offset: None, ..self }.in_zone(zone))?;
        }
        let Some(time) = amount.time else { return Ok(self) };
        let later = Self {
            clock: self.clock.checked_add(time).map_err(out_of_range)?,
            is_date: false,
            ..self
        };
        zone.map_or(Ok(later), |zone| later.in_zone(zone))
    }
}

/// Building and adding a `Span` is slower.
#[inline(always)]
fn months_later(date: Date, count: i64) -> Result<Date, jiff::Error> {
    let months = (i64::from(date.year()) * 12 + i64::from(date.month() - 1)).saturating_add(count);
    let year = i16::try_from(months.div_euclid(12)).unwrap_or(i16::MAX);
    let first = Date::new(year, months.rem_euclid(12) as i8 + 1, 1)?;
    Date::new(year, first.month(), date.day().min(first.days_in_month()))
}

#[inline(always)]
fn days(count: i64) -> SignedDuration {
    SignedDuration::from_secs(count.saturating_mul(86_400))
}
