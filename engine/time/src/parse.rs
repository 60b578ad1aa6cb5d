//! Times as people and programs spell them.

use jiff::civil::Time;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use rhaisin_value::{Abbreviated, Error, Result, Text, Value, quoted};

use crate::Moment;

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
/// These leave the century open, so only a whole column can speak for one.
const SHORT_DATES: [&str; 7] =
    ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d.%m.%y", "%y.%m.%d", "%d-%b-%y", "%d %b %y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const OFFSETS: [&str; 6] = ["", "Z", " UTC", " GMT", " %z", " %:z"];

/// The time as it is written.
pub(crate) fn parse(text: &str, formats: &[Text]) -> Result<Moment> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::new(format!("{} is not a time: {cause}", Abbreviated(Value::from(text), 60)))
    };
    match formats {
        [] => recognise(text.trim()).map_err(|(cause, format)| {
            refuse(&cause).with_help(format!(
                "give its format, as in `to_date(text, {format:?})`, or an array of several"
            ))
        }),
        [format] => with_format(text, format).map_err(|error| refuse(&error)),
        _ => formats
            .iter()
            .find_map(|format| with_format(text, format).ok())
            .ok_or_else(|| refuse(&format_args!("it fits none of {}", quoted(formats)))),
    }
}

fn with_format(text: &str, format: &str) -> Result<Moment, jiff::Error> {
    let mut parsed = BrokenDownTime::parse(format, text)?;
    if let Some(instant) = parsed.timestamp() {
        return Ok(Moment::at(instant, Offset::UTC));
    } else if parsed.month().is_some() && parsed.day().is_none() && parsed.to_date().is_err() {
        parsed.set_day(Some(1))?;
    }
    Ok(Moment::new(parsed.to_date()?, parsed.hour().and(Some(parsed.to_time()?)), parsed.offset()))
}

/// Fails with the cause, and a format to suggest.
fn recognise(text: &str) -> Result<Moment, (&'static str, &'static str)> {
    if let Ok(iso) = Pieces::parse(text) {
        return Ok(Moment::new(iso.date(), iso.time(), iso.to_numeric_offset()));
    } else if let [_, _, _, _, b'-', _, _] = text.as_bytes()
        && let Ok(month) = with_format(text, "%Y-%m")
    {
        return Ok(month);
    }
    let mut readings =
        DATES.into_iter().filter_map(|format| Some((read_as(text, format)?, format)));
    let (first, format) = readings
        .next()
        .ok_or(("it is no date of the calendar, or has an unusual spelling", "%d/%m/%y %H:%M"))?;
    match readings.all(|(other, _)| other == first) {
        true => Ok(first),
        false => Err(("either the day or the month could come first", format)),
    }
}

/// The formats that a column of dates may have. The first is that of ISO 8601.
pub fn spellings() -> impl Iterator<Item = &'static str> {
    DATES.into_iter().chain(SHORT_DATES)
}

/// A date in one of the [`spellings`], and any time of day after it.
pub fn read_as(text: &str, format: &str) -> Option<Moment> {
    if format == DATES[0]
        && let [_, _, _, _, b'-', _, _, b'-', _, _]
        | [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', .., b'0'..=b'9' | b'Z'] =
            text.as_bytes()
        && let Ok(iso) = Pieces::parse(text)
    {
        return Some(Moment::new(iso.date(), iso.time(), iso.to_numeric_offset()));
    } else if text.len() < 8 && format.contains('.') {
        // Such as `1.2.10` is a version.
        return None;
    }
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let date = parsed.to_date().ok().filter(|date| date.year() >= 1000)?;
    let (time, offset) = clock(text[length..].trim_start_matches([',', ' ', 'T']))?;
    Some(Moment::new(date, time, offset))
}

fn clock(text: &str) -> Option<(Option<Time>, Option<Offset>)> {
    if text.is_empty() {
        return Some((None, None));
    }
    CLOCKS.into_iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let zone = OFFSETS
            .into_iter()
            .find_map(|format| BrokenDownTime::parse(format, &text[length..]).ok())?;
        let offset = zone.offset().or((length < text.len()).then_some(Offset::UTC));
        Some((Some(parsed.to_time().ok()?), offset))
    })
}
