//! Rhai's functions on arrays.

use std::cmp::Ordering;

use rhaisin_value::{Array, Value, compare_keys};

use super::operators::equals;
use super::{Mutator, Reader, int, span_in, start_and_len, unit};
use crate::cells::weight_of;
use crate::opaque::Range;

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("extract", 1 | 2) => |value, args| {
            let (Value::Array(items), (start, count)) = (value, start_and_len(args)?) else {
                return None;
            };
            Some(items.part(span_in(items.len(), start, count)).into())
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
            let index = span_in(items.len(), index, 0).start;
            items.insert(index, args[1].take());
            Some(Value::Unit)
        },
        ("chop", 1) => |value, args| {
            let (items, count) = (items(value)?, int(&args[0])?);
            let dropped = items.len() - span_in(items.len(), 0, count).end;
            items.drain(..dropped);
            Some(Value::Unit)
        },
        ("splice", 2 | 3) => |value, args| {
            let (items, (Value::Array(new), span)) = (items(value)?, args.split_last()?) else {
                return None;
            };
            let span = span_of(items, span)?;
            items.splice(span, new.iter().cloned());
            Some(Value::Unit)
        },
        ("drain", 1 | 2) => |value, args| {
            let items = items(value)?;
            span_of(items, args).map(|span| items.drain(span).collect())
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

/// A cell's versions of those that can make an array long. A table's columns do not gain by packing.
pub(crate) fn packing_mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("push", 1) => {
            |value, args| items(value).map(|items| items.push_packing(args[0].take())).map(unit)
        }
        ("pad", 2) => |value, args| match (&mut *value, Array::packed_size_of(&args[1])) {
            (Value::Array(items), Some(bytes)) if items.is_empty() => {
                let wanted = usize::try_from(int(&args[0])?).unwrap_or(0);
                (wanted <= MAX_PADDED_ITEMS * size_of::<Value>() / bytes).then_some(())?;
                *items = Array::packing(wanted);
                items.push_copies(wanted, args[1].take());
                Some(Value::Unit)
            }
            _ => super::mutator("pad", 2)?(value, args),
        },
        _ => return None,
    })
}

/// As [`packing_mutator`], for those that only read.
pub(crate) fn packing_reader(name: &str, arity: usize) -> Option<Reader> {
    ((name, arity) == ("list", 0)).then_some(|range, _| {
        let &Range { start, end, inclusive } = range.downcast()?;
        let length = end.checked_sub(start)?.checked_add(inclusive.into())?.max(0) as usize;
        (length <= MAX_PADDED_ITEMS * size_of::<Value>() / size_of::<i64>()).then_some(())?;
        let mut items = Array::packing(length);
        (0..length as i64).for_each(|offset| items.push(Value::Int(start + offset)));
        Some(items.into())
    })
}

fn items(value: &mut Value) -> Option<&mut Array> {
    if let Value::Array(items) = value { Some(items) } else { None }
}

/// The part that the arguments `(start, length)` or `(range)` name.
fn span_of(items: &Array, args: &[Value]) -> Option<std::ops::Range<usize>> {
    let (start, count) = start_and_len(args).filter(|_| !matches!(args, [Value::Int(_)]))?;
    Some(span_in(items.len(), start, count))
}

pub(super) fn set(items: &mut Array, args: &mut [Value]) -> Option<Value> {
    let index = span_in(items.len(), int(&args[0])?, 0).start;
    if index < items.len() {
        items.set(index, args[1].take());
    }
    Some(Value::Unit)
}

/// More is left to the library's version, which asks the memory meter first.
const MAX_PADDED_ITEMS: usize = 1 << 22;

pub(super) fn pad(items: &mut Array, wanted: usize, item: &Value) -> Option<Value> {
    let added = wanted.saturating_sub(items.len());
    (added.saturating_mul(weight_of(item)) <= MAX_PADDED_ITEMS).then_some(())?;
    match items.is_empty() {
        true => *items = Array::from_elem(item.clone(), added),
        false => items.push_copies(added, item.clone()),
    }
    Some(Value::Unit)
}

pub(super) fn get(items: &Array, index: &Value) -> Option<Value> {
    let index = span_in(items.len(), int(index)?, 0).start;
    Some((index < items.len()).then(|| items.item(index).into_owned()).into())
}

pub(super) fn index_of(items: &Array, item: &Value, start: i64) -> Option<Value> {
    // Rhai reads a string here as the name of a function to call.
    if matches!(item, Value::Str(_) | Value::Opaque(_)) {
        return None;
    }
    let start = span_in(items.len(), start, 0).start;
    Some(position_of(items, item, start)?.map_or(Value::Int(-1), Value::from))
}

pub(super) fn position_of(items: &Array, item: &Value, start: usize) -> Option<Option<usize>> {
    if let (Some(ints), Value::Int(wanted)) = (items.as_ints(), item) {
        return Some(ints[start..].iter().position(|n| n == wanted).map(|index| start + index));
    }
    for index in start..items.len() {
        if equals(&items.item(index), item)? {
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
    let compare = |a: &Value, b: &Value| match if descends { (b, a) } else { (a, b) } {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (a, b) => compare_keys(a, b),
    };
    if let Some(ints) = items.as_ints_mut() {
        ints.sort_unstable_by_key(|&n| if descends { !n } else { n });
        return Some(Value::Unit);
    } else if let Some(floats) = items.as_floats_mut() {
        floats.sort_by(|&a, &b| match a.partial_cmp(&b) {
            Some(order @ (Ordering::Less | Ordering::Greater)) if descends => order.reverse(),
            Some(order @ (Ordering::Less | Ordering::Greater)) => order,
            _ => compare(&a.into(), &b.into()),
        });
        return Some(Value::Unit);
    }
    let is_sortable = |item: &Value| match item {
        Value::Int(_) | Value::Float(_) => items[0].as_number().is_some(),
        Value::Bool(_) | Value::Char(_) | Value::Str(_) => {
            std::mem::discriminant(item) == std::mem::discriminant(&items[0])
        }
        _ => false,
    };
    items.iter().all(is_sortable).then(|| items.make_mut().sort_by(compare)).map(unit)
}
