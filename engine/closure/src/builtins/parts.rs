//! Reading and changing a field or an item.

use rhaisin_value::{FieldName, Value};

use super::{BinaryOp, position_in, strings};
use crate::opaque::Range;

static UNIT: Value = Value::Unit;

#[inline]
pub(crate) fn field_of<'v>(target: &'v Value, name: &FieldName) -> Option<&'v Value> {
    let Value::Record(record) = target else { return None };
    Some(name.index_in(record.shape()).map_or(&UNIT, |index| &record.values()[index]))
}

/// An item that can be borrowed. [`copy_item`] gives the others.
#[inline]
pub(crate) fn item_of<'v>(target: &'v Value, index: &Value) -> Option<&'v Value> {
    match (target, index) {
        (Value::Array(items), Value::Int(index)) => {
            items.as_values()?.get(position_in(items.len(), *index)?)
        }
        (Value::Record(record), Value::Str(name)) => Some(record.get(name).unwrap_or(&UNIT)),
        _ => None,
    }
}

/// An item that is not held as a value: of a packed array, a string, a blob or an integer's bits.
pub(crate) fn copy_item(target: &Value, index: &Value) -> Option<Value> {
    Some(match (target, index) {
        (Value::Array(items), &Value::Int(index)) => {
            items.item(position_in(items.len(), index)?).into_owned()
        }
        (Value::Str(text), _) => strings::index_text(text, index)?,
        (Value::Blob(bytes), &Value::Int(index)) => {
            Value::Int(bytes[position_in(bytes.len(), index)?].into())
        }
        (Value::Int(n), &Value::Int(index)) => (n >> position_in(BITS, index)? & 1 == 1).into(),
        (Value::Int(n), range) => bits_in(range).map(|(shift, mask)| (n & mask) >> shift)?.into(),
        _ => return None,
    })
}

/// Whether the items are those of [`copy_item`].
#[inline]
pub(crate) fn copies_items(target: &Value) -> bool {
    match target {
        Value::Array(items) => items.is_packed(),
        _ => matches!(target, Value::Str(_) | Value::Blob(_) | Value::Int(_)),
    }
}

/// `target[index] = value` or `target[index] op= value`, for an item of [`copy_item`].
pub(crate) fn assign_item(
    target: &mut Value,
    index: &Value,
    op: Option<BinaryOp>,
    value: Value,
) -> Option<()> {
    let new = match op {
        Some(op) => copy_item(target, index).and_then(|mut old| {
            op.assign(&mut old, value)?;
            Some(old)
        })?,
        None => value,
    };
    match (target, index, new) {
        (Value::Array(items), &Value::Int(index), new) => {
            let index = position_in(items.len(), index)?;
            items.set(index, new);
        }
        // Here Rhai counts a negative index from the start.
        (Value::Str(text), &Value::Int(index @ 0..), Value::Char(new)) => {
            strings::set_char(text, index, new)?;
        }
        (Value::Str(text), range, new) => strings::set_range(text, range, &new)?,
        (Value::Blob(bytes), &Value::Int(index), Value::Int(new)) => {
            let index = position_in(bytes.len(), index)?;
            bytes.make_mut()[index] = new as u8;
        }
        (Value::Int(n), &Value::Int(index), Value::Bool(new)) => {
            let bit = position_in(BITS, index)?;
            *n = *n & !(1 << bit) | i64::from(new) << bit;
        }
        (Value::Int(n), range, Value::Int(new)) => {
            let (shift, mask) = bits_in(range)?;
            *n = *n & !mask | new << shift & mask;
        }
        _ => return None,
    }
    Some(())
}

const BITS: usize = i64::BITS as usize;

/// The first of the bits that a range names, and a mask of them all.
fn bits_in(range: &Value) -> Option<(i64, i64)> {
    let &Range { start, end, inclusive } = range.downcast()?;
    let end = if end == i64::MAX { BITS as i64 } else { end + i64::from(inclusive) };
    (0 <= start && start < end && end <= BITS as i64)
        .then(|| (start, (u64::MAX >> (BITS as i64 - (end - start)) << start) as i64))
}

/// A function in a map's field overrides any method of that name.
pub(crate) fn has_own_method(receiver: &Value, name: &str) -> bool {
    const QUICKLY_SCANNED: usize = 8;
    let Value::Record(record) = receiver else { return false };
    let is_opaque = |value: &Value| matches!(value, Value::Opaque(_));
    (record.len() > QUICKLY_SCANNED || record.values().iter().any(is_opaque))
        && record.get(name).is_some_and(is_opaque)
}
