use crate::column::Data;
use crate::{Column, Value};

/// A type that a [`Column`] holds unboxed.
pub trait Scalar: Copy + Default + Into<Value> {
    #[doc(hidden)]
    fn column(scalars: Scalars<Self>) -> Column;
}

macro_rules! scalars {
    ($($type:ty => $variant:ident),*) => {$(
        impl Scalar for $type {
            fn column(scalars: Scalars<Self>) -> Column {
                Data::$variant(scalars).into()
            }
        }
    )*};
}

scalars!(bool => Bools, i64 => Ints, f64 => Floats);

#[derive(Debug, Default)]
pub struct Scalars<T> {
    pub(crate) values: Vec<T>,
    /// Which rows are `()`. Rows past its end are not.
    pub(crate) missing: Vec<bool>,
}

impl<T: Scalar> Scalars<T> {
    pub(crate) fn all_missing(count: usize, capacity: usize) -> Self {
        let mut values = Vec::with_capacity(capacity);
        values.resize(count, T::default());
        Self { values, missing: vec![true; count] }
    }

    #[inline]
    pub(crate) fn is_missing(&self, row: usize) -> bool {
        self.missing.get(row) == Some(&true)
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Value {
        if self.is_missing(row) { Value::Unit } else { self.values[row].into() }
    }

    pub(crate) fn push_missing(&mut self) {
        self.missing.resize(self.values.len(), false);
        self.missing.push(true);
        self.values.push(T::default());
    }

    pub(crate) fn append(&mut self, more: &Self) {
        if !more.missing.is_empty() {
            self.missing.resize(self.values.len(), false);
            self.missing.extend(&more.missing);
        }
        self.values.extend(&more.values);
    }

    pub(crate) fn gather(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let (values, missing) = (&self.values[..], &self.missing[..]);
        Self {
            missing: match missing {
                [] => Vec::new(),
                _ => rows.clone().map(|row| missing[row]).collect(),
            },
            values: rows.map(|row| values[row]).collect(),
        }
    }

    /// In a column, `missing` is empty if no row is `()`, and otherwise covers every row.
    pub(crate) fn settle(&mut self) {
        match self.missing.iter().fold(false, |any, &flag| any | flag) {
            true => self.missing.resize(self.values.len(), false),
            false => self.missing = Vec::new(),
        }
        self.values.shrink_to_fit();
    }
}
