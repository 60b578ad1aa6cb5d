//! Values of one size and their validity, while they are collected.

use arrow_buffer::{NullBuffer, NullBufferBuilder};

use super::{Column, Scalar};

pub(super) struct Scalars<T> {
    pub(super) values: Vec<T>,
    /// Ends at the last null, so that a value costs one push.
    validity: NullBufferBuilder,
}

impl<T: Clone + Default> Scalars<T> {
    pub(super) fn new(nulls: usize, capacity: usize) -> Self {
        let (values, validity) = (Vec::with_capacity(capacity), NullBufferBuilder::new(0));
        let mut scalars = Self { values, validity };
        scalars.push_nulls(nulls);
        scalars
    }

    pub(super) fn push_nulls(&mut self, count: usize) {
        if count > 0 {
            self.validity.append_n_non_nulls(self.values.len() - self.validity.len());
            self.validity.append_n_nulls(count);
            self.values.resize(self.values.len() + count, T::default());
        }
    }

    pub(super) fn finish(mut self) -> (Vec<T>, Option<NullBuffer>) {
        self.validity.append_n_non_nulls(self.values.len() - self.validity.len());
        (self.values, self.validity.finish())
    }
}

impl<T: Scalar> Scalars<T> {
    pub(super) fn into_column(self) -> Column {
        let (values, validity) = self.finish();
        T::column(values, validity)
    }
}
