//! A large variable stays an engine value between two pieces of compiled code, so that entering one
//! costs the same whatever the size. It becomes Rhai's again when the interpreter reads it.

use std::borrow::Cow;

use rhai::{Dynamic, Scope};
use rhaisin_value::{Result, Value};

use crate::{Converter, Host};

#[derive(Clone)]
pub(crate) struct Held {
    pub(crate) value: Value,
    /// A function has copies of what it captured, which go stale.
    pub(crate) may_have_functions: bool,
}

impl Host {
    #[inline]
    pub fn is_held(variable: &Dynamic) -> bool {
        (variable.is_variant() || variable.is_shared()) && variable.is::<Held>()
    }

    /// Must come before the interpreter uses a variable that [is held](Self::is_held).
    pub fn release(&self, scope: &mut Scope, name: &str) -> Result<()> {
        if let Some(mut variable) = scope.get_mut(name).and_then(Dynamic::write_lock::<Dynamic>) {
            let value = variable.read_lock::<Held>().map(|held| self.rhai_form(&held.value));
            value.transpose()?.into_iter().for_each(|value| *variable = value);
        }
        Ok(())
    }

    /// A variable as the interpreter would have it. An array may be cut to so many items.
    pub fn peek<'d>(&self, variable: &'d Dynamic, items: usize) -> Cow<'d, Dynamic> {
        let Some(held) = variable.read_lock::<Held>() else { return Cow::Borrowed(variable) };
        let value = match &held.value {
            Value::Array(all) if all.len() > items => &all.part(0..items).into(),
            whole => whole,
        };
        Cow::Owned(self.rhai_form(value).unwrap_or_default())
    }

    pub(crate) fn rhai_form(&self, value: &Value) -> Result<Dynamic> {
        let dynamic = Converter::for_cell(self).dynamic(value);
        self.interrupt.check().map(|()| dynamic)
    }
}

/// Converting so many bytes of text takes as long as one number.
const BYTES_A_UNIT: usize = 64;
/// A map's field takes as long as so many numbers.
const FIELD_WEIGHT: usize = 3;
const SAMPLED_DEPTH: usize = 4;
/// What lies deeper is likely to be a tree or a list.
const DEEP_WEIGHT: usize = 256;
/// Of more parts than this, only the first and the last are looked at.
const SAMPLED_PARTS: usize = 6;
const MAX_WEIGHT: usize = u32::MAX as usize / 16;

/// An estimate, in a bounded time, of how many numbers take as long to convert as the value.
pub(crate) fn weight(dynamic: &Dynamic) -> usize {
    fn within(dynamic: &Dynamic, depth: usize) -> usize {
        if let Ok(items) = dynamic.as_array_ref() {
            sample(items.iter(), 0, depth, within)
        } else if let Ok(map) = dynamic.as_map_ref() {
            sample(map.values(), FIELD_WEIGHT, depth, within)
        } else if let Some(held) = dynamic.read_lock::<Held>() {
            weight_of(&held.value)
        } else {
            let bytes = dynamic.as_immutable_string_ref().map(|text| text.len());
            1 + bytes.or_else(|_| dynamic.as_blob_ref().map(|b| b.len())).unwrap_or(0)
                / BYTES_A_UNIT
        }
    }
    within(dynamic, SAMPLED_DEPTH)
}

/// As [`weight`].
pub(crate) fn weight_of(value: &Value) -> usize {
    weigh::<false>(value, SAMPLED_DEPTH)
}

/// As [`weight_of`], for the time that a copy takes, which is far less for a packed array.
pub(super) fn weight_of_copy(value: &Value) -> usize {
    weigh::<true>(value, SAMPLED_DEPTH)
}

fn weigh<const IS_COPY: bool>(value: &Value, depth: usize) -> usize {
    let within = weigh::<IS_COPY>;
    match value {
        Value::Array(items) if let Some(bytes) = items.packed_bytes() => {
            MAX_WEIGHT.min(1 + if IS_COPY { bytes / size_of::<Value>() } else { items.len() })
        }
        Value::Array(items) => sample(items.iter(), 0, depth, within),
        Value::Record(record) => sample(record.values().iter(), FIELD_WEIGHT, depth, within),
        Value::Str(text) => 1 + text.len() / BYTES_A_UNIT,
        Value::Blob(bytes) => 1 + bytes.len() / BYTES_A_UNIT,
        _ => 1,
    }
}

fn sample<'p, T: 'p>(
    mut parts: impl ExactSizeIterator<Item = &'p T> + DoubleEndedIterator,
    extra: usize,
    depth: usize,
    weigh: fn(&T, usize) -> usize,
) -> usize {
    let count = parts.len();
    let weigh = |part| extra + depth.checked_sub(1).map_or(DEEP_WEIGHT, |depth| weigh(part, depth));
    let all: usize = match count > SAMPLED_PARTS {
        true => {
            let ends: usize =
                [parts.next(), parts.next_back()].into_iter().flatten().map(weigh).sum();
            ends.saturating_mul(count) / 2
        }
        false => parts.map(weigh).sum(),
    };
    MAX_WEIGHT.min(1 + all)
}
