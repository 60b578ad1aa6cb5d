//! Columns as Arrow's arrays of a given type, if that gives the same values back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal64Type, Decimal128Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, FixedSizeListArray, Float64Array, Int64Array,
    LargeListArray, ListArray, MapArray, StringArray, StructArray, make_array, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, FieldRef, Fields};
use rhaisin_value::{Column, Data, Text, Value, compare_keys, with_simd};

use super::decimal;
use super::digits::suits_float;
use super::from_arrow::{Converter, our_unit, time_type};

pub(super) fn fits(column: &Column, to: &DataType) -> bool {
    match column.data() {
        Data::Texts(_) | Data::Dictionary { .. } if to.is_string() => true,
        Data::Times(_, time) if time_type(to).as_ref() == Some(time) => true,
        Data::Decimals { units, scale } if has_room(units, *scale, to) => true,
        _ => array(column, to).is_some(),
    }
}

/// Whether a decimal type has this scale, and enough digits. The slot of a `()` may make it say no.
fn has_room(units: &Int64Array, scale: u8, to: &DataType) -> bool {
    let largest =
        || with_simd(|| units.values().iter().fold(0, |most, n| n.unsigned_abs().max(most)));
    decimal(to).is_some_and(|(own, digits)| {
        own == scale as i8 && (digits >= 15 || largest() < 10_u64.pow(digits.into()))
    })
}

pub(super) fn array(column: &Column, to: &DataType) -> Option<ArrayRef> {
    match (column.data(), decimal(to)) {
        (Data::Ints(ints), _) if to.is_integer() => cast(ints, to),
        (Data::Floats(floats), _) if *to == DataType::Float64 => Some(Arc::new(floats.clone())),
        (Data::Bools(bools), _) if *to == DataType::Boolean => Some(Arc::new(bools.clone())),
        (Data::Texts(texts), _) if to.is_string() => {
            if *to == DataType::Utf8View {
                Some(Arc::new(texts.gc()))
            } else {
                cast(texts, to)
            }
        }
        (Data::Dictionary { codes, entries }, _)
            if to.is_string() && entries.len() < codes.len() / 2 && *to != DataType::Utf8View =>
        {
            arrow_select::take::take(&cast(&**entries, to)?, codes, None).ok()
        }
        (Data::Dictionary { .. }, _) if to.is_string() => array(&column.without_dictionary(), to),
        (Data::Times(ticks, time), _) if time_type(to).as_ref() == Some(time) => {
            of_ticks(ticks, to)
        }
        (Data::Decimals { units, scale }, _) if has_room(units, *scale, to) => Some(match to {
            DataType::Decimal64(..) => {
                Arc::new(units.reinterpret_cast::<Decimal64Type>().with_data_type(to.clone()))
            }
            DataType::Decimal128(..) => {
                Arc::new(units.unary::<_, Decimal128Type>(i128::from).with_data_type(to.clone()))
            }
            _ => of_values(&Vec::from_iter(column.iter()), to)?,
        }),
        (Data::WideDecimals(_), _) if let &DataType::Duration(unit) = to => {
            let ticks = array(column, &DataType::Decimal128(38, 3 * our_unit(unit) as i8))?;
            of_ticks(&ticks.as_primitive::<Decimal128Type>().try_unary(i64::try_from).ok()?, to)
        }
        (Data::Decimals { .. } | Data::WideDecimals(_), None) => {
            array(&column.without_decimals(), to)
        }
        (Data::WideDecimals(wide), Some(_)) => {
            of_values(&Vec::from_iter(wide.digits.iter().map(Value::from)), to)
        }
        _ => of_values(&Vec::from_iter(column.iter()), to),
    }
}

fn cast(array: &dyn Array, to: &DataType) -> Option<ArrayRef> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() }).ok()
}

fn of_ticks(ticks: &Int64Array, to: &DataType) -> Option<ArrayRef> {
    let ticks = cast(
        ticks,
        if to.primitive_width() == Some(4) { &DataType::Int32 } else { &DataType::Int64 },
    )?;
    ticks.to_data().into_builder().data_type(to.clone()).build().ok().map(make_array)
}

/// Gives `None` if `convert` does for a value that is not `()`.
fn each<'v, T, A: FromIterator<Option<T>>>(
    values: &'v [Value],
    convert: impl Fn(&'v Value) -> Option<T>,
) -> Option<A> {
    values
        .iter()
        .map(|value| if value.is_unit() { Some(None) } else { convert(value).map(Some) })
        .collect()
}

fn of_values(values: &[Value], to: &DataType) -> Option<ArrayRef> {
    use DataType::*;
    match to {
        Null => values.iter().all(Value::is_unit).then(|| new_null_array(to, values.len())),
        Boolean => Some(Arc::new(each::<_, BooleanArray>(values, |value| {
            if let Value::Bool(b) = value { Some(*b) } else { None }
        })?)),
        _ if to.is_string() => cast(&each::<_, StringArray>(values, text)?, to),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => cast(
            &each::<_, BinaryArray>(values, |value| {
                if let Value::Blob(bytes) = value { Some(&bytes[..]) } else { None }
            })?,
            to,
        ),
        UInt64 => cast(
            &each::<_, StringArray>(values, |value| {
                digits(value, 0).filter(|text| text.parse::<u64>().is_ok())
            })?,
            to,
        ),
        _ if to.is_integer() => cast(
            &each::<_, Int64Array>(values, |value| {
                if let Value::Int(n) = value { Some(*n) } else { None }
            })?,
            to,
        ),
        _ if let Some((scale, _)) = decimal(to) => {
            cast(&each::<_, StringArray>(values, |value| digits(value, scale))?, to)
        }
        Float16 | Float32 | Float64 => {
            checked(values, cast(&each::<_, Float64Array>(values, Value::as_number)?, to)?)
        }
        Duration(unit) => {
            let tick = |value: &Value| {
                Some((value.as_number()? * our_unit(*unit).ticks(1) as f64).round() as i64)
            };
            checked(values, of_ticks(&each(values, tick)?, to)?)
        }
        Date64 => cast(&of_values(values, &Date32)?, to),
        List(item) | LargeList(item) | FixedSizeList(item, _) => lists(values, item, to),
        Struct(fields) => structs(values, fields),
        Map(entries, is_sorted) => maps(values, entries, *is_sorted),
        _ => {
            let time = time_type(to)?;
            of_ticks(&each(values, |value| time.tick_of(&text(value)?))?, to)
        }
    }
}

