//! A time is text that spells one, or a number of seconds since 1970 began in UTC.

use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use rhaisin_summary::Arithmetic;
use rhaisin_time::{Amount, Cell, Moment, Reader, Unit, find_zone, map_column, map_pairs};
use rhaisin_value::{Column, Data, Error, Result, Text, TimeType, Value, thousands};

use super::{as_text, expected, optional_text};
use crate::{Function, Group, Parameter};

const ZONE: Parameter = Parameter::new(
    "zone",
    "()",
    "Whose clocks to use, such as \"Europe/Oslo\" or \"+02:00\". Without it, a number is read in UTC, and text as it is written.",
);
const FORMAT: Parameter = Parameter::new(
    "format",
    "()",
    "As for `strptime`, such as \"%d/%m/%Y %H:%M\". Of an array of them, the first that fits is used.",
);
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MAX_RANGE: usize = 10_000_000;

/// `$prepare` makes of the other arguments a reader, and a function of what that reads.
macro_rules! of_time {
    ($name:literal, $prepare:expr) => {
        Function::pure(Group::Times, $name, |time, given| {
            let (reader, function) = $prepare(given)?;
            function(reader.read(time)?).map(Cell::into_value)
        })
        .by_column(&[0], |times, given| {
            let (reader, function) = $prepare(&given[1..]).ok()?;
            map_column(times[0], &reader, function)
        })
    };
}

macro_rules! part {
    ($name:literal, |$clock:ident| $part:expr) => {
        of_time!($name, |given| reader(None, given, 0)
            .map(|reader| { (reader, |Moment { clock: $clock, .. }| Ok($part)) }))
        .takes(&["time"])
        .options([ZONE])
    };
}

macro_rules! of_two_times {
    ($name:literal, $function:expr) => {
        Function::pure(Group::Times, $name, |start, end| {
            $function(Reader::default().read(start)?, Reader::default().read(&end[0])?)
                .map(Cell::into_value)
        })
        .by_column(&[0, 1], |times, _| map_pairs(times[0], times[1], $function))
        .takes(&["start", "end"])
    };
}

pub(super) fn functions() -> Vec<Function> {
    [conversions(), arithmetic(), parts()].into_iter().flatten().collect()
}

