//! Dates and times, which a column holds as ticks and a script sees as ISO 8601 text.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::Int64Array;
use jiff::civil::DateTime;
use jiff::fmt::StdFmtWrite;
use jiff::fmt::temporal::{DateTimePrinter, Pieces};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::{Column, Data, all_valid};
use crate::Text;

/// What the ticks of [`Data::Times`] count.
#[derive(Clone, Debug, PartialEq)]
pub enum TimeType {
    /// Days since 1970.
    Date,
    /// Ticks since midnight.
    Time(TimeUnit),
    /// Ticks since 1970 on a clock of no zone.
    DateTime(TimeUnit),
    /// Ticks since 1970 began in UTC, written in a zone that has the given name.
    Instant(TimeUnit, Arc<(Text, TimeZone)>),
}

/// Each is numbered by how often a thousand divides a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeUnit {
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
}

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const DAY_SECONDS: i64 = 86_400;

/// In any zone, the days from 0001-01-03 up to 9999-12-29 have a year of four digits.
const DAYS: Range<i64> = -719_160..2_932_894;

/// No zone's clock is further from UTC than this.
const MAX_OFFSET_SECONDS: i64 = 26 * 3600;

impl TimeUnit {
    pub const ALL: [Self; 4] =
        [Self::Second, Self::Millisecond, Self::Microsecond, Self::Nanosecond];

    pub fn duration(self, ticks: i64) -> SignedDuration {
        match self {
            Self::Second => SignedDuration::from_secs(ticks),
            Self::Millisecond => SignedDuration::from_millis(ticks),
            Self::Microsecond => SignedDuration::from_micros(ticks),
            Self::Nanosecond => SignedDuration::from_nanos(ticks),
        }
    }

    pub fn ticks(self, seconds: i64) -> i64 {
        seconds.saturating_mul(1000_i64.pow(self as u32))
    }
}

impl TimeType {
    /// An unknown zone leaves the same instant, written in UTC.
    pub fn instant(unit: TimeUnit, zone: &str) -> Self {
        let found = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(zone);
        Self::Instant(unit, (zone.into(), found.unwrap_or(TimeZone::UTC)).into())
    }

    /// The text of any tick, also of one that no column holds.
    pub fn try_text(&self, tick: i64) -> Result<Text, jiff::Error> {
        let mut text = Text::new();
        self.write(tick, StdFmtWrite(&mut text)).map(|()| text)
    }

    /// Appends [`Self::try_text`].
    #[inline]
    pub fn write(&self, tick: i64, mut out: impl jiff::fmt::Write) -> Result<(), jiff::Error> {
        const PRINTER: DateTimePrinter = DateTimePrinter::new();
        // A timestamp is the quicker way, but ends before the calendar does.
        let clock = |since: SignedDuration| {
            Timestamp::from_duration(since)
                .map(|instant| Offset::UTC.to_datetime(instant))
                .or_else(|_| EPOCH.checked_add(since))
        };
        match self {
            Self::Date => {
                let since = SignedDuration::from_secs(tick.saturating_mul(DAY_SECONDS));
                PRINTER.print_date(&clock(since)?.date(), out)
            }
            Self::Time(unit) => PRINTER.print_time(&clock(unit.duration(tick))?.time(), out),
            Self::DateTime(unit) => PRINTER.print_datetime(&clock(unit.duration(tick))?, out),
            Self::Instant(unit, zone) => {
                let instant = Timestamp::from_duration(unit.duration(tick));
                // The text has whole minutes, and the local times of old were finer.
                let offset = |instant| {
                    Offset::from_seconds(
                        (zone.1.to_offset(instant).seconds() + 30).div_euclid(60) * 60,
                    )
                };
                match instant.and_then(|instant| Ok((instant, offset(instant)?))) {
                    Ok((instant, offset)) if !offset.is_zero() => {
                        PRINTER.print_timestamp_with_offset(&instant, offset, out)
                    }
                    _ => {
                        PRINTER.print_datetime(&clock(unit.duration(tick))?, &mut out)?;
                        out.write_str("Z")
                    }
                }
            }
        }
    }

    /// The tick that has just this text.
    pub fn tick_of(&self, text: &str) -> Option<i64> {
        let since = match self {
            Self::Time(_) => EPOCH.time().duration_until(text.parse().ok()?),
            _ => {
                let pieces = Pieces::parse(text).ok()?;
                let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
                EPOCH.duration_until(clock)
                    - pieces.to_numeric_offset().unwrap_or(Offset::UTC).duration_since(Offset::UTC)
            }
        };
        let length = match self {
            Self::Date => SignedDuration::from_secs(DAY_SECONDS),
            Self::Time(unit) | Self::DateTime(unit) | Self::Instant(unit, _) => unit.duration(1),
        };
        let tick = (since.as_nanos() / length.as_nanos()).try_into().ok()?;
        (self.try_text(tick).ok()? == text).then_some(tick)
    }

