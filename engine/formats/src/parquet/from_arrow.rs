//! Arrow's arrays as columns. What scripts have no type for becomes text, never a rounded number.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, MapArray, OffsetSizeTrait};
use arrow_schema::{DataType, TimeUnit};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use rhaisin_value::{Column, Error, Record, Result, Shape, Value, check_value};

/// The most digits that any float keeps.
const FLOAT_DIGITS: u8 = 15;
const DAY_SECONDS: i64 = 86_400;

pub(super) fn column(array: &dyn Array) -> Result<Column> {
    let column = convert(array)?;
    column
        .as_values()
        .unwrap_or_default()
        .iter()
        .try_for_each(|value| check_value(value).map(drop))?;
    Ok(column)
}

fn convert(array: &dyn Array) -> Result<Column> {
    let blob = |bytes: &[u8]| Value::Blob(bytes.into());
    Ok(match array.data_type() {
        DataType::Null => std::iter::repeat_n(Value::Unit, array.len()).collect(),
        DataType::Boolean => each(array.as_boolean(), Value::Bool),
        DataType::Int8 => integers::<Int8Type>(array),
        DataType::Int16 => integers::<Int16Type>(array),
        DataType::Int32 => integers::<Int32Type>(array),
        DataType::Int64 => integers::<Int64Type>(array),
        DataType::UInt8 => integers::<UInt8Type>(array),
        DataType::UInt16 => integers::<UInt16Type>(array),
        DataType::UInt32 => integers::<UInt32Type>(array),
        DataType::UInt64 => each(array.as_primitive::<UInt64Type>(), |n| {
            i64::try_from(n).map_or_else(|_| n.to_string().into(), Value::Int)
        }),
        DataType::Float16 => each(array.as_primitive::<Float16Type>(), |x| x.to_f64().into()),
        DataType::Float32 => each(array.as_primitive::<Float32Type>(), |x| f64::from(x).into()),
        DataType::Float64 => each(array.as_primitive::<Float64Type>(), Value::Float),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),
        DataType::Utf8 => each(array.as_string::<i32>(), Value::from),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), Value::from),
        DataType::Utf8View => each(array.as_string_view(), Value::from),
        DataType::Binary => each(array.as_binary::<i32>(), blob),
        DataType::LargeBinary => each(array.as_binary::<i64>(), blob),
        DataType::BinaryView => each(array.as_binary_view(), blob),
        DataType::FixedSizeBinary(_) => each(array.as_fixed_size_binary(), blob),
        DataType::List(_) => lists::<i32>(array)?,
        DataType::LargeList(_) => lists::<i64>(array)?,
        DataType::FixedSizeList(_, length) => {
            let (items, length) = (convert(array.as_fixed_size_list().values())?, *length as usize);
            by_row(array, |row| {
                (row * length..(row + 1) * length).map(|item| items.get(item)).collect()
            })
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().map(|field| convert(field));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let shape: Shape = fields.iter().map(|field| field.name().as_str()).collect();
            if shape.len() < fields.len() {
                return Err(Error::new("two of its fields have the same name"));
            }
            by_row(array, |row| {
                Record::new(shape.clone(), columns.iter().map(|c| c.get(row))).into()
            })
        }
        DataType::Map(..) => maps(array.as_map())?,
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = convert(dictionary.values())?;
            let keys = if values.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            by_row(array, |row| values.get(keys[row]))
        }
        _ => times(array)?,
    })
}

fn each<T>(items: impl IntoIterator<Item = Option<T>>, convert: impl Fn(T) -> Value) -> Column {
    items.into_iter().map(|item| item.map_or(Value::Unit, &convert)).collect()
}

fn by_row(array: &dyn Array, value_at: impl Fn(usize) -> Value) -> Column {
    each((0..array.len()).map(|row| array.is_valid(row).then_some(row)), value_at)
}

fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Column {
    each(array.as_primitive::<T>(), |n| Value::Int(n.into()))
}

