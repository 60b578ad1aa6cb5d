//! A shared array that is copied when a sharer changes it.
//!
//! A long one of booleans, of integers or of floats may be packed, which never shows in a result. The
//! methods here keep it so. Any other use goes through `Deref`, which makes the values once, and the
//! next change then unpacks the array for good.

use std::borrow::Cow;
use std::fmt::{self, Debug, Formatter};
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use ecow::EcoVec;

use crate::Value;
use crate::packed::{Packed, Variant};

#[derive(Clone)]
pub struct Array(Items);

#[derive(Clone)]
enum Items {
    Values(EcoVec<Value>),
    Packed(Arc<Packed>),
}

/// A shorter array takes longer to pack than that saves.
const MIN_PACKED: usize = 32;

/// Room doubles, so a growing array is full at just one of these lengths. One that has been unpacked
/// has more room, and so cannot go back and forth.
pub(crate) const PACKED_BY_PUSH: Range<usize> = MIN_PACKED..2 * MIN_PACKED;

impl Array {
    pub const fn new() -> Self {
        Self(Items::Values(EcoVec::new()))
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Items::Values(EcoVec::with_capacity(capacity)))
    }

    /// As [`Self::with_capacity`], for an array that is packed if its items allow.
    pub fn packing(capacity: usize) -> Self {
        match capacity < MIN_PACKED {
            true => Self::with_capacity(capacity),
            false => Packed::new(Variant::Unknown, capacity).into(),
        }
    }

    pub fn from_elem(item: Value, count: usize) -> Self {
        Self(Items::Values(EcoVec::from_elem(item, count)))
    }

    /// A packed array, whose items `fill` writes.
    pub fn of_floats(length: usize, fill: impl FnOnce(&mut [f64])) -> Self {
        let mut packed = Packed::new(Variant::Float, length);
        packed.length = length;
        fill(packed.items_mut());
        packed.into()
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Items::Values(values) => values.len(),
            Items::Packed(packed) => packed.length,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, unless they are packed.
    #[inline]
    pub fn as_values(&self) -> Option<&[Value]> {
        if let Items::Values(values) = &self.0 { Some(values) } else { None }
    }

    /// The items, if they are packed floats.
    pub fn as_floats(&self) -> Option<&[f64]> {
        self.packed()?.items(Variant::Float)
    }

    pub fn as_ints(&self) -> Option<&[i64]> {
        self.packed()?.items(Variant::Int)
    }

    /// What the items take, if they are packed.
    pub fn packed_bytes(&self) -> Option<usize> {
        self.packed().map(Packed::bytes)
    }

    #[inline]
    pub fn is_packed(&self) -> bool {
        self.packed().is_some()
    }

    /// Panics past the end, as indexing does.
    #[inline]
    pub fn item(&self, index: usize) -> Cow<'_, Value> {
        match &self.0 {
            Items::Values(values) => Cow::Borrowed(&values[index]),
            Items::Packed(packed) => {
                assert!(index < packed.length, "the index is within the array");
                Cow::Owned(packed.get(index))
            }
        }
    }

    #[inline]
    pub fn items(&self) -> impl DoubleEndedIterator<Item = Cow<'_, Value>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.item(index))
    }

    /// A copy of some neighbouring items.
    pub fn part(&self, places: Range<usize>) -> Self {
        if let Some(values) = self.as_values() {
            return values[places].into();
        }
        let mut part = Self::packing(places.len());
        places.for_each(|index| part.push(self.item(index).into_owned()));
        part
    }

    /// Panics past the end.
    #[inline]
    pub fn set(&mut self, index: usize, item: Value) {
        match self.packed_for(&item) {
            Some((packed, bits)) if index < packed.length => packed.set(index, bits),
            _ => self.make_mut()[index] = item,
        }
    }

    #[inline]
    pub fn push(&mut self, item: Value) {
        match &mut self.0 {
            Items::Values(values) => values.push(item),
            Items::Packed(_) => self.push_copies(1, item),
        }
    }

    /// As [`Self::push`], and packs an array that is growing long.
    #[inline]
    pub fn push_packing(&mut self, item: Value) {
        if let Items::Values(values) = &self.0
            && PACKED_BY_PUSH.contains(&values.len())
            && values.len() == values.capacity()
        {
            self.pack_for(&item, 2 * values.len());
        }
        self.push(item);
    }

    /// What an item would take in a packed array.
    pub fn packed_size_of(item: &Value) -> Option<usize> {
        Variant::of(item).map(|(variant, _)| variant.bytes())
    }

    pub fn append(&mut self, more: &Self) {
        match (self.is_packed(), more.as_values()) {
            (false, Some(more)) => self.extend_from_slice(more),
            _ => more.items().for_each(|item| self.push_packing(item.into_owned())),
        }
    }

    pub fn pop(&mut self) -> Option<Value> {
        let Some(packed) = self.packed_mut() else { return self.deref_mut().pop() };
        packed.length = packed.length.checked_sub(1)?;
        Some(packed.get(packed.length))
    }

    pub fn truncate(&mut self, length: usize) {
        match self.packed_mut() {
            Some(packed) => packed.length = packed.length.min(length),
            None => self.deref_mut().truncate(length),
        }
    }

    /// The items to change, if they are packed floats.
    pub fn as_floats_mut(&mut self) -> Option<&mut [f64]> {
        self.packed_mut().filter(|packed| packed.variant == Variant::Float).map(Packed::items_mut)
    }

    pub fn as_ints_mut(&mut self) -> Option<&mut [i64]> {
        self.packed_mut().filter(|packed| packed.variant == Variant::Int).map(Packed::items_mut)
    }

    pub fn push_copies(&mut self, count: usize, item: Value) {
        if let Some(&Packed { variant: Variant::Unknown, capacity, .. }) = self.packed() {
            self.pack_for(&item, capacity);
        }
        match self.packed_for(&item) {
            Some((packed, bits)) => packed.extend(count, bits),
            None => self.extend(std::iter::repeat_n(item, count)),
        }
    }

    /// Packs the array, if all that it has is of the type of an item that is to come.
    fn pack_for(&mut self, item: &Value, capacity: usize) {
        let Some((variant, _)) = Variant::of(item) else { return };
        let bits = |item: Cow<Value>| Variant::of(&item).filter(|found| found.0 == variant);
        if self.items().all(|item| bits(item).is_some()) {
            let mut packed = Packed::new(variant, capacity);
            self.items().filter_map(bits).for_each(|(_, bits)| packed.extend(1, bits));
            *self = packed.into();
        }
    }

    #[inline]
    pub(crate) fn packed(&self) -> Option<&Packed> {
        if let Items::Packed(packed) = &self.0 { Some(packed) } else { None }
    }

    #[inline]
    fn packed_mut(&mut self) -> Option<&mut Packed> {
        let Items::Packed(packed) = &mut self.0 else { return None };
        packed.takes(packed.variant).then(|| Arc::make_mut(packed))
    }

    #[inline]
    fn packed_for(&mut self, item: &Value) -> Option<(&mut Packed, u64)> {
        let (variant, bits) = Variant::of(item)?;
        self.packed().filter(|packed| packed.variant == variant)?;
        Some((self.packed_mut()?, bits))
    }

    #[cold]
    fn unpack(&mut self) {
        if let Items::Packed(packed) = &self.0 {
            self.0 = Items::Values(packed.to_values());
        }
    }
}

