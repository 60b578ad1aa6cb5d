//! The items of an array of booleans, of integers or of floats, unboxed: a byte or a word for each.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};
use ecow::EcoVec;

use crate::Value;

/// The number of a variant of [`Value`].
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub(crate) enum Variant {
    /// There has been no item yet.
    Unknown,
    Bool,
    Int,
    Float,
}

/// Machine code reads these fields, and writes `length` and the items.
#[repr(C)]
pub(crate) struct Packed {
    pub(crate) variant: Variant,
    /// The variant, for as long as there is no `values` that a write would leave stale.
    pub(crate) writable: AtomicU64,
    /// The logarithm of an item's bytes.
    pub(crate) shift: u64,
    pub(crate) length: usize,
    pub(crate) capacity: usize,
    /// It has a spare word, as machine code may read a whole one at any item.
    pub(crate) words: Box<[u64]>,
    /// The same items, once something has needed to borrow them as values.
    values: OnceLock<EcoVec<Value>>,
}

const NOT_WRITABLE: u64 = u64::MAX;

impl Variant {
    #[inline]
    pub(crate) fn of(value: &Value) -> Option<(Self, u64)> {
        match *value {
            Value::Bool(b) => Some((Self::Bool, b.into())),
            Value::Int(n) => Some((Self::Int, n as u64)),
            Value::Float(x) => Some((Self::Float, x.to_bits())),
            _ => None,
        }
    }

    pub(crate) fn bytes(self) -> usize {
        if self == Self::Bool { 1 } else { size_of::<u64>() }
    }
}

impl Packed {
    pub(crate) fn new(variant: Variant, capacity: usize) -> Self {
        let (writable, words) = match variant {
            Variant::Unknown => (NOT_WRITABLE, 0),
            _ => (variant as u64, (capacity * variant.bytes()).div_ceil(size_of::<u64>()) + 1),
        };
        Self {
            variant,
            writable: writable.into(),
            shift: variant.bytes().ilog2().into(),
            length: 0,
            capacity,
            words: vec![0; words].into(),
            values: OnceLock::new(),
        }
    }

    /// A copy with room for so many items, which are no fewer than it has.
    fn with_capacity(&self, capacity: usize) -> Self {
        let (mut copy, used) = (Self::new(self.variant, capacity), self.bytes());
        cast_slice_mut::<_, u8>(&mut copy.words)[..used]
            .copy_from_slice(&cast_slice(&self.words)[..used]);
        Self { length: self.length, ..copy }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.length * self.variant.bytes()
    }

    /// For an index below the length.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Value {
        match self.variant {
            Variant::Bool => Value::Bool(cast_slice::<_, u8>(&self.words)[index] != 0),
            Variant::Int => Value::Int(self.words[index] as i64),
            _ => Value::Float(f64::from_bits(self.words[index])),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, bits: u64) {
        match self.variant {
            Variant::Bool => cast_slice_mut::<_, u8>(&mut self.words)[index] = bits as u8,
            _ => self.words[index] = bits,
        }
    }

    /// Adds so many copies of an item.
    #[inline]
    pub(crate) fn extend(&mut self, count: usize, bits: u64) {
        let added = self.length..self.length + count;
        if added.end > self.capacity {
            *self = self.with_capacity(added.end.max(2 * self.capacity));
        }
        self.length = added.end;
        match self.variant {
            Variant::Bool => cast_slice_mut::<_, u8>(&mut self.words)[added].fill(bits as u8),
            _ => self.words[added].fill(bits),
        }
    }

    pub(crate) fn items<T: bytemuck::Pod>(&self, variant: Variant) -> Option<&[T]> {
        (self.variant == variant).then(|| &cast_slice(&self.words)[..self.length])
    }

    pub(crate) fn items_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        &mut cast_slice_mut(&mut self.words)[..self.length]
    }

    #[inline]
    pub(crate) fn takes(&self, variant: Variant) -> bool {
        self.writable.load(Relaxed) == variant as u64
    }

    #[cold]
    pub(crate) fn values(&self) -> &EcoVec<Value> {
        self.values.get_or_init(|| {
            self.writable.store(NOT_WRITABLE, Relaxed);
            self.new_values()
        })
    }

    /// As [`Self::values`], for an array that is to be held so from now on.
    pub(crate) fn to_values(&self) -> EcoVec<Value> {
        self.values.get().cloned().unwrap_or_else(|| self.new_values())
    }

    fn new_values(&self) -> EcoVec<Value> {
        let expected = if self.variant == Variant::Unknown { self.capacity } else { self.length };
        let mut values = EcoVec::with_capacity(expected.max(crate::array::PACKED_BY_PUSH.end));
        values.extend((0..self.length).map(|index| self.get(index)));
        values
    }
}

impl Clone for Packed {
    fn clone(&self) -> Self {
        self.with_capacity(self.length)
    }
}
