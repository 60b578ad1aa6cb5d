//! One value, as compiled code and the engine hold it.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use ecow::{EcoString, EcoVec};

use crate::{Array, Record};

/// A string that is inline up to 15 bytes and shared beyond.
pub type Text = EcoString;

/// One value. Cloning never copies more than the value's own three words.
#[derive(Clone, Debug, Default)]
// With a tag of one byte, a move copies unaligned pieces, and the processor stalls on them.
#[repr(u64)]
pub enum Value {
    #[default]
    Unit,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Str(Text),
    Blob(EcoVec<u8>),
    Array(Array),
    Record(Record),
    /// Something a running closure can hold but a table cannot, such as a function.
    Opaque(Arc<dyn Opaque>),
}

pub trait Opaque: Any + Debug + Send + Sync {
    fn type_name(&self) -> &str;

    /// The values that it holds.
    fn parts(&self) -> &[Value] {
        &[]
    }
}

impl Value {
    pub fn pair(key: Value, value: Value) -> Self {
        Self::Array([key, value].into())
    }

    /// The name that scripts know the type by.
    pub fn type_name(&self) -> &str {
        match self {
            Self::Unit => "()",
            Self::Bool(_) => "bool",
            Self::Int(_) => "i64",
            Self::Float(_) => "f64",
            Self::Char(_) => "char",
            Self::Str(_) => "string",
            Self::Blob(_) => "blob",
            Self::Array(_) => "array",
            Self::Record(_) => "map",
            Self::Opaque(opaque) => opaque.type_name(),
        }
    }

    #[inline]
    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Unit)
    }

    /// The number as a float, whether it is an integer or a float.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Int(n) => Some(n as f64),
            Self::Float(x) => Some(x),
            _ => None,
        }
    }

    pub fn as_pair(&self) -> Option<(&Value, &Value)> {
        match self {
            Self::Array(items) if items.len() == 2 => Some((&items[0], &items[1])),
            _ => None,
        }
    }

    pub fn downcast<T: Opaque>(&self) -> Option<&T> {
        match self {
            Self::Opaque(opaque) => (&**opaque as &dyn Any).downcast_ref(),
            _ => None,
        }
    }

    /// `clone`, with the commonest cases where the compiler can see them.
    #[inline(always)]
    pub fn copy(&self) -> Self {
        match self {
            Self::Unit => Self::Unit,
            Self::Int(n) => Self::Int(*n),
            Self::Float(x) => Self::Float(*x),
            Self::Str(text) => Self::Str(text.clone()),
            _ => self.clone(),
        }
    }

    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

value_from!(
    bool => Bool, i64 => Int, f64 => Float, char => Char, &str => Str, String => Str, Text => Str,
    Array => Array, Vec<Value> => Array, Record => Record
);

impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Unit, Into::into)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::Array(items.into_iter().collect())
    }
}
