//! Arrow's arrays as columns.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Int64Array, MapArray, OffsetSizeTrait, StringViewArray,
    UInt64Array,
};
use arrow_schema::DataType;
use rhaisin_value::{Column, Error, Record, Result, Shape, TimeType, TimeUnit, Value, check_value};

use super::digits::{Digits, LONG_DECIMAL, LONG_UNSIGNED, SHORT, Seen, suits_float};

const DAY_MILLISECONDS: i64 = 86_400_000;

const LEAVE_OUT: &str = "`read(path).drop(column)` gives the other columns";

/// Converts the arrays of one field, which as a rule share their dictionary.
#[derive(Clone, Default)]
pub(crate) struct Converter {
    digits: Digits,
    seen: Option<Seen>,
    dictionary: Option<(ArrayRef, Arc<StringViewArray>)>,
}

impl Converter {
    /// `seen` learns whether there are numbers too long for [`Digits::Exact`].
    pub(crate) fn new(digits: Digits, seen: Option<Seen>) -> Self {
        Self { digits, seen, dictionary: None }
    }

    pub(crate) fn column(&mut self, array: &ArrayRef) -> Result<Column> {
        let column = self.dictionary(array).map_or_else(|| self.convert(array), Ok)?;
        if !column.suits_values() {
            column.iter().try_for_each(|value| check_value(&value).map(drop))?;
        }
        Ok(column)
    }

    fn dictionary(&mut self, array: &ArrayRef) -> Option<Column> {
        let dictionary =
            array.as_any_dictionary_opt().filter(|own| own.values().data_type().is_string())?;
        let values = dictionary.values();
        let known =
            self.dictionary.take().filter(|(known, _)| known.to_data().ptr_eq(&values.to_data()));
        let entries = || {
            Some((
                values.clone(),
                cast(values, &DataType::Utf8View).ok()?.as_string_view().clone().into(),
            ))
        };
        let (_, entries) = self.dictionary.insert(known.or_else(entries)?);
        let codes = cast(dictionary.keys(), &DataType::UInt32).ok()?;
        Column::from_dictionary(codes.as_primitive().clone(), entries.clone())
    }

    fn see(&self, kinds: u8) {
        self.seen.iter().for_each(|seen| seen.set(kinds));
    }