impl Deref for Array {
    type Target = EcoVec<Value>;

    #[inline]
    fn deref(&self) -> &EcoVec<Value> {
        match &self.0 {
            Items::Values(values) => values,
            Items::Packed(packed) => packed.values(),
        }
    }
}

impl DerefMut for Array {
    #[inline]
    fn deref_mut(&mut self) -> &mut EcoVec<Value> {
        if self.is_packed() {
            self.unpack();
        }
        match &mut self.0 {
            Items::Values(values) => values,
            Items::Packed(_) => unreachable!("the array has just been unpacked"),
        }
    }
}

impl Default for Array {
    fn default() -> Self {
        Self::new()
    }
}

impl Debug for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.items()).finish()
    }
}

impl From<Packed> for Array {
    fn from(packed: Packed) -> Self {
        Self(Items::Packed(packed.into()))
    }
}

impl From<&[Value]> for Array {
    #[inline]
    fn from(items: &[Value]) -> Self {
        Self(Items::Values(items.into()))
    }
}

impl From<Vec<Value>> for Array {
    #[inline]
    fn from(items: Vec<Value>) -> Self {
        Self(Items::Values(items.into()))
    }
}

impl<const N: usize> From<[Value; N]> for Array {
    #[inline]
    fn from(items: [Value; N]) -> Self {
        Self(Items::Values(items.into()))
    }
}

