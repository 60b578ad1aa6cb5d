//! What native code calls to write a value that owns memory, or to replace one.

#![allow(unsafe_code)]

use std::cell::Cell;

use rhaisin_value::Value;

use super::kinds::Kinds;

/// Added to the tag of a boxed value that nothing else will read, which is then moved.
pub(super) const MOVABLE: i64 = 8;

/// Tells whether it could.
///
/// # Safety
/// `target` points to a value that nothing else is using. `tag` and `bits` are those of a word.
pub(super) unsafe extern "C" fn store(target: *mut Value, tag: u64, bits: u64) -> bool {
    // SAFETY: as the caller promises. The new value may lie within the old, so it is read first.
    let Some(value) = (unsafe { owned(tag, bits) }) else { return false };
    // SAFETY: as the caller promises.
    unsafe { *target = value };
    true
}

/// # Safety
/// As for [`store`].
pub(super) unsafe extern "C" fn push<const PACKS: bool>(
    target: *mut Value,
    tag: u64,
    bits: u64,
) -> bool {
    // SAFETY: as the caller promises, and the item is read before the target is borrowed.
    match unsafe { (owned(tag, bits), &mut *target) } {
        (Some(item), Value::Array(items)) if PACKS => items.push_packing(item),
        (Some(item), Value::Array(items)) => items.push(item),
        _ => return false,
    }
    true
}

/// # Safety
/// `first` points to `count` values that will not be read again.
pub(super) unsafe extern "C" fn release(first: *mut Value, count: usize) -> bool {
    // SAFETY: as the caller promises.
    unsafe { std::ptr::slice_from_raw_parts_mut(first, count).drop_in_place() };
    true
}

/// # Safety
/// `bits` are those of a value of the kind that `tag` tells.
#[inline(always)]
unsafe fn owned(tag: u64, bits: u64) -> Option<Value> {
    let pointer = std::ptr::with_exposed_provenance_mut::<Value>(bits as usize);
    let value = match Kinds::of_tag((tag % MOVABLE as u64) as u8) {
        Kinds::UNIT => Value::Unit,
        Kinds::BOOL => Value::Bool(bits as u8 != 0),
        Kinds::INT => Value::Int(bits as i64),
        Kinds::FLOAT => Value::Float(f64::from_bits(bits)),
        // SAFETY: as the caller promises. A movable value lies in native code's own frame.
        _ => unsafe {
            (!runs_away(&*pointer)).then_some(())?;
            if tag >= MOVABLE as u64 { (*pointer).take() } else { (*pointer).clone() }
        },
    };
    Some(value)
}

const VALUES_PER_PROBE: usize = 1 << 14;

thread_local! {
    static VALUES_LEFT: Cell<usize> = const { Cell::new(VALUES_PER_PROBE) };
    static PROBES: Cell<usize> = const { Cell::new(0) };
}

/// Now and then, looks at how deeply a value nests: `a = [a]` does so without end at no cost.
#[inline]
pub(super) fn runs_away(value: &Value) -> bool {
    #[cold]
    fn probe(value: &Value) -> bool {
        let steps = crate::runaway::probe(value);
        // An interval that varies cannot keep step with a loop, and miss the same value each time.
        let jitter = PROBES.replace(PROBES.get().wrapping_add(1)) % 64;
        VALUES_LEFT.set(VALUES_PER_PROBE + 4 * steps.unwrap_or(0) + jitter);
        steps.is_none()
    }
    matches!(value, Value::Array(_) | Value::Record(_) | Value::Opaque(_))
        && VALUES_LEFT.replace(VALUES_LEFT.get().saturating_sub(1)) == 0
        && probe(value)
}
