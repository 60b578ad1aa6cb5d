//! The kinds of value that native code tells apart, and how it holds each.

use std::ops::{BitAnd, BitOr, Sub};

use rhaisin_value::Value;

use super::services::BITS_OFFSET;

/// A set of the kinds of value that native code tells apart. A kind's tag is the number of its bit,
/// and for all but [`Self::BOXED`] also that of its variant of [`Value`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub(super) const NONE: Self = Self(0);
    pub(super) const UNIT: Self = Self(1);
    pub(super) const BOOL: Self = Self(2);
    pub(super) const INT: Self = Self(4);
    pub(super) const FLOAT: Self = Self(8);
    /// Any other value, which native code knows by its address.
    pub(super) const BOXED: Self = Self(16);
    pub(super) const NUMBER: Self = Self(4 | 8);
    pub(super) const ANY: Self = Self(31);

    #[inline]
    pub(crate) fn from_bits(bits: u8) -> Self {
        Self(bits) & Self::ANY
    }

    #[inline]
    pub(crate) fn bits(self) -> u8 {
        self.0
    }

    #[inline]
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Unit => Self::UNIT,
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) => Self::INT,
            Value::Float(_) => Self::FLOAT,
            _ => Self::BOXED,
        }
    }

    #[inline]
    pub(super) const fn of_tag(tag: u8) -> Self {
        Self(1 << tag)
    }

    /// The tag of the first kind.
    #[inline]
    pub(super) const fn tag(self) -> u8 {
        self.0.trailing_zeros() as u8
    }

    pub(super) fn tags(self) -> impl Iterator<Item = u8> {
        (0..=Self::BOXED.tag()).filter(move |&tag| self.meets(Self::of_tag(tag)))
    }

    pub(super) fn is_single(self) -> bool {
        self.0.is_power_of_two()
    }

    #[inline]
    pub(super) fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

// Native code reads a value's variant as its tag, and writes scalars for Rust to read as values.
const _: () = {
    const SCALARS: &[(Value, Kinds)] = &[
        (Value::Unit, Kinds::UNIT),
        (Value::Bool(true), Kinds::BOOL),
        (Value::Int(1), Kinds::INT),
        (Value::Float(f64::from_bits(1)), Kinds::FLOAT),
    ];
    // Four tags below that of `BOXED` leave all other variants at or above it.
    assert!(SCALARS.len() == Kinds::BOXED.tag() as usize);
    let mut index = 0;
    while index < SCALARS.len() {
        let (value, kind) = (&raw const SCALARS[index].0, SCALARS[index].1);
        #[allow(unsafe_code)]
        // SAFETY: the compiler runs this, and fails on a read of anything that is not initialised.
        unsafe {
            assert!(*value.cast::<u64>() == kind.tag() as u64 && kind.tag() as usize == index);
            let first_byte = value.cast::<u8>().add(BITS_OFFSET as usize);
            assert!(index == 0 || cfg!(target_endian = "big") || *first_byte == 1);
        }
        index += 1;
    }
};

impl BitOr for Kinds {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// How native code holds a value: a scalar's own bits, or else its address.
#[inline]
pub(super) fn bits_of(value: &Value) -> u64 {
    match *value {
        Value::Unit => 0,
        Value::Bool(b) => b.into(),
        Value::Int(n) => n as u64,
        Value::Float(x) => x.to_bits(),
        _ => address(value),
    }
}

#[inline]
pub(super) fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}
