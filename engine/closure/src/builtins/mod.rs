//! Rhai's common functions and operators, on engine values.
//!
//! Each gives exactly Rhai's result, or `None` and no change for arguments that it does not know
//! and for those on which Rhai would fail.

mod arrays;
mod maps;
mod numbers;
mod operators;
mod parts;
mod strings;

pub(crate) use arrays::{packing_mutator, packing_reader};
pub(crate) use numbers::{FLOAT_FUNCTIONS, FloatFunction, float_function, is_rounding};
pub(crate) use operators::{BinaryOp, UnaryOp};
pub(crate) use parts::{assign_item, copies_items, copy_item, field_of, has_own_method, item_of};
use rhaisin_value::{Text, Value};
pub(crate) use strings::append_text;

use crate::opaque::{Function, Range, Streamed, opaque};

/// A function that reads its first argument and the others.
pub(crate) type Reader = fn(&Value, &[Value]) -> Option<Value>;

/// A function that changes its first argument, and may move the others.
pub(crate) type Mutator = fn(&mut Value, &mut [Value]) -> Option<Value>;

/// `arity` does not count the first argument. A getter's name starts with `get$`.
pub(crate) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("len", 0) => |value, _| length(value).map(Value::from),
        ("is_empty", 0) => |value, _| length(value).map(|length| (length == 0).into()),
        // On a map, these two name fields, and never get here.
        ("get$len", 0) => reader("len", 0)?,
        ("get$is_empty", 0) => reader("is_empty", 0)?,
        ("contains", 1) => contains,
        ("get", 1) => |value, args| match value {
            Value::Array(items) => arrays::get(items, &args[0]),
            Value::Record(record) => maps::get(record, &args[0]),
            _ => strings::get(value, &args[0]),
        },
        ("index_of", 1) => |value, args| match value {
            Value::Array(items) => arrays::index_of(items, &args[0], 0),
            _ => strings::index_of(value, &args[0], 0),
        },
        ("index_of", 2) => |value, args| match value {
            Value::Array(items) => arrays::index_of(items, &args[0], int(&args[1])?),
            _ => strings::index_of(value, &args[0], int(&args[1])?),
        },
        ("to_string", 0) => |value, _| {
            let mut text = Text::new();
            append_text(&mut text, value).map(|()| text.into())
        },
        ("type_of", 0) => |value, _| match value {
            Value::Opaque(_) => None,
            plain => Some(plain.type_name().into()),
        },
        ("curry", _) => |value, args| {
            let mut function = value.downcast::<Function>()?.clone();
            function.leading.extend_from_slice(args);
            Some(opaque(function))
        },
        ("range", 1) => |from, args| BinaryOp::Range.on_ints(int(from)?, int(&args[0])?),
        _ => {
            let families = [numbers::reader, strings::reader, arrays::reader, maps::reader];
            return families.into_iter().find_map(|family| family(name, arity));
        }
    })
}

pub(crate) fn mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("take", 0) => |value, _| Some(value.take()),
        ("clear", 0) => |value, _| {
            *value = match value {
                Value::Str(_) => Text::new().into(),
                Value::Array(_) => Vec::new().into(),
                Value::Record(_) => Value::Record(Default::default()),
                _ => return None,
            };
            Some(Value::Unit)
        },
        ("append", 1) => |value, args| {
            match (value, &args[0]) {
                (Value::Array(items), Value::Array(more)) => items.append(more),
                (Value::Str(text), more) => append_text(text, more)?,
                _ => return None,
            }
            Some(Value::Unit)
        },
        ("remove", 1) => |value, args| match (value, &args[0]) {
            (Value::Array(items), Value::Int(index)) => {
                Some(position_in(items.len(), *index).map(|index| items.remove(index)).into())
            }
            (Value::Record(record), Value::Str(name)) => Some(record.remove(name).into()),
            (text, part) => strings::remove(text, part),
        },
        ("set", 2) => |value, args| match value {
            Value::Array(items) => arrays::set(items, args),
            Value::Record(record) => maps::set(record, args),
            _ => strings::set(value, int(&args[0])?, &args[1]),
        },
        ("pop", 0) => |value, _| match value {
            Value::Array(items) => Some(items.pop().into()),
            Value::Str(text) => Some(text.pop().into()),
            _ => None,
        },
        ("truncate", 1) => |value, args| match value {
            Value::Array(items) => {
                let kept = span_in(items.len(), 0, int(&args[0])?).end;
                items.truncate(kept);
                Some(Value::Unit)
            }
            _ => strings::crop(value, 0, int(&args[0])?),
        },
        ("pad", 2) => |value, args| {
            let wanted = usize::try_from(int(&args[0])?).unwrap_or(0);
            match value {
                Value::Array(items) => arrays::pad(items, wanted, &args[1]),
                _ => strings::pad(value, wanted, &args[1]),
            }
        },
        _ => {
            let families = [strings::mutator, arrays::mutator, maps::mutator];
            return families.into_iter().find_map(|family| family(name, arity));
        }
    })
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Str(text) => Some(strings::length(text)),
        Value::Array(items) => Some(items.len()),
        Value::Record(record) => Some(record.len()),
        Value::Blob(bytes) => Some(bytes.len()),
        other => other.downcast::<Streamed>().map(|streamed| streamed.length),
    }
}

fn contains(value: &Value, args: &[Value]) -> Option<Value> {
    let found = match (value, &args[0]) {
        (Value::Str(text), Value::Str(part)) => text.contains(part.as_str()),
        (Value::Str(text), Value::Char(c)) => text.contains(*c),
        (Value::Array(items), item) => arrays::position_of(items, item, 0)?.is_some(),
        (Value::Record(record), Value::Str(name)) => record.shape().contains(name),
        (range, Value::Int(n)) => range.downcast::<Range>()?.contains(*n),
        _ => return None,
    };
    Some(found.into())
}

/// The place that an index names, a negative one counting from the end.
#[inline]
pub(crate) fn position_in(length: usize, index: i64) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { length.checked_sub(distance) } else { Some(distance).filter(|&d| d < length) }
}

/// The part that a start and a length name, clamped to what there is.
fn span_in(length: usize, start: i64, count: i64) -> std::ops::Range<usize> {
    let clamp = |n: u64, most: usize| usize::try_from(n).map_or(most, |n| n.min(most));
    let distance = clamp(start.unsigned_abs(), length);
    let start = if start < 0 { length - distance } else { distance };
    start..start + clamp(count.max(0).unsigned_abs(), length - start)
}

/// The start and length in the arguments `(start)`, `(start, length)` or `(range)`.
fn start_and_len(args: &[Value]) -> Option<(i64, i64)> {
    match args {
        [Value::Int(start)] => Some((*start, i64::MAX)),
        [Value::Int(start), Value::Int(count)] => Some((*start, *count)),
        [range] => range.downcast::<Range>()?.start_and_len(),
        _ => None,
    }
}

fn int(value: &Value) -> Option<i64> {
    if let Value::Int(n) = value { Some(*n) } else { None }
}

fn unit((): ()) -> Value {
    Value::Unit
}
