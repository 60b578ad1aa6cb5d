//! Reading and changing a field or an item.

use rhaisin_value::{FieldName, Value};

use super::position_in;

static UNIT: Value = Value::Unit;

#[inline]
pub(crate) fn field_of<'v>(target: &'v Value, name: &FieldName) -> Option<&'v Value> {
    let Value::Record(record) = target else { return None };
    Some(name.index_in(record.shape()).map_or(&UNIT, |index| &record.values()[index]))
}

#[inline]
pub(crate) fn item_of<'v>(target: &'v Value, index: &Value) -> Option<&'v Value> {
    match (target, index) {
        (Value::Array(items), Value::Int(index)) => items.get(position_in(items.len(), *index)?),
        (Value::Record(record), Value::Str(name)) => Some(record.get(name).unwrap_or(&UNIT)),
        _ => None,
    }
}

/// A function in a map's field overrides any method of that name.
pub(crate) fn has_own_method(receiver: &Value, name: &str) -> bool {
    const QUICKLY_SCANNED: usize = 8;
    let Value::Record(record) = receiver else { return false };
    let is_opaque = |value: &Value| matches!(value, Value::Opaque(_));
    (record.len() > QUICKLY_SCANNED || record.values().iter().any(is_opaque))
        && record.get(name).is_some_and(is_opaque)
}