fn conversions() -> Vec<Function> {
    vec![
        of_time!("to_date", |given| format_and_zone(given).map(|reader| (reader, |time: Moment| Ok(time.date()))))
            .takes(&["time"])
            .options([FORMAT, ZONE])
            .summary("The date of a time, as text such as `2024-01-31`.")
            .details(
                "Times are ISO 8601 text, so they compare and sort as text does. Without a format, every function here
                takes that and the usual other spellings, but not one such as 01/02/2024 that could be two dates.",
            )
            .example(r#"to_date("Jan 31, 2024")"#, r#""2024-01-31""#)
            .example(r#"to_date("01/02/2024", "%d/%m/%Y")"#, r#""2024-02-01""#)
            .example(r#"to_date("2024-02-01", ["%d/%m/%Y", "%Y-%m-%d"])"#, r#""2024-02-01""#),
        of_time!("to_datetime", |given| format_and_zone(given).map(|reader| (reader, |time| Ok(Moment { is_date: false, ..time }))))
            .takes(&["time"])
            .options([FORMAT, ZONE])
            .summary("A time as text such as `2024-01-31T10:00:00`, with its offset if it has one.")
            .details("The zone may stand in the place of the format.")
            .example(r#"to_datetime("31.01.2024 10:00")"#, r#""2024-01-31T10:00:00""#)
            .example(r#"to_datetime("2024-01-31T10:00Z", "+01:00")"#, r#""2024-01-31T11:00:00+01:00""#),
        Function::pure(Group::Times, "make_date", make_date)
            .takes(&["year", "month", "day"])
            .passes_nulls(3)
            .summary("A date from its parts.")
            .example("make_date(2024, 2, 29)", r#""2024-02-29""#),
        of_time!("parse_time", |given: &[Value]| reader(given.first(), given, 1).map(|reader| {
            (reader, |time: Moment| Ok(time.instant()?.as_duration().as_secs_f64()))
        }))
        .takes(&["text"])
        .options([FORMAT])
        .option("zone", "()", "The zone of text that names no offset. UTC, if not given.")
        .summary("The seconds since 1970 began in UTC, as a float.")
        .details("The other functions take such a number too.")
        .example(r#"parse_time("1970-01-02T00:00:01.5")"#, "86401.5")
        .example(r#"parse_time("02/01/1970", "%d/%m/%Y")"#, "86400"),
        of_time!("format_time", format_time)
            .takes(&["time"])
            .option("format", "()", "As for `strftime`. Without it, the text is ISO 8601.")
            .options([ZONE])
            .summary("A time as text.")
            .example("format_time(86400)", r#""1970-01-02T00:00:00Z""#)
            .example(r#"format_time("20171020T112238", "%d %b %Y, %H:%M")"#, r#""20 Oct 2017, 11:22""#),
        Function::new(Group::Times, "now", |call| {
            let instant = Timestamp::from_microsecond(Timestamp::now().as_microsecond()).unwrap_or_default();
            call.result(Moment::at(instant, Offset::UTC).into_value())
        })
        .summary("The present time, in UTC.")
        .example(r#"now() > "2020""#, "true"),
    ]
}

fn arithmetic() -> Vec<Function> {
    vec![
        of_time!("floor_time", floor_time)
            .takes(&["time", "unit"])
            .options([ZONE])
            .summary("The start of the \"year\", \"quarter\", \"month\", \"week\", \"day\", \"hour\", \"minute\" or \"second\".")
            .details("A week starts on Monday. The start of a day or more is a date.")
            .example(r#"floor_time("2024-05-17T10:30:00", "month")"#, r#""2024-05-01""#),
        of_time!("add_time", add_time)
            .takes(&["time", "amount"])
            .options([ZONE])
            .summary("A time that is later by a map of `years`, `months`, `weeks`, `days`, `hours`, `minutes` and `seconds`.")
            .details(
                "Months are added first, and stop at the end of a shorter one. With a zone, days keep the reading of
                its clocks when those change; without one, the offset stays.",
            )
            .example(r#"add_time("2024-01-31", #{months: 1, days: -2})"#, r#""2024-02-27""#),
        of_two_times!("days_between", days_between)
            .by_column(&[0, 1], |times, _| days_of_dates(times).or_else(|| map_pairs(times[0], times[1], days_between)))
            .summary("The days from one time to another: an integer for two dates, and otherwise a float.")
            .example(r#"days_between("2024-02-01", "2024-03-01")"#, "29"),
        of_two_times!("seconds_between", |start, end| between(start, end).map(|time| time.as_secs_f64()))
            .summary("The seconds from one time to another.")
            .example(r#"seconds_between("20171020T112237.427", "20171020T112238.723")"#, "1.296"),
        Function::pure(Group::Times, "date_range", date_range)
            .takes(&["from", "to"])
            .options([Parameter::new("unit", r#""day""#, "The step: a unit as for `floor_time`, or an amount as for `add_time`.").map()])
            .options([ZONE])
            .passes_nulls(2)
            .summary("An array of the times from one up to and including another.")
            .example(r#"date_range("2024-01", "2024-03", "month")"#, r#"["2024-01-01", "2024-02-01", "2024-03-01"]"#),
    ]
}

fn parts() -> Vec<Function> {
    vec![
        part!("year", |clock| i64::from(clock.year()))
            .summary("The year of a time.")
            .example("year(0)", "1970"),
        part!("quarter", |clock| i64::from((clock.month() + 2) / 3))
            .summary("The quarter of the year, from 1 to 4.")
            .example(r#"quarter("2017-10")"#, "4"),
        part!("month", |clock| i64::from(clock.month()))
            .summary("The month, from 1 to 12.")
            .example(r#"month("2017-10-20")"#, "10"),
        part!("week", |clock| i64::from(clock.iso_week_date().week()))
            .summary("The week of the year by ISO 8601, from 1 to 53.")
            .details("The days around New Year may belong to a week of the other year.")
            .example(r#"week("2021-01-03")"#, "53"),
        part!("day", |clock| i64::from(clock.day()))
            .summary("The day of the month.")
            .example(r#"day("2017-10-20")"#, "20"),
        part!("day_of_year", |clock| i64::from(clock.day_of_year()))
            .summary("The day of the year, from 1 to 366.")
            .example(r#"day_of_year("2024-02-01")"#, "32"),
        part!("weekday", |clock| Text::from(
            WEEKDAYS[clock.weekday().to_monday_zero_offset() as usize]
        ))
        .summary("The day of the week, from `Mon` to `Sun`.")
        .example(r#"weekday("20 Oct 2017")"#, r#""Fri""#),
        part!("hour", |clock| i64::from(clock.hour()))
            .summary("The hour, from 0 to 23.")
            .example(r#"hour("2013-01-01T10:00:00Z", "-05:00")"#, "5"),
        part!("minute", |clock| i64::from(clock.minute()))
            .summary("The minute of the hour.")
            .example("minute(150)", "2"),
        part!("second", |clock| i64::from(clock.second()))
            .summary("The whole seconds of the minute.")
            .example("second(150.5)", "30"),
    ]
}

/// `zone` is the place of that argument.
fn reader(format: Option<&Value>, given: &[Value], zone: usize) -> Result<Reader> {
    let formats = match format {
        None | Some(Value::Unit) => Vec::new(),
        Some(Value::Array(formats)) => formats.iter().map(as_text).collect::<Result<_>>()?,
        Some(format) => vec![as_text(format)?],
    };
    Ok(Reader { formats, zone: optional_text(given, zone)?.as_deref().map(find_zone).transpose()? })
}

fn format_and_zone(given: &[Value]) -> Result<Reader> {
    match given.first() {
        Some(Value::Str(first))
            if !first.contains('%') && given.get(1).is_none_or(Value::is_unit) =>
        {
            reader(None, given, 0).map_err(|error| {
                error
                    .with_help("a format is written as \"%d/%m/%Y\", and a zone as \"Europe/Oslo\"")
            })
        }
        format => reader(format, given, 1),
    }
}

fn format_time(given: &[Value]) -> Result<(Reader, impl Fn(Moment) -> Result<Text> + use<>)> {
    let (format, reader) = (optional_text(given, 0)?, reader(None, given, 1)?);
    let zone = reader.zone.clone();
    // Only %Z, %Q and %s take more than the clock and the offset.
    let needs_zone = format.as_ref().is_some_and(|format| format.contains(['Z', 'Q', 's']));
    let write = move |time: Moment| {
        let offset = time.offset.unwrap_or(Offset::UTC);
        let Some(format) = &format else {
            return Ok(Moment::at(time.instant()?, offset).to_string().into());
        };
        let parts = if needs_zone {
            let zone = zone.clone().unwrap_or(TimeZone::fixed(offset));
            BrokenDownTime::from(&time.instant()?.to_zoned_datetime(zone))
        } else {
            let mut parts = BrokenDownTime::from(time.clock);
            parts.set_offset(Some(offset));
            parts
        };
        let mut text = Text::new();
        let written = parts.format(format.as_str(), jiff::fmt::StdFmtWrite(&mut text));
        written.map(|()| text).map_err(|error| Error::new(error.to_string()))
    };
    Ok((reader, write))
}

fn floor_time(given: &[Value]) -> Result<(Reader, impl Fn(Moment) -> Result<Moment> + use<>)> {
    let unit = Unit::named(&as_text(&given[0])?)?;
    Ok((reader(None, given, 1)?, move |time: Moment| time.floor(unit)))
}

fn add_time(given: &[Value]) -> Result<(Reader, impl Fn(Moment) -> Result<Moment> + use<>)> {
    let (amount, reader) = (Amount::of(&given[0])?, reader(None, given, 1)?);
    let zone = reader.zone.clone();
    Ok((reader, move |time: Moment| time.plus(&amount, zone.as_ref())))
}

#[inline(always)]
fn between(start: Moment, end: Moment) -> Result<SignedDuration> {
    Ok(end.instant()?.duration_since(start.instant()?))
}

#[inline(always)]
fn days_between(start: Moment, end: Moment) -> Result<Value> {
    let time = between(start, end)?;
    Ok(if start.is_date && end.is_date {
        Value::Int(time.as_secs() / 86_400)
    } else {
        Value::Float(time.as_secs_f64() / 86_400.0)
    })
}

fn days_of_dates(times: &[&Column]) -> Option<Column> {
    let days = |dates: &Column| {
        if let Data::Times(days, TimeType::Date) = dates.data() {
            Some(Column::from(days.clone()))
        } else {
            None
        }
    };
    rhaisin_summary::arithmetic(Arithmetic::Minus, &days(times[1])?, &days(times[0])?).ok()
}

fn make_date(year: &Value, given: &[Value]) -> Result<Value> {
    let part = |value: &Value| match *value {
        Value::Int(n) => Ok(n),
        Value::Float(x) if x.fract() == 0.0 => Ok(x as i64),
        _ => Err(expected("an integer", value)),
    };
    let (year, month, day) = (part(year)?, part(&given[0])?, part(&given[1])?);
    let date =
        || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    let date = date()
        .ok_or_else(|| Error::new(format!("there is no day {day} in month {month} of {year}")))?;
    Ok(Moment::new(date, None, None).into_value())
}

/// Each time is counted from the first, so that a short month does not shift the later ones.
fn date_range(from: &Value, given: &[Value]) -> Result<Value> {
    let reader = reader(None, given, 2)?;
    let step = match given.get(1) {
        Some(amount @ Value::Record(_)) => Amount::of(amount)?,
        _ => Amount::default()
            .and(1, Unit::named(&optional_text(given, 1)?.unwrap_or("day".into()))?),
    };
    let (first, last) = (reader.read(from)?, reader.read(&given[0])?.instant()?);
    // A time past the last year lies after any other.
    let nth = |count: usize| first.plus(&step.times(count as i64), reader.zone.as_ref()).ok();
    let is_within = |time: &Moment| time.instant().is_ok_and(|instant| instant <= last);
    if nth(1).is_some_and(|second| between(first, second).is_ok_and(|time| !time.is_positive())) {
        return Err(expected("a step forwards", &given[1]));
    } else if nth(MAX_RANGE).is_some_and(|time| is_within(&time)) {
        return Err(Error::new(format!("a range has at most {} times", thousands(MAX_RANGE))));
    }
    Ok((0..MAX_RANGE)
        .map_while(|count| nth(count).filter(is_within))
        .map(Cell::into_value)
        .collect())
}