    fn convert(&self, array: &dyn Array) -> Result<Column> {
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
            DataType::UInt64 => self.unsigned(array.as_primitive()),
            DataType::Float16 => each(array.as_primitive::<Float16Type>(), |x| x.to_f64().into()),
            DataType::Float32 => {
                Column::from(array.as_primitive::<Float32Type>().unary::<_, Float64Type>(f64::from))
            }
            DataType::Float64 => array.as_primitive::<Float64Type>().clone().into(),
            DataType::Decimal32(..) | DataType::Decimal64(..) | DataType::Decimal128(..)
                if self.digits == Digits::Exact
                    && let Some(column) = short_decimals(array) =>
            {
                self.see(if array.null_count() < array.len() { SHORT } else { 0 });
                column
            }
            DataType::Decimal32(..) => self.decimals::<Decimal32Type>(array),
            DataType::Decimal64(..) => self.decimals::<Decimal64Type>(array),
            DataType::Decimal128(..) => self.decimals::<Decimal128Type>(array),
            DataType::Decimal256(..) => self.decimals::<Decimal256Type>(array),
            DataType::Utf8 => StringViewArray::from(array.as_string::<i32>()).into(),
            DataType::LargeUtf8 => StringViewArray::from(array.as_string::<i64>()).into(),
            DataType::Utf8View => array.as_string_view().clone().into(),
            DataType::Binary => each(array.as_binary::<i32>(), blob),
            DataType::LargeBinary => each(array.as_binary::<i64>(), blob),
            DataType::BinaryView => each(array.as_binary_view(), blob),
            DataType::FixedSizeBinary(_) => each(array.as_fixed_size_binary(), blob),
            DataType::List(_) => self.lists::<i32>(array)?,
            DataType::LargeList(_) => self.lists::<i64>(array)?,
            DataType::FixedSizeList(_, length) => {
                let (items, length) =
                    (self.convert(array.as_fixed_size_list().values())?, *length as usize);
                by_row(array, |row| {
                    (row * length..(row + 1) * length).map(|item| items.get(item)).collect()
                })
            }
            DataType::Struct(fields) => {
                let columns = array.as_struct().columns().iter().map(|field| self.convert(field));
                let columns = columns.collect::<Result<Vec<_>>>()?;
                let shape: Shape = fields.iter().map(|field| field.name().as_str()).collect();
                if shape.len() < fields.len() {
                    return Err(Error::new("two of its fields have the same name"));
                }
                by_row(array, |row| {
                    Record::new(shape.clone(), columns.iter().map(|c| c.get(row))).into()
                })
            }
            DataType::Map(..) => self.maps(array.as_map())?,
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                self.convert(
                    &arrow_select::take::take(dictionary.values(), dictionary.keys(), None)
                        .map_err(crate::failure)?,
                )?
            }
            DataType::ListView(item) | DataType::LargeListView(item) => {
                self.convert(&cast(array, &DataType::LargeList(item.clone()))?)?
            }
            DataType::RunEndEncoded(_, values) => {
                self.convert(&cast(array, values.data_type())?)?
            }
            _ => times(array)?,
        })
    }

    fn unsigned(&self, array: &UInt64Array) -> Column {
        let signed = array.try_unary::<_, Int64Type, _>(i64::try_from);
        self.see(if signed.is_ok() { SHORT } else { LONG_UNSIGNED });
        match signed {
            Ok(signed) if self.digits != Digits::Text => signed.into(),
            _ => StringViewArray::from_iter(array.iter().map(|n| n.map(|n| n.to_string()))).into(),
        }
    }

    fn decimals<T: DecimalType>(&self, array: &dyn Array) -> Column {
        let array = array.as_primitive::<T>();
        let texts =
            (0..array.len()).map(|row| array.is_valid(row).then(|| array.value_as_string(row)));
        let (texts, is_whole) = (StringViewArray::from_iter(texts), array.scale() <= 0);
        let is_short =
            |text: &str| if is_whole { text.parse::<i64>().is_ok() } else { suits_float(text) };
        let kinds = texts
            .iter()
            .flatten()
            .fold(0, |kinds, text| kinds | if is_short(text) { SHORT } else { LONG_DECIMAL });
        self.see(kinds);
        match self.digits {
            Digits::Text => texts.into(),
            Digits::Exact if kinds & LONG_DECIMAL == 0 && is_whole => {
                each(&texts, |text| text.parse::<i64>().ok().into())
            }
            Digits::Exact if kinds & LONG_DECIMAL == 0 => {
                Column::from_wide_decimals(texts).without_decimals()
            }
            _ => Column::from_wide_decimals(texts),
        }
    }

    /// Only those that some offsets reach, as a slice shares the items of its whole batch.
    fn items<O: OffsetSizeTrait>(
        &self,
        all: &ArrayRef,
        offsets: &[O],
    ) -> Result<(Column, Vec<usize>)> {
        let ends = Vec::from_iter(offsets.iter().map(|end| end.as_usize() - offsets[0].as_usize()));
        Ok((self.convert(&all.slice(offsets[0].as_usize(), ends[ends.len() - 1]))?, ends))
    }

    fn lists<O: OffsetSizeTrait>(&self, array: &dyn Array) -> Result<Column> {
        let lists = array.as_list::<O>();
        let (items, ends) = self.items(lists.values(), lists.value_offsets())?;
        Ok(by_row(array, |row| (ends[row]..ends[row + 1]).map(|item| items.get(item)).collect()))
    }

    /// A map whose keys are not text becomes an array of pairs.
    fn maps(&self, maps: &MapArray) -> Result<Column> {
        let ((keys, ends), (values, _)) = (
            self.items(maps.keys(), maps.value_offsets())?,
            self.items(maps.values(), maps.value_offsets())?,
        );
        Ok(by_row(maps, |row| {
            let pairs = (ends[row]..ends[row + 1]).map(|i| (keys.get(i), values.get(i)));
            let field =
                |(key, value)| if let Value::Str(name) = key { Some((name, value)) } else { None };
            match pairs.clone().map(field).collect::<Option<Record>>() {
                Some(record) if maps.keys().data_type().is_string() => record.into(),
                _ => pairs.map(|(key, value)| Value::pair(key, value)).collect(),
            }
        }))
    }
}

fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    arrow_cast::cast(array, to).map_err(crate::failure)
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
            // The least integer marks a number that is too long, and no decimal column takes it.
            let narrow =
                |units: i128| if units as i64 as i128 == units { units as i64 } else { i64::MIN };
            let units: Int64Array = array.as_primitive::<Decimal128Type>().unary(narrow);
            (scale != 0 || !units.values().contains(&i64::MIN)).then_some((units, scale))?
        }
        _ => return None,
    };
    if scale == 0 {
        Some(units.into())
    } else {
        Column::from_decimals(units, scale.try_into().ok()?)
    }
}

/// To a script, dates and times are ISO 8601 text, as they are in CSV, and durations are seconds.
fn times(array: &dyn Array) -> Result<Column> {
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
        DataType::Date64 => {
            (ticks().unary(|tick| tick.div_euclid(DAY_MILLISECONDS)), TimeType::Date)
        }
        DataType::Duration(unit) => return Ok(seconds(&ticks(), our_unit(*unit))),
        other => {
            let time = time_type(other).ok_or_else(|| {
                Error::new(format!("its type, {other}, cannot be read")).with_help(LEAVE_OUT)
            })?;
            (ticks(), time)
        }
    };
    of_ticks(&ticks, &time)
}

pub(super) fn our_unit(unit: arrow_schema::TimeUnit) -> TimeUnit {
    TimeUnit::ALL[unit as usize]
}

/// The type of column that has the same ticks.
pub(super) fn time_type(data_type: &DataType) -> Option<TimeType> {
    Some(match data_type {
        DataType::Date32 => TimeType::Date,
        DataType::Time32(unit) | DataType::Time64(unit) => TimeType::Time(our_unit(*unit)),
        DataType::Timestamp(unit, None) => TimeType::DateTime(our_unit(*unit)),
        DataType::Timestamp(unit, Some(zone)) => TimeType::instant(our_unit(*unit), zone),
        _ => return None,
    })
}

/// From an `Int64` array of the days since 1970.
pub(crate) fn dates(days: &ArrayRef) -> Result<Column> {
    of_ticks(days.as_primitive(), &TimeType::Date)
}

fn of_ticks(ticks: &Int64Array, time: &TimeType) -> Result<Column> {
    if let Some(column) = Column::from_times(ticks.clone(), time.clone()) {
        return Ok(column);
    }
    // DuckDB and PostgreSQL mark the ends of time by the largest ticks.
    let end = if *time == TimeType::Date { i32::MAX.into() } else { i64::MAX };
    let text = |tick: i64| match tick {
        _ if tick >= end => Ok("infinity".into()),
        _ if tick <= -end => Ok("-infinity".into()),
        _ => time.try_text(tick),
    };
    let texts = ticks.iter().map(|tick| tick.map(text).transpose().map(Value::from));
    texts.collect::<Result<_, _>>().map_err(|_| {
        Error::new("it has a time outside the years -9999 to 9999").with_help(LEAVE_OUT)
    })
}

fn seconds(ticks: &Int64Array, unit: TimeUnit) -> Column {
    if ticks.iter().flatten().all(|tick| tick.unsigned_abs() < 10_u64.pow(15)) {
        return ticks.unary::<_, Float64Type>(|tick| unit.duration(tick).as_secs_f64()).into();
    }
    let digits = |tick: i64| Decimal128Type::format_decimal(tick.into(), 38, 3 * unit as i8);
    Column::from_wide_decimals(ticks.iter().map(|tick| tick.map(digits)).collect())
}
