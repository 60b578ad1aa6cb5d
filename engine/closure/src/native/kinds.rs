use std::ops::{BitAnd, BitOr, Sub};

use rhaisin_value::{Column, Value, View};

/// A set of the kinds of value that native code tells apart. A kind's tag is the number of its bit,
/// and for all but [`Self::BOXED`] also that of its variant of [`Value`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Kinds(u8);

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
    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Unit => Self::UNIT,
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) => Self::INT,
            Value::Float(_) => Self::FLOAT,
            _ => Self::BOXED,
        }
    }

    /// What a column may hold, judged by its form alone.
    pub(super) fn of_column(column: &Column) -> Self {
        let (kind, missing) = match column.view() {
            View::Bools { missing, .. } => (Self::BOOL, missing),
            View::Ints { missing, .. } => (Self::INT, missing),
            View::Floats { missing, .. } => (Self::FLOAT, missing),
            View::Parts => return Self::BOXED,
            View::Values(_) => return Self::ANY,
        };
        if missing.is_empty() { kind } else { kind | Self::UNIT }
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
