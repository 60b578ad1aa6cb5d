//! From what a kernel has written to columns and values.

use rhaisin_value::{Column, Record, Shape, Value};

use super::kinds::Kinds;

/// Where each part of a result is found.
pub(super) enum Output {
    /// A leaf of the arguments that the closure only passes on. The kernel never touches it.
    Shared(usize),
    Constant(Value),
    Stored(usize),
    Record(Shape, Vec<Output>),
    Array(Vec<Output>),
}

impl Default for Output {
    fn default() -> Self {
        Self::Constant(Value::Unit)
    }
}

impl Output {
    /// `part` gives a column for each shared leaf and each buffer.
    pub(super) fn column(&self, rows: usize, part: &mut impl FnMut(&Self) -> Column) -> Column {
        let mut all = |parts: &[Self]| parts.iter().map(|p| p.column(rows, part)).collect();
        match self {
            Self::Record(shape, fields) => Column::from_fields(shape.clone(), all(fields)),
            Self::Array(items) => Column::from_items(all(items)),
            Self::Constant(value) => Column::repeat(value, rows),
            Self::Shared(_) | Self::Stored(_) => part(self),
        }
    }

    /// As [`Self::column`], for one row.
    #[inline]
    pub(super) fn value(&self, part: &impl Fn(&Self) -> Value) -> Value {
        match self {
            Self::Record(shape, fields) => {
                Record::new(shape.clone(), fields.iter().map(|field| field.value(part))).into()
            }
            Self::Array(items) => items.iter().map(|item| item.value(part)).collect(),
            Self::Constant(value) => value.clone(),
            Self::Shared(_) | Self::Stored(_) => part(self),
        }
    }
}

/// One part of the results, for each item that a kernel has made.
#[derive(Default)]
pub(super) struct Buffer {
    pub(super) bits: Vec<u64>,
    /// Empty if there is only one kind.
    pub(super) tags: Vec<u8>,
}

impl Buffer {
    /// `boxed` copies the value at an address.
    pub(super) fn take_column(&mut self, kinds: Kinds, boxed: impl Fn(u64) -> Value) -> Column {
        let found = self.tags.iter().fold(Kinds::NONE, |all, &tag| all | Kinds::of_tag(tag));
        let present = if kinds.is_single() { kinds } else { found - Kinds::UNIT };
        if !matches!(present, Kinds::BOOL | Kinds::INT | Kinds::FLOAT) {
            return (0..self.bits.len()).map(|item| self.value(item, kinds, &boxed)).collect();
        }
        let missing = self.tags.iter().map(|&tag| tag == Kinds::UNIT.tag()).collect();
        let bits = std::mem::take(&mut self.bits).into_iter();
        match present {
            Kinds::BOOL => Column::from_scalars(bits.map(|b| b as u8 != 0).collect(), missing),
            Kinds::INT => Column::from_scalars(bits.map(|b| b as i64).collect(), missing),
            _ => Column::from_scalars(bits.map(f64::from_bits).collect(), missing),
        }
    }

    #[inline]
    pub(super) fn value(&self, item: usize, kinds: Kinds, boxed: impl Fn(u64) -> Value) -> Value {
        let bits = self.bits[item];
        match self.tags.get(item).map_or(kinds, |&tag| Kinds::of_tag(tag)) {
            Kinds::UNIT => Value::Unit,
            Kinds::BOOL => Value::Bool(bits as u8 != 0),
            Kinds::INT => Value::Int(bits as i64),
            Kinds::FLOAT => Value::Float(f64::from_bits(bits)),
            _ => boxed(bits),
        }
    }
}
