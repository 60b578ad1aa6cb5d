//! Rhai's functions on arrays.

use rhaisin_value::{Array, Value, compare_keys};

use super::operators::equals;
use super::{Mutator, Reader, int, span_in, start_and_len, unit};
use crate::cells::weight_of;

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("extract", 1 | 2) => |value, args| {
            let (Value::Array(items), (start, count)) = (value, start_and_len(args)?) else {
                return None;
            };
            Some(Value::Array(items[span_in(items.len(), start, count)].into()))
        },
        ("order", 0) => |value, _| ordered(value, false),
        ("order_desc", 0) => |value, _| ordered(value, true),
        _ => return None,
    })
}

pub(super) fn mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("push", 1) => |value, args| items(value).map(|items| items.push(args[0].take())).map(unit),
        ("shift", 0) => |value, _| {
            let items = items(value)?;
            Some((!items.is_empty()).then(|| items.remove(0)).into())
        },
        ("insert", 2) => |value, args| {
            let (items, index) = (items(value)?, int(&args[0])?);
            items.insert(span_in(items.len(), index, 0).start, args[1].take());
            Some(Value::Unit)
        },
        ("chop", 1) => |value, args| {
            let (items, count) = (items(value)?, int(&args[0])?);
            items.drain(..items.len() - span_in(items.len(), 0, count).end);
            Some(Value::Unit)
        },
        ("splice", 2 | 3) => |value, args| {
            let (items, (Value::Array(new), span)) = (items(value)?, args.split_last()?) else {
                return None;
            };
            items.splice(span_of(items, span)?, new.iter().cloned());
            Some(Value::Unit)
        },
        ("drain", 1 | 2) => |value, args| {
            let items = items(value)?;
            Some(items.drain(span_of(items, args)?).collect())
        },
        ("retain", 1 | 2) => |value, args| {
            let items = items(value)?;
            // Rhai keeps all if it is asked to keep none.
            let kept = Some(span_of(items, args)?).filter(|span| !span.is_empty());
            let kept = kept.unwrap_or(0..items.len());
            let mut dropped: Array = items.drain(..kept.start).collect();
            dropped.extend(items.drain(kept.len()..));
            Some(dropped.into())
        },
        ("reverse", 0) => |value, _| items(value).map(|items| items.make_mut().reverse()).map(unit),
        ("sort", 0) => |value, _| sort(items(value)?, false),
        ("sort_desc", 0) => |value, _| sort(items(value)?, true),
        ("dedup", 0) => |value, _| {
            let (items, mut kept) = (items(value)?, Array::new());
            for item in items.iter() {
                if !kept.last().map_or(Some(false), |last| equals(last, item))? {
                    kept.push(item.clone());
                }
            }
            *items = kept;
            Some(Value::Unit)
        },
        _ => return None,
    })
}

fn items(value: &mut Value) -> Option<&mut Array> {
    if let Value::Array(items) = value { Some(items) } else { None }
}

/// The part that the arguments `(start, length)` or `(range)` name.
fn span_of(items: &[Value], args: &[Value]) -> Option<std::ops::Range<usize>> {
    let (start, count) = start_and_len(args).filter(|_| !matches!(args, [Value::Int(_)]))?;
    Some(span_in(items.len(), start, count))
}

pub(super) fn set(items: &mut Array, args: &mut [Value]) -> Option<Value> {
    let index = span_in(items.len(), int(&args[0])?, 0).start;
    items.make_mut().get_mut(index).into_iter().for_each(|item| *item = args[1].take());
    Some(Value::Unit)
}

/// More is left to the library's version, which asks the memory meter first.
const MAX_PADDED_ITEMS: usize = 1 << 22;

pub(super) fn pad(items: &mut Array, wanted: usize, item: &Value) -> Option<Value> {
    let added = wanted.saturating_sub(items.len());
    (added.saturating_mul(weight_of(item)) <= MAX_PADDED_ITEMS).then_some(())?;
    match items.is_empty() {
        true => *items = Array::from_elem(item.clone(), added),
        false => items.extend(std::iter::repeat_n(item, added).cloned()),
    }
    Some(Value::Unit)
}

pub(super) fn get(items: &[Value], index: &Value) -> Option<Value> {
    Some(items.get(span_in(items.len(), int(index)?, 0).start).cloned().into())
}

pub(super) fn index_of(items: &[Value], item: &Value, start: i64) -> Option<Value> {
    // Rhai reads a string here as the name of a function to call.
    if matches!(item, Value::Str(_) | Value::Opaque(_)) {
        return None;
    }
    let start = span_in(items.len(), start, 0).start;
    Some(position_of(&items[start..], item)?.map_or(Value::Int(-1), |index| (start + index).into()))
}

pub(super) fn position_of(items: &[Value], item: &Value) -> Option<Option<usize>> {
    for (index, candidate) in items.iter().enumerate() {
        if equals(candidate, item)? {
            return Some(Some(index));
        }
    }
    Some(None)
}

fn ordered(value: &Value, descends: bool) -> Option<Value> {
    let mut copy = value.clone();
    sort(items(&mut copy)?, descends).map(|_| copy)
}

/// Numbers, or items of one simple type, order as keys do.
fn sort(items: &mut Array, descends: bool) -> Option<Value> {
    let is_sortable = |item: &Value| match item {
        Value::Int(_) | Value::Float(_) => items[0].as_number().is_some(),
        Value::Bool(_) | Value::Char(_) | Value::Str(_) => {
            std::mem::discriminant(item) == std::mem::discriminant(&items[0])
        }
        _ => false,
    };
    let compare = |a: &Value, b: &Value| match if descends { (b, a) } else { (a, b) } {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (a, b) => compare_keys(a, b),
    };
    items.iter().all(is_sortable).then(|| items.make_mut().sort_by(compare)).map(unit)
}
