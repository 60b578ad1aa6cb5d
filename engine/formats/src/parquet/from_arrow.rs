//! Arrow's arrays as columns. What scripts have no type for becomes text, never a rounded number.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Float64Array, Int64Array, MapArray, OffsetSizeTrait,
    StringViewArray,
};
use arrow_schema::DataType;
use rhaisin_value::{Column, Error, Record, Result, Shape, TimeType, TimeUnit, Value, check_value};

/// The most digits that any float keeps.
const FLOAT_DIGITS: u8 = 15;
const DAY_MILLISECONDS: i64 = 86_400_000;

/// Converts the arrays of one field, which as a rule share their dictionary.
#[derive(Default)]
pub(super) struct Converter(Option<(ArrayRef, Arc<StringViewArray>)>);

impl Converter {
    pub(super) fn column(&mut self, array: &ArrayRef) -> Result<Column> {
        let column = self.dictionary(array).map_or_else(|| convert(array), Ok)?;
        if !column.suits_values() {
            column.iter().try_for_each(|value| check_value(&value).map(drop))?;
        }
        Ok(column)
    }

    fn dictionary(&mut self, array: &ArrayRef) -> Option<Column> {
        let dictionary = array.as_dictionary_opt::<UInt32Type>()?;
        let (values, texts) = (dictionary.values(), dictionary.values().as_string_opt::<i32>()?);
        let known = self.0.take().filter(|(known, _)| known.to_data().ptr_eq(&values.to_data()));
        let (_, entries) =
            self.0.insert(known.unwrap_or_else(|| (values.clone(), Arc::new(texts.into()))));
        Column::from_dictionary(dictionary.keys().clone(), entries.clone())
    }
}

fn convert(array: &dyn Array) -> Result<Column> {
    let blob = |bytes: &[u8]| Value::Blob(bytes.into());
    Ok(match array.data_type() {
        DataType::Null => Column::nulls(array.len()),
        DataType::Boolean => array.as_boolean().clone().into(),
        DataType::Int8 => integers::<Int8Type>(array),
        DataType::Int16 => integers::<Int16Type>(array),
        DataType::Int32 => integers::<Int32Type>(array),
        DataType::Int64 => array.as_primitive::<Int64Type>().clone().into(),
        DataType::UInt8 => integers::<UInt8Type>(array),
        DataType::UInt16 => integers::<UInt16Type>(array),
        DataType::UInt32 => integers::<UInt32Type>(array),
        DataType::UInt64 => each(array.as_primitive::<UInt64Type>(), |n| {
            i64::try_from(n).map_or_else(|_| n.to_string().into(), Value::Int)
        }),
        DataType::Float16 => each(array.as_primitive::<Float16Type>(), |x| x.to_f64().into()),
        DataType::Float32 => {
            Column::from(array.as_primitive::<Float32Type>().unary::<_, Float64Type>(f64::from))
        }
        DataType::Float64 => array.as_primitive::<Float64Type>().clone().into(),
        DataType::Decimal32(..) | DataType::Decimal64(..) | DataType::Decimal128(..)
            if let Some(column) = short_decimals(array) =>
        {
            column
        }
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),
        DataType::Utf8 => StringViewArray::from(array.as_string::<i32>()).into(),
        DataType::LargeUtf8 => StringViewArray::from(array.as_string::<i64>()).into(),
        DataType::Utf8View => array.as_string_view().clone().into(),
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
    array.as_primitive::<T>().unary::<_, Int64Type>(Into::into).into()
}

/// Gives `None` unless a float keeps every digit.
fn short_decimals(array: &dyn Array) -> Option<Column> {
    let (units, scale) = match *array.data_type() {
        DataType::Decimal32(_, scale) => {
            (array.as_primitive::<Decimal32Type>().unary(i64::from), scale)
        }
        DataType::Decimal64(_, scale) => {
            (array.as_primitive::<Decimal64Type>().reinterpret_cast(), scale)
        }
        DataType::Decimal128(_, scale) => {
            (array.as_primitive::<Decimal128Type>().try_unary(i64::try_from).ok()?, scale)
        }
        _ => return None,
    };
    if scale == 0 {
        Some(units.into())
    } else {
        Column::from_decimals(units, scale.try_into().ok()?)
    }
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

/// To a script, dates and times are ISO 8601 text, as they are in CSV, and durations are seconds.
fn times(array: &dyn Array) -> Result<Column> {
    let ours = |unit: &arrow_schema::TimeUnit| TimeUnit::ALL[*unit as usize];
    let ticks = || {
        let (data, nulls) = (array.to_data(), array.nulls().cloned());
        let ticks: Vec<i64> = match array.data_type().primitive_width() {
            Some(4) => {
                data.buffer::<i32>(0)[..array.len()].iter().map(|&tick| tick.into()).collect()
            }
            _ => data.buffer::<i64>(0)[..array.len()].to_vec(),
        };
        Int64Array::new(ticks.into(), nulls)
    };
    let (ticks, time) = match array.data_type() {
        DataType::Date32 => (ticks(), TimeType::Date),
        DataType::Date64 => {
            (ticks().unary(|tick| tick.div_euclid(DAY_MILLISECONDS)), TimeType::Date)
        }
        DataType::Time32(unit) | DataType::Time64(unit) => (ticks(), TimeType::Time(ours(unit))),
        DataType::Timestamp(unit, None) => (ticks(), TimeType::DateTime(ours(unit))),
        DataType::Timestamp(unit, Some(zone)) => (ticks(), TimeType::instant(ours(unit), zone)),
        DataType::Duration(unit) => {
            let seconds: Float64Array =
                ticks().unary(|tick| ours(unit).duration(tick).as_secs_f64());
            return Ok(seconds.into());
        }
        other => return Err(Error::new(format!("its type, {other}, cannot be read"))),
    };
    of_ticks(&ticks, &time)
}

/// From an `Int64` array of the days since 1970.
pub(super) fn dates(days: &ArrayRef) -> Result<Column> {
    of_ticks(days.as_primitive(), &TimeType::Date)
}

fn of_ticks(ticks: &Int64Array, time: &TimeType) -> Result<Column> {
    if let Some(column) = Column::from_times(ticks.clone(), time.clone()) {
        return Ok(column);
    }
    let texts =
        ticks.iter().map(|tick| tick.map(|tick| time.try_text(tick)).transpose().map(Value::from));
    texts.collect::<Result<_, _>>().map_err(super::failure)
}
