//! What a record points to, laid out so that machine code can read it.

use std::fmt::{self, Debug, Formatter};
use std::ops::{Deref, DerefMut};

use crate::{Shape, Value};

#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Fields {
    pub(crate) shape: Shape,
    pub(crate) values: Values,
}

const FEW: usize = 4;

/// A vector that needs no allocation of its own for a few values. Spare places hold `()`.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Values {
    /// Empty while `few` has room for all.
    pub(crate) many: Box<[Value]>,
    count: usize,
    pub(crate) few: [Value; FEW],
}

impl Values {
    #[inline]
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        let mut values = Self::default();
        if capacity > FEW {
            values.reallocate(capacity);
        }
        values
    }

    #[inline]
    pub(crate) fn push(&mut self, value: Value) {
        if self.count == self.places().len() {
            self.reallocate(2 * self.count);
        }
        let index = self.count;
        // The `()` owns nothing, and the compiler does not see that it may skip dropping it.
        std::mem::forget(std::mem::replace(&mut self.places()[index], value));
        self.count += 1;
    }

    pub(crate) fn pop(&mut self) -> Option<Value> {
        let last = self.last_mut()?.take();
        self.count -= 1;
        Some(last)
    }

    fn reallocate(&mut self, capacity: usize) {
        let mut all = Vec::with_capacity(capacity);
        all.extend(self.iter_mut().map(Value::take));
        all.resize_with(capacity, Value::default);
        self.many = all.into();
    }

    #[inline]
    fn places(&mut self) -> &mut [Value] {
        if self.many.is_empty() { &mut self.few } else { &mut self.many }
    }
}

impl Clone for Values {
    #[inline]
    fn clone(&self) -> Self {
        let mut copy = Self { count: self.count, ..Self::default() };
        match self.many.is_empty() {
            true => copy.few = self.few.each_ref().map(Value::copy),
            false => copy.many = self.many.iter().map(Value::copy).collect(),
        }
        copy
    }
}

impl Deref for Values {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        if self.many.is_empty() { &self.few[..self.count] } else { &self.many[..self.count] }
    }
}

impl DerefMut for Values {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Value] {
        let count = self.count;
        &mut self.places()[..count]
    }
}

impl Debug for Values {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
