//! Rhai's functions on arrays.

use rhaisin_value::{Array, Value, compare_keys};

use super::operators::equals;
use super::{Mutator, Reader, int, span_in, start_and_len, unit};

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("extract", 1 | 2) => |value, args| {
            let (Value::Array(items), (start, count)) = (value, start_and_len(args)?) else {
                return None;
            };
            Some(Value::Array(items[span_in(items.len(), start, count)].into()))
        },
        _ => return None,
    })
}

pub(super) fn mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("push", 1) => |value, args| items(value).map(|items| items.push(args[0].take())).map(unit),
        ("pop", 0) => |value, _| Some(items(value)?.pop().into()),
        ("shift", 0) => |value, _| {
            let items = items(value)?;
            Some((!items.is_empty()).then(|| items.remove(0)).into())
        },
        ("insert", 2) => |value, args| {
            let (items, index) = (items(value)?, int(&args[0])?);
            items.insert(span_in(items.len(), index, 0).start, args[1].take());
            Some(Value::Unit)
        },
        ("truncate", 1) => |value, args| {
            let (items, count) = (items(value)?, int(&args[0])?);
            items.truncate(span_in(items.len(), 0, count).end);
            Some(Value::Unit)
        },
        ("reverse", 0) => |value, _| items(value).map(|items| items.make_mut().reverse()).map(unit),
        ("sort", 0) => |value, _| sort(items(value)?),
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

pub(super) fn get(items: &[Value], index: &Value) -> Option<Value> {
    Some(items.get(span_in(items.len(), int(index)?, 0).start).cloned().into())
}

pub(super) fn index_of(items: &[Value], item: &Value) -> Option<Value> {
    // Rhai reads a string here as the name of a function to call.
    if matches!(item, Value::Str(_) | Value::Opaque(_)) {
        return None;
    }
    Some(position_of(items, item)?.map_or(Value::Int(-1), Value::from))
}

pub(super) fn position_of(items: &[Value], item: &Value) -> Option<Option<usize>> {
    for (index, candidate) in items.iter().enumerate() {
        if equals(candidate, item)? {
            return Some(Some(index));
        }
    }
    Some(None)
}

/// Items of one simple type, and no NaN, order as keys do.
fn sort(items: &mut Array) -> Option<Value> {
    let is_sortable = |item: &Value| match item {
        Value::Float(x) if x.is_nan() => false,
        Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Char(_) | Value::Str(_) => {
            std::mem::discriminant(item) == std::mem::discriminant(&items[0])
        }
        _ => false,
    };
    items.iter().all(is_sortable).then(|| items.make_mut().sort_by(compare_keys)).map(unit)
}
