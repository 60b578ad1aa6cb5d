//! Times as people and programs spell them.

use jiff::ZonedDateTime;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use rhaisin_value::{Abbreviated, Error, Result, Value};

/// Each has a year of four digits.
const DATES: [&str; 15] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const OFFSETS: [&str; 6] = ["", "Z", " UTC", " GMT", " %z", " %:z"];

type Reading = (Date, Time, Option<Offset>);

/// `zone` is that of text which names no offset, and UTC if it is not given.
pub(super) fn parse(
    text: &str,
    format: Option<&str>,
    zone: Option<TimeZone>,
) -> Result<ZonedDateTime> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::new(format!("{} is not a time: {cause}", Abbreviated(Value::from(text), 60)))
    };
    let (date, time, offset) = match format {
        Some(format) => with_format(text, format).map_err(|error| refuse(&error))?,
        None => recognise(text.trim()).map_err(|(cause, format)| {
            refuse(&cause)
                .with_help(format!("give its format, as in `parse_time(text, {format:?})`"))
        })?,
    };
    let zone = offset.map(TimeZone::fixed).or(zone).unwrap_or(TimeZone::UTC);
    date.to_datetime(time).to_zoned_datetime(zone).map_err(|error| refuse(&error))
}

fn with_format(text: &str, format: &str) -> Result<Reading, jiff::Error> {
    let parsed = BrokenDownTime::parse(format, text)?;
    if let Some(instant) = parsed.timestamp() {
        let civil = Offset::UTC.to_datetime(instant);
        return Ok((civil.date(), civil.time(), Some(Offset::UTC)));
    }
    Ok((parsed.to_date()?, parsed.to_time()?, parsed.offset()))
}

/// Fails with the cause, and a format to suggest.
fn recognise(text: &str) -> Result<Reading, (&'static str, &'static str)> {
    if let Ok(iso) = Pieces::parse(text) {
        return Ok((iso.date(), iso.time().unwrap_or_default(), iso.to_numeric_offset()));
    }
    let mut readings = DATES.into_iter().filter_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let date = parsed.to_date().ok().filter(|date| date.year() >= 1000)?;
        let (time, offset) = clock(text[length..].trim_start_matches([',', ' ', 'T']))?;
        Some(((date, time, offset), format))
    });
    let (first, format) = readings
        .next()
        .ok_or(("it is no date of the calendar, or has an unusual spelling", "%d/%m/%y %H:%M"))?;
    match readings.all(|(other, _)| other == first) {
        true => Ok(first),
        false => Err(("either the day or the month could come first", format)),
    }
}

fn clock(text: &str) -> Option<(Time, Option<Offset>)> {
    if text.is_empty() {
        return Some((Time::midnight(), None));
    }
    CLOCKS.into_iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let zone = OFFSETS
            .into_iter()
            .find_map(|format| BrokenDownTime::parse(format, &text[length..]).ok())?;
        let offset = zone.offset().or((length < text.len()).then_some(Offset::UTC));
        Some((parsed.to_time().ok()?, offset))
    })
}
