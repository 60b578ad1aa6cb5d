//! One time, with no more to it than its text says.

use std::fmt;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use rhaisin_value::{Abbreviated, Error, Result, Text, Value};

/// A date, a time on a clock of no zone, or an instant with its offset from UTC.
#[derive(Clone, Copy, PartialEq)]
pub struct Moment {
    pub clock: DateTime,
    pub is_date: bool,
    pub offset: Option<Offset>,
}

/// How values are taken for times.
#[derive(Clone, Default)]
pub struct Reader {
    /// The first that fits is used. Without any, the spelling is recognised.
    pub formats: Vec<Text>,
    /// Text that names no offset is on the clocks of this zone, and any other time is put on them.
    pub zone: Option<TimeZone>,
}

pub fn find_zone(name: &str) -> Result<TimeZone> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Error::new(format!("there is no time zone {name:?}"))
            .with_help("a zone is written as \"Europe/Oslo\" or \"+02:00\"")
    })
}

impl Reader {
    /// A number is the seconds since 1970 began in UTC.
    pub fn read(&self, value: &Value) -> Result<Moment> {
        if let Value::Str(text) = value {
            return self.read_text(text);
        }
        // A float has no finer steps than microseconds for the times of today.
        let micros =
            value.as_number().map(|seconds| (seconds * 1e6).round()).filter(|x| x.is_finite());
        let instant = micros.and_then(|micros| {
            Timestamp::from_duration(SignedDuration::from_micros(micros as i64)).ok()
        });
        self.place(Moment::at(instant.ok_or_else(|| not_a_time(value))?, Offset::UTC))
    }

    pub fn read_text(&self, text: &str) -> Result<Moment> {
        self.place(crate::parse::parse(text, &self.formats)?)
    }

    #[inline(always)]
    pub(crate) fn place(&self, moment: Moment) -> Result<Moment> {
        self.zone.as_ref().map_or(Ok(moment), |zone| moment.in_zone(zone))
    }
}

fn not_a_time(value: &Value) -> Error {
    let shown = Abbreviated(value, 60);
    let error =
        Error::new(format!("expected a time, as text or as seconds since 1970, but found {shown}"));
    match value {
        Value::Unit => {
            error.with_help("a missing value is `()`; test for it, or give a default with `??`")
        }
        _ => error,
    }
}

pub(crate) fn out_of_range(_: jiff::Error) -> Error {
    Error::new("the time would lie outside the years -9999 to 9999")
}

impl Moment {
    pub fn new(date: Date, time: Option<Time>, offset: Option<Offset>) -> Self {
        let is_date = time.is_none() && offset.is_none();
        Self { clock: date.to_datetime(time.unwrap_or_default()), is_date, offset }
    }

    #[inline(always)]
    pub fn at(instant: Timestamp, offset: Offset) -> Self {
        Self { clock: offset.to_datetime(instant), is_date: false, offset: Some(offset) }
    }

    #[inline(always)]
    pub fn date(self) -> Self {
        Self::new(self.clock.date(), None, None)
    }

    /// Without an offset, the clock is that of UTC.
    #[inline(always)]
    pub fn instant(self) -> Result<Timestamp> {
        self.offset.unwrap_or(Offset::UTC).to_timestamp(self.clock).map_err(out_of_range)
    }

    /// A clock's reading that the zone skips moves on by the gap, and one that it repeats is the first.
    pub(crate) fn in_zone(self, zone: &TimeZone) -> Result<Self> {
        let instant = match self.offset {
            Some(_) => self.instant()?,
            None => zone.to_timestamp(self.clock).map_err(out_of_range)?,
        };
        Ok(Self::at(instant, zone.to_offset(instant)))
    }
}

/// As a column of times writes it.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.offset, self.instant()) {
            _ if self.is_date => self.clock.date().fmt(f),
            (Some(Offset::UTC), Ok(instant)) => instant.fmt(f),
            (Some(offset), Ok(instant)) => instant.display_with_offset(offset).fmt(f),
            // The calendar's last day lies past the last timestamp.
            (Some(Offset::UTC), _) => write!(f, "{}Z", self.clock),
            (Some(offset), _) => Pieces::from(self.clock).with_offset(offset).fmt(f),
            (None, _) => self.clock.fmt(f),
        }
    }
}