    /// The text of a tick that a column holds.
    pub fn text(&self, tick: i64) -> Text {
        self.try_text(tick).expect("a column holds only ticks that have a text")
    }

    /// The ticks that a column can hold. Their texts are all of one pattern.
    pub fn range(&self) -> Range<i64> {
        match self {
            Self::Date => DAYS,
            Self::Time(unit) => 0..unit.ticks(DAY_SECONDS),
            Self::DateTime(unit) | Self::Instant(unit, _) => {
                unit.ticks(DAYS.start * DAY_SECONDS)..unit.ticks(DAYS.end * DAY_SECONDS)
            }
        }
    }

    /// Whether the texts of greater ticks are greater. An offset or a `Z` upsets that.
    pub fn orders_as_text(&self) -> bool {
        !matches!(self, Self::Instant(..))
    }

    /// Texts that bound those of all ticks from one to another.
    pub fn text_bounds(&self, [least, greatest]: [i64; 2]) -> Option<[Text; 2]> {
        let (clock, margin) = self.without_zone();
        let ends = [least.checked_sub(margin)?, greatest.checked_add(margin)?];
        ends.iter().all(|end| clock.range().contains(end)).then(|| ends.map(|end| clock.text(end)))
    }

    /// A type that orders as its text, and by how many ticks it may differ from this one.
    fn without_zone(&self) -> (Self, i64) {
        let Self::Instant(unit, zone) = self else { return (self.clone(), 0) };
        let is_utc = zone.1.to_fixed_offset().is_ok_and(|offset| offset.is_zero());
        (Self::DateTime(*unit), unit.ticks(if is_utc { 2 } else { 2 + MAX_OFFSET_SECONDS }))
    }

    /// The texts of all ticks below this range are less than `text`, and those of all above it are
    /// greater. So a comparison has to write out only the few ticks within it.
    pub fn ticks_near(&self, text: &str) -> Range<i64> {
        if let (clock, margin @ 1..) = self.without_zone() {
            let near = clock.ticks_near(text);
            return near.start.saturating_sub(margin)..near.end.saturating_add(margin);
        }
        let Range { start: mut low, end: mut high } = self.range();
        while low < high {
            let middle = low + (high.abs_diff(low) / 2) as i64;
            if self.text(middle).as_str() < text { low = middle + 1 } else { high = middle }
        }
        low..low.saturating_add(1)
    }
}

impl Column {
    /// Gives `None` if a tick lies outside [`TimeType::range`].
    pub fn from_times(ticks: Int64Array, time: TimeType) -> Option<Self> {
        let range = time.range();
        all_valid(&ticks, |tick| (range.start <= tick) & (tick < range.end))
            .then(|| Self::new(Data::Times(ticks, time)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_outside_the_near_range_compare_as_their_texts_do() {
        let micro = TimeUnit::Microsecond;
        let zones = ["UTC", "+05:30", "-08:00"].map(|zone| TimeType::instant(micro, zone));
        let plain = [TimeType::Date, TimeType::Time(micro), TimeType::DateTime(micro)];
        let texts = ["", "1", "1995", "1995-03-15", "1995-03-15T10:00:05Z", "10:00:05.5", "z"];
        let mut rng = fastrand::Rng::with_seed(1);
        for (time, text) in zones.iter().chain(&plain).flat_map(|t| texts.map(|text| (t, text))) {
            let (near, all) = (time.ticks_near(text), time.range());
            for _ in 0..300 {
                let distance = rng.i64(0..1 << 50) >> rng.u32(0..50);
                let (below, above) = (near.start - 1 - distance, near.end + distance);
                assert!(!all.contains(&below) || time.text(below).as_str() < text, "{text}");
                assert!(!all.contains(&above) || time.text(above).as_str() > text, "{text}");
            }
        }
    }

    #[test]
    fn both_ends_of_the_range_have_a_year_of_four_digits() {
        let time = TimeType::instant(TimeUnit::Second, "+14:00");
        assert_eq!(TimeType::Date.text(DAYS.start), "0001-01-03");
        assert_eq!(time.text(time.range().end - 1), "9999-12-29T13:59:59+14:00");
    }
}
