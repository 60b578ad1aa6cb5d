//! A function of times on a whole column, which spares writing each tick out and reading it again.

use arrow_array::{Array, Int64Array, StringViewArray};
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use rhaisin_value::{Column, Data, Result, Text, TimeType, TimeUnit, Value};

use crate::{Moment, Reader};

/// What a function of times gives.
pub trait Cell: Sized {
    fn into_value(self) -> Value;

    /// `zone` is the type of the column that they were made from, if it had a zone.
    fn column(cells: Vec<Option<Self>>, _zone: Option<TimeType>) -> Column {
        cells.into_iter().map(|cell| cell.map(Self::into_value).into()).collect()
    }
}

/// Gives `None` if the function fails for any row, and for a column that is not of times or texts.
#[inline(always)]
pub fn map_column<T: Cell>(
    column: &Column,
    reader: &Reader,
    function: impl Fn(Moment) -> Result<T>,
) -> Option<Column> {
    let named = reader.zone.as_ref().and_then(|zone| zone.iana_name());
    let named = named.map(|name| TimeType::instant(TimeUnit::Second, name));
    let Data::Times(ticks, time) = column.data() else {
        return column.by_entry(|texts| {
            let cell =
                |text: Option<&str>| text.map(|text| function(reader.read_text(text)?)).transpose();
            Some(T::column(texts.iter().map(cell).collect::<Result<_>>().ok()?, named))
        });
    };
    if !reader.formats.is_empty() || matches!(time, TimeType::Time(_)) {
        return None;
    }
    let mut cells = Vec::with_capacity(ticks.len());
    for (row, &tick) in ticks.values().iter().enumerate() {
        cells.push(match ticks.is_valid(row) {
            true => Some(function(reader.place(moment(tick, time)?).ok()?).ok()?),
            false => None,
        });
    }
    Some(T::column(cells, named.or(Some(time.clone()))))
}

/// As [`map_column`], for two columns that hold ticks.
#[inline(always)]
pub fn map_pairs<T: Cell>(
    first: &Column,
    second: &Column,
    function: impl Fn(Moment, Moment) -> Result<T>,
) -> Option<Column> {
    let (Data::Times(a, a_time), Data::Times(b, b_time)) = (first.data(), second.data()) else {
        return None;
    };
    if [a_time, b_time].iter().any(|time| matches!(time, TimeType::Time(_))) {
        return None;
    }
    let mut cells = Vec::with_capacity(a.len());
    for pair in a.iter().zip(b) {
        cells.push(match pair {
            (Some(a), Some(b)) => Some(function(moment(a, a_time)?, moment(b, b_time)?).ok()?),
            _ => None,
        });
    }
    Some(T::column(cells, None))
}

#[inline(always)]
fn moment(tick: i64, time: &TimeType) -> Option<Moment> {
    let instant = |unit: &TimeUnit| match unit {
        TimeUnit::Second => Timestamp::from_second(tick).ok(),
        TimeUnit::Millisecond => Timestamp::from_millisecond(tick).ok(),
        TimeUnit::Microsecond => Timestamp::from_microsecond(tick).ok(),
        TimeUnit::Nanosecond => Timestamp::from_duration(SignedDuration::from_nanos(tick)).ok(),
    };
    Some(match time {
        TimeType::Date => {
            Moment::at(Timestamp::from_second(tick * DAY_SECONDS).ok()?, Offset::UTC).date()
        }
        TimeType::Time(unit) | TimeType::DateTime(unit) => {
            Moment { offset: None, ..Moment::at(instant(unit)?, Offset::UTC) }
        }
        TimeType::Instant(unit, zone) => {
            let instant = instant(unit)?;
            // Text has an offset to the minute only, and the local times of old were finer.
            Some(Moment::at(instant, zone.1.to_offset(instant))).filter(has_plain_offset)?
        }
    })
}

const DAY_SECONDS: i64 = 86_400;

