//! A time is a number of seconds since 1970 began in UTC, or text that spells one.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use rhaisin_closure::Shortcut;
use rhaisin_value::{Error, Result, Value};

use super::parse_time::parse;
use super::{expected, optional_text};
use crate::{Function, Group, Parameter};

const ZONE: Parameter = Parameter::new(
    "zone",
    "()",
    "Whose clocks to use, such as \"Europe/Oslo\" or \"+02:00\". Without it, a number is read in UTC, and text as it is written.",
);
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

pub(super) fn functions() -> Vec<Function> {
    let part = |name, run: Shortcut| {
        Function::pure(Group::Times, name, run).takes(&["time"]).options([ZONE])
    };
    vec![
        Function::pure(Group::Times, "parse_time", parse_time)
            .takes(&["text"])
            .option("format", "()", "As for `strptime`, such as \"%d/%m/%Y %H:%M\".")
            .option("zone", "()", "The zone of text that names no offset. UTC, if not given.")
            .summary("The seconds since 1970 began in UTC, as a float.")
            .details(
                "Without a format it takes ISO 8601 and the usual other spellings, but not one such as
                01/02/2024 that could be two dates. The functions below take such a number, or such text.",
            )
            .example(r#"parse_time("1970-01-02T00:00:01.5")"#, "86401.5")
            .example(r#"parse_time("02/01/1970", "%d/%m/%Y")"#, "86400"),
        Function::pure(Group::Times, "format_time", format_time)
            .takes(&["time"])
            .option("format", "()", "As for `strftime`. Without it, the text is ISO 8601.")
            .options([ZONE])
            .summary("A time as text.")
            .example("format_time(86400)", r#""1970-01-02T00:00:00Z""#)
            .example(r#"format_time("20171020T112238", "%d %b %Y, %H:%M")"#, r#""20 Oct 2017, 11:22""#),
        Function::pure(Group::Times, "seconds_between", |start, end| {
            Ok(time(&end[0], None)?.duration_since(&time(start, None)?).as_secs_f64().into())
        })
            .takes(&["start", "end"])
            .summary("The seconds from one time to another.")
            .example(r#"seconds_between("20171020T112237.427", "20171020T112238.723")"#, "1.296"),
        part("weekday", |time, given| Ok(WEEKDAYS[local(time, given)?.weekday().to_monday_zero_offset() as usize].into()))
            .summary("The day of the week, from `Mon` to `Sun`.")
            .example(r#"weekday("20 Oct 2017")"#, r#""Fri""#),
        part("year", |time, given| Ok(Value::Int(local(time, given)?.year().into())))
            .summary("The year of a time.")
            .example("year(0)", "1970"),
        part("month", |time, given| Ok(Value::Int(local(time, given)?.month().into())))
            .summary("The month, from 1 to 12.")
            .example(r#"month("2017-10-20")"#, "10"),
        part("day", |time, given| Ok(Value::Int(local(time, given)?.day().into())))
            .summary("The day of the month.")
            .example(r#"day("2017-10-20")"#, "20"),
        part("hour", |time, given| Ok(Value::Int(local(time, given)?.hour().into())))
            .summary("The hour, from 0 to 23.")
            .example(r#"hour("2013-01-01T10:00:00Z", "-05:00")"#, "5"),
        part("minute", |time, given| Ok(Value::Int(local(time, given)?.minute().into())))
            .summary("The minute of the hour.")
            .example("minute(150)", "2"),
    ]
}

/// The time that text spells, as its own clock shows it. A bare number is not taken for one.
pub(crate) fn seconds_of(text: &str) -> Option<f64> {
    let time = parse(text, None, None).ok().filter(|_| text.parse::<f64>().is_err())?;
    Some(time.timestamp().as_duration().as_secs_f64() + f64::from(time.offset().seconds()))
}

fn parse_time(text: &Value, given: &[Value]) -> Result<Value> {
    let parsed =
        parse(&super::as_text(text)?, optional_text(given, 0)?.as_deref(), zone(given, 1)?)?;
    Ok(parsed.timestamp().as_duration().as_secs_f64().into())
}

fn format_time(value: &Value, given: &[Value]) -> Result<Value> {
    let time = time(value, zone(given, 1)?)?;
    let text = match optional_text(given, 0)? {
        Some(format) => BrokenDownTime::from(&time)
            .to_string(format.as_str())
            .map_err(|error| Error::new(error.to_string()))?,
        None if time.offset().is_zero() => time.timestamp().to_string(),
        None => time.timestamp().display_with_offset(time.offset()).to_string(),
    };
    Ok(text.into())
}

fn local(value: &Value, given: &[Value]) -> Result<ZonedDateTime> {
    time(value, zone(given, 0)?)
}

fn time(value: &Value, zone: Option<TimeZone>) -> Result<ZonedDateTime> {
    if let Value::Str(text) = value {
        let parsed = parse(text, None, zone.clone())?;
        return Ok(zone.map_or_else(|| parsed.clone(), |zone| parsed.with_time_zone(zone)));
    }
    // A float has no finer steps than microseconds for the times of today.
    let micros = value.as_number().map(|seconds| (seconds * 1e6).round()).filter(|x| x.is_finite());
    let instant = micros.and_then(|micros| {
        Timestamp::from_duration(SignedDuration::from_micros(micros as i64)).ok()
    });
    let instant =
        instant.ok_or_else(|| expected("a time, as text or as seconds since 1970", value))?;
    Ok(instant.to_zoned_datetime(zone.unwrap_or(TimeZone::UTC)))
}

fn zone(given: &[Value], index: usize) -> Result<Option<TimeZone>> {
    let find = |name: &str| {
        let found = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
        found.map_err(|_| {
            Error::new(format!("there is no time zone {name:?}"))
                .with_help("a zone is written as \"Europe/Oslo\" or \"+02:00\"")
        })
    };
    optional_text(given, index)?.as_deref().map(find).transpose()
}
