//! Maps, as a shape of names and a value for each.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use indexmap::IndexSet;

use crate::column::short_view;
use crate::fields::{Fields, Values};
use crate::{MAX_FIELD_COLUMNS, Text, Value};

/// The field names of a record, in the order that its file or literal gave them.
///
/// Rows of one kind share a shape. A record that is used as a dictionary owns its shape and grows
/// it in place.
#[derive(Clone, Debug, Default)]
pub struct Shape(Arc<Names>);

#[derive(Clone, Debug, Default)]
#[repr(C)]
struct Names {
    id: Id,
    set: IndexSet<Text, foldhash::fast::RandomState>,
    /// The first names, in the form that is quickest to compare.
    small: Vec<Option<u128>>,
    bytes: usize,
}

const SMALL_NAMES: usize = 64;

/// No two are alike, not even a copy and its original, and none is 0.
#[derive(Debug)]
#[repr(transparent)]
struct Id(u64);

impl Default for Id {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl Clone for Id {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Shape {
    /// A name keeps its place for as long as this stays the same.
    pub fn id(&self) -> u64 {
        self.0.id.0
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.set.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.set.is_empty()
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &Text> + Clone {
        self.0.set.iter()
    }

    #[inline]
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.0.set.get_index_of(name)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.set.contains(name)
    }

    /// Whether both are the very same shape, which is cheaper to ask than equality.
    #[inline]
    pub fn is(&self, other: &Shape) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// An equal shape with its own reference count. Threads that each make records from their own
    /// copy do not fight over one cache line.
    pub fn unshared(&self) -> Shape {
        Self(Arc::new(Names::clone(&self.0)))
    }

    /// Adds a name at the end, unless it is there already.
    pub fn push(&mut self, name: Text) {
        let (names, bytes) = (Arc::make_mut(&mut self.0), name.len());
        let (small, is_listed) = (short_view(&name), names.small.len() == names.set.len());
        if names.set.insert(name) {
            names.bytes += bytes;
            names.small.extend((is_listed && names.small.len() < SMALL_NAMES).then_some(small));
        }
    }

    pub(crate) fn name_bytes(&self) -> usize {
        self.0.bytes
    }
}

impl PartialEq for Shape {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || self.names().eq(other.names())
    }
}

impl<T: Into<Text>> FromIterator<T> for Shape {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let set: IndexSet<Text, _> = names.into_iter().map(Into::into).collect();
        let bytes = set.iter().map(|name| name.len()).sum();
        let small = set.iter().take(SMALL_NAMES).map(|name| short_view(name)).collect();
        Self(Arc::new(Names { id: Id::default(), set, small, bytes }))
    }
}

/// A name that remembers where it was last found, so that rows of one shape need no hashing.
#[derive(Debug)]
pub struct FieldName {
    name: Text,
    small: Option<u128>,
    last_index: AtomicUsize,
}

impl FieldName {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), small: short_view(name), last_index: AtomicUsize::new(0) }
    }

    pub fn text(&self) -> &Text {
        &self.name
    }

    #[inline]
    pub fn index_in(&self, shape: &Shape) -> Option<usize> {
        let guess = self.last_index.load(Relaxed);
        if self.small.is_some() && shape.0.small.get(guess) == Some(&self.small) {
            return Some(guess);
        }
        self.search(shape, guess)
    }

    #[inline(never)]
    fn search(&self, shape: &Shape, guess: usize) -> Option<usize> {
        if shape.0.set.get_index(guess) == Some(&self.name) {
            return Some(guess);
        }
        let index = shape.index_of(&self.name)?;
        self.last_index.store(index, Relaxed);
        Some(index)
    }
}

impl Clone for FieldName {
    fn clone(&self) -> Self {
        Self::new(&self.name)
    }
}

/// What scripts call a map: a shape and one value for each of its names.
#[derive(Clone, Debug, Default)]
pub struct Record(Arc<Fields>);

impl Record {
    #[inline]
    pub fn new(shape: Shape, values: impl IntoIterator<Item = Value>) -> Self {
        let mut all = Values::with_capacity(shape.len());
        values.into_iter().for_each(|value| all.push(value));
        assert_eq!(shape.len(), all.len(), "a record has one value for each name");
        Self(Arc::new(Fields { shape, values: all }))
    }

    /// Makes each value in turn from its index, and stops at the first failure.
    #[inline]
    pub fn try_from_fn<E>(
        shape: Shape,
        mut value_at: impl FnMut(usize) -> Result<Value, E>,
    ) -> Result<Self, E> {
        let mut values = Values::with_capacity(shape.len());
        for index in 0..shape.len() {
            values.push(value_at(index)?);
        }
        Ok(Self(Arc::new(Fields { shape, values })))
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.0.values
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut Arc::make_mut(&mut self.0).values
    }

    /// The values, if they can be overwritten without a copy and still belong to `shape`.
    #[inline]
    pub(crate) fn reusable_values(&mut self, shape: &Shape) -> Option<&mut [Value]> {
        let fields = Arc::get_mut(&mut self.0)?;
        fields.shape.is(shape).then_some(&mut fields.values)
    }

    pub fn len(&self) -> usize {
        self.0.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.values.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.shape().index_of(name).map(|index| &self.0.values[index])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> {
        self.shape().names().zip(self.values())
    }

    /// The fields by name, which is the order that Rhai iterates in.
    pub fn sorted(&self) -> Vec<(&Text, &Value)> {
        let mut fields: Vec<_> = self.iter().collect();
        fields.sort_unstable_by_key(|&(name, _)| name);
        fields
    }

    /// The field, added as `()` if it is missing.
    pub fn entry(&mut self, name: &Text) -> &mut Value {
        let fields = Arc::make_mut(&mut self.0);
        let index = fields.shape.index_of(name).unwrap_or_else(|| {
            fields.shape.push(name.clone());
            fields.values.push(Value::Unit);
            fields.values.len() - 1
        });
        &mut fields.values[index]
    }

    /// Adds a last field as `()`. `grown` is this record's shape with that field's name added.
    pub fn grow(&mut self, grown: Shape) -> &mut Value {
        let fields = Arc::make_mut(&mut self.0);
        let index = fields.values.len();
        assert_eq!(grown.len(), index + 1, "a record grows by one field at a time");
        fields.shape = grown;
        fields.values.push(Value::Unit);
        &mut fields.values[index]
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let index = self.shape().index_of(name)?;
        let fields = Arc::make_mut(&mut self.0);
        let names = Arc::make_mut(&mut fields.shape.0);
        (names.id, names.bytes) = (Id::default(), names.bytes - name.len());
        // A dictionary has no order worth the time that keeping it would take.
        if names.set.len() > MAX_FIELD_COLUMNS {
            names.set.swap_remove_index(index);
            if let Some(small) = names.small.get_mut(index) {
                *small = short_view(&names.set[index]);
            }
            let last = fields.values.len() - 1;
            fields.values.swap(index, last);
        } else {
            names.set.shift_remove_index(index);
            if index < names.small.len() {
                names.small.remove(index);
            }
            fields.values[index..].rotate_left(1);
        }
        fields.values.pop()
    }
}

/// A repeated name keeps its first place and its last value.
impl<T: Into<Text>> FromIterator<(T, Value)> for Record {
    fn from_iter<I: IntoIterator<Item = (T, Value)>>(fields: I) -> Self {
        let mut record = Self::default();
        for (name, value) in fields {
            *record.entry(&name.into()) = value;
        }
        record
    }
}