fn decimals<T: DecimalType>(array: &dyn Array) -> Column {
    let array = array.as_primitive::<T>();
    by_row(array, |row| {
        let text = array.value_as_string(row);
        let number = match array.scale() {
            ..=0 => text.parse().map(Value::Int).ok(),
            _ => {
                let digits = text.replace(['-', '.'], "");
                text.parse()
                    .map(Value::Float)
                    .ok()
                    .filter(|_| digits.trim_matches('0').len() <= FLOAT_DIGITS.into())
            }
        };
        number.unwrap_or_else(|| text.into())
    })
}

fn lists<O: OffsetSizeTrait>(array: &dyn Array) -> Result<Column> {
    let lists = array.as_list::<O>();
    let (items, ends) = (convert(lists.values())?, lists.value_offsets());
    Ok(by_row(array, |row| {
        (ends[row].as_usize()..ends[row + 1].as_usize()).map(|item| items.get(item)).collect()
    }))
}

/// A map whose keys are not text becomes an array of pairs.
fn maps(maps: &MapArray) -> Result<Column> {
    let (keys, values, ends) =
        (convert(maps.keys())?, convert(maps.values())?, maps.value_offsets());
    Ok(by_row(maps, |row| {
        let pairs =
            (ends[row] as usize..ends[row + 1] as usize).map(|i| (keys.get(i), values.get(i)));
        let field =
            |(key, value)| if let Value::Str(name) = key { Some((name, value)) } else { None };
        match pairs.clone().map(field).collect::<Option<Record>>() {
            Some(record) if maps.keys().data_type().is_string() => record.into(),
            _ => pairs.map(|(key, value)| Value::pair(key, value)).collect(),
        }
    }))
}

/// Dates and times become ISO 8601 text, as they are in CSV, and durations seconds.
fn times(array: &dyn Array) -> Result<Column> {
    let in_unit = |unit: &TimeUnit| match unit {
        TimeUnit::Second => SignedDuration::from_secs,
        TimeUnit::Millisecond => SignedDuration::from_millis,
        TimeUnit::Microsecond => SignedDuration::from_micros,
        TimeUnit::Nanosecond => SignedDuration::from_nanos,
    };
    let in_days: fn(i64) -> SignedDuration = |days| SignedDuration::from_secs(days * DAY_SECONDS);
    let (duration_of, zone) = match array.data_type() {
        DataType::Date32 => (in_days, None),
        DataType::Date64 => (in_unit(&TimeUnit::Millisecond), None),
        DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit) => {
            (in_unit(unit), None)
        }
        DataType::Timestamp(unit, zone) => (in_unit(unit), zone.as_deref().map(time_zone)),
        other => return Err(Error::new(format!("its type, {other}, cannot be read"))),
    };
    let data = array.to_data();
    let ticks = |row: usize| match array.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[row].into(),
        _ => data.buffer::<i64>(0)[row],
    };
    let value_at = |row| {
        let duration = duration_of(ticks(row));
        let civil = Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH).checked_add(duration);
        Ok(match (array.data_type(), &zone) {
            _ if array.is_null(row) => Value::Unit,
            (DataType::Duration(_), _) => duration.as_secs_f64().into(),
            (DataType::Date32 | DataType::Date64, _) => civil?.date().to_string().into(),
            (DataType::Time32(_) | DataType::Time64(_), _) => civil?.time().to_string().into(),
            (_, None) => civil?.to_string().into(),
            (_, Some(zone)) => {
                match Timestamp::from_duration(duration).map(|at| (at, zone.to_offset(at)))? {
                    (instant, Offset::UTC) => instant.to_string().into(),
                    (instant, offset) => instant.display_with_offset(offset).to_string().into(),
                }
            }
        })
    };
    (0..array.len()).map(value_at).collect::<Result<_, jiff::Error>>().map_err(super::failure)
}

/// An unknown zone leaves the same instant, written in UTC.
fn time_zone(name: &str) -> TimeZone {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).unwrap_or(TimeZone::UTC)
}