fn checked(values: &[Value], array: ArrayRef) -> Option<ArrayRef> {
    let back = Converter::default().column(&array).ok()?;
    back.iter().zip(values).all(|(back, own)| compare_keys(&back, own).is_eq()).then_some(array)
}

pub(super) fn text(value: &Value) -> Option<Text> {
    match value {
        Value::Str(text) => Some(text.clone()),
        Value::Char(c) => Some((*c).into()),
        _ => None,
    }
}

/// A number that has no more decimals than `scale`. Text counts, as long numbers are read as that.
fn digits(value: &Value, scale: i8) -> Option<String> {
    let text = match value {
        Value::Int(n) => n.to_string(),
        Value::Float(x) => Some(x.to_string()).filter(|text| suits_float(text))?,
        Value::Str(text) => text.to_string(),
        _ => return None,
    };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let whole = whole.strip_prefix('-').unwrap_or(whole);
    let is_number = !whole.is_empty()
        && (whole == "0" || !whole.starts_with('0'))
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (is_number && fraction.trim_end_matches('0').len() as i64 <= scale.into()).then_some(text)
}

fn presence(values: &[Value]) -> Option<NullBuffer> {
    Some(values.iter().map(|value| !value.is_unit()).collect())
}

fn lists(values: &[Value], item: &FieldRef, to: &DataType) -> Option<ArrayRef> {
    let (mut all, mut lengths) = (Vec::new(), Vec::new());
    for value in values {
        match (value, to) {
            (Value::Array(items), &DataType::FixedSizeList(_, length))
                if items.len() != length as usize =>
            {
                return None;
            }
            (Value::Array(items), _) => all.extend_from_slice(items),
            (Value::Unit, &DataType::FixedSizeList(_, length)) => {
                all.resize(all.len() + length as usize, Value::Unit)
            }
            (Value::Unit, _) => {}
            _ => return None,
        }
        lengths.push(if let Value::Array(items) = value { items.len() } else { 0 });
    }
    let (items, item, nulls) = (of_values(&all, item.data_type())?, item.clone(), presence(values));
    Some(match *to {
        DataType::FixedSizeList(_, length) => {
            Arc::new(FixedSizeListArray::try_new(item, length, items, nulls).ok()?)
        }
        DataType::LargeList(_) => Arc::new(
            LargeListArray::try_new(item, OffsetBuffer::from_lengths(lengths), items, nulls)
                .ok()?,
        ),
        _ => Arc::new(
            ListArray::try_new(item, OffsetBuffer::from_lengths(lengths), items, nulls).ok()?,
        ),
    })
}

fn structs(values: &[Value], fields: &Fields) -> Option<ArrayRef> {
    let records: Vec<_> = each(values, |value| value.as_row().ok())?;
    let mut found = 0;
    let mut array = |field: &FieldRef| {
        let own = records.iter().map(|record| record.and_then(|record| record.get(field.name())));
        found += own.clone().flatten().count();
        of_values(&Vec::from_iter(own.map(|value| value.cloned().into())), field.data_type())
    };
    let arrays = fields.iter().map(&mut array).collect::<Option<_>>()?;
    (found == records.iter().flatten().map(|record| record.len()).sum::<usize>()).then_some(())?;
    Some(Arc::new(StructArray::try_new(fields.clone(), arrays, presence(values)).ok()?))
}

/// A map whose keys are not text is an array of pairs.
fn maps(values: &[Value], entries: &FieldRef, is_sorted: bool) -> Option<ArrayRef> {
    let DataType::Struct(fields) = entries.data_type() else { return None };
    let (mut pairs, mut lengths, are_named) =
        (Vec::new(), Vec::new(), fields.first()?.data_type().is_string());
    for value in values {
        let start = pairs.len();
        match value {
            Value::Record(record) if are_named => {
                pairs.extend(record.iter().map(|(name, own)| [name.clone().into(), own.clone()]))
            }
            Value::Array(items) if !are_named => {
                items.iter().try_for_each(|item| {
                    item.as_pair().map(|(key, own)| pairs.push([key.clone(), own.clone()]))
                })?;
            }
            Value::Unit => {}
            _ => return None,
        }
        lengths.push(pairs.len() - start);
    }
    let side = |(place, field): (usize, &FieldRef)| {
        of_values(&Vec::from_iter(pairs.iter().map(|pair| pair[place].clone())), field.data_type())
    };
    let pairs = StructArray::try_new(
        fields.clone(),
        fields.iter().take(2).enumerate().map(side).collect::<Option<_>>()?,
        None,
    )
    .ok()?;
    Some(Arc::new(
        MapArray::try_new(
            entries.clone(),
            OffsetBuffer::from_lengths(lengths),
            pairs,
            presence(values),
            is_sorted,
        )
        .ok()?,
    ))
}