#[inline(always)]
fn has_plain_offset(moment: &Moment) -> bool {
    moment.offset.is_none_or(|offset| offset.seconds() % 60 == 0)
}

impl Cell for i64 {
    fn into_value(self) -> Value {
        self.into()
    }

    fn column(cells: Vec<Option<Self>>, _: Option<TimeType>) -> Column {
        Column::from_options(cells.iter().copied())
    }
}

impl Cell for f64 {
    fn into_value(self) -> Value {
        self.into()
    }

    fn column(cells: Vec<Option<Self>>, _: Option<TimeType>) -> Column {
        Column::from_options(cells.iter().copied())
    }
}

impl Cell for Value {
    fn into_value(self) -> Value {
        self
    }
}

impl Cell for Text {
    fn into_value(self) -> Value {
        self.into()
    }

    fn column(cells: Vec<Option<Self>>, _: Option<TimeType>) -> Column {
        StringViewArray::from_iter(cells.iter().map(Option::as_deref)).into()
    }
}

impl Cell for Moment {
    fn into_value(self) -> Value {
        self.to_string().into()
    }

    fn column(cells: Vec<Option<Self>>, zone: Option<TimeType>) -> Column {
        as_ticks(&cells, zone).unwrap_or_else(|| {
            cells.into_iter().map(|cell| cell.map(Self::into_value).into()).collect()
        })
    }
}

/// Gives `None` unless one type of column writes them all as they are.
fn as_ticks(cells: &[Option<Moment>], zone: Option<TimeType>) -> Option<Column> {
    let (first, unit) = (cells.iter().flatten().next()?, TimeUnit::Microsecond);
    let time = match (first.offset, zone) {
        (None, _) if first.is_date => TimeType::Date,
        (None, _) => TimeType::DateTime(unit),
        (_, Some(TimeType::Instant(_, zone))) => TimeType::Instant(unit, zone),
        (Some(Offset::UTC), _) => TimeType::instant(unit, "UTC"),
        _ => return None,
    };
    let mut ticks = Vec::with_capacity(cells.len());
    for cell in cells {
        let Some(moment) = cell else {
            ticks.push(0);
            continue;
        };
        let instant = moment.instant().ok()?;
        let offset = if let TimeType::Instant(_, zone) = &time {
            Some(zone.1.to_offset(instant))
        } else {
            None
        };
        let fits = (moment.is_date, moment.offset) == (first.is_date, offset);
        (fits && instant.subsec_nanosecond() % 1000 == 0).then_some(())?;
        ticks.push(if first.is_date {
            instant.as_second() / DAY_SECONDS
        } else {
            instant.as_microsecond()
        });
    }
    let present = cells.contains(&None).then(|| cells.iter().map(Option::is_some).collect());
    Column::from_times(Int64Array::new(ticks.into(), present), time)
}

/// Texts that are all of the form `2024-01-31` as days, without a [`Moment`] made of each.
pub fn plain_dates(texts: &StringViewArray) -> Option<Column> {
    let mut days = Vec::with_capacity(texts.len());
    for text in texts {
        days.push(text.map_or(Some(0), |text| days_of(text.as_bytes()))?);
    }
    Column::from_times(Int64Array::new(days.into(), texts.nulls().cloned()), TimeType::Date)
}

#[inline(always)]
fn days_of(text: &[u8]) -> Option<i64> {
    const EPOCH: Date = Date::constant(1970, 1, 1);
    let &[a, b, c, d, b'-', e, f, b'-', g, h] = text else { return None };
    let digits = [a, b, c, d, e, f, g, h].map(|digit| digit.wrapping_sub(b'0'));
    let pair = |at: usize| 10 * i16::from(digits[at]) + i16::from(digits[at + 1]);
    digits.iter().all(|&digit| digit < 10).then_some(())?;
    let date = Date::new(100 * pair(0) + pair(2), pair(4) as i8, pair(6) as i8).ok()?;
    Some(EPOCH.duration_until(date).as_secs() / DAY_SECONDS)
}
