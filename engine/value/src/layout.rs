//! Where machine code finds the parts of a [`Value`]. Offsets are in bytes, on a 64-bit machine.

#![allow(unsafe_code)]

use std::mem::offset_of;
use std::sync::Arc;

use crate::fields::{Fields, Values};
use crate::packed::Packed;
use crate::{Array, Opaque, Record, Value};

/// A value starts with the number of its variant. Those up to this one own nothing.
pub const CHAR: i64 = 4;
pub const ARRAY: i64 = 7;
pub const RECORD: i64 = 8;
pub const OPAQUE: i64 = 9;

/// In a value: a scalar's bits, the address of an array's first item, or that of a record.
pub const PAYLOAD: i32 = 8;
pub const ARRAY_LENGTH: i32 = 16;

/// From the first item of an array that is not empty.
pub const ARRAY_OWNERS: i32 = -16;
pub const ARRAY_CAPACITY: i32 = -8;

/// An `Arc` starts with two counts.
const SHARED: i32 = 16;

/// In a value that is an array whose [`PAYLOAD`] is 0, the address of its packed items.
pub const PACKED: i32 = 16;

/// From that address.
pub const PACKED_OWNERS: i32 = 0;
pub const PACKED_VARIANT: i32 = SHARED + offset_of!(Packed, variant) as i32;
pub const PACKED_WRITABLE: i32 = SHARED + offset_of!(Packed, writable) as i32;
pub const PACKED_SHIFT: i32 = SHARED + offset_of!(Packed, shift) as i32;
pub const PACKED_LENGTH: i32 = SHARED + offset_of!(Packed, length) as i32;
pub const PACKED_CAPACITY: i32 = SHARED + offset_of!(Packed, capacity) as i32;
pub const PACKED_FIRST: i32 = SHARED + offset_of!(Packed, words) as i32;

const VALUES: i32 = SHARED + offset_of!(Fields, values) as i32;

/// From the address of a record. Its values are at `RECORD_FEW` if `RECORD_ROOM` holds 0, and else
/// where `RECORD_MANY` points.
pub const RECORD_OWNERS: i32 = 0;
pub const RECORD_SHAPE: i32 = SHARED + offset_of!(Fields, shape) as i32;
pub const RECORD_MANY: i32 = VALUES + offset_of!(Values, many) as i32;
pub const RECORD_ROOM: i32 = RECORD_MANY + 8;
pub const RECORD_FEW: i32 = VALUES + offset_of!(Values, few) as i32;

/// From the address of a shape, to its [`crate::Shape::id`].
pub const SHAPE_ID: i32 = SHARED;

/// Whether values are laid out so. Rust does not promise it for `Arc`, `Box` and the array's header.
pub fn holds() -> bool {
    #[derive(Debug)]
    struct Handle;
    impl Opaque for Handle {
        fn type_name(&self) -> &str {
            "handle"
        }
    }
    if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
        return false;
    }
    let mut items = Array::with_capacity(7);
    items.extend([Value::Char('a'), Value::Opaque(Arc::new(Handle))]);
    let [few, many] =
        [2, 5].map(|n| Record::from_iter((0..n).map(|i: i64| (i.to_string(), i.into()))));
    let floats = Array::of_floats(3, |floats| floats.fill(1.0));
    let values =
        [items.clone().into(), few.clone().into(), many.clone().into(), floats.clone().into()];
    let start = |values: &[Value]| values.as_ptr().expose_provenance() as i64;
    let word = |address: i64, offset: i32| {
        let pointer = std::ptr::with_exposed_provenance::<i64>((address + offset as i64) as usize);
        // SAFETY: each address is within a live allocation if the tests before it have held.
        unsafe { pointer.read() }
    };
    let [array, small, large, packed] = [0, 1, 2, 3].map(|index| start(&values[index..]));
    let is_record = |value: i64, record: &Record| {
        let fields = word(value, PAYLOAD);
        word(value, 0) == RECORD
            && word(fields, RECORD_OWNERS) == 2
            && word(word(fields, RECORD_SHAPE), SHAPE_ID) as u64 == record.shape().id()
            && start(record.values())
                == match word(fields, RECORD_ROOM) {
                    0 => fields + i64::from(RECORD_FEW),
                    _ => word(fields, RECORD_MANY),
                }
    };
    [word(start(&items), 0), word(start(&items[1..]), 0), word(array, 0)] == [CHAR, OPAQUE, ARRAY]
        && [word(array, PAYLOAD), word(array, ARRAY_LENGTH)] == [start(&items), 2]
        && [word(start(&items), ARRAY_OWNERS), word(start(&items), ARRAY_CAPACITY)] == [2, 7]
        && is_record(small, &few)
        && is_record(large, &many)
        && size_of::<Value>() == 24
        && [word(packed, 0), word(packed, PAYLOAD)] == [ARRAY, 0]
        && [PACKED_OWNERS, PACKED_LENGTH, PACKED_FIRST].map(|at| word(word(packed, PACKED), at))
            == [2, 3, floats.as_floats().map_or(0, |all| all.as_ptr().expose_provenance() as i64)]
}

#[cfg(test)]
mod tests {
    #[test]
    #[cfg(all(target_pointer_width = "64", target_endian = "little"))]
    fn values_are_laid_out_as_machine_code_expects() {
        assert!(super::holds());
    }
}