impl FromIterator<Value> for Array {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self(Items::Values(items.into_iter().collect()))
    }
}

impl IntoIterator for Array {
    type Item = Value;
    type IntoIter = ecow::vec::IntoIter<Value>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        match self.0 {
            Items::Values(values) => values.into_iter(),
            Items::Packed(packed) => packed.to_values().into_iter(),
        }
    }
}

impl<'a> IntoIterator for &'a Array {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(draw: &mut fastrand::Rng, variant: u8) -> Value {
        match variant {
            0 => draw.bool().into(),
            1 => draw.i64(..).into(),
            2 => draw.f64().into(),
            _ => "text".into(),
        }
    }

    #[test]
    fn it_holds_what_a_vector_would_and_leaves_its_sharers_alone() {
        let (mut draw, mut packed_steps) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..400 {
            let (mut array, mut expected) =
                (Array::packing(draw.usize(..6 * MIN_PACKED)), Vec::new());
            let (usual, mut sharer) = (draw.u8(..3), (Array::new(), Vec::new()));
            for _ in 0..100 {
                let variant = if draw.u8(..100) == 0 { draw.u8(..4) } else { usual };
                let (item, index) = (item(&mut draw, variant), draw.usize(..expected.len().max(1)));
                match draw.u8(..100) {
                    0 => assert_eq!(array.iter().count(), expected.len()),
                    1..4 => sharer = (array.clone(), expected.clone()),
                    4..6 => {
                        array.push_copies(index, item.clone());
                        expected.resize(expected.len() + index, item);
                    }
                    6 => (array, expected) = (array.part(0..index), expected[..index].to_vec()),
                    7 => {
                        array.append(&sharer.0);
                        expected.extend(sharer.1.clone());
                    }
                    8..15 => assert_eq!(array.pop().is_some(), expected.pop().is_some()),
                    15..40 if index < expected.len() => {
                        array.set(index, item.clone());
                        expected[index] = item;
                    }
                    _ => {
                        array.push_packing(item.clone());
                        expected.push(item);
                    }
                }
                packed_steps += usize::from(array.is_packed());
            }
            assert_eq!(
                format!("{:?}", (&array, &sharer.0)),
                format!("{:?}", (&expected, sharer.1))
            );
            assert_eq!(format!("{:?}", &array[..]), format!("{expected:?}"));
        }
        assert!(packed_steps > 10_000);
    }

    #[test]
    fn an_array_that_was_unpacked_is_not_packed_again() {
        let mut queue = Array::new();
        (0..40).for_each(|n| queue.push_packing(Value::Int(n)));
        assert_eq!(queue.packed_bytes(), Some(320));
        for n in 0..1000 {
            queue.remove(0);
            (0..2).for_each(|_| queue.push_packing(Value::Int(n)));
            assert!(!queue.is_packed());
        }
    }
}
