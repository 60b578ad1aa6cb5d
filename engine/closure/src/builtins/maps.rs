//! Rhai's functions on maps.

use rhaisin_value::{Record, Value};

use super::{Mutator, Reader};

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("keys", 0) => |value, _| {
            Some(record(value)?.sorted().into_iter().map(|field| field.0.clone().into()).collect())
        },
        ("values", 0) => |value, _| {
            Some(record(value)?.sorted().into_iter().map(|field| field.1.clone()).collect())
        },
        _ => return None,
    })
}

pub(super) fn mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("fill_with", 1) => |value, args| {
            let Value::Record(target) = value else { return None };
            for (name, new) in record(&args[0])?.iter() {
                if !target.shape().contains(name) {
                    *target.entry(name) = new.clone();
                }
            }
            Some(Value::Unit)
        },
        ("mixin", 1) => |value, args| {
            let Value::Record(target) = value else { return None };
            mix_in(target, record(&args[0])?);
            Some(Value::Unit)
        },
        _ => return None,
    })
}

fn record(value: &Value) -> Option<&Record> {
    if let Value::Record(record) = value { Some(record) } else { None }
}

pub(super) fn get(record: &Record, name: &Value) -> Option<Value> {
    let Value::Str(name) = name else { return None };
    Some(record.get(name).cloned().into())
}

pub(super) fn set(record: &mut Record, args: &mut [Value]) -> Option<Value> {
    let [Value::Str(name), new] = args else { return None };
    *record.entry(name) = new.take();
    Some(Value::Unit)
}

pub(super) fn mix_in(target: &mut Record, more: &Record) {
    for (name, value) in more.iter() {
        *target.entry(name) = value.clone();
    }
}
